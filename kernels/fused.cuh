// From raw samples to dB in one kernel, which reads each sample once and writes each depth once.
#pragma once

#include "kernels/common.cuh"
#include "kernels/register_fft.cuh"

template <int points_, int threads_, int lines_, int groups_, int knobs_ = 0> struct Fused {
    static constexpr int points = points_, threads = threads_, lines = lines_, groups = groups_;
    static constexpr int knobs = knobs_;
    static constexpr bool global_tables = knobs & 1, l2_prefetch = knobs & 2, held_factors = knobs & 4,
       magic = knobs & 8, early_fetch = knobs & 16, plain_store = knobs & 32;
    static constexpr int size = points * threads;
    static constexpr int group_threads = threads * lines;
    static constexpr int packs = points / (4 * lines);
    static constexpr int row_pitch = threads + 2;
    static constexpr int line_pitch = points * row_pitch + 16 / lines;

    struct Tap {
        int first_byte;
        float slope;
    };
    struct Table {
        float4 weights[size];
        alignas(16) Tap taps[size];
        float4 factors[threads / 4][points];
    };

    static constexpr size_t shared_bytes(int group_count)
    {
        return (global_tables ? 0 : sizeof(Table)) + group_count * lines * line_pitch * sizeof(float2);
    }
};

struct Tile {
    int frame, first_line;
};

template <class F> __device__ __forceinline__ void sync_group()
{
    if constexpr (F::group_threads == 32)
        __syncwarp();
    else
        asm volatile("bar.sync %0, %1;" ::"r"(threadIdx.y), "n"(F::group_threads) : "memory");
}

template <class Sample> using Four = std::conditional_t<sizeof(Sample) == 2, uint2, float4>;

template <class F, class Sample>
__device__ __forceinline__ void fetch(const fv_gpu_lines &in, Tile tile, Four<Sample> (&raw)[F::lines][F::packs])
{
    const Sample *first = line_of<Sample>(in, tile.frame, tile.first_line) + 4 * threadIdx.x;
    const int last = in.lines - 1 - tile.first_line;
    if (packs_by_four<Sample>(in)) {
#pragma unroll
        for (int line = 0; line < F::lines; line++) {
            const Sample *at = first + min(line, last) * in.samples;
#pragma unroll
            for (int pack = 0; pack < F::packs; pack++) {
                raw[line][pack] = {};
                if (4 * (threadIdx.x + pack * F::group_threads) < in.samples)
                    raw[line][pack] = __ldcs(reinterpret_cast<const Four<Sample> *>(at) + pack * F::group_threads);
            }
        }
    } else {
#pragma unroll
        for (int line = 0; line < F::lines; line++) {
            const Sample *at = first + min(line, last) * in.samples;
#pragma unroll
            for (int pack = 0; pack < F::packs; pack++) {
                Sample four[4];
#pragma unroll
                for (int k = 0; k < 4; k++)
                    four[k] = 4 * (threadIdx.x + pack * F::group_threads) + k < in.samples ? at[4 * pack * F::group_threads + k] : 0;
                memcpy(&raw[line][pack], four, sizeof four);
            }
        }
    }
}

template <class F, class Sample, class Raw>
__device__ __forceinline__ void subtract(const fv_gpu_lines &in, Tile tile, const Raw (&raw)[F::lines][F::packs], float2 *buffer)
{
    const float4 *highs = reinterpret_cast<const float4 *>(in.d_background + tile.frame * in.background_stride);
    const int pitch = fv_background_pitch(in.samples) / 4;
#pragma unroll
    for (int pack = 0; pack < F::packs; pack++) {
        const int i = threadIdx.x + pack * F::group_threads;
        float4 high = __ldg(highs + min(i, pitch - 1)), low = __ldg(highs + pitch + min(i, pitch - 1));
        if constexpr (F::magic && sizeof(Sample) == 2) {
            const float m = std::is_signed_v<Sample> ? 8421376.f : 8388608.f;
            auto move = [&](float &h, float &l) { const float w = h + m; l += h - (w - m); h = w; };
            move(high.x, low.x); move(high.y, low.y); move(high.z, low.z); move(high.w, low.w);
        }
#pragma unroll
        for (int line = 0; line < F::lines; line++) {
            float s[4];
            if constexpr (F::magic && sizeof(Sample) == 2) {
                const unsigned flip = std::is_signed_v<Sample> ? 0x80008000 : 0;
                const unsigned a = raw[line][pack].x ^ flip, b = raw[line][pack].y ^ flip;
                s[0] = __uint_as_float(__byte_perm(a, 0x4b000000, 0x7610));
                s[1] = __uint_as_float(__byte_perm(a, 0x4b000000, 0x7632));
                s[2] = __uint_as_float(__byte_perm(b, 0x4b000000, 0x7610));
                s[3] = __uint_as_float(__byte_perm(b, 0x4b000000, 0x7632));
            } else {
                Sample four[4];
                memcpy(four, &raw[line][pack], sizeof four);
                for (int k = 0; k < 4; k++) s[k] = four[k];
            }
            reinterpret_cast<float4 *>(buffer + line * F::line_pitch)[i] = {
                s[0] - high.x - low.x, s[1] - high.y - low.y, s[2] - high.z - low.z, s[3] - high.w - low.w};
        }
    }
}

template <class F>
__device__ __forceinline__ void resample(const typename F::Table &table, const float2 *x, int t, float2 (&y)[F::points])
{
#pragma unroll
    for (int m = 0; m < F::points; m++) {
        const float4 w = table.weights[t + m * F::threads];
        const int2 tap = reinterpret_cast<const int2 *>(table.taps)[t + m * F::threads];
        const float *at = reinterpret_cast<const float *>(reinterpret_cast<const char *>(x) + tap.x);
        const float re = w.x * at[0] + w.y * at[1] + w.z * at[2] + w.w * at[3];
        y[m] = {re, re * __int_as_float(tap.y)};
    }
}

template <int count> __device__ __forceinline__ void load_pairs(const float4 *from, int stride, float2 (&to)[count])
{
#pragma unroll
    for (int i = 0; i < count / 2; i++) {
        const float4 pair = from[i * stride];
        to[2 * i] = make_float2(pair.x, pair.y);
        to[2 * i + 1] = make_float2(pair.z, pair.w);
    }
}

template <class F, class Sample>
__global__ void __launch_bounds__(F::group_threads * F::groups, 1)
    fused_kernel(fv_gpu_lines in, const typename F::Table *__restrict__ d_table, bool in_db, float *d_out)
{
    extern __shared__ float4 shared[];
    constexpr int table_words = F::global_tables ? 0 : sizeof *d_table / sizeof(float4);
    for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < table_words; i += blockDim.x * blockDim.y)
        shared[i] = reinterpret_cast<const float4 *>(d_table)[i];
    __syncthreads();
    const auto &table = F::global_tables ? *d_table : *reinterpret_cast<const typename F::Table *>(shared);
    float2 *buffer = reinterpret_cast<float2 *>(shared + table_words) + threadIdx.y * F::lines * F::line_pitch;

    constexpr int rows = F::points / F::threads;
    const int tiles = parts_of(in.lines, F::lines), step = gridDim.x * blockDim.y;
    const int start = threadIdx.y * gridDim.x + blockIdx.x;
    const Tile stride = {step / tiles, step % tiles * F::lines};
    Tile tile = {start / tiles, start % tiles * F::lines};
    Four<Sample> raw[F::lines][F::packs];
    if (!F::l2_prefetch && tile.frame < in.frames)
        fetch<F, Sample>(in, tile, raw);
    float2 factors[rows][F::threads / 2];
    if constexpr (F::held_factors)
        repeat<rows>([&](auto r) { load_pairs(&table.factors[0][threadIdx.x % F::threads + r.value * F::threads], F::points, factors[r.value]); });

    while (tile.frame < in.frames) {
        Tile next = {tile.frame + stride.frame, tile.first_line + stride.first_line};
        if (next.first_line >= tiles * F::lines)
            next = {next.frame + 1, next.first_line - tiles * F::lines};
        if constexpr (F::l2_prefetch) {
            fetch<F, Sample>(in, tile, raw);
            constexpr int per = 128 / sizeof(Sample);
            if (next.frame < in.frames && threadIdx.x * per < min(F::lines, in.lines - next.first_line) * in.samples)
                asm volatile("prefetch.global.L2 [%0];" ::"l"(line_of<Sample>(in, next.frame, next.first_line) + threadIdx.x * per));
        }
        sync_group<F>();
        if (sizeof(Sample) == 2 && in.type == FV_I16)
            subtract<F, std::conditional_t<sizeof(Sample) == 2, int16_t, Sample>>(in, tile, raw, buffer);
        else
            subtract<F, Sample>(in, tile, raw, buffer);
        if (F::early_fetch && next.frame < in.frames)
            fetch<F, Sample>(in, next, raw);
        sync_group<F>();
        {
            float2 *line = buffer + threadIdx.x % F::lines * F::line_pitch;
            const int t = threadIdx.x / F::lines;
            float2 y[F::points], column[F::points];
            resample<F>(table, line, t, y);
            register_fft<F::points>(y, column, PlainJoin{});
            sync_group<F>();
#pragma unroll
            for (int k = 0; k < F::points; k++)
                line[k * F::row_pitch + t] = column[k];
        }
        if (!F::l2_prefetch && !F::early_fetch && next.frame < in.frames)
            fetch<F, Sample>(in, next, raw);
        sync_group<F>();
        const int line = threadIdx.x / F::threads;
        if (tile.first_line + line < in.lines) {
#pragma unroll
        for (int r = 0; r < rows; r++) {
            const int k = threadIdx.x % F::threads + r * F::threads;
            float2 row[F::threads], z[F::threads];
            load_pairs(reinterpret_cast<const float4 *>(buffer + line * F::line_pitch + k * F::row_pitch), 1, row);
            if constexpr (!F::held_factors)
                load_pairs(&table.factors[0][k], F::points, factors[r]);
            register_fft<F::threads>(row, z, ShiftedJoin{factors[r]});
            const size_t at = (size_t(tile.frame) * in.lines + tile.first_line + line) * (F::size / 2) + k;
            if (in_db) {
#pragma unroll
                for (int i = 0; i < F::threads / 2; i++)
                    if (F::plain_store) d_out[at + i * F::points] = decibels(z[i]); else
                    __stcs(d_out + at + i * F::points, decibels(z[i]));
            } else {
#pragma unroll
                for (int i = 0; i < F::threads / 2; i++)
                    reinterpret_cast<float2 *>(d_out)[at + i * F::points] = z[i];
            }
        }
        }
        tile = next;
    }
}

template <class F> void fill_table(const fv_tables &from, typename F::Table &table)
{
    memset(&table, 0, sizeof table);
    for (int j = 0; j < from.samples; j++) {
        const float im = from.phasor[2 * j + 1], least = 1e-7f * fabsf(im);
        const float re = fabsf(from.phasor[2 * j]) > least ? from.phasor[2 * j] : least;
        const int first = from.first[j] < from.samples - 4 ? from.first[j] : from.samples - 4;
        float w[4] = {};
        for (int tap = 0; tap < from.taps; tap++)
            w[from.first[j] - first + tap] = from.weights[j * from.taps + tap] * re;
        table.weights[j] = {w[0], w[1], w[2], w[3]};
        table.taps[j] = {first * int(sizeof(float)), re != 0 ? im / re : 0};
    }
    for (int k = 0; k < F::points; k++)
        for (int size = 2; size <= F::threads; size *= 2)
            for (int q = 0; 4 * q < size; q++) {
                const int index = ShiftedJoin::index(size, q);
                const double angle = -2 * FV_PI * (q + double(k) / F::points) / size;
                reinterpret_cast<float2 *>(&table.factors[index / 2][k])[index % 2] = {float(cos(angle)), float(sin(angle))};
            }
}
