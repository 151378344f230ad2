// An FFT of up to 64 points within one thread's registers: radix 2, decimation in time, down to
// the length's odd factor. Every index is a constant once the templates are unrolled, which is what
// keeps the arrays in registers.
#pragma once

#include <utility>

// Calls work(i) for i = 0 to count - 1, with i as a constant.
template <class Work, int... i>
__device__ __forceinline__ void repeat(Work work, std::integer_sequence<int, i...>)
{
    (work(std::integral_constant<int, i>{}), ...);
}

template <int count, class Work> __device__ __forceinline__ void repeat(Work work)
{
    repeat(work, std::make_integer_sequence<int, count>{});
}

// cos(2 pi turns) by its series, since the library's cannot run at compile time.
__host__ __device__ constexpr double cosine_of_turns(double turns)
{
    const double angle = 6.283185307179586 * turns;
    double sum = 0, term = 1;
    for (int n = 2; n < 40; n += 2) {
        sum += term;
        term *= -angle * angle / (n * (n - 1));
    }
    return sum;
}

// a, b = a + w b, a - w b, in six fused multiply-adds.
__device__ __forceinline__ void butterfly(float2 &a, float2 &b, float2 w)
{
    const float2 sum = {fmaf(w.x, b.x, fmaf(-w.y, b.y, a.x)), fmaf(w.x, b.y, fmaf(w.y, b.x, a.y))};
    b = {fmaf(2, a.x, -sum.x), fmaf(2, a.y, -sum.y)};
    a = sum;
}

// The butterfly q of those that join two transforms into one of `size`, for the plain FFT.
struct PlainJoin {
    template <int size, int q> __device__ __forceinline__ void join(float2 &a, float2 &b) const
    {
        if constexpr (q == 0 || 4 * q == size) {
            const float2 turned = q == 0 ? b : float2{b.y, -b.x};
            b = {a.x - turned.x, a.y - turned.y};
            a = {a.x + turned.x, a.y + turned.y};
        } else {
            constexpr float re = cosine_of_turns(double(q) / size);
            constexpr float im = -cosine_of_turns(double(q) / size - 0.25);
            butterfly(a, b, {re, im});
        }
    }
};

// The same for the sum of x[t] exp(-2 pi i t (k + shift) / points), whose frequencies lie a
// fraction of a bin higher. Its factors are exp(-2 pi i (q + shift) / size). Those of the second
// quarter turn are -i times those of the first, so points / 2 of them serve for all sizes.
struct ShiftedJoin {
    const float2 *factors;

    __host__ __device__ static constexpr int index(int size, int q)
    {
        return size / 4 + q;
    }

    template <int size, int q> __device__ __forceinline__ void join(float2 &a, float2 &b) const
    {
        if constexpr (size == 2 || 4 * q < size) {
            butterfly(a, b, factors[index(size, q)]);
        } else {
            const float2 w = factors[index(size, q - size / 4)];
            butterfly(a, b, {w.y, -w.x});
        }
    }
};

// The same point of several lines, which go through a transform together.
template <int lines> struct Points {
    float2 of[lines];
};

// The plain transform of an odd number of points. Bins k and size - k share their products: the
// cosines multiply the sums of opposite points, and the sines their differences.
template <int size, int lines> __device__ __forceinline__ void odd_dft(Points<lines> *x, int line)
{
    constexpr int half = size / 2;
    const float2 first = x[0].of[line];
    float2 sums[half], differences[half];
    for (int j = 0; j < half; j++) {
        const float2 a = x[1 + j].of[line], b = x[size - 1 - j].of[line];
        sums[j] = {a.x + b.x, a.y + b.y};
        differences[j] = {a.x - b.x, a.y - b.y};
        x[0].of[line] = {x[0].of[line].x + sums[j].x, x[0].of[line].y + sums[j].y};
    }
    repeat<half>([&](auto bin) {
        constexpr int k = decltype(bin)::value + 1;
        float2 even = first, odd = {-0.f, -0.f}; // adding to -0 costs no instruction
        repeat<half>([&](auto point) {
            constexpr int j = decltype(point)::value;
            constexpr double turns = double((j + 1) * k % size) / size;
            constexpr float cosine = cosine_of_turns(turns), sine = cosine_of_turns(turns - 0.25);
            even = {even.x + cosine * sums[j].x, even.y + cosine * sums[j].y};
            odd = {odd.x + sine * differences[j].x, odd.y + sine * differences[j].y};
        });
        x[k].of[line] = {even.x + odd.y, even.y - odd.x};
        x[size - k].of[line] = {even.x - odd.y, even.y + odd.x};
    });
}

template <int size, int lines, class Join>
__device__ __forceinline__ void join_halves(Points<lines> *x, const Join &joiner)
{
    repeat<size / 2>([&](auto index) {
        constexpr int q = decltype(index)::value;
        for (int line = 0; line < lines; line++)
            joiner.template join<size, q>(x[q].of[line], x[q + size / 2].of[line]);
    });
}

// Transforms input(first), input(first + stride), ... into out[0] to out[size - 1]. Each input is
// asked for just before its first butterfly, so that loading and arithmetic overlap.
template <int size, int stride = 1, int lines, class Input, class Join>
__device__ __forceinline__ void register_fft(const Input &input, Points<lines> *out,
                                             const Join &joiner, int first = 0)
{
    if constexpr (size == 1) {
        out[0] = input(first);
    } else if constexpr (size % 2) {
        static_assert(std::is_same_v<Join, PlainJoin>);
#pragma unroll
        for (int j = 0; j < size; j++)
            out[j] = input(first + j * stride);
#pragma unroll
        for (int line = 0; line < lines; line++)
            odd_dft<size>(out, line);
    } else {
        register_fft<size / 2, 2 * stride>(input, out, joiner, first);
        register_fft<size / 2, 2 * stride>(input, out + size / 2, joiner, first + stride);
        join_halves<size>(out, joiner);
    }
}
