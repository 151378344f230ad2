/* What a back end offers. recon.c has checked every argument before it calls one. */
#ifndef FV_RECON_BACKEND_H
#define FV_RECON_BACKEND_H

#include "recon/plan.h"

typedef struct fv_backend_ops {
    fv_backend backend;
    fv_status (*create)(void **state, fv_error *e);
    void (*destroy)(void *state);

    /* Adopts a plan, which outlives its use. A failure leaves the one before in force. */
    fv_status (*configure)(void *state, const fv_plan *plan, fv_error *e);

    /* Sets *fft to the name of the transform that it used. */
    fv_status (*process)(void *state, const fv_job *job, const char **fft, fv_error *e);

    fv_status (*buffer_create)(size_t bytes, void **out, fv_error *e);
    void (*buffer_destroy)(void *buffer);
} fv_backend_ops;

extern const fv_backend_ops fv_cpu_ops, fv_cuda_ops;

/* Up to `images` of a job's images, from `first` on. */
fv_job fv_job_part(const fv_plan *plan, const fv_job *job, int64_t first, int64_t images);

/* How many images fit in `budget` at `image_bytes` each; at least one. */
static inline int64_t fv_images_within(size_t budget, size_t image_bytes)
{
    return image_bytes < budget ? (int64_t)(budget / image_bytes) : 1;
}

#endif
