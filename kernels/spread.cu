#include "kernels/spread.h"

#include "kernels/common.cuh"

namespace
{

constexpr int spread_threads = 128, warp = 32;

__global__ void spread_read_kernel(fv_spread_rows r)
{
    const int point = blockIdx.y * spread_threads + threadIdx.x, row = r.first + blockIdx.x;
    if (point >= r.band.fft_size)
        return;
    float2 y = {0, 0};
    if (point < r.band.points) {
        const fv_trial trial = r.d_trials[row / r.band.lines];
        const fv_tap tap = fv_trial_tap(&r.band, &trial, point);
        const float2 *x = reinterpret_cast<const float2 *>(r.d_lines) +
                          size_t(row % r.band.lines) * r.band.length + tap.first;
        float weights[4], re = 0, im = 0;
        fv_cubic_weights(tap.fraction, weights);
        for (int i = 0; i < 4; i++) {
            re += weights[i] * x[i].x;
            im += weights[i] * x[i].y;
        }
        y = {re * tap.re - im * tap.im, re * tap.im + im * tap.re};
    }
    reinterpret_cast<float2 *>(r.d_rows)[size_t(blockIdx.x) * r.band.fft_size + point] = y;
}

// A warp sums a row, in a fixed order, so that a search repeats exactly.
__global__ void spread_sum_kernel(fv_spread_rows r)
{
    const int row = (blockIdx.x * spread_threads + threadIdx.x) / warp, lane = threadIdx.x % warp;
    if (row >= r.count)
        return;
    const float2 *z = reinterpret_cast<const float2 *>(r.d_rows) + size_t(row) * r.band.fft_size;
    float sum = 0;
    for (int bin = lane; bin < r.band.fft_size; bin += warp)
        sum += fv_bin_spread(z[bin].x * z[bin].x + z[bin].y * z[bin].y);
    for (int distance = warp / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance);
    if (lane == 0)
        r.d_spreads[r.first + row] = sum;
}

} // namespace

cudaError_t fv_spread_read(const fv_spread_rows *rows, cudaStream_t stream)
{
    const dim3 grid(rows->count, parts_of(rows->band.fft_size, spread_threads));
    spread_read_kernel<<<grid, spread_threads, 0, stream>>>(*rows);
    return cudaGetLastError();
}

cudaError_t fv_spread_sum(const fv_spread_rows *rows, cudaStream_t stream)
{
    spread_sum_kernel<<<parts_of(rows->count, spread_threads / warp), spread_threads, 0, stream>>>(
        *rows);
    return cudaGetLastError();
}
