/* The viewer's kernel. */
#ifndef FV_KERNELS_REDUCE_BOXES_H
#define FV_KERNELS_REDUCE_BOXES_H

#include "kernels/boxes.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* There must be at least one box, and fewer than 2^32. d_out may be pinned host memory. */
cudaError_t fv_reduce_boxes(fv_boxes boxes, const float *d_grid, float *d_out, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
