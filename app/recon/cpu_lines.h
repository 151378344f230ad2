/* Raw lines to depths on one CPU thread: subtraction, resampling, window, dispersion and FFT. */
#ifndef FV_RECON_CPU_LINES_H
#define FV_RECON_CPU_LINES_H

#include "recon/fft.h"
#include "recon/tables.h"

/* Lines are taken this many at a time, or a fraction of it, so its multiples waste nothing. */
#define FV_LINES_AT_ONCE 16

/* Each gives the fft->size / 2 depths of every line. */
typedef enum fv_lines_output {
    FV_LINES_DB,      /* out[line * depths + depth] */
    FV_LINES_COMPLEX, /* the same, with two floats for each */
    FV_ROWS_DB,       /* out[depth * row_stride + line] */
    FV_ROWS_POWER     /* the same, of |Z|^2 */
} fv_lines_output;

typedef struct fv_lines {
    const fv_tables *tables;
    const fv_fft *fft;
    const void *raw;
    fv_type type;
    int count;
    const double *background; /* may be NULL */
    int rolling_width;        /* if not 0, the background is each line's moving average */
    fv_lines_output output;
    float *out;
    size_t row_stride;
} fv_lines;

/* `scratch` has fv_fft_scratch_bytes. */
void fv_lines_transform(const fv_lines *job, void *scratch);

struct fv_spread_job;

/* vector/lines.h, compiled for one set of instructions. */
typedef struct fv_vector {
    const char *name;
    int lanes;
    void (*transform)(const fv_lines *job, void *scratch);
    void (*forward)(const fv_fft *f, float *lines, int count, void *scratch);
    void (*spread)(const struct fv_spread_job *job); /* calibrate/vector_spread.h */
} fv_vector;

/* Those that this CPU can run, the widest first; NULL past the last. */
const fv_vector *fv_vector_at(int index);

#endif
