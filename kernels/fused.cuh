// From raw samples to dB in one kernel, which reads each sample once and writes each depth once.
// The stages are fetch, subtract, resample, transform_columns and transform_rows. L is a Layout,
// whose file explains the factorisation. Sample is float, or uint16_t for both 16-bit types.
#pragma once

#include "kernels/fused_layout.cuh"

struct Tile {
    int frame, first_line;
};

template <class L> __device__ __forceinline__ void sync_group()
{
    asm volatile("bar.sync %0, %1;" ::"r"(threadIdx.y), "n"(L::threads) : "memory");
}

// ---- Fetch: a thread's share of a tile and of its background, held in registers ----

template <class L, class Sample> struct Raw {
    static constexpr int words = L::run * sizeof(Sample) / 4;
    using Run =
        std::conditional_t<words == 1, uint32_t, std::conditional_t<words == 2, uint2, uint4>>;
    Run at[L::lines][L::runs];
};

// Past a frame's last line it repeats that line, and past a line's end it gives zeros.
template <class L, class Sample>
__device__ __forceinline__ void fetch(const fv_gpu_lines &in, Tile tile, Raw<L, Sample> &raw)
{
    using Run = typename Raw<L, Sample>::Run;
    const Sample *first = line_of<Sample>(in, tile.frame, tile.first_line) + L::run * threadIdx.x;
    const int last_line = in.lines - 1 - tile.first_line, end = in.samples - L::run * threadIdx.x;
    auto fetch_with = [&](auto load) {
#pragma unroll
        for (int line = 0; line < L::lines; line++) {
#pragma unroll
            for (int r = 0; r < L::runs; r++)
                raw.at[line][r] =
                    load(first + min(line, last_line) * in.samples, r * L::run * L::threads);
        }
    };
    auto load_run = [](const Sample *line, int i) {
        return __ldcs(reinterpret_cast<const Run *>(line + i));
    };
    if (packs_by_four<Sample>(in) && in.samples == L::size)
        fetch_with(load_run);
    else if (packs_by_four<Sample>(in))
        fetch_with([&](const Sample *line, int i) { return i < end ? load_run(line, i) : Run{}; });
    else
        fetch_with([&](const Sample *line, int i) {
            Sample samples[L::run];
            for (int k = 0; k < L::run; k++)
                samples[k] = i + k < end ? line[i + k] : 0;
            Run run;
            memcpy(&run, samples, sizeof run);
            return run;
        });
}

template <class L> struct Background {
    Pack<float, L::run> high[L::runs], low[L::runs];
};

// 16 bits put under the exponent of 2^23 read as 2^23 more, which is faster than a conversion.
// The background takes that off again, and the 2^15 that makes signed samples positive.
template <class L, class Sample>
__device__ __forceinline__ void fetch_background(const fv_gpu_lines &in, int frame,
                                                 Background<L> &b)
{
    const auto *from = reinterpret_cast<const Pack<float, L::run> *>(in.d_background +
                                                                     frame * in.background_stride);
    const int pitch = fv_background_pitch(in.samples) / L::run;
    const float offset = in.type == FV_I16 ? 0x808000 : 0x800000;
#pragma unroll
    for (int r = 0; r < L::runs; r++) {
        const int i = min(int(threadIdx.x) + r * L::threads, pitch - 1);
        b.high[r] = from[i];
        b.low[r] = from[pitch + i];
        for (int k = 0; sizeof(Sample) == 2 && k < L::run; k++) {
            const float rounded = b.high[r].at[k] + offset;
            b.low[r].at[k] += b.high[r].at[k] - (rounded - offset);
            b.high[r].at[k] = rounded;
        }
    }
}

// ---- Subtract: into shared memory, with the lines of a bundle interleaved ----

template <class Sample, class Run>
__device__ __forceinline__ float sample_of(const Run &run, int k, uint32_t sign_bits)
{
    uint32_t words[sizeof(Run) / 4];
    memcpy(words, &run, sizeof run);
    if constexpr (sizeof(Sample) == 2)
        return __uint_as_float(
            __byte_perm(words[k / 2] ^ sign_bits, 0x4b000000, k % 2 ? 0x7632 : 0x7610));
    else
        return __uint_as_float(words[k]);
}

template <class L, class Sample>
__device__ __forceinline__ void subtract(const Raw<L, Sample> &raw, uint32_t sign_bits,
                                         const Background<L> &b, float2 *buffer)
{
#pragma unroll
    for (int r = 0; r < L::runs; r++) {
#pragma unroll
        for (int bundle = 0; bundle < L::bundles; bundle++) {
            float x[4];
            for (int i = 0; i < 4; i++) {
                const int k = i / L::width, line = bundle + i % L::width * L::bundles;
                x[i] = sample_of<Sample>(raw.at[line][r], k, sign_bits) - b.high[r].at[k] -
                       b.low[r].at[k];
            }
            float4 *to = reinterpret_cast<float4 *>(buffer + bundle * L::line_pitch);
            to[threadIdx.x + r * L::threads] = {x[0], x[1], x[2], x[3]};
        }
    }
}

// ---- Resample: point j of a bundle, with window and dispersion ----

template <class L>
__device__ __forceinline__ Points<L::width> resample(const typename L::Table &table,
                                                     const float2 *bundle, int j)
{
    const float4 w = table.weights[j];
    const int2 tap = reinterpret_cast<const int2 *>(table.taps)[j]; // in one load
    const auto *x = reinterpret_cast<const Pack<float, L::width> *>(
        reinterpret_cast<const char *>(bundle) + tap.x);
    const auto a = x[0], b = x[1], c = x[2], d = x[3];
    Points<L::width> y;
    for (int i = 0; i < L::width; i++) {
        const float re = w.x * a.at[i] + w.y * b.at[i] + w.z * c.at[i] + w.w * d.at[i];
        y.of[i] = {re, re * __int_as_float(tap.y)};
    }
    return y;
}

// ---- Columns: from x to Y[k][t], which replaces it in shared memory ----

template <class L>
__device__ __forceinline__ void transform_columns(const typename L::Table &table, float2 *buffer)
{
    float2 *bundle = buffer + threadIdx.x % L::bundles * L::line_pitch;
    const int t = threadIdx.x / L::bundles;
    Points<L::width> column[L::rows];
    register_fft<L::rows>([&](int m) { return resample<L>(table, bundle, t + m * L::columns); },
                          column, PlainJoin{});
    sync_group<L>();
#pragma unroll
    for (int k = 0; k < L::rows; k++)
        for (int i = 0; i < L::width; i++)
            bundle[i * L::bundles * L::line_pitch + k * L::row_pitch + t] = column[k].of[i];
}

// ---- Rows: from Y[k][t] to the depths k + rows q, in dB or as they are ----

template <class L> struct Factors {
    float2 at[L::columns / 2];
};

template <class L>
__device__ __forceinline__ Factors<L> factors_of_row(const typename L::Table &table)
{
    Factors<L> factors;
#pragma unroll
    for (int i = 0; i < L::columns / 4; i++) {
        const float4 pair = table.factors[i][threadIdx.x % L::rows];
        factors.at[2 * i] = {pair.x, pair.y};
        factors.at[2 * i + 1] = {pair.z, pair.w};
    }
    return factors;
}

template <bool in_db, class L>
__device__ __forceinline__ void transform_rows(const float2 *buffer, const Factors<L> &factors,
                                               size_t first_line, int lines, float *d_out)
{
    const int k = threadIdx.x % L::rows;
#pragma unroll
    for (int turn = 0; turn < L::lines; turn += L::threads / L::rows) {
        const int line = turn + threadIdx.x / L::rows;
        const float2 *row = buffer + line * L::line_pitch + k * L::row_pitch;
        Points<1> z[L::columns];
        register_fft<L::columns>([&](int t) { return Points<1>{row[t]}; }, z,
                                 ShiftedJoin{factors.at});
        const size_t at = (first_line + line) * (L::size / 2) + k;
#pragma unroll
        for (int q = 0; q < L::columns / 2; q++) {
            const float db = decibels(z[q].of[0]);
            if (line < lines && in_db)
                __stcs(d_out + at + q * L::rows, db);
            else if (line < lines)
                reinterpret_cast<float2 *>(d_out)[at + q * L::rows] = z[q].of[0];
        }
    }
}

// One block stays on each multiprocessor. A group takes an unbroken stretch of tiles, so that its
// background changes only from frame to frame, and fetches each tile while it finishes the last.
template <class L, class Sample>
__global__ void __launch_bounds__(L::threads *L::groups, 1)
    fused_kernel(fv_gpu_lines in, const typename L::Table *__restrict__ d_table, bool in_db,
                 float *d_out)
{
    const int frame_tiles = parts_of(in.lines, L::lines);
    const int groups = gridDim.x * blockDim.y, group = threadIdx.y * gridDim.x + blockIdx.x;
    const int tiles = frame_tiles * in.frames;
    const int start = tiles / groups * group + min(group, tiles % groups);
    int left = tiles / groups + (group < tiles % groups);
    Tile tile = {start / frame_tiles, start % frame_tiles * L::lines};
    Raw<L, Sample> raw;
    Background<L> background;
    if (left > 0) {
        fetch(in, tile, raw);
        fetch_background<L, Sample>(in, tile.frame, background);
    }

    extern __shared__ float4 shared[];
    constexpr int table_words = L::table_bytes / sizeof(float4);
    for (int i = threadIdx.y * L::threads + threadIdx.x; i < table_words;
         i += L::threads * blockDim.y)
        shared[i] = reinterpret_cast<const float4 *>(d_table)[i];
    __syncthreads();
    const auto &copy = *reinterpret_cast<const typename L::Table *>(shared);
    float2 *buffer =
        reinterpret_cast<float2 *>(shared + table_words) + threadIdx.y * L::lines * L::line_pitch;

    for (; left > 0; left--) {
        const Tile next = tile.first_line + L::lines < in.lines
                              ? Tile{tile.frame, tile.first_line + L::lines}
                              : Tile{tile.frame + 1, 0};
        auto fetch_next = [&] {
            if (left > 1)
                fetch(in, next, raw);
            if (left > 1 && next.first_line == 0 && in.background_stride)
                fetch_background<L, Sample>(in, next.frame, background);
        };
        // Beside a long row, the registers have no room for a tile of floats.
        constexpr bool has_room = sizeof(Sample) == 2 || L::columns < 64;

        sync_group<L>();
        if (sizeof(Sample) == 2 && in.type == FV_I16)
            subtract(raw, 0x80008000, background, buffer);
        else
            subtract(raw, 0, background, buffer);
        sync_group<L>();
        transform_columns<L>(L::shared == Shared::nothing ? *d_table : copy, buffer);
        if constexpr (has_room)
            fetch_next();
        const auto factors = factors_of_row<L>(L::shared == Shared::all ? copy : *d_table);
        sync_group<L>();
        const size_t first_line = size_t(tile.frame) * in.lines + tile.first_line;
        if (in_db)
            transform_rows<true>(buffer, factors, first_line, in.lines - tile.first_line, d_out);
        else
            transform_rows<false>(buffer, factors, first_line, in.lines - tile.first_line, d_out);
        if constexpr (!has_room)
            fetch_next();
        tile = next;
    }
}
