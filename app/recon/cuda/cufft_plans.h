/* cuFFT, with its latest plans kept. It is loaded when first needed, so that a build with CUDA
 * still starts on a machine without the toolkit. */
#ifndef FV_RECON_CUDA_CUFFT_PLANS_H
#define FV_RECON_CUDA_CUFFT_PLANS_H

#include "recon/cuda/device.h"

typedef struct fv_cufft fv_cufft;

/* FV_ERR_UNAVAILABLE, with the cure, if the library is not installed. */
fv_status fv_cufft_create(fv_cufft **out, fv_error *e);
void fv_cufft_destroy(fv_cufft *c);

/* Transforms `lines` lines of `size` complex floats in place; fewer than 2^31 values in all. The
 * plans own their work areas, so calls on different streams must not overlap. */
fv_status fv_cufft_forward(fv_cufft *c, void *d_lines, int size, int lines, cudaStream_t stream,
                           fv_error *e);

#endif
