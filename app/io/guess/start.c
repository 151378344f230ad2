/* Where lines start. A header that nobody has named would turn every line round, and headers
 * between the frames would turn each frame further. */
#include "io/guess/guess.h"

#include "core/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LINES 16 /* that make a profile */
#define COLUMNS 256
#define STRANGE 4.0

typedef struct profile {
    const fv_stream *stream;
    size_t values, lines;
    double *x;              /* `lines` lines */
    double *usual, *spread; /* of each value of a line */
    double *other;          /* `usual`, elsewhere */
} profile;

/* Each value's median, and its standard deviation by the quartiles, over the lines from `first` on.
 */
static fv_status take_profile(const profile *p, int64_t first, double *usual, double *spread,
                              fv_error *e)
{
    FV_TRY(fv_stream_read(p->stream, first * (int64_t)p->values, p->lines * p->values, p->x, e));
    fv_drop_wild(p->x, p->lines * p->values);
    for (size_t i = 0; i < p->values; i++) {
        double column[LINES];
        for (size_t line = 0; line < p->lines; line++)
            column[line] = p->x[line * p->values + i];
        const int count = (int)p->lines;
        usual[i] = fv_quantile(column, count, 0.5);
        if (spread)
            spread[i] =
                (fv_quantile(column, count, 0.75) - fv_quantile(column, count, 0.25)) / 1.35;
    }
    return FV_OK;
}

/* How far these columns of a line are from the usual, in spreads. A constant is no data at all. */
static double strangeness(const profile *p, const double *line, size_t first, size_t end)
{
    double miss = 0, spread = 1e-300;
    size_t repeats = 0;
    for (size_t i = first; i < end; i++) {
        miss += (line[i] - p->usual[i]) * (line[i] - p->usual[i]);
        spread += p->spread[i] * p->spread[i];
        repeats += i > first && line[i] == line[i - 1] && p->spread[i] > 0;
    }
    const bool constant = repeats >= 6 && 4 * repeats >= 3 * (end - first);
    return constant || isnan(miss) ? INFINITY : sqrt(miss / spread);
}

/* If the `odd` values that fill no line are a header, the data starts that far into a line. */
static fv_status find_header(const profile *p, size_t odd, int64_t *header, fv_error *e)
{
    FV_TRY(fv_stream_read(p->stream, 0, p->lines * p->values, p->x, e));
    for (size_t line = 0; line < p->lines; line++) {
        const double *x = p->x + line * p->values;
        const double before = strangeness(p, x, 0, odd), after = strangeness(p, x, odd, p->values);
        if (before > STRANGE && before > STRANGE * after)
            *header = (int64_t)(line * p->values + odd);
        if (*header || before <= STRANGE)
            break;
    }
    return FV_OK;
}

/* Smooths a profile round the line, since a still mirror's fringe would match at many shifts. False
 * if little is left of it. */
static bool smooth(const profile *p, double *usual)
{
    const size_t n = p->values, width = n / 32 + 1;
    const double before = fv_variance(usual, n);
    for (int pass = 0; pass < 2; pass++) {
        double sum = fv_mean_of(usual, (int)width) * (double)width;
        memcpy(p->x, usual, n * sizeof *usual);
        for (size_t i = 0; i < n; i++) {
            usual[i] = sum / (double)width;
            sum += p->x[(i + width) % n] - p->x[i];
        }
    }
    return fv_variance(usual, n) > 0.25 * before;
}

static double distance_at(const profile *p, size_t shift)
{
    double sum = 0;
    for (size_t i = 0; i < p->values; i += p->values / COLUMNS + 1) {
        const size_t moved = i + shift - (i + shift < p->values ? 0 : p->values);
        sum += (p->usual[i] - p->other[moved]) * (p->usual[i] - p->other[moved]);
    }
    return sum;
}

/* The least shift that makes the two profiles far more alike, or 0. */
static size_t slip_between(const profile *p)
{
    double least = distance_at(p, 0) / 4;
    size_t slip = 0;
    for (size_t shift = 1; shift <= p->values / 2; shift++) {
        const double distance = fmin(distance_at(p, shift), distance_at(p, p->values - shift));
        if (distance < least) {
            least = distance / 2;
            slip = shift;
        }
    }
    return slip;
}

static fv_status examine(const profile *p, fv_start_guess *out, fv_error *e)
{
    const int64_t total = fv_stream_values(p->stream), values = (int64_t)p->values;
    const int64_t last = total / values - (int64_t)p->lines;
    const size_t odd = (size_t)(total % values);
    FV_TRY(take_profile(p, 0, p->usual, NULL, e));
    const bool has_shape = smooth(p, p->usual);
    /* In a file of whole lines, a slight slip is only a source that drifts. */
    const size_t tolerated = odd ? p->values / 512 + 1 : p->values / 16;
    const int64_t places[] = {last / 3, last / 2, last};
    for (size_t i = 0; i < FV_COUNT(places) && has_shape && !out->slips; i++) {
        FV_TRY(take_profile(p, places[i], p->other, NULL, e));
        out->slips = smooth(p, p->other) && slip_between(p) > tolerated;
    }
    FV_TRY(take_profile(p, last / 2, p->usual, p->spread, e));
    return odd ? find_header(p, odd, &out->header, e) : FV_OK;
}

fv_status fv_guess_start(const fv_stream *s, int64_t values, fv_start_guess *out, fv_error *e)
{
    const int64_t lines = fv_stream_values(s) / values;
    profile p = {s, (size_t)values, lines < LINES ? (size_t)lines : LINES};
    *out = (fv_start_guess){0};
    p.x = calloc((LINES + 3) * p.values, sizeof *p.x);
    if (!p.x)
        return fv_fail_memory(e);
    p.usual = p.x + LINES * p.values;
    p.spread = p.usual + p.values;
    p.other = p.spread + p.values;
    const fv_status status = examine(&p, out, e);
    free(p.x);
    return status;
}
