/* What comes back in every line: the source's spectrum, the fringes' envelope and the seam between
 * lines. Each gives the spectrum of the whole stream a tooth at one cycle a line. */
#ifndef FV_IO_GUESS_TEETH_H
#define FV_IO_GUESS_TEETH_H

#include "io/guess/guess.h"

#define FV_DECIMATION 8
#define FV_POINTS (FV_GUESS_WINDOW / FV_DECIMATION)
#define FV_SHORT_LINE 200 /* below which a slow fringe can pass for a line */

/* The value itself, its change, and what prediction misses. Each is surer than the next. */
enum { FV_LEVEL, FV_SWING, FV_SURPRISE, FV_FEATURES };

typedef struct fv_tooth {
    double length, error; /* in values; 0 if there is no tooth */
} fv_tooth;

typedef struct fv_teeth {
    size_t points, bins;                      /* of each feature, and of its spectrum */
    double features[FV_FEATURES * FV_POINTS]; /* decimated, with mean 0 and variance 1 */
    float power[FV_FEATURES * FV_POINTS];
    bool has_level;
    fv_tooth at[FV_FEATURES];
} fv_teeth;

/* `white` is x after fv_whiten. */
fv_status fv_find_teeth(const double *x, const double *white, size_t count, fv_teeth *out,
                        fv_error *e);

/* A short frame, or lines that take turns in strength, have teeth too. This gives the shortest part
 * of `length` that has one shape all through it, which may be `length` itself. `first` is
 * the place of x in its stream. */
int64_t fv_shortest_repeat(const fv_teeth *t, int64_t first, int64_t length);

#endif
