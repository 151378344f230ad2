/* Vectors of LANES floats, in GCC's and Clang's notation. See math/vector.h. */
#ifndef FV_MATH_LANES_H
#define FV_MATH_LANES_H

#include "math/vector.h"

#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));

typedef struct complexes {
    floats re, im;
} complexes;

#if LANES == 4
#define LOW_HALVES 0, 4, 1, 5
#define HIGH_HALVES 2, 6, 3, 7
#elif LANES == 8
#define LOW_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define HIGH_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#else
#define LOW_HALVES 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define HIGH_HALVES 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#endif

#ifdef __clang__
#define INTERLEAVE(a, b, halves) __builtin_shufflevector(a, b, halves)
#else
#define INTERLEAVE(a, b, halves) __builtin_shuffle(a, b, (ints){halves})
#endif

/* Each round of interleaving moves one bit of the row's number into the column's. */
INLINE void transpose(floats square[LANES])
{
#pragma GCC unroll 4
    for (int round = 1; round < LANES; round *= 2) {
        floats next[LANES];
#pragma GCC unroll 8
        for (int i = 0; i < LANES / 2; i++) {
            next[2 * i] = INTERLEAVE(square[i], square[i + LANES / 2], LOW_HALVES);
            next[2 * i + 1] = INTERLEAVE(square[i], square[i + LANES / 2], HIGH_HALVES);
        }
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            square[i] = next[i];
    }
}

INLINE floats load(const float *from)
{
    floats v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(float *to, floats v, int count)
{
    if (count == LANES)
        memcpy(to, &v, sizeof v);
    else
        for (int lane = 0; lane < count; lane++)
            to[lane] = v[lane];
}

INLINE floats choose(ints mask, floats yes, floats no)
{
    return (floats)((mask & (ints)yes) | (~mask & (ints)no));
}

INLINE complexes add(complexes a, complexes b)
{
    return (complexes){a.re + b.re, a.im + b.im};
}

INLINE complexes subtract(complexes a, complexes b)
{
    return (complexes){a.re - b.re, a.im - b.im};
}

INLINE complexes conjugate(complexes a)
{
    return (complexes){a.re, -a.im};
}

INLINE floats power(complexes z)
{
    return z.re * z.re + z.im * z.im;
}

/* Every lane times entry k of a table of complex floats. */
INLINE complexes times(complexes a, const float *table, int k)
{
    const float re = table[2 * k], im = table[2 * k + 1];
    return (complexes){a.re * re - a.im * im, a.re * im + a.im * re};
}

/* 10 log10(power), floored at -200; NaN and infinity pass through. With power = m 2^n and m within
 * a factor of sqrt(2) of 1, ln m = 2 atanh((m - 1) / (m + 1)), whose series is good to 3e-8. */
INLINE floats decibels(floats power)
{
    const ints sqrt_half = (ints){0} + 0x3f3504f3;
    const ints offset = ((ints)power & 0x7fffffff) - sqrt_half;
    const floats n = __builtin_convertvector(offset >> 23, floats);
    const floats m = (floats)((offset & 0x7fffff) + sqrt_half);
    const floats z = (m - 1) / (m + 1), zz = z * z;
    const floats series = z * (1 + zz * (1 / 3.0F + zz * (1 / 5.0F + zz * (1 / 7.0F))));
    const floats db = n * 3.01029996F + series * 8.68588964F;
    return choose(power <= 1e-20F, (floats){0} - 200, choose(power < 3.4e38F, db, power));
}

#endif
