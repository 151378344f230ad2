/* cuFFT, with its latest plans kept. */
#ifndef FV_DEVICE_CUFFT_PLANS_H
#define FV_DEVICE_CUFFT_PLANS_H

#include "device/cuda.h"

typedef struct fv_cufft fv_cufft;

/* FV_ERR_UNAVAILABLE, with the cure, if the library is not installed. */
fv_status fv_cufft_create(fv_cufft **out, fv_error *e);
void fv_cufft_destroy(fv_cufft *c, const fv_device *d);

/* As fv_cuda_fft. The plans share one work area, so calls on different streams must not overlap. */
fv_status fv_cufft_forward(fv_cufft *c, const fv_device *d, void *d_lines, int size, int lines,
                           fv_error *e);

#endif
