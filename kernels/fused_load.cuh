// The fused kernel's first stage: a tile's samples, less their background, into shared memory.
// Sample i of line b + n bundles becomes float i width + n of bundle b.
#pragma once

#include "kernels/fused_layout.cuh"

#include <cstring>

__device__ __forceinline__ int frame_of(const Job &job, Tile tile)
{
    return tile.image * job.fold.average + tile.step;
}

// Past the image's last line it repeats that line.
template <class Sample>
__device__ __forceinline__ auto tile_line(const Job &job, Tile tile, int line)
{
    const int frame = frame_of(job, tile), place = min(tile.first_line + line, job.in.lines - 1);
    return line_of<Sample>(job.in, frame, line_at(job.fold, job.in.lines, frame, place));
}

// A whole number of up to 16 bits, put under the exponent of 2^23, reads as 2^23 more. That is
// faster than a conversion, and the background takes it off again. A rolling background leaves it
// on, so that differences between the bits of these floats are those between the samples.
__device__ __forceinline__ float bias_of(fv_type type)
{
    return type == FV_I16 ? 0x808000 : 0x800000; // 2^15 more makes signed samples positive
}

// ---- Runs of samples, which wait in registers while the tile before them is finished ----

template <class L, int sample_bytes>
using Raw = uint32_t[L::lines][L::runs][L::run * sample_bytes / 4];
template <class L> using Background = Pack<float, L::run>[2][L::runs];

template <class L> struct Fetched {
    Raw<L, 2> raw;
    Background<L> background;
};

// Calls fetch(r, address) for the thread's runs that lie within a line, which if it is `whole` has
// the FFT's length.
template <class L, class Run, bool whole = false, class Fetch>
__device__ __forceinline__ void each_run(const fv_gpu_lines &in, const Run *first, Fetch fetch)
{
    const Run *from = held(first);
    const int end = unsigned(in.samples) / L::run - threadIdx.x;
#pragma unroll
    for (int r = 0; r < L::runs; r++)
        if ((whole && (r + 1) * L::run * L::threads <= L::size) || r * L::threads < end)
            fetch(r, from + r * L::threads);
}

template <class L, class Sample, bool whole = false, class Words>
__device__ __forceinline__ void fetch_runs(const Job &job, Tile tile, Words &raw)
{
    constexpr int bytes = L::run * sizeof(Sample);
    using Run = std::conditional_t<
        bytes == 2, uint16_t,
        std::conditional_t<bytes == 4, uint32_t, std::conditional_t<bytes == 8, uint2, uint4>>>;
    const Run *first =
        held(reinterpret_cast<const Run *>(tile_line<Sample>(job, tile, 0)) + threadIdx.x);
    const int step = (is_mirrored(job.fold, frame_of(job, tile)) ? -1 : 1) *
                     int(unsigned(job.in.samples) / L::run);
#pragma unroll
    for (int line = 0; line < L::lines; line++)
        each_run<L, Run, whole>(
            job.in, first + (line ? min(line, job.in.lines - 1 - tile.first_line) * step : 0),
            [&](int r, const Run *run) {
                if constexpr (bytes <= 4)
                    raw[line][r][0] = __ldcs(run);
                else
                    reinterpret_cast<Run &>(raw[line][r]) = __ldcs(run);
            });
}

template <class L>
__device__ __forceinline__ void fetch_background(const Job &job, Tile tile, Background<L> &b)
{
    using Run = Pack<float, L::run>;
    memset(b, 0, sizeof b);
    if (job.in.rolling_width)
        return;
#pragma unroll
    for (int row = 0; row < 2; row++)
        each_run<L, Run>(
            job.in,
            reinterpret_cast<const Run *>(background_of(job.in, frame_of(job, tile), row)) +
                threadIdx.x,
            [&](int r, const Run *run) { b[row][r] = *run; });
    const float bias = job.way == Way::floats ? 0 : bias_of(job.in.type);
    for (Run &run : b[0])
        for (float &high : run.at)
            high += bias;
}

// What the registers cannot take is at least brought into the L2 cache.
template <class L> __device__ __forceinline__ void prefetch(const Job &job, Tile tile)
{
    constexpr int team = L::threads / L::lines, cache_line = 128;
    const auto *origin = static_cast<const uint8_t *>(job.in.d_raw);
    const size_t first = tile_line<uint8_t>(job, tile, threadIdx.x / team) - origin; // in samples
    const uint8_t *from = origin + first * job.sample_bits / 8;
#pragma unroll 1
    for (int at = threadIdx.x % team * cache_line; at < job.in.samples * job.sample_bits / 8;
         at += team * cache_line)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(from + at));
}

// Floats would take too many registers, so they are read when they are needed.
template <class L> __device__ __forceinline__ void fetch(const Job &job, Tile tile, Fetched<L> &f)
{
    memset(f.raw, 0, sizeof f.raw);
    if (job.way == Way::shorts && job.in.samples == L::size)
        return fetch_runs<L, uint16_t, true>(job, tile, f.raw);
    if (job.way == Way::shorts)
        return fetch_runs<L, uint16_t>(job, tile, f.raw);
    if (job.way == Way::bytes)
        return fetch_runs<L, uint8_t>(job, tile, f.raw);
    if (L::raw_fits)
        prefetch<L>(job, tile);
}

template <class L, class Sample, class Words>
__device__ __forceinline__ void subtract_runs(const fv_gpu_lines &in, const Words &raw,
                                              const Background<L> &b, float2 *buffer)
{
    static_assert(2 * L::runs * L::threads <= L::line_pitch, "whole runs fit in the buffer");
    constexpr uint32_t sign_bits = std::is_same_v<Sample, int16_t> ? 0x80008000 : 0;
    const uint32_t exponent = __float_as_uint(bias_of(in.type)); // as a constant it costs moves
    auto sample = [&](const uint32_t *words, int k) {
        if constexpr (sizeof(Sample) == 1)
            return __byte_perm(words[0], exponent, 0x7650 + k);
        else if constexpr (sizeof(Sample) == 2)
            return __byte_perm(words[k / 2] ^ sign_bits, exponent, k % 2 ? 0x7632 : 0x7610);
        else
            return words[k];
    };
#pragma unroll
    for (int r = 0; r < L::runs; r++) {
#pragma unroll
        for (int bundle = 0; bundle < L::bundles; bundle++) {
            float x[4];
            for (int i = 0; i < 4; i++) {
                const int k = i / L::width, line = bundle + i % L::width * L::bundles;
                x[i] = __uint_as_float(sample(raw[line][r], k)) - b[0][r].at[k] - b[1][r].at[k];
            }
            float4 *to = reinterpret_cast<float4 *>(buffer + bundle * L::line_pitch) + threadIdx.x;
            to[r * L::threads] = {x[0], x[1], x[2], x[3]};
        }
    }
}

// ---- Packed or unaligned samples, a sample at a time ----

template <class L, class Sample>
__device__ __forceinline__ void subtract_singly(const Job &job, Tile tile, float2 *buffer)
{
    constexpr int batch = 16 / L::lines; // so that several loads are under way
    const fv_gpu_lines &in = job.in;
    const float *highs = background_of(in, frame_of(job, tile), 0);
    const float *lows = background_of(in, frame_of(job, tile), 1);
#pragma unroll 1
    for (int start = threadIdx.x; start < in.samples; start += batch * L::threads) {
        float x[batch][L::lines];
#pragma unroll
        for (int n = 0; n < batch; n++) {
            const unsigned i = min(start + n * L::threads, in.samples - 1);
            const float high = in.rolling_width ? -bias_of(in.type) : highs[i];
            const float low = in.rolling_width ? 0 : lows[i];
#pragma unroll
            for (int line = 0; line < L::lines; line++)
                x[n][line] = float(tile_line<Sample>(job, tile, line)[i]) - high - low;
        }
#pragma unroll
        for (int n = 0; n < batch; n++)
#pragma unroll
            for (int line = 0; line < L::lines; line++)
                if (const int i = start + n * L::threads; i < in.samples)
                    reinterpret_cast<float *>(
                        buffer + line % L::bundles *
                                     L::line_pitch)[i * L::width + line / L::bundles] = x[n][line];
    }
}

// ---- The rolling background ----

// A thread slides the window along a stretch of a bundle, whose odd length spreads the threads over
// the banks. The sums are exact: they may wrap, but what is left of them fits. What lies past the
// line's end is never used.
template <class L>
__device__ __forceinline__ void subtract_rolling(const fv_gpu_lines &in, float2 *bundle)
{
    constexpr int stretch = L::rows | 1;
    using Words = Pack<uint32_t, L::width>;
    const int origin = held_address(bundle), step = sizeof(Words);
    const Words *s = shared_at<Words>(origin);
    const int start = threadIdx.x / L::bundles * stretch, last = in.samples - 1;
    const int half = in.rolling_width / 2;
    const float share = 1.0f / in.rolling_width;
    sync_group<L>();
    uint32_t sum[L::width];
    for (int n = 0; n < L::width; n++)
        sum[n] = max(half - start, 0) * s[0].at[n] + max(start + half - last, 0) * s[last].at[n];
#pragma unroll 8
    for (int i = max(start - half, 0); i <= min(start + half, last); i++) {
        const auto here = s[i];
        for (int n = 0; n < L::width; n++)
            sum[n] += here.at[n];
    }
    const int ahead = held_address(s + start + half + 1), behind = ahead - in.rolling_width * step;
    Pack<float, L::width> x[stretch];
#pragma unroll
    for (int k = 0; k < stretch; k++) {
        const Words here = (s + start)[k];
        const Words head = *shared_at<Words>(min(ahead + k * step, origin + last * step));
        const Words tail = *shared_at<Words>(max(behind + k * step, origin));
        for (int n = 0; n < L::width; n++) {
            x[k].at[n] = int(here.at[n] * in.rolling_width - sum[n]) * share;
            sum[n] += head.at[n] - tail.at[n];
        }
    }
    sync_group<L>();
#pragma unroll
    for (int k = 0; k < stretch; k++)
        reinterpret_cast<Pack<float, L::width> *>(bundle)[start + k] = x[k];
}

// It first waits for the group to be done with the buffer.
template <class L>
__device__ __forceinline__ void subtract(const Job &job, Tile tile, const Fetched<L> &f,
                                         float2 *buffer)
{
    const fv_gpu_lines &in = job.in;
    sync_group<L>();
    if (job.way == Way::shorts && in.type == FV_U16) {
        subtract_runs<L, uint16_t>(in, f.raw, f.background, buffer);
    } else if (L::usual || job.way == Way::shorts) {
        subtract_runs<L, int16_t>(in, f.raw, f.background, buffer);
    } else if (job.way == Way::bytes) {
        subtract_runs<L, uint8_t>(in, f.raw, f.background, buffer);
    } else if (job.way == Way::singly) {
        with_type(in.type, [&](auto sample) {
            if constexpr (sizeof sample <= 2 || std::is_same_v<decltype(sample), float>)
                subtract_singly<L, decltype(sample)>(job, tile, buffer);
        });
    } else {
        Raw<L, 4> raw = {};
        fetch_runs<L, float>(job, tile, raw);
        subtract_runs<L, float>(in, raw, f.background, buffer);
    }
    if (!L::usual && in.rolling_width)
        subtract_rolling<L>(in, buffer + threadIdx.x % L::bundles * L::line_pitch);
}
