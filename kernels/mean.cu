// A block grades a slice of a frame's lines and sums the best of them; a second kernel joins the
// slices. The sums are exact for whole numbers, and in a fixed order for floats.
#include "kernels/backgrounds.cuh"

#include <cstring>

namespace
{

constexpr int slice_lines = 128, mean_threads = 256;

struct Slice {
    int grade, count;
};

struct Scratch {
    Slice *slices; // (frames, slices)
    double *sums;  // (frames, slices, samples)
};

template <class Sample, int width>
__global__ void __launch_bounds__(mean_threads) sum_slice_kernel(fv_gpu_lines in, Scratch out)
{
    using Sum = std::conditional_t<sizeof(Sample) <= 2, int, double>;
    using Value = ValueOf<Sample>;
    using Word = std::conditional_t<width == 4 && sizeof(Value) == 2, uint2, Pack<Value, width>>;
    constexpr int batch = sizeof(Word) <= 8 ? 16 : 4; // loads in flight at once
    __shared__ int grades[slice_lines];
    const int slices = parts_of(in.lines, slice_lines), first = blockIdx.x % slices * slice_lines;
    const int lines = min(slice_lines, in.lines - first);
    const auto raw = line_of<Sample>(in, blockIdx.x / slices, first);

    for (int line = threadIdx.x / team; line < lines; line += mean_threads / team) {
        const int grade = grade_line(raw + line * in.samples, in.samples);
        if (threadIdx.x % team == 0)
            grades[line] = grade;
    }
    __syncthreads();
    const int own = threadIdx.x < lines ? grades[threadIdx.x] : -1;
    int best = FV_LINE_GOOD, count;
    while ((count = __syncthreads_count(own == best)) == 0)
        best++;
    if (threadIdx.x == 0)
        out.slices[blockIdx.x] = {best, count};

    for (int i = threadIdx.x * width; i < in.samples; i += mean_threads * width) {
        Sum sums[width] = {};
        for (int start = 0; start < lines; start += batch) {
            Word words[batch];
#pragma unroll
            for (int n = 0; n < batch; n++) {
                const auto line = raw + min(start + n, lines - 1) * in.samples;
                if constexpr (width == 1)
                    words[n] = {line[i]};
                else
                    words[n] = *reinterpret_cast<const Word *>(line + i);
            }
#pragma unroll
            for (int n = 0; n < batch; n++) {
                Value samples[width];
                memcpy(samples, &words[n], sizeof samples);
                if (start + n < lines && grades[start + n] == best)
                    for (int k = 0; k < width; k++)
                        sums[k] += samples[k];
            }
        }
        for (int k = 0; k < width; k++)
            out.sums[size_t(blockIdx.x) * in.samples + i + k] = sums[k];
    }
}

__global__ void join_slices_kernel(Scratch in, int slices, int samples, fv_type type,
                                   float *d_means)
{
    const int i = blockIdx.y * mean_threads + threadIdx.x;
    if (i >= samples)
        return;
    Slice all = {FV_LINE_NOT_FINITE, 0};
    double sum = 0;
    for (size_t s = size_t(blockIdx.x) * slices; s < size_t(blockIdx.x + 1) * slices; s++) {
        const Slice slice = in.slices[s];
        const double part = in.sums[s * samples + i];
        if (slice.grade < all.grade) {
            all = slice;
            sum = part;
        } else if (slice.grade == all.grade) {
            all.count += slice.count;
            sum += part;
        }
    }
    store_background(sum / all.count, type, samples, blockIdx.x, i, d_means);
}

} // namespace

size_t fv_mean_scratch_bytes(const fv_gpu_lines *in)
{
    return in->frames * parts_of(in->lines, slice_lines) *
           (sizeof(Slice) + in->samples * sizeof(double));
}

cudaError_t fv_mean(const fv_gpu_lines *in, void *d_scratch, float *d_means, cudaStream_t stream)
{
    const int slices = parts_of(in->lines, slice_lines), blocks = in->frames * slices;
    Slice *const d_slices = static_cast<Slice *>(d_scratch);
    const Scratch scratch = {d_slices, reinterpret_cast<double *>(d_slices + blocks)};
    with_type(in->type, [&](auto sample) {
        using Sample = decltype(sample);
        auto kernel = sum_slice_kernel<Sample, 1>;
        if constexpr (!std::is_same_v<Sample, Packed12>)
            kernel = packs_by<Sample>(4, *in) ? sum_slice_kernel<Sample, 4> : kernel;
        kernel<<<blocks, mean_threads, 0, stream>>>(*in, scratch);
    });
    const dim3 grid(in->frames, parts_of(in->samples, mean_threads));
    join_slices_kernel<<<grid, mean_threads, 0, stream>>>(scratch, slices, in->samples, in->type,
                                                          d_means);
    return cudaGetLastError();
}
