#ifndef FV_VIEW_COMPUTE_CHECK_CUDA_H
#define FV_VIEW_COMPUTE_CHECK_CUDA_H

#include "core/error.h"

#include <cuda_runtime_api.h>

/* `what` completes "CUDA cannot ...". Clears the thread's last error, which a later launch would
 * otherwise report as its own. */
static inline fv_status check_cuda(cudaError_t result, const char *what, fv_error *e)
{
    if (result == cudaSuccess)
        return FV_OK;
    (void)cudaGetLastError();
    return fv_fail(e, result == cudaErrorMemoryAllocation ? FV_ERR_MEMORY : FV_ERR_DEVICE,
                   "CUDA cannot %s (%s)", what, cudaGetErrorString(result));
}

#endif
