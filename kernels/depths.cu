// A thread makes one depth of several lines of an image, so that their loads are under way at once.
#include "kernels/common.cuh"

namespace
{

constexpr int depths_threads = 128, depths_tile_lines = 4;

__global__ void depths_kernel(const float2 *__restrict__ d_spectra, int lines, fv_gpu_taps taps,
                              fv_fold fold, float *__restrict__ d_out)
{
    const unsigned spans = parts_of(fold.depth, depths_threads),
                   tiles = parts_of(lines, depths_tile_lines);
    const int depth = blockIdx.x % spans * depths_threads + threadIdx.x,
              bin = fold.first_depth + depth;
    const int image = blockIdx.x / spans / tiles,
              first = blockIdx.x / spans % tiles * depths_tile_lines;
    if (depth >= fold.depth)
        return;
    float2 z[depths_tile_lines];
    float sums[depths_tile_lines] = {}, counts[depths_tile_lines] = {};
#pragma unroll 1
    for (int frame = image * fold.average; frame < (image + 1) * fold.average; frame++) {
#pragma unroll
        for (int n = 0; n < depths_tile_lines; n++) {
            const int line = line_at(fold, lines, frame, min(first + n, lines - 1));
            z[n] = d_spectra[(size_t(frame) * lines + line) * taps.fft_size + bin];
        }
#pragma unroll
        for (int n = 0; n < depths_tile_lines; n++) {
            z[n] = taps.d_gains ? times(z[n], taps.d_gains[bin]) : z[n];
            z[n] = fold.stripes ? minus(z[n], fold.stripes[depth]) : z[n];
            if (isfinite(power_of(z[n]))) {
                sums[n] += power_of(z[n]);
                counts[n]++;
            }
        }
    }
#pragma unroll
    for (int n = 0; n < depths_tile_lines && first + n < lines; n++) {
        const size_t pixel = (size_t(image) * lines + first + n) * fold.depth + depth;
        const float power = counts[n] > 1 ? sums[n] / counts[n]
                            : counts[n]   ? sums[n]
                                          : power_of(z[n]);
        if (fold.values == FV_AS_COMPLEX)
            reinterpret_cast<float2 *>(d_out)[pixel] = z[n];
        else
            d_out[pixel] = fold.values == FV_AS_DB ? decibels(power) : amplitude(power);
    }
}

} // namespace

cudaError_t fv_depths(const fv_complex *d_spectra, const fv_gpu_lines *in, const fv_gpu_taps *taps,
                      const fv_fold *fold, float *d_out, cudaStream_t stream)
{
    const int blocks = in->frames / fold->average * parts_of(in->lines, depths_tile_lines) *
                       parts_of(fold->depth, depths_threads);
    depths_kernel<<<blocks, depths_threads, 0, stream>>>(
        reinterpret_cast<const float2 *>(d_spectra), in->lines, *taps, *fold, d_out);
    return cudaGetLastError();
}

cudaError_t fv_kernels_load(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, depths_kernel);
}
