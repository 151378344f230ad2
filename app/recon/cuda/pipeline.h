/* The kernels of a plan, in order, from raw frames on the device to images on the device. */
#ifndef FV_RECON_CUDA_PIPELINE_H
#define FV_RECON_CUDA_PIPELINE_H

#include "recon/plan.h"

typedef struct fv_pipeline fv_pipeline;

fv_status fv_pipeline_create(fv_pipeline **out, fv_error *e);
void fv_pipeline_destroy(fv_pipeline *p);

/* As fv_backend_ops.configure. */
fv_status fv_pipeline_configure(fv_pipeline *p, const fv_plan *plan, fv_error *e);

bool fv_pipeline_fuses(const fv_pipeline *p, const fv_job *job);

/* Queues the job, both of whose pointers are on the device, on its stream. */
fv_status fv_pipeline_run(fv_pipeline *p, const fv_job *job, fv_error *e);

#endif
