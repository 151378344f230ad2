// From raw samples to an image in one kernel, which reads each sample once and writes each pixel
// once. The stages are fetch and subtract (fused_load.cuh), transform_columns, transform_rows, and
// store (fused_store.cuh). L is a Build of a Layout, whose file explains the factorisation. Options
// are branches that every thread takes alike.
#pragma once

#include "kernels/fused_load.cuh"
#include "kernels/fused_store.cuh"

#include <cuda_pipeline_primitives.h>

// ---- Resample: the points of a column, with window and dispersion ----

template <class L> using Samples = Pack<float, L::width>; // the same one of a bundle's lines

// Adds four weighted samples, from `first` on, to a part of a point. `bundle` is a held_address.
template <class L>
__device__ __forceinline__ void weigh(int bundle, int first, float4 w, Points<L::width> &y,
                                      float float2::*part)
{
    const auto *x = shared_at<Samples<L>>(bundle + first * sizeof(Samples<L>));
    const auto a = x[0], b = x[1], c = x[2], d = x[3];
    for (int i = 0; i < L::width; i++)
        y.of[i].*part =
            y.of[i].*part + w.x * a.at[i] + w.y * b.at[i] + w.z * c.at[i] + w.w * d.at[i];
}

template <class L>
__device__ __forceinline__ Points<L::width> resample_by_four(int bundle, float4 weights,
                                                             const fv_gpu_tap &tap)
{
    const int2 both = reinterpret_cast<const int2 &>(tap); // in one load
    Points<L::width> y;
    for (float2 &point : y.of)
        point.x = -0.f; // adding to -0 costs no instruction
    weigh<L>(bundle, both.x, weights, y, &float2::x);
    for (float2 &point : y.of)
        point.y = point.x * __int_as_float(both.y);
    return y;
}

// For more than four taps. `taps` is at column t's first point.
template <class L>
__device__ __forceinline__ void resample_by_many(int bundle, const fv_gpu_taps &all,
                                                 const fv_gpu_tap *taps, int t,
                                                 Points<L::width> (&y)[L::rows])
{
    const float4 *weights = all.d_weights + t;
    auto sum = [&](float float2::*part) {
#pragma unroll 1
        for (int quad = 0; quad < all.quads; quad++, weights += fv_taps_pitch(L::size)) {
            const int from = held_address(shared_at<Samples<L>>(bundle) + 4 * quad);
#pragma unroll
            for (int m = 0; m < L::rows; m++)
                weigh<L>(from, taps[m * L::columns].first, __ldg(weights + m * L::columns), y[m],
                         part);
            if (all.points > L::size)
                weigh<L>(from, all.d_taps[L::size + t].first, __ldg(weights + L::size), y[0], part);
        }
    };
    sum(&float2::x);
    if (all.parts == 2)
        return sum(&float2::y);
#pragma unroll
    for (int m = 0; m < L::rows; m++)
        for (float2 &point : y[m].of)
            point.y = point.x * taps[m * L::columns].slope;
}

// ---- Columns: from x to Y[k][t], which replaces it in shared memory ----

template <class L>
__device__ __forceinline__ void transform_columns(const fv_gpu_taps &all, const float4 *weights,
                                                  const fv_gpu_tap *taps, float2 *buffer)
{
    float2 *bundle = buffer + threadIdx.x % L::bundles * L::line_pitch;
    const int x = held_address(bundle);
    const int t = threadIdx.x / L::bundles;
    auto transform = [&](auto point) {
        Points<L::width> column[L::rows];
        register_fft<L::rows>(point, column, PlainJoin{});
        sync_group<L>();
#pragma unroll
        for (int k = 0; k < L::rows; k++)
            for (int i = 0; i < L::width; i++)
                bundle[i * L::bundles * L::line_pitch + k * L::row_pitch + t] = column[k].of[i];
    };
    sync_group<L>();
    if (L::usual || all.parts * all.quads == 1) {
        transform([&](int m) {
            return resample_by_four<L>(x, weights[t + m * L::columns], taps[t + m * L::columns]);
        });
    } else {
        Points<L::width> y[L::rows] = {};
        resample_by_many<L>(x, all, taps + t, t, y);
        transform([&](int m) { return y[m]; });
    }
}

// ---- Rows: from Y[k][t] to the bins k + rows q ----

// `counts` has the count that store keeps for each turn, with the next one's first.
template <class L, Extras extras>
__device__ __forceinline__ void transform_rows(const Job &job, Tile tile, const float4 *pairs,
                                               const float2 *buffer, int (&counts)[L::turns])
{
    // A last turn that needs only some warps falls to other ones in each group.
    const unsigned thread =
        L::keeps_row ? threadIdx.x : (threadIdx.x + 32 * threadIdx.y) % L::threads;
    float2 factors[L::columns / 2];
    Stripes<L> stripes;
    auto start_row = [&](int k) {
#pragma unroll
        for (int i = 0; i < L::columns / 4; i++)
            reinterpret_cast<float4 *>(factors)[i] = pairs[i * L::rows + k];
        if (extras == Extras::stripes)
            fetch_stripes<L>(job.fold, k, stripes);
    };
    constexpr bool early = !L::usual && L::columns < 64; // the others are faster, or spill less
    if (L::keeps_row && early)
        start_row(thread % L::rows);
    sync_group<L>();
    if (L::keeps_row && !early)
        start_row(thread % L::rows);
    constexpr int unrolled = L::usual ? L::turns : 1;
#pragma unroll unrolled
    for (int turn = 0; turn < L::turns; turn++) {
        const unsigned item = thread + turn * L::threads;
        const int line = item / L::rows, k = (L::keeps_row ? thread : item) % L::rows;
        const float2 *row = buffer + line * L::line_pitch + k * L::row_pitch;
        auto transform = [&](Points<1> *z) {
            if (!L::keeps_row)
                start_row(k);
            register_fft<L::columns>([&](int t) { return Points<1>{row[t]}; }, z,
                                     ShiftedJoin{factors});
        };
        int count = tile.step ? counts[0] : 0;
        if constexpr (L::usual) {
            Points<1> z[L::columns];
            transform(z);
            store_usual<L>(job, tile, line, k, z);
        } else if (L::keeps_row || line < L::lines) {
            store<L, extras>(job, tile, line, k, stripes, count, transform);
        }
        for (int n = 0; extras == Extras::any && n < L::turns; n++)
            counts[n] = n + 1 < L::turns ? counts[n + 1] : count;
    }
}

template <class L>
__device__ __forceinline__ void transform_rows(const Job &job, Tile tile, const float4 *pairs,
                                               const float2 *buffer, int (&counts)[L::turns])
{
    const bool more = job.fold.average > 1 || job.taps.d_gains;
    if (L::usual || (!more && !job.fold.stripes))
        transform_rows<L, Extras::none>(job, tile, pairs, buffer, counts);
    else if (L::background_fits && L::keeps_row && !more)
        transform_rows<L, Extras::stripes>(job, tile, pairs, buffer, counts);
    else
        transform_rows<L, Extras::any>(job, tile, pairs, buffer, counts);
}

// ---- The kernel ----

// Starts a copy to shared memory.
template <class L, class T>
__device__ __forceinline__ const T *share(const T *from, T *to, int bytes)
{
    constexpr int step = sizeof(float4);
#pragma unroll 1
    for (int at = (threadIdx.y * L::threads + threadIdx.x) * step; at < bytes;
         at += L::threads * blockDim.y * step)
        __pipeline_memcpy_async(reinterpret_cast<char *>(to) + at,
                                reinterpret_cast<const char *>(from) + at, step);
    return to;
}

template <class L> __device__ __forceinline__ Tile tile_after(const Job &job, Tile tile)
{
    if (job.fold.average > 1 && tile.step + 1 < job.fold.average)
        return {tile.image, tile.first_line, tile.step + 1};
    if (tile.first_line + L::lines < job.in.lines)
        return {tile.image, tile.first_line + L::lines, 0};
    return {tile.image + 1, 0, 0};
}

// The job with the options of the usual one, which in the kernel makes them constants.
__host__ __device__ inline Job as_usual(Job job)
{
    job.way = Way::shorts;
    job.in.rolling_width = job.in.odd_shift = 0;
    job.taps.parts = job.taps.quads = job.fold.average = 1;
    job.taps.d_gains = job.fold.stripes = nullptr;
    job.fold.values = FV_AS_DB;
    return job;
}

inline bool is_usual(const Job &job)
{
    return job.way == Way::shorts && !job.in.rolling_width && !job.in.odd_shift &&
           job.taps.parts * job.taps.quads == 1 && job.fold.average == 1 && !job.fold.stripes &&
           job.fold.values == FV_AS_DB && 2 * job.fold.depth == job.taps.fft_size;
}

// One block stays on each multiprocessor. A group takes an unbroken stretch of tiles, so that its
// background changes only from frame to frame, and fetches each tile while it finishes the last.
template <class L>
__global__ void __launch_bounds__(L::threads *L::groups, 1) fused_kernel(const Job given)
{
    const Job job = L::usual ? as_usual(given) : given;
    const int image_tiles = parts_of(job.in.lines, L::lines);
    const int tiles = image_tiles * (job.in.frames / job.fold.average);
    const int groups = gridDim.x * blockDim.y, group = threadIdx.y * gridDim.x + blockIdx.x;
    const int start = min(tiles / groups * group + min(group, tiles % groups), tiles - 1);
    Tile tile = {start / image_tiles, start % image_tiles * L::lines, 0};
    Fetched<L> fetched;
    fetch<L>(job, tile, fetched);
    fetch_background<L>(job, tile, fetched.background);

    extern __shared__ float4 shared[];
    auto &copy = *reinterpret_cast<typename L::Tables *>(shared);
    const float4 *weights = job.taps.d_weights, *factors = job.d_factors;
    const fv_gpu_tap *taps = job.taps.d_taps;
    if constexpr (L::shared != Shared::nothing) {
        weights = share<L>(weights, copy.weights, sizeof copy.weights);
        taps = share<L>(taps, copy.taps, sizeof copy.taps);
    }
    if constexpr (L::shared == Shared::all)
        factors = share<L>(factors, copy.factors[0], sizeof copy.factors);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    float2 *buffer = reinterpret_cast<float2 *>(shared + L::table_bytes / sizeof *shared) +
                     threadIdx.y * L::lines * L::line_pitch;

    int counts[L::turns] = {};
    for (int left = (tiles / groups + (group < tiles % groups)) * job.fold.average; left; left--) {
        const Tile next = left > 1 ? tile_after<L>(job, tile) : tile;
        subtract<L>(job, tile, fetched, buffer);
        transform_columns<L>(job.taps, weights, taps, buffer);
        if (!L::raw_fits)
            prefetch<L>(job, next);
        else if (!L::usual || left > 1)
            fetch<L>(job, next, fetched);
        if (L::background_fits && job.in.background_stride &&
            frame_of(job, next) != frame_of(job, tile))
            fetch_background<L>(job, next, fetched.background);
        transform_rows<L>(job, tile, factors, buffer, counts);
        if (!L::raw_fits)
            fetch<L>(job, next, fetched);
        if (!L::background_fits)
            fetch_background<L>(job, next, fetched.background);
        tile = next;
    }
}
