#include "kernels/common.cuh"

namespace
{

constexpr int threads = 256, per_thread = 4;

__global__ void depths_kernel(const float2 *__restrict__ d_spectra, unsigned fft_size,
                              unsigned pixels, bool in_db, float *__restrict__ d_out)
{
    const unsigned bins = fft_size / 2, first = blockIdx.x * per_thread * threads + threadIdx.x;
    float2 z[per_thread];
#pragma unroll
    for (int k = 0; k < per_thread; k++) {
        const unsigned pixel = min(first + k * threads, pixels - 1);
        z[k] = d_spectra[pixel / bins * fft_size + pixel % bins];
    }
#pragma unroll
    for (int k = 0; k < per_thread; k++) {
        const unsigned pixel = first + k * threads;
        if (pixel < pixels && in_db)
            d_out[pixel] = decibels(z[k]);
        else if (pixel < pixels)
            reinterpret_cast<float2 *>(d_out)[pixel] = z[k];
    }
}

} // namespace

cudaError_t fv_depths(const fv_complex *d_spectra, int fft_size, int lines, bool in_db,
                      float *d_out, cudaStream_t stream)
{
    const unsigned pixels = lines * (fft_size / 2);
    depths_kernel<<<parts_of(pixels, per_thread * threads), threads, 0, stream>>>(
        reinterpret_cast<const float2 *>(d_spectra), fft_size, pixels, in_db, d_out);
    return cudaGetLastError();
}

cudaError_t fv_kernels_load(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, depths_kernel);
}
