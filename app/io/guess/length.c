/* The length of a line. Three kinds of evidence vote for it:
 *  - A tooth: the source's spectrum, the fringes' envelope and the seam between lines come back in
 *    every line, so the spectrum of the whole stream has a peak at one cycle a line.
 *  - An echo: speckle and the camera's fixed pattern make a line match the next one, but only at
 *    exactly the right distance.
 *  - The file's size is a whole number of lines. */
#include "io/guess/guess.h"

#include "core/error.h"

#include <math.h>
#include <stdlib.h>

#define DECIMATION 8
#define POINTS (FV_GUESS_WINDOW / DECIMATION)
#define FFT_SIZE (2 * POINTS)
#define FEWEST_LINES 6
#define JUNK_RUN 256    /* equal values in a row */
#define PROMINENCE 40.0 /* a tooth's power over that around it */
#define MAX_HARMONIC 32
#define ECHO_SIGMAS 7.0
#define ECHO_VALUES 131072
#define MAX_CANDIDATES 400
#define SHORT_LINE 200

/* The value itself, its change, and what prediction misses. Each is surer than the next. */
enum { LEVEL, SWING, SURPRISE, FEATURES };
static const int weights[FEATURES] = {6, 3, 1};
enum { ECHO_WEIGHT = 8, SIZE_WEIGHT = 4, BACKED_WEIGHT = 30 };

typedef struct tooth {
    double length, error; /* in values; 0 if there is no tooth */
} tooth;

typedef struct candidate {
    int64_t length;
    int teeth; /* their weights */
    bool divides, pinpointed, echoes;
    double match; /* of the whitened stream with itself, one line on */
    double score;
} candidate;

typedef struct survey {
    size_t count, points;
    double x[FV_GUESS_WINDOW], white[FV_GUESS_WINDOW];
    double features[FEATURES * POINTS];
    float power[FEATURES][FFT_SIZE / 2];
    bool has_level;
    tooth teeth[FEATURES];
    candidate candidates[MAX_CANDIDATES];
    size_t candidate_count;
} survey;

/* ---- Teeth ---- */

/* A saturated or empty line in every frame would make the frame look like the line. */
static void blank_junk(double *x, size_t count)
{
    const double mean = fv_mean_of(x, (int)count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && x[end] == x[start])
            end++;
        for (size_t i = start; end - start >= JUNK_RUN && i < end; i++)
            x[i] = mean;
    }
}

/* Decimates through a triangle, which keeps fringes from folding down among the teeth. */
static void make_features(survey *v)
{
    v->points = v->count / DECIMATION - 1;
    for (size_t point = 0; point < v->points; point++) {
        double sums[FEATURES] = {0};
        for (size_t k = 1; k < 2 * (size_t)DECIMATION; k++) {
            const size_t i = point * DECIMATION + k;
            const double weight = DECIMATION - fabs((double)k - DECIMATION);
            sums[LEVEL] += weight * v->x[i];
            sums[SWING] += weight * fabs(v->x[i] - v->x[i - 1]);
            sums[SURPRISE] += weight * fabs(v->white[i]);
        }
        for (size_t f = 0; f < FEATURES; f++)
            v->features[f * v->points + point] = sums[f];
    }
    /* With a balanced detector, the level holds only what leaks from the fringes. */
    v->has_level = fv_variance(v->features, v->points) >
                   0.02 * pow(DECIMATION, 4) * fv_variance(v->x, v->count);
    for (double *f = v->features; f < v->features + FEATURES * v->points; f += v->points) {
        const double mean = fv_mean_of(f, (int)v->points);
        const double scale = 1 / sqrt(fv_variance(f, v->points) + 1e-300);
        for (size_t i = 0; i < v->points; i++)
            f[i] = (f[i] - mean) * scale;
    }
}

static double prominence(const float *power, size_t bin)
{
    double around[64];
    for (size_t i = 0; i < FV_COUNT(around); i++)
        around[i] = power[bin / 2 + bin * i / FV_COUNT(around)];
    return power[bin] / (fv_quantile(around, FV_COUNT(around), 0.4) + 1e-30);
}

static bool is_peak(const float *power, size_t bin)
{
    return power[bin] > power[bin - 1] && power[bin] >= power[bin + 1] && power[bin - 1] > 0 &&
           power[bin + 1] > 0;
}

/* The strongest prominent peak in these bins that is above `least`, or 0. */
static size_t strongest_peak(const float *power, size_t first, size_t last, double least)
{
    size_t best = 0;
    for (size_t bin = first; bin <= last; bin++)
        if (power[bin] > (best ? power[best] : least) && is_peak(power, bin) &&
            prominence(power, bin) >= PROMINENCE)
            best = bin;
    return best;
}

/* The strongest tooth may be a harmonic, so this goes down to the lowest one with at least `share`
 * of its amplitude. */
static tooth find_tooth(const survey *v, const float *power, double share)
{
    const double span = (double)FFT_SIZE * DECIMATION, lobe = (double)FFT_SIZE / (double)v->points;
    const size_t first = (size_t)fmax(FEWEST_LINES * lobe, span / FV_GUESS_LONGEST - 1);
    const size_t top = strongest_peak(power, first, (size_t)span / FV_GUESS_SHORTEST + 1, 0);
    size_t bin = top;
    for (size_t harmonic = 2; top && harmonic <= MAX_HARMONIC && top / harmonic > first;
         harmonic++) {
        const size_t near = top / harmonic, reach = (size_t)(lobe / 2);
        const size_t lower =
            strongest_peak(power, near - reach, near + 1 + reach, share * share * power[top]);
        bin = lower ? lower : bin;
    }
    if (!bin)
        return (tooth){0};
    const double left = logf(power[bin - 1]), middle = logf(power[bin]),
                 right = logf(power[bin + 1]);
    const double curvature = fmin(left - 2 * middle + right, -1e-9);
    const double place = (double)bin + 0.5 * (left - right) / curvature;
    /* Four standard errors of a tone's frequency in noise, and the parabola's own bias. */
    const double error = lobe * (4 / sqrt(prominence(power, bin)) + 0.004);
    return (tooth){span / place, span / place * error / place};
}

/* ---- Echoes ---- */

static double match_at(const survey *v, size_t lag)
{
    const size_t count = v->count - lag < ECHO_VALUES ? v->count - lag : ECHO_VALUES;
    const double *a = v->white, *b = v->white + lag;
    double sums[4] = {0};
    for (size_t i = 0; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += a[i + k] * b[i + k];
    return (sums[0] + sums[1] + sums[2] + sums[3]) / (double)count;
}

/* Keeps only the signs, so that no spike counts for more than any other value. */
static void keep_signs(survey *v)
{
    for (size_t i = 0; i < v->count; i++)
        v->white[i] = (v->white[i] > 0) - (v->white[i] < 0);
    const double mean = fv_mean_of(v->white, (int)v->count);
    for (size_t i = 0; i < v->count; i++)
        v->white[i] -= mean;
}

/* A mirror's fringe matches itself at many distances. An echo stands alone. */
static bool is_echo(const survey *v, const candidate *c)
{
    static const int steps[] = {1, 2, 3, 4, 6, 9, 13, 19};
    const size_t lag = (size_t)c->length;
    if (c->match * sqrt(fmin((double)(v->count - lag), ECHO_VALUES)) < ECHO_SIGMAS)
        return false;
    for (size_t i = 0; i < 2 * FV_COUNT(steps); i++) {
        const size_t step = (size_t)steps[i / 2];
        const double other = match_at(v, i % 2 ? lag + step : lag - step);
        if (step <= 2 ? other >= c->match : fabs(other) > 0.6 * c->match)
            return false;
    }
    return true;
}

/* Two lines are as alike as one, so a multiple of a likely length has no echo of its own. */
static bool repeats_shorter(const survey *v, const candidate *c)
{
    for (const candidate *other = v->candidates; other < c; other++)
        if (c->length % other->length == 0 &&
            (other->echoes || fabs(other->match) > 0.4 * c->match ||
             (other->teeth > c->teeth && other->length >= SHORT_LINE)))
            return true;
    return false;
}

/* ---- The vote ---- */

static void list_candidates(survey *v, int64_t whole)
{
    v->candidate_count = 0;
    const int64_t longest = (int64_t)fmin(FV_GUESS_LONGEST, (double)v->count / 3);
    for (int64_t length = FV_GUESS_SHORTEST; length <= longest; length++) {
        candidate c = {length, .divides = whole % length == 0};
        bool near = false;
        for (const tooth *t = v->teeth; t < v->teeth + FEATURES; t++) {
            const double miss = fabs((double)length - t->length);
            c.teeth += miss <= t->error ? weights[t - v->teeth] : 0;
            c.pinpointed |= miss <= t->error && t->error < 0.3;
            near |= miss <= fmin(t->error + 1, 20);
        }
        const tooth *level = &v->teeth[LEVEL];
        const double miss = fabs((double)length - level->length);
        const bool ruled_out = miss > 2 * level->error + 1 && miss < 0.05 * level->length;
        if ((c.divides || near) && !ruled_out && v->candidate_count < MAX_CANDIDATES)
            v->candidates[v->candidate_count++] = c;
    }
}

/* It takes two kinds of evidence, or a tooth so sharp that a whole number in it is no chance. A
 * short length needs an echo, since a slow fringe has such teeth too. */
static bool is_backed(const candidate *c)
{
    if (c->length < SHORT_LINE && !c->echoes)
        return false;
    return (c->teeth > 0) + c->echoes + c->divides + c->pinpointed >= 2;
}

static int by_score(const void *a, const void *b)
{
    const double x = ((const candidate *)a)->score, y = ((const candidate *)b)->score;
    return (x < y) - (x > y);
}

static void vote(survey *v, fv_length_guess *out)
{
    candidate *all = v->candidates, *end = all + v->candidate_count;
    for (candidate *c = all; c < end; c++) {
        c->match = match_at(v, (size_t)c->length);
        c->echoes = !repeats_shorter(v, c) && is_echo(v, c);
        c->score = c->teeth + ECHO_WEIGHT * c->echoes + SIZE_WEIGHT * c->divides +
                   BACKED_WEIGHT * is_backed(c) + c->match / 10;
    }
    qsort(all, v->candidate_count, sizeof *all, by_score);
    *out = (fv_length_guess){0};
    for (size_t i = 0; i < FV_GUESS_CHOICES && i < v->candidate_count; i++)
        out->choices[i] = all[i].length;
    out->sure =
        end > all && is_backed(all) && (end == all + 1 || all[0].score > all[1].score + 1.5);
}

static fv_status judge_window(survey *v, int64_t whole, fv_length_guess *out, fv_error *e)
{
    fv_drop_wild(v->x, v->count);
    blank_junk(v->x, v->count);
    fv_whiten(v->x, v->count, v->white);
    make_features(v);
    FV_TRY(fv_power_spectra(v->features, v->points, FEATURES, FFT_SIZE, v->power[0], e));
    /* The sample's own shape is in the swing too, and comes back once a frame. */
    for (size_t f = 0; f < FEATURES; f++)
        v->teeth[f] = find_tooth(v, v->power[f], f == LEVEL ? 0.1 : 0.5);
    if (!v->has_level)
        v->teeth[LEVEL] = (tooth){0};
    keep_signs(v);
    list_candidates(v, whole);
    vote(v, out);
    return FV_OK;
}

fv_status fv_guess_length(const fv_stream *s, int64_t lines, fv_length_guess *out, fv_error *e)
{
    const int64_t total = fv_stream_values(s), whole = total % lines ? total : total / lines;
    *out = (fv_length_guess){0};
    if (total < 4 * (int64_t)FV_GUESS_SHORTEST)
        return FV_OK;
    survey *v = malloc(sizeof *v);
    if (!v)
        return fv_fail_memory(e);
    v->count = total < FV_GUESS_WINDOW ? (size_t)total : FV_GUESS_WINDOW;
    /* The middle is the likeliest to hold the sample. The start is there even if the rest is blank.
     */
    const int64_t middle = (total - (int64_t)v->count) / 2;
    fv_status status = FV_OK;
    for (int i = 0; i < (middle ? 2 : 1) && status == FV_OK && !out->sure; i++) {
        status = fv_stream_read(s, i ? 0 : middle, v->count, v->x, e);
        if (status == FV_OK)
            status = judge_window(v, whole, out, e);
    }
    free(v);
    return status;
}
