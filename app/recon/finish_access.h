/* Arithmetic and addressing for the items of finish.h, in the C that CUDA also compiles. */
#ifndef FV_RECON_FINISH_ACCESS_H
#define FV_RECON_FINISH_ACCESS_H

#include "recon/finish.h"

#include <math.h>

#ifdef __CUDACC__
#define FV_ITEM static __device__ __forceinline__
#else
#define FV_ITEM static inline
#endif

FV_ITEM fv_complex complex_of(float re, float im)
{
    const fv_complex z = {re, im};
    return z;
}

FV_ITEM float power_of(fv_complex z)
{
    return z.re * z.re + z.im * z.im;
}

FV_ITEM fv_complex plus(fv_complex a, fv_complex b)
{
    return complex_of(a.re + b.re, a.im + b.im);
}

FV_ITEM fv_complex times_conjugate(fv_complex a, fv_complex b)
{
    return complex_of(a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im);
}

FV_ITEM float decibels_of(float power)
{
    return power <= 1e-20F ? FV_FLOOR_DB : 10 * log10f(power);
}

FV_ITEM int larger(int a, int b)
{
    return a > b ? a : b;
}

FV_ITEM int smaller(int a, int b)
{
    return a < b ? a : b;
}

/* The line that was recorded at a place of the frame. */
FV_ITEM int line_at_place(const fv_finish *f, int64_t frame, int place)
{
    return f->flip && (f->first_frame + frame) % 2 ? f->lines - 1 - place : place;
}

FV_ITEM fv_complex *bins_of_line(const fv_finish *f, int64_t frame, int line)
{
    return f->z + (frame * f->lines + line) * f->bins;
}

FV_ITEM const fv_complex *bins_at_place(const fv_finish *f, int64_t frame, int place)
{
    return bins_of_line(f, frame, line_at_place(f, frame, place));
}

/* The place of the sample that belongs in column x, once the columns are evenly spaced. */
FV_ITEM double place_of(const fv_finish *f, int x)
{
    return f->sinusoidal ? f->positions[x] : x;
}

FV_ITEM int nearest_place(const fv_finish *f, int x)
{
    return (int)floor(place_of(f, x) + 0.5);
}

#endif
