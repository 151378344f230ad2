// How the fused kernel divides its work, and the table that it reads.
//
// A line's M = rows x columns points are laid out as y[t + columns m], in column t and row m. With
// W(n) = exp(-2 pi i n), its transform at depth k + rows q is
//
//     Z[k + rows q] = sum over t of W(t (q + k / rows) / columns) Y[k][t],
//     Y[k][t]       = sum over m of W(m k / rows) y[t + columns m].
//
// So a thread transforms a column in its registers, the results cross over through shared memory,
// and a thread transforms a row. The twiddle factors between the two only shift the second
// transform's frequencies by k / rows of a bin, so they are folded into its butterflies. Only
// q < columns / 2 is wanted, which halves the last of those.
//
// The pipe to shared memory bounds the kernel, so the layout makes each load from the table serve
// several lines. A thread takes a column of a *bundle* of `width` lines, and neighbouring threads
// take the same column of `bundles` bundles. Those lines are a *tile*, and their threads a *group*.
// A block's groups share the table and otherwise run apart, so that one computes while one loads.
#pragma once

#include "kernels/common.cuh"
#include "kernels/register_fft.cuh"

#include <cstring>

// How much of the table is copied to shared memory. The rest comes through the L1 cache.
enum class Shared { all, all_but_factors, nothing };

template <int rows_, int columns_, int width_, int bundles_, int groups_, Shared shared_>
struct Layout {
    static constexpr int rows = rows_, columns = columns_, size = rows * columns;
    static constexpr int width = width_, bundles = bundles_, lines = width * bundles;
    static constexpr int threads = columns * bundles; // in a group
    static constexpr int groups = groups_;            // at the most
    static constexpr Shared shared = shared_;
    static_assert(threads % rows == 0, "a thread keeps one row, and so one set of factors");

    // A thread reads `runs` runs of neighbouring samples from each line of a tile.
    static constexpr int run = 4 / width, runs = size / (run * threads);

    // In complex numbers. The padding spreads a warp's accesses over all banks.
    static constexpr int row_pitch = columns + 1;
    static constexpr int line_pitch = rows * row_pitch + 16 / bundles;

    // Point j is (1 + i slope) times the weighted sum of four samples, so the weights hold the
    // interpolation and the real part of window and dispersion.
    struct alignas(8) Tap {
        int first_byte;
        float slope;
    };
    struct Table {
        float4 weights[size];
        Tap taps[size];
        float4 factors[columns / 4][rows]; // ShiftedJoin's, in pairs
    };

    static constexpr size_t table_bytes = shared == Shared::all       ? sizeof(Table)
                                          : shared == Shared::nothing ? 0
                                                                      : offsetof(Table, factors);

    static constexpr size_t shared_bytes(int group_count)
    {
        return table_bytes + group_count * lines * line_pitch * sizeof(float2);
    }

    static void fill(const fv_tables &from, Table &table)
    {
        memset(&table, 0, sizeof table);
        for (int j = 0; j < from.samples; j++) {
            // A real part of 0 would have no slope. One this small changes nothing in a float.
            const float im = from.phasor[2 * j + 1], least = 1e-7f * fabsf(im);
            const float re = fabsf(from.phasor[2 * j]) > least ? from.phasor[2 * j] : least;
            const int first = from.first[j] < from.samples - 4 ? from.first[j] : from.samples - 4;
            float w[4] = {};
            for (int tap = 0; tap < from.taps; tap++)
                w[from.first[j] - first + tap] = from.weights[j * from.taps + tap] * re;
            table.weights[j] = {w[0], w[1], w[2], w[3]};
            table.taps[j] = {first * width * int(sizeof(float)), re != 0 ? im / re : 0};
        }
        for (int k = 0; k < rows; k++)
            for (int joined = 2; joined <= columns; joined *= 2)
                for (int q = 0; 4 * q < joined; q++) {
                    const int index = ShiftedJoin::index(joined, q);
                    const double angle = -2 * FV_PI * (q + double(k) / rows) / joined;
                    float2 *pair = reinterpret_cast<float2 *>(&table.factors[index / 2][k]);
                    pair[index % 2] = {float(cos(angle)), float(sin(angle))};
                }
    }
};
