// A thread makes point j of several lines, so that it reads the tables and the background once.
#include "kernels/common.cuh"

namespace
{

constexpr int resample_threads = 256, resample_tile_lines = 8;

// `usual` is for one set of four real taps a point, and makes that a constant.
template <class Sample, bool usual>
__global__ void __launch_bounds__(resample_threads)
    resample_kernel(fv_gpu_lines in, fv_gpu_taps taps, float2 *__restrict__ d_out)
{
    const int size = taps.fft_size, pitch = fv_taps_pitch(size);
    const unsigned spans = parts_of(size, resample_threads),
                   tiles = parts_of(in.lines, resample_tile_lines);
    const int j = blockIdx.x % spans * resample_threads + threadIdx.x, tile = blockIdx.x / spans;
    const int frame = tile / tiles, first_line = tile % tiles * resample_tile_lines;
    const int lines = min(resample_tile_lines, in.lines - first_line);
    if (j >= size)
        return;

    const int quads = usual ? 1 : taps.quads, parts = usual ? 1 : taps.parts;
    float2 y[resample_tile_lines] = {};
    for (int point = j; point < taps.points; point += size) {
        const fv_gpu_tap tap = taps.d_taps[point];
#pragma unroll 1
        for (int quad = 0; quad < quads; quad++) {
            const int first = tap.first + 4 * quad;
            const auto *weights =
                reinterpret_cast<const Pack<float, 4> *>(taps.d_weights) + quad * pitch + point;
            const auto re = weights[0], im = weights[(parts - 1) * quads * pitch];
            const float slope = parts == 1 ? tap.slope : 1;
            const float *high = background_of(in, frame, 0) + first;
            const float *low = background_of(in, frame, 1) + first;
            const Sample *raw = line_of<Sample>(in, frame, first_line) + first;
#pragma unroll
            for (int i = 0; i < 4; i++) {
#pragma unroll
                for (int line = 0; line < resample_tile_lines; line++) {
                    const float x = raw[min(line, lines - 1) * in.samples + i] - high[i] - low[i];
                    y[line].x += re.at[i] * x;
                    y[line].y = usual ? y[line].x * slope : y[line].y + slope * im.at[i] * x;
                }
            }
        }
        if (usual)
            break;
    }
    float2 *out = d_out + (size_t(frame) * in.lines + first_line) * size + j;
#pragma unroll
    for (int line = 0; line < resample_tile_lines; line++)
        if (line < lines)
            out[line * size] = y[line];
}

template <bool usual> auto kernel_for(fv_type type)
{
    return type == FV_U8    ? resample_kernel<uint8_t, usual>
           : type == FV_U16 ? resample_kernel<uint16_t, usual>
           : type == FV_I16 ? resample_kernel<int16_t, usual>
           : type == FV_F32 ? resample_kernel<float, usual>
                            : nullptr;
}

} // namespace

bool fv_resample_reads(const fv_gpu_lines *in)
{
    return kernel_for<true>(in->type) && !in->rolling_width;
}

cudaError_t fv_resample(const fv_gpu_lines *in, const fv_gpu_taps *taps, fv_complex *d_out,
                        cudaStream_t stream)
{
    const int blocks = in->frames * parts_of(in->lines, resample_tile_lines) *
                       parts_of(taps->fft_size, resample_threads);
    const auto kernel =
        taps->parts * taps->quads == 1 ? kernel_for<true>(in->type) : kernel_for<false>(in->type);
    kernel<<<blocks, resample_threads, 0, stream>>>(*in, *taps, reinterpret_cast<float2 *>(d_out));
    return cudaGetLastError();
}
