// A thread makes sample j of several lines, so that it reads the tables and the background once.
#include "kernels/common.cuh"

namespace
{

constexpr int threads = 256, tile_lines = 8;

template <class Sample, int taps>
__global__ void __launch_bounds__(threads)
    resample_kernel(fv_gpu_lines in, fv_gpu_tables tables, int fft_size, float2 *__restrict__ d_out)
{
    const unsigned spans = parts_of(fft_size, threads), tiles = parts_of(in.lines, tile_lines);
    const int j = blockIdx.x % spans * threads + threadIdx.x, tile = blockIdx.x / spans;
    const int frame = tile / tiles, first_line = tile % tiles * tile_lines;
    const int lines = min(tile_lines, in.lines - first_line);
    float2 *out = d_out + (size_t(frame) * in.lines + first_line) * fft_size + j;
    if (j >= in.samples) {
        for (int line = 0; j < fft_size && line < lines; line++)
            out[line * fft_size] = {0, 0};
        return;
    }

    const int first = tables.d_first[j];
    const fv_complex phasor = tables.d_phasor[j];
    const auto weights = reinterpret_cast<const Pack<float, taps> *>(tables.d_weights)[j];
    const float *high = in.d_background + frame * in.background_stride + first;
    const float *low = high + fv_background_pitch(in.samples);
    const Sample *raw = line_of<Sample>(in, frame, first_line) + first;
    float sums[tile_lines] = {};
#pragma unroll
    for (int tap = 0; tap < taps; tap++) {
#pragma unroll
        for (int line = 0; line < tile_lines; line++) {
            const float sample = raw[min(line, lines - 1) * in.samples + tap];
            sums[line] += weights.at[tap] * (sample - high[tap] - low[tap]);
        }
    }
#pragma unroll
    for (int line = 0; line < tile_lines; line++)
        if (line < lines)
            out[line * fft_size] = {sums[line] * phasor.re, sums[line] * phasor.im};
}

template <class Sample> auto kernel_for(int taps)
{
    return taps == 2   ? resample_kernel<Sample, 2>
           : taps == 4 ? resample_kernel<Sample, 4>
                       : resample_kernel<Sample, FV_MAX_TAPS>;
}

} // namespace

cudaError_t fv_resample(const fv_gpu_lines *in, const fv_gpu_tables *tables, int fft_size,
                        fv_complex *d_out, cudaStream_t stream)
{
    const auto kernel = in->type == FV_U16   ? kernel_for<uint16_t>(tables->taps)
                        : in->type == FV_I16 ? kernel_for<int16_t>(tables->taps)
                                             : kernel_for<float>(tables->taps);
    const int blocks = in->frames * parts_of(in->lines, tile_lines) * parts_of(fft_size, threads);
    kernel<<<blocks, threads, 0, stream>>>(*in, *tables, fft_size,
                                           reinterpret_cast<float2 *>(d_out));
    return cudaGetLastError();
}
