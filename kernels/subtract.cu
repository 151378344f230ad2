// Subtraction in double precision, for the types that a float cannot hold and for moving averages.
#include "kernels/common.cuh"

namespace
{

constexpr int subtract_threads = 256;

// A thread takes a run of one line. For a moving average the run is long enough to repay the sum
// that it starts with.
template <class Sample> __global__ void subtract_kernel(fv_gpu_lines in, int run, float *d_out)
{
    const unsigned runs = parts_of(in.samples, run),
                   item = blockIdx.x * subtract_threads + threadIdx.x;
    const int line = item / runs, frame = line / in.lines;
    if (frame >= in.frames)
        return;
    const auto raw = line_of<Sample>(in, frame, line % in.lines);
    float *out = d_out + size_t(line) * in.samples;
    const int width = in.rolling_width;
    const int start = item % runs * run, last = in.samples - 1, half = width / 2;
    if (width == 0) {
        out[start] = float(double(raw[start]) - background_of(in, frame, 0)[start] -
                           background_of(in, frame, 1)[start]);
        return;
    }
    double sum =
        max(half - start, 0) * double(raw[0]) + max(start + half - last, 0) * double(raw[last]);
    for (int i = max(start - half, 0); i <= min(start + half, last); i++)
        sum += raw[i];
    const double share = 1.0 / width;
    for (int i = start; i < min(start + run, in.samples); i++) {
        out[i] = float((double(raw[i]) * width - sum) * share);
        sum += double(raw[min(i + half + 1, last)]) - double(raw[max(i - half, 0)]);
    }
}

} // namespace

cudaError_t fv_subtract(const fv_gpu_lines *in, float *d_out, cudaStream_t stream)
{
    const int run = in->rolling_width / 8 + 1;
    const int blocks =
        parts_of(in->frames * parts_of(in->samples, run) * in->lines, subtract_threads);
    with_type(in->type, [&](auto sample) {
        subtract_kernel<decltype(sample)><<<blocks, subtract_threads, 0, stream>>>(*in, run, d_out);
    });
    return cudaGetLastError();
}
