/* CUDA statuses as errors, and memory on the device. */
#ifndef FV_RECON_CUDA_DEVICE_H
#define FV_RECON_CUDA_DEVICE_H

#include "core/error.h"

#include <cuda_runtime_api.h>

/* Returns from the caller, whose fv_error is named e, if the CUDA call fails. */
#define FV_TRY_CUDA(call) FV_TRY(fv_cuda_status(call, #call, e))

fv_status fv_cuda_status(cudaError_t status, const char *call, fv_error *e);

/* Checks that there is a driver, a device, and code for the current one, whose number it gives. */
fv_status fv_cuda_current(int *device, fv_error *e);

/* Memory that grows when more is asked of it, and then loses its content. Start from {0}. */
typedef struct fv_device_buffer {
    void *d_memory;
    size_t bytes;
} fv_device_buffer;

fv_status fv_device_reserve(fv_device_buffer *b, size_t bytes, fv_error *e);
void fv_device_release(fv_device_buffer *b);

#endif
