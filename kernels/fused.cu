// Picks the fused kernel's layout for a length and a card, and launches it.
#include "kernels/fused.cuh"

#include <algorithm>

namespace
{

template <class... L> struct List {
    static constexpr int count = sizeof...(L);

    // Calls `work` with the layout of this index.
    template <class Work> static void with(int index, Work work)
    {
        ((index-- == 0 ? work(L{}) : void()), ...);
    }
};

// Rows, columns, width, bundles, groups. The first of each length was the fastest on an H100; a
// second is for cards with too little shared memory for it.
// clang-format off
using Layouts = List<Layout<32, 16, 2, 4, 4, Shared::all>,
                     Layout<32, 32, 2, 2, 4, Shared::all>,
                     Layout<64, 32, 1, 4, 2, Shared::all>,
                     Layout<64, 32, 1, 2, 2, Shared::nothing>,
                     Layout<64, 64, 1, 4, 1, Shared::all_but_factors>,
                     Layout<64, 64, 1, 2, 2, Shared::nothing>>;
// clang-format on

} // namespace

cudaError_t fv_fused_plan(int fft_size, size_t shared_bytes, fv_fused_launch *out)
{
    *out = {};
    int device, multiprocessors, limit;
    cudaError_t status = cudaGetDevice(&device);
    if (status == cudaSuccess)
        status = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    if (status == cudaSuccess)
        status = cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    for (int index = 0; index < Layouts::count && status == cudaSuccess && !out->groups; index++)
        Layouts::with(index, [&](auto layout) {
            using L = decltype(layout);
            if (L::size != fft_size)
                return;
            *out = {index, L::groups, multiprocessors, sizeof(typename L::Table)};
            while (out->groups &&
                   L::shared_bytes(out->groups) > std::min(shared_bytes, size_t(limit)))
                out->groups--;
            for (auto kernel : {fused_kernel<L, uint16_t>, fused_kernel<L, float>})
                if (status == cudaSuccess && out->groups)
                    status = cudaFuncSetAttribute(
                        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, limit);
        });
    return status;
}

void fv_fused_fill_table(const fv_fused_launch *launch, const fv_tables *tables, void *table)
{
    Layouts::with(launch->layout, [&](auto layout) {
        using L = decltype(layout);
        L::fill(*tables, *static_cast<typename L::Table *>(table));
    });
}

cudaError_t fv_fused(const fv_fused_launch *launch, const fv_gpu_lines *in, const void *d_table,
                     bool in_db, float *d_out, cudaStream_t stream)
{
    Layouts::with(launch->layout, [&](auto layout) {
        using L = decltype(layout);
        const auto kernel = in->type == FV_F32 ? fused_kernel<L, float> : fused_kernel<L, uint16_t>;
        const int64_t tiles = in->frames * parts_of(in->lines, L::lines);
        const int blocks = tiles < launch->blocks ? tiles : launch->blocks;
        kernel<<<blocks, dim3(L::threads, launch->groups), L::shared_bytes(launch->groups),
                 stream>>>(*in, static_cast<const typename L::Table *>(d_table), in_db, d_out);
    });
    return cudaGetLastError();
}
