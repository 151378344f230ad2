/* fv_lines_transform for one set of instructions. Squares of LANES lines by LANES samples are
 * transposed as they are loaded, so that from then on each lane is a line. */
#include "recon/cpu_lines.h"

#include "math/fft_lanes.h"
#include "math/signal.h"

#if LANES > 4
#include <immintrin.h> /* kept out of lanes.h, since it takes longer to compile than most stages */
#endif

/* Two floats hold the background as exactly as the subtraction needs: the first takes off nearly
 * all of it, with no rounding, and the second the rest. */
typedef struct workspace {
    floats *x;
    float *high, *low;
    float *rows; /* LANES lines, for what is subtracted in double precision */
    complexes *y;
} workspace;

/* GCC widens long vectors piece by piece, so there the instruction is asked for by name. */
#if LANES == 16
#define WIDEN_U8(from) _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)(from)))
#define WIDEN_U16(from) _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(from)))
#define WIDEN_I16(from) _mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)(from)))
#elif LANES == 8
#define WIDEN_U8(from) _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)(from)))
#define WIDEN_U16(from) _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)(from)))
#define WIDEN_I16(from) _mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)(from)))
#else
#define WIDEN_U8(from) ((ints){(from)[0], (from)[1], (from)[2], (from)[3]})
#define WIDEN_U16 WIDEN_U8
#define WIDEN_I16 WIDEN_U8
#endif

INLINE floats load_u8(const uint8_t *from)
{
    return __builtin_convertvector((ints)WIDEN_U8(from), floats);
}

INLINE floats load_u16(const uint16_t *from)
{
    return __builtin_convertvector((ints)WIDEN_U16(from), floats);
}

INLINE floats load_i16(const int16_t *from)
{
    return __builtin_convertvector((ints)WIDEN_I16(from), floats);
}

INLINE floats load_samples(const char *line, fv_type type, int i)
{
    return type == FV_U16   ? load_u16((const uint16_t *)line + i)
           : type == FV_I16 ? load_i16((const int16_t *)line + i)
           : type == FV_U8  ? load_u8((const uint8_t *)line + i)
                            : load((const float *)line + i);
}

INLINE void load_lines_of(const workspace *w, const char *raw, fv_type type, int samples, int lanes)
{
    const size_t line_bytes = (size_t)samples * fv_type_bytes(type);
    const char *lines[LANES];
    for (int lane = 0; lane < LANES; lane++)
        lines[lane] = raw + (lane < lanes ? lane : 0) * line_bytes;
    for (int start = 0; start < samples; start += LANES) {
        const int i = start + LANES <= samples ? start : samples - LANES;
        const floats high = load(w->high + i), low = load(w->low + i);
        floats square[LANES];
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++)
            square[lane] = load_samples(lines[lane], type, i) - high - low;
        transpose(square);
#pragma GCC unroll 16
        for (int k = 0; k < LANES; k++)
            w->x[i + k] = square[k];
    }
}

static bool needs_doubles(const fv_lines *job)
{
    return job->rolling_width || job->type == FV_U32 || job->type == FV_I32 || job->type == FV_F64;
}

static void load_lines(const fv_lines *job, const workspace *w, const char *raw, int lanes)
{
    const int samples = job->tables->samples;
    fv_type type = job->type;
    if (needs_doubles(job)) {
        for (size_t lane = 0; lane < (size_t)lanes; lane++)
            fv_line_subtract(raw + lane * samples * fv_type_bytes(type), type, samples,
                             job->background, job->rolling_width, w->rows + lane * samples);
        raw = (const char *)w->rows;
        type = FV_F32;
    }
    if (type == FV_U16)
        load_lines_of(w, raw, FV_U16, samples, lanes);
    else if (type == FV_I16)
        load_lines_of(w, raw, FV_I16, samples, lanes);
    else if (type == FV_U8)
        load_lines_of(w, raw, FV_U8, samples, lanes);
    else
        load_lines_of(w, raw, FV_F32, samples, lanes);
}

INLINE complexes resample(const fv_tables *t, const floats *x, int taps, int j)
{
    const floats *at = x + t->first[j];
    const float *weights = t->weights + j * taps;
    floats r = at[0] * weights[0];
    for (int tap = 1; tap < taps; tap++)
        r += at[tap] * weights[tap];
    return (complexes){r * t->phasor[2 * j], r * t->phasor[2 * j + 1]};
}

/* With a radix of 4, it makes the FFT's first pass on the way, which saves y a trip through the
 * level 2 cache. Meanwhile it fetches the next lines, at `ahead`, which the hardware does not
 * foresee: they are read across, a little of each at a time. */
INLINE void resample_all(const fv_lines *job, const workspace *w, int taps, int radix,
                         const char *ahead, size_t step)
{
    const fv_tables t = *job->tables;
    const float *twiddles = job->fft->twiddles;
    const floats *x = w->x;
    complexes *restrict y = w->y;
    const int part = job->fft->size / radix;
    for (int i = 0; i < part; i++) {
        complexes v[4] = {0};
#pragma GCC unroll 4
        for (int q = 0; q < radix; q++) {
            const int j = i + q * part;
            if (j < t.samples) {
                __builtin_prefetch(ahead + j * step, 0, 2);
                v[q] = resample(&t, x, taps, j);
            }
        }
        if (radix == 4)
            butterfly_4(v);
#pragma GCC unroll 4
        for (int q = 0; q < radix; q++)
            y[i + q * part] = q ? times(v[q], twiddles, i * q) : v[q];
    }
}

static void spread_and_fft(const fv_lines *job, const workspace *w)
{
    const fv_grid g = *job->tables->grid;
    const fv_fft *f = job->fft;
    for (int j = 0; j < f->size || j < g.points; j++) {
        complexes *to = w->y + (j < f->size ? j : j - f->size);
        complexes sum = j < f->size ? (complexes){0} : *to;
        for (int tap = 0; j < g.points && tap < g.taps; tap++) {
            sum.re += w->x[g.first[j] + tap] * g.weights[j * g.taps + tap].re;
            sum.im += w->x[g.first[j] + tap] * g.weights[j * g.taps + tap].im;
        }
        *to = sum;
    }
    fft_in_lanes(f, w->y);
    for (int k = 0; k < f->size / 2; k++)
        w->y[f->place ? f->place[k] : k] = times(bin(f, w->y, k), (const float *)g.gains, k);
}

static void resample_and_fft(const fv_lines *job, const workspace *w, const char *ahead,
                             int lines_ahead)
{
    const fv_fft *f = job->fft;
    const size_t step = (size_t)lines_ahead * fv_type_bytes(job->type);
    if (job->tables->grid) {
        spread_and_fft(job, w);
    } else if (job->tables->taps == 4 && !f->inner && f->radices[0] == 4) {
        resample_all(job, w, 4, 4, ahead, step);
        for (int start = 0; start < f->size; start += f->size / 4)
            decimate(f, w->y + start, f->size / 4, f->radices + 1);
    } else {
        resample_all(job, w, job->tables->taps, 1, ahead, step);
        fft_in_lanes(f, w->y);
    }
}

/* Rows lie far apart, which the hardware does not foresee either. */
INLINE void store_rows_as(const fv_lines *job, const complexes *y, int line, int lanes, bool in_db)
{
    enum { AHEAD = 6 };
    const fv_fft plan = *job->fft;
    const size_t stride = job->row_stride;
    const int top = job->skipped[0], rows = plan.size / 2 - top - job->skipped[1];
    float *out = job->out + line;
    for (int k = 0; k < rows; k++) {
        __builtin_prefetch(out + (k + AHEAD < rows ? k + AHEAD : k) * stride, 1);
        const floats p = power(bin(&plan, y, top + k));
        store(out + k * stride, in_db ? decibels(p) : p, lanes);
    }
}

static void store_rows(const fv_lines *job, const complexes *y, int line, int lanes)
{
    if (job->output == FV_ROWS_DB && lanes == LANES)
        store_rows_as(job, y, line, LANES, true);
    else
        store_rows_as(job, y, line, lanes, job->output == FV_ROWS_DB);
}

INLINE void store_lines_as(const fv_lines *job, const complexes *y, int line, int lanes, bool in_db)
{
    const fv_fft plan = *job->fft;
    const int top = job->skipped[0];
    const int length = (plan.size / 2 - top - job->skipped[1]) * (in_db ? 1 : 2);
    float *out = job->out + (size_t)line * length;
    for (int start = 0; start < length; start += LANES) {
        const int count = length - start < LANES ? length - start : LANES;
        floats square[LANES];
#pragma GCC unroll 16
        for (int k = 0; k < LANES; k++) {
            const int i = start + (k < count ? k : 0);
            const complexes z = bin(&plan, y, top + (in_db ? i : i / 2));
            square[k] = in_db ? decibels(power(z)) : k % 2 ? z.im : z.re;
        }
        transpose(square);
        for (int lane = 0; lane < lanes; lane++)
            store(out + (size_t)lane * length + start, square[lane], count);
    }
}

static void store_lines(const fv_lines *job, const complexes *y, int line, int lanes)
{
    if (job->output == FV_LINES_DB)
        store_lines_as(job, y, line, lanes, true);
    else
        store_lines_as(job, y, line, lanes, false);
}

void FV_LANED(fv_lines_transform)(const fv_lines *job, void *scratch)
{
    const int samples = job->tables->samples;
    floats *vectors = scratch;
    const workspace w = {.x = vectors,
                         .rows = (float *)(vectors + samples),
                         .high = (float *)(vectors + 2 * samples),
                         .low = (float *)(vectors + 2 * samples) + samples,
                         .y = (complexes *)(vectors + 3 * samples)};
    const double *background = needs_doubles(job) ? NULL : job->background;
    for (int i = 0; i < samples; i++) {
        w.high[i] = background ? (float)background[i] : 0;
        w.low[i] = background ? (float)(background[i] - w.high[i]) : 0;
    }
    const size_t line_bytes = (size_t)samples * fv_type_bytes(job->type);
    for (int line = 0; line < job->count; line += LANES) {
        const int lanes = job->count - line < LANES ? job->count - line : LANES;
        const int left = job->count - line - lanes;
        const char *raw = (const char *)job->raw + line * line_bytes;
        load_lines(job, &w, raw, lanes);
        resample_and_fft(job, &w, raw + lanes * line_bytes, left < LANES ? left : LANES);
        if (job->output == FV_ROWS_DB || job->output == FV_ROWS_POWER)
            store_rows(job, w.y, line, lanes);
        else
            store_lines(job, w.y, line, lanes);
    }
}
