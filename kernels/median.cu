// One kernel grades the lines. In a second, a thread finds one sample's median over the best of
// them, a bit at a time from the highest.
#include "kernels/backgrounds.cuh"

#include <cstring>

namespace
{

constexpr int median_threads = 128;

template <class Sample> __global__ void grade_kernel(fv_gpu_lines in, uint8_t *d_grades)
{
    const size_t line = size_t(blockIdx.x) * (median_threads / team) + threadIdx.x / team;
    if (line >= size_t(in.frames) * in.lines)
        return;
    const int grade = grade_line(line_of<Sample>(in, line / in.lines, line % in.lines), in.samples);
    if (threadIdx.x % team == 0)
        d_grades[line] = grade;
}

// A whole number that sorts as the value does.
template <class Value> __device__ auto key_of(Value value)
{
    using Key = std::conditional_t<sizeof value == 8, uint64_t, uint32_t>;
    constexpr Key sign = Key(1) << (8 * sizeof value - 1);
    Key bits = 0;
    memcpy(&bits, &value, sizeof value);
    if (std::is_floating_point_v<Value> && (bits & sign))
        return Key(~bits);
    return Key(std::is_signed_v<Value> ? bits ^ sign : bits);
}

template <class Sample>
__global__ void median_kernel(fv_gpu_lines in, const uint8_t *d_grades, float *d_medians)
{
    using Value = ValueOf<Sample>;
    using Key = decltype(key_of(Value{}));
    const int frame = blockIdx.x, i = blockIdx.y * median_threads + threadIdx.x;
    if (i >= in.samples)
        return;
    const uint8_t *grades = d_grades + size_t(frame) * in.lines;
    int best = FV_LINE_NOT_FINITE, count = 0;
    for (int line = 0; line < in.lines; line++) {
        count = grades[line] < best ? 1 : count + (grades[line] == best);
        best = min(best, grades[line]);
    }
    auto each_value = [&](auto work) {
#pragma unroll 4
        for (int line = 0; line < in.lines; line++)
            work(Value(line_of<Sample>(in, frame, line)[i]), grades[line] == best);
    };

    // The upper of the middle values has the largest key that at most half of them lie under.
    Key middle = 0;
    int under_middle = 0;
#pragma unroll 1
    for (Key bit = Key(1) << (8 * sizeof(Value) - 1); bit; bit >>= 1) {
        int under = 0;
        each_value([&](Value v, bool counts) { under += counts && key_of(v) < (middle | bit); });
        if (under <= count / 2) {
            middle |= bit;
            under_middle = under;
        }
    }
    double upper = 0, lower = -INFINITY;
    each_value([&](Value v, bool counts) {
        upper = counts && key_of(v) == middle ? v : upper;
        lower = counts && key_of(v) < middle ? fmax(lower, double(v)) : lower;
    });
    const double median = 2 * under_middle == count ? lower / 2 + upper / 2 : upper;
    store_background(median, in.type, in.samples, frame, i, d_medians);
}

} // namespace

cudaError_t fv_median(const fv_gpu_lines *in, void *d_scratch, float *d_medians,
                      cudaStream_t stream)
{
    uint8_t *const d_grades = static_cast<uint8_t *>(d_scratch);
    const int blocks = parts_of(int64_t(in->frames) * in->lines, median_threads / team);
    const dim3 grid(in->frames, parts_of(in->samples, median_threads));
    with_type(in->type, [&](auto sample) {
        using Sample = decltype(sample);
        grade_kernel<Sample><<<blocks, median_threads, 0, stream>>>(*in, d_grades);
        median_kernel<Sample><<<grid, median_threads, 0, stream>>>(*in, d_grades, d_medians);
    });
    return cudaGetLastError();
}
