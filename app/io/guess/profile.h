/* What is usual at each place in a line, and how far a line departs from that. */
#ifndef FV_IO_GUESS_PROFILE_H
#define FV_IO_GUESS_PROFILE_H

#include "io/guess/guess.h"

#define FV_PROFILE_LINES 16

typedef struct fv_profile {
    size_t values, lines;
    double *x;              /* room for `lines` lines, free between calls */
    double *usual, *spread; /* each value's median, and its standard deviation by the quartiles */
} fv_profile;

/* For a stream's lines of `values` values. Destroy `out` whatever the status. */
fv_status fv_profile_create(const fv_stream *s, int64_t values, fv_profile *out, fv_error *e);
void fv_profile_destroy(fv_profile *p);

/* Over the lines from `first` on. */
fv_status fv_profile_take(const fv_profile *p, const fv_stream *s, int64_t first, fv_error *e);

/* How far these columns of a line are from the usual, in spreads. A constant is no data at all. */
double fv_strangeness(const fv_profile *p, const double *line, size_t first, size_t end);

#endif
