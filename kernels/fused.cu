// Launches the fused kernel, with the factorisation that was fastest for each length.
#include "kernels/fused.cuh"

namespace
{

// Calls `work` with the layout for this length, if there is one.
template <class Work> void with_layout(int fft_size, Work work)
{
    switch (fft_size) {
    case 512:
        return work(Fused<32, 16, 4, 8>{});
    case 1024:
        return work(Fused<32, 32, 4, 4>{});
    case 2048:
        return work(Fused<64, 32, 4, 2>{});
    case 4096:
        return work(Fused<64, 64, 2, 1>{});
    default:
        return;
    }
}

template <class F> cudaError_t plan(fv_fused_launch *out)
{
    int device, shared_limit;
    cudaError_t status = cudaGetDevice(&device);
    if (status == cudaSuccess)
        status = cudaDeviceGetAttribute(&out->blocks, cudaDevAttrMultiProcessorCount, device);
    if (status == cudaSuccess)
        status =
            cudaDeviceGetAttribute(&shared_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (status != cudaSuccess)
        return status;
    while (out->groups < F::groups && F::shared_bytes(out->groups + 1) <= size_t(shared_limit))
        out->groups++;
    for (auto kernel : {fused_kernel<F, uint16_t>, fused_kernel<F, float>})
        if (status == cudaSuccess && out->groups > 0)
            status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          F::shared_bytes(out->groups));
    return status;
}

} // namespace

cudaError_t fv_fused_plan(int fft_size, fv_fused_launch *out)
{
    *out = {fft_size, 0, 0};
    cudaError_t status = cudaSuccess;
    with_layout(fft_size, [&](auto layout) { status = plan<decltype(layout)>(out); });
    return status;
}

size_t fv_fused_table_bytes(int fft_size)
{
    size_t bytes = 0;
    with_layout(fft_size, [&](auto layout) { bytes = sizeof(typename decltype(layout)::Table); });
    return bytes;
}

void fv_fused_fill_table(const fv_tables *tables, int fft_size, void *table)
{
    with_layout(fft_size, [&](auto layout) {
        using F = decltype(layout);
        fill_table<F>(*tables, *static_cast<typename F::Table *>(table));
    });
}

cudaError_t fv_fused(const fv_fused_launch *launch, const fv_gpu_lines *in, const void *d_table,
                     bool in_db, float *d_out, cudaStream_t stream)
{
    with_layout(launch->fft_size, [&](auto layout) {
        using F = decltype(layout);
        const auto kernel = in->type == FV_F32 ? fused_kernel<F, float> : fused_kernel<F, uint16_t>;
        const int64_t tiles = in->frames * parts_of(in->lines, F::lines);
        const int blocks = tiles < launch->blocks ? tiles : launch->blocks;
        kernel<<<blocks, dim3(F::group_threads, launch->groups), F::shared_bytes(launch->groups),
                 stream>>>(*in, static_cast<const typename F::Table *>(d_table), in_db, d_out);
    });
    return cudaGetLastError();
}
