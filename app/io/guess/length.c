/* The length of a line. Three kinds of evidence vote for it:
 *  - A tooth at one cycle a line, in the spectrum of the whole stream.
 *  - An echo: speckle and the camera's fixed pattern make a line match the next one, but only at
 *    exactly the right distance.
 *  - The file's size is a whole number of lines. */
#include "io/guess/teeth.h"

#include "core/error.h"

#include <math.h>
#include <stdlib.h>

#define CONFIRMING_LINES 32
#define LONG_LINE 10000 /* from which a frame is likelier than a line */
#define JUNK_RUN 256    /* equal values in a row */
#define ECHO_SIGMAS 7.0
#define ECHO_VALUES 131072
#define MAX_CANDIDATES 400

static const int weights[FV_FEATURES] = {6, 3, 1};
enum { ECHO_WEIGHT = 8, SIZE_WEIGHT = 4, BACKED_WEIGHT = 30 };

typedef struct candidate {
    int64_t length;
    int teeth; /* their weights */
    bool divides, pinpointed, echoes;
    double match; /* of the whitened stream with itself, one line on */
    double score;
} candidate;

typedef struct survey {
    int64_t whole; /* a multiple of the length, if the file holds whole lines and nothing else */
    size_t count;
    double x[FV_GUESS_WINDOW], white[FV_GUESS_WINDOW];
    fv_teeth teeth;
    candidate candidates[MAX_CANDIDATES];
    size_t candidate_count;
} survey;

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

/* ---- Echoes ---- */

static double match_at(const survey *v, size_t lag)
{
    const size_t count = v->count - lag < ECHO_VALUES ? v->count - lag : ECHO_VALUES;
    return fv_dot(v->white, v->white + lag, count) / (double)count;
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
             (other->teeth > c->teeth && other->length >= FV_SHORT_LINE)))
            return true;
    return false;
}

/* Lines that take turns in strength have the teeth of a line twice as long. */
static bool spans_echoes(const survey *v, const candidate *c)
{
    for (const candidate *other = v->candidates; other < c; other++)
        if (c->length % other->length == 0 && other->echoes && other->length >= FV_SHORT_LINE)
            return true;
    return false;
}

/* ---- The vote ---- */

static void list_candidates(survey *v)
{
    v->candidate_count = 0;
    const int64_t longest = (int64_t)fmin(FV_GUESS_LONGEST, (double)v->count / 3);
    for (int64_t length = FV_GUESS_SHORTEST; length <= longest; length++) {
        candidate c = {length, .divides = v->whole % length == 0};
        bool near = false;
        for (const fv_tooth *t = v->teeth.at; t < v->teeth.at + FV_FEATURES; t++) {
            const double miss = fabs((double)length - t->length);
            c.teeth += miss <= t->error ? weights[t - v->teeth.at] : 0;
            c.pinpointed |= miss <= t->error && t->error < 0.3;
            near |= miss <= fmin(t->error + 1, 20);
        }
        const fv_tooth *level = &v->teeth.at[FV_LEVEL];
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
    if (c->length < FV_SHORT_LINE && !c->echoes)
        return false;
    return (c->teeth > 0) + c->echoes + c->divides + c->pinpointed >= 2;
}

/* The beat of two reflectors can pull a tooth aside, so a tooth alone does not overrule the size.
 */
static bool has_close_rival(const survey *v, const candidate *c)
{
    for (const candidate *other = v->candidates; other < v->candidates + v->candidate_count;
         other++)
        if (other->divides && 100 * llabs(other->length - c->length) < c->length)
            return !c->divides && !c->echoes && !v->teeth.has_level;
    return false;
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
        if (spans_echoes(v, c))
            *c = (candidate){c->length, .divides = c->divides};
        c->score = c->teeth + ECHO_WEIGHT * c->echoes + SIZE_WEIGHT * c->divides +
                   BACKED_WEIGHT * is_backed(c) + c->match / 10;
    }
    qsort(all, v->candidate_count, sizeof *all, by_score);
    *out = (fv_length_guess){0};
    for (size_t i = 0; i < FV_GUESS_CHOICES && i < v->candidate_count; i++)
        out->choices[i] = all[i].length;
    out->sure = end > all && is_backed(all) && !has_close_rival(v, all) &&
                (end == all + 1 || all[0].score > all[1].score + 1.5);
}

static fv_status judge_window(survey *v, const fv_stream *s, int64_t first, int64_t count,
                              fv_length_guess *out, fv_error *e)
{
    v->count = (size_t)count;
    FV_TRY(fv_stream_read(s, first, v->count, v->x, e));
    fv_drop_wild(v->x, v->count);
    blank_junk(v->x, v->count);
    fv_whiten(v->x, v->count, v->white);
    FV_TRY(fv_find_teeth(v->x, v->white, v->count, &v->teeth, e));
    keep_signs(v);
    list_candidates(v);
    vote(v, out);
    if (!out->sure)
        return FV_OK;
    out->choices[0] = fv_shortest_repeat(&v->teeth, first, out->choices[0]);
    out->sure = out->choices[0] < LONG_LINE || v->candidates[0].echoes;
    return FV_OK;
}

/* The middle is the likeliest to hold the sample. The start is there even if the rest is blank. */
static fv_status judge_windows(survey *v, const fv_stream *s, int64_t believed,
                               fv_length_guess *out, fv_error *e)
{
    const int64_t total = fv_stream_values(s), few = CONFIRMING_LINES * believed;
    const int64_t count = total < FV_GUESS_WINDOW ? total : FV_GUESS_WINDOW;
    if (believed >= FV_GUESS_SHORTEST && 2 * few <= count) {
        FV_TRY(judge_window(v, s, (total - few) / 2, few, out, e));
        if (out->sure && out->choices[0] == believed && v->candidates[0].teeth >= weights[FV_LEVEL])
            return FV_OK;
    }
    FV_TRY(judge_window(v, s, (total - count) / 2, count, out, e));
    return out->sure || count == total ? FV_OK : judge_window(v, s, 0, count, out, e);
}

fv_status fv_guess_length(const fv_stream *s, int64_t lines, int64_t believed, fv_length_guess *out,
                          fv_error *e)
{
    const int64_t total = fv_stream_values(s);
    *out = (fv_length_guess){0};
    if (total < 4 * (int64_t)FV_GUESS_SHORTEST)
        return FV_OK;
    survey *v = malloc(sizeof *v);
    if (!v)
        return fv_fail_memory(e);
    v->whole = total % lines ? total : total / lines;
    const fv_status status = judge_windows(v, s, believed, out, e);
    free(v);
    if (!out->sure && total < LONG_LINE && lines == 1) /* one line has nothing to repeat */
        *out = (fv_length_guess){{total, out->choices[0], out->choices[1]}};
    return status;
}
