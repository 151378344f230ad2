/* The lines in a frame, from rough depth profiles of the file's first lines. Between frames the
 * beam jumps back, or leaves a junk line; and a frame looks like the next one. */
#include "io/guess/guess.h"

#include "core/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_LINES 4200 /* two frames of 2048 lines and their background lines */
#define FEWEST_LINES 8  /* in a frame */
#define EXCERPT 128     /* values from the middle of each line */
#define DEPTHS (EXCERPT / 2)
#define PAIRS 1600
#define DIP 1.06
#define DIP_SIGMAS 4.5

typedef struct scan {
    int64_t total; /* lines in the file */
    size_t lines;  /* that were read */
    double x[MOST_LINES * EXCERPT];
    float profiles[MOST_LINES * DEPTHS];
    double jumps[MOST_LINES]; /* from each line to the next */
} scan;

static fv_status read_profiles(scan *c, const fv_stream *s, int64_t values, fv_error *e)
{
    const size_t count = values < EXCERPT ? (size_t)values : EXCERPT;
    for (size_t line = 0; line < c->lines; line++)
        FV_TRY(fv_stream_read(s, (int64_t)line * values + (values - (int64_t)count) / 2, count,
                              c->x + line * count, e));
    fv_drop_wild(c->x, c->lines * count);
    for (size_t i = 0; i < count; i++) {
        double column[101];
        for (size_t k = 0; k < FV_COUNT(column); k++)
            column[k] = c->x[k * 2654435761U % c->lines * count + i];
        const double background = fv_quantile(column, FV_COUNT(column), 0.5);
        for (size_t line = 0; line < c->lines; line++)
            c->x[line * count + i] -= background;
    }
    FV_TRY(fv_power_spectra(c->x, count, c->lines, EXCERPT, c->profiles, e));
    for (size_t i = 0; i < c->lines * DEPTHS; i++)
        c->profiles[i] = sqrtf(c->profiles[i]);
    return FV_OK;
}

static double distance(const scan *c, size_t a, size_t b)
{
    double sum = 0;
    for (size_t z = 0; z < DEPTHS; z++)
        sum += fabsf(c->profiles[a * DEPTHS + z] - c->profiles[b * DEPTHS + z]);
    return sum;
}

/* The share of all jumps that are at least this large. */
static double rarity(const scan *c, double jump)
{
    size_t count = 0;
    for (size_t line = 0; line + 1 < c->lines; line++)
        count += c->jumps[line] >= jump;
    return (double)count / (double)(c->lines - 1);
}

/* Whether four in five of the seams between frames of this size are jumps too large for chance. */
static bool jumps_every(const scan *c, size_t lines)
{
    double seams[MOST_LINES / FEWEST_LINES];
    size_t count = 0;
    for (size_t line = lines; line < c->lines; line += lines)
        seams[count++] = c->jumps[line - 1];
    const bool divides = c->total % (int64_t)lines == 0;
    if (count < (divides ? 1 : 3))
        return false;
    const size_t excused = count / 5;
    const double jump =
        fv_quantile(seams, (int)count, (double)excused / fmax(1, (double)count - 1));
    const double share = rarity(c, jump);
    if (count < 3) /* then they must be the largest of all, and stand out */
        return share * (double)c->lines < 2.5 * (double)count + 0.5 && rarity(c, jump / 1.5) < 0.1;
    return share <= fmax(0.1, 2.2 / (double)lines) &&
           pow(share, (double)(count - excused)) < (divides ? 1e-5 : 1e-7);
}

/* How much further apart lines are at the lag `other` than at `lag`, over the same first lines. */
static fv_gain gain_over(const scan *c, size_t lag, size_t other, size_t pairs)
{
    double near[PAIRS], far[PAIRS];
    int count = 0;
    for (size_t line = 0; line < pairs; line += pairs / PAIRS + 1, count++) {
        near[count] = distance(c, line, line + lag);
        far[count] = distance(c, line, line + other);
    }
    return fv_gain_of(far, near, count);
}

/* How much more alike lines are one frame apart than a little more or less apart; 0 unless that is
 * beyond chance. */
static double dip_at(const scan *c, size_t lines)
{
    const size_t step = lines / 8 + 1;
    if (c->total % (int64_t)lines || 2 * lines > c->lines || c->lines - lines - step < 24)
        return 0;
    const size_t pairs = c->lines - lines - step;
    const fv_gain before = gain_over(c, lines, lines - step, pairs);
    const fv_gain after = gain_over(c, lines, lines + step, pairs);
    const double dip = fmin(before.ratio, after.ratio);
    return dip > DIP && fmin(before.sigmas, after.sigmas) > DIP_SIGMAS ? dip : 0;
}

/* A phase that steps from line to line makes lines alike at short lags, and so at long ones. */
static bool has_short_cycle(const scan *c)
{
    for (size_t lag = 2; lag < FEWEST_LINES; lag++)
        if (gain_over(c, lag, lag - 1, c->lines - lag).ratio > DIP)
            return true;
    return false;
}

static size_t first_dip(const scan *c)
{
    size_t best = 0;
    double deepest = 0;
    /* A wide dip can take in a second size that divides the file. */
    for (size_t lines = FEWEST_LINES; lines < (best ? best * 5 / 4 : c->lines); lines++) {
        const double dip = dip_at(c, lines);
        best = dip > deepest ? lines : best;
        deepest = dip > deepest ? dip : deepest;
    }
    return best;
}

static size_t choose(scan *c, size_t believed)
{
    for (size_t line = 0; line + 1 < c->lines; line++)
        c->jumps[line] = distance(c, line, line + 1);
    if (has_short_cycle(c))
        return believed;
    if (believed >= FEWEST_LINES && (jumps_every(c, believed) || dip_at(c, believed) > 0))
        return believed;
    for (size_t lines = FEWEST_LINES; lines < c->lines; lines++)
        if (jumps_every(c, lines))
            return lines;
    /* A sample can repeat itself, so likeness alone is too little to doubt the user. */
    return believed ? believed : first_dip(c);
}

fv_status fv_guess_lines(const fv_stream *s, int64_t values, int64_t believed, int64_t *out,
                         fv_error *e)
{
    const int64_t total = fv_stream_values(s) / values;
    *out = believed;
    if (total < 2 * (int64_t)FEWEST_LINES)
        return FV_OK;
    scan *c = malloc(sizeof *c);
    if (!c)
        return fv_fail_memory(e);
    c->total = total;
    c->lines = total < MOST_LINES ? (size_t)total : MOST_LINES;
    const fv_status status = read_profiles(c, s, values, e);
    if (status == FV_OK)
        *out = (int64_t)choose(c, (size_t)believed);
    free(c);
    return status;
}
