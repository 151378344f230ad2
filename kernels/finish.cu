#include "kernels/common.cuh"
#include "recon/finish_items.h"

namespace
{

constexpr int threads = 128;

__global__ void finish_kernel(fv_finish f, fv_stage stage, int64_t items)
{
    const int64_t item = int64_t(blockIdx.x) * threads + threadIdx.x;
    if (item < items)
        fv_finish_item(&f, stage, item);
}

} // namespace

cudaError_t fv_finish_stage(const fv_finish *f, fv_stage stage, int64_t items, cudaStream_t stream)
{
    if (items > 0)
        finish_kernel<<<parts_of(items, threads), threads, 0, stream>>>(*f, stage, items);
    return cudaGetLastError();
}
