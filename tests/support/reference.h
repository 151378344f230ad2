/* The maths of docs/reconstruction.md in float64, as plainly as it can be written. It shares no
 * code with the product, and does not read its settings. */
#ifndef FV_TESTS_REFERENCE_H
#define FV_TESTS_REFERENCE_H

#include <complex.h>

typedef struct reference {
    int samples, lines, background_lines, fft_size;
    const char *background; /* recorded, mean, rolling, none or file */
    const double *background_curve;
    int rolling_width;
    const double *positions;
    const char *interpolation, *window;
    double center, width, d1, d2, d3;
} reference;

/* The positions at which a rising or falling chirp takes even steps. */
void reference_positions(const double *chirp, int samples, double *positions);

/* z is (lines, fft_size / 2). */
void reference_frame(const reference *r, const double *frame, double complex *z);

#endif
