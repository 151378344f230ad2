/* Seeded random numbers, the same on every machine. */
#ifndef FV_PHANTOM_RANDOM_H
#define FV_PHANTOM_RANDOM_H

#include <stdint.h>

/* SplitMix64, of Steele, Lea and Flood. */
static inline uint64_t fv_random_bits(uint64_t *state)
{
    uint64_t x = *state += 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

/* The state that starts the sequence for item `index` of `purpose`. */
static inline uint64_t fv_random_start(uint32_t seed, int purpose, int64_t index)
{
    uint64_t state = (uint64_t)seed << 32 ^ (uint64_t)purpose << 28 ^ (uint64_t)index;
    return fv_random_bits(&state);
}

/* In [-1, 1). */
static inline double fv_random_signed(uint64_t *state)
{
    return (double)(fv_random_bits(state) >> 11) * 0x1p-52 - 1;
}

/* Two nearly normal values of variance 1, each the sum of four bytes. */
static inline void fv_random_normals(uint64_t *state, float out[2])
{
    const uint64_t bits = fv_random_bits(state), bytes = 0x00ff00ff00ff00ffU;
    const uint64_t pairs = (bits & bytes) + (bits >> 8 & bytes), sums = pairs + (pairs >> 16);
    out[0] = (float)((int)(sums & 0xffff) - 510) * (1 / 147.8F);
    out[1] = (float)((int)(sums >> 32 & 0xffff) - 510) * (1 / 147.8F);
}

#endif
