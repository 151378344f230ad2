/* Boundaries, each the best path across a frame through a score of edges, after Chiu et al., Opt.
 * Express 18, 19413 (2010). A path always exists, so it counts only where its contrast is clear. */
#include "stages/surfaces.h"

#include "stages/output.h"

#include <stdlib.h>

enum {
    SMOOTHED = 5, /* lines whose intensity is averaged */
    CHUNKS = 8,   /* of a frame's lines, which are smoothed side by side */
    MARGIN = 32,  /* around a line's scores, which no step passes */
    JUDGED = 21,  /* lines over which a path's contrast must be clear */
    RECALLED = 8, /* frames before one, with which its surfaces may be compared */
    /* In bins of a transform with no padding: */
    EDGE = 4, /* on each side of an edge */
    STEP = 6, /* from a line to the next */
    GAP = 10, /* between surfaces */
    LEAP = 50 /* from a frame to the next, which no vessel explains */
};

enum { RISING, FALLING, WAYS, EITHER = WAYS };

/* Of one surface in one frame of a volume. */
typedef struct tally {
    int way;
    int clear; /* lines */
    int jumps; /* whether it seems to be another boundary than in the frame before */
} tally;

typedef struct search {
    const float *image; /* (frames, lines, depth) */
    int in_db, lines, depth;
    int from, to; /* the bins where a surface may lie */
    int zoom;     /* bins for each of a transform with no padding */
    int strips, stride;
    float layer[2]; /* the bins from one surface to the next */
    int sought;     /* the surface */
    int way;        /* that it must go, or EITHER */
    fv_surfaces found;
    tally *tallies; /* (frames, surfaces), in a survey */

    /* For each frame: */
    float *levels;    /* (lines, depth), smoothed, in dB */
    float *totals;    /* (WAYS, lines, stride): scores, and then those of the best paths to there */
    float *paths;     /* (WAYS, lines): the first bin below the edge */
    float *merits;    /* (WAYS) */
    float *contrasts; /* (lines), in dB */
    float *depths;    /* (lines) */
} search;

#ifdef FV_KERNELS

/* In dB: */
#define EVIDENT 6.0F    /* an edge that noise and speckle seldom make */
#define PLENTY 9.5F     /* of an edge; more counts little, so a brighter layer below cannot win */
#define BURIED 4.0F     /* what it costs to lie below an evident edge */
#define RISE_FIRST 1.5F /* a thin reflector has both edges, and is to be taken by its top */
#define STEP_COST 0.5F  /* for each bin */
#define BARRED (-50.0F) /* the score above the last surface, or near it */
#define CLEAR 4.75F     /* a contrast */
#define AMPLE 8.0F      /* more contrast counts no more, or it would vouch for lines beside it */

#define OCTAVES_A_DB 0.332192809F

INLINE floats greater(floats a, floats b)
{
    return choose(a > b, a, b);
}

INLINE void put(float *to, float value)
{
    store_before(to, 0, 1, each(value));
}

/* Values that are not finite are left out. */
FV_KERNEL(fv_surfaces_smooth, search)
{
    const int row = item % a->strips * LANES, chunk = item / a->strips;
    const int size = parts_in(a->lines, CHUNKS), first = chunk % CHUNKS * size;
    const int end = smaller(first + size, a->lines), reach = SMOOTHED / 2;
    const size_t start = (size_t)(chunk / CHUNKS) * a->lines * a->depth;
    floats powers[SMOOTHED] = {each(0)}, counts[SMOOTHED] = {each(0)};
    for (int line = first - reach; line < end + reach; line++) {
        const int at = smaller(larger(line, 0), a->lines - 1);
        const floats v = load_within(a->image + start + (size_t)at * a->depth, row, 0, a->depth);
        const floats p = a->in_db ? two_to(v * OCTAVES_A_DB) : v * v;
        const ints good = p < (at == line ? INFINITY : 0);
        floats sum = choose(good, p, each(0)), count = choose(good, each(1), each(0));
        powers[SMOOTHED - 1] = sum;
        counts[SMOOTHED - 1] = count;
        UNROLLED
        for (int i = 0; i < SMOOTHED - 1; i++) {
            sum += powers[i];
            count += counts[i];
            powers[i] = powers[i + 1];
            counts[i] = counts[i + 1];
        }
        if (line - reach >= first)
            store_before(a->levels + start + (size_t)(line - reach) * a->depth, row, a->depth,
                         decibels(sum / count));
    }
}

/* The mean of EDGE bins from `row` on, less that of as many before. */
INLINE floats edge_at(const search *a, const float *levels, int row)
{
    floats sum = each(0);
    UNROLLED
    for (int i = 0; i < EDGE; i++) {
        const int away = i * a->zoom + a->zoom / 2;
        sum += load_within(levels, row + away, 0, a->depth) -
               load_within(levels, row - 1 - away, 0, a->depth);
    }
    return choose(is_finite(magnitude(sum)), sum * (1.0F / EDGE), each(0));
}

INLINE floats worth(floats edge)
{
    const floats excess = greater(edge - PLENTY, each(0));
    return edge - excess + 0.1F * choose(excess < PLENTY, excess, each(PLENTY));
}

INLINE float *totals_of(const search *a, int frame, int way, int line)
{
    return a->totals + (((size_t)frame * WAYS + way) * a->lines + line) * a->stride + MARGIN;
}

/* The depth of the line's lowest surface so far. */
INLINE float last_found(const search *a, int frame, int line)
{
    float last = -INFINITY;
    for (int k = 0; k < a->sought; k++) {
        const float depth = fv_surface_row(a->found, a->lines, frame, k)[line];
        last = depth > last ? depth : last;
    }
    return last;
}

/* The depth of the surface before the one sought, or NaN. */
INLINE float one_above(const search *a, int frame, int line)
{
    return a->sought ? fv_surface_row(a->found, a->lines, frame, a->sought - 1)[line] : NAN;
}

/* The top can only rise. */
FV_KERNEL(fv_surfaces_score, search)
{
    const int frame = item / a->lines, line = item % a->lines;
    const float above = one_above(a, frame, line), end = above + a->layer[1];
    const float start =
        fmaxf(last_found(a, frame, line) + (float)(GAP * a->zoom), above + a->layer[0]);
    float *rising = totals_of(a, frame, RISING, line),
          *falling = totals_of(a, frame, FALLING, line);
    float evident = INFINITY; /* the first such edge's bin */
    for (int at = -MARGIN; at < a->stride - MARGIN; at += LANES) {
        const int row = a->from + at;
        const floats rows = as_floats(lane_numbers() + row);
        const ints within = (rows >= (float)a->from) & (rows < (float)a->to);
        floats edge = each(0);
        if (at >= 0 && row < a->to && (float)(row + LANES) > start)
            edge = choose(rows < start, edge, edge_at(a, a->levels + (size_t)item * a->depth, row));
        if (evident == INFINITY)
            evident = -most_of_lanes(choose(
                within & ((a->sought ? magnitude(edge) : edge) > EVIDENT), -rows, each(-INFINITY)));
        floats bias = choose(rows > evident + (float)(2 * EDGE * a->zoom), each(-BURIED), each(0));
        bias = choose(within, choose((rows < start) | (rows > end), each(BARRED), bias),
                      each(-INFINITY));
        store_before(rising, at, at + LANES, worth(edge) + bias);
        if (a->sought)
            store_before(falling, at, at + LANES, worth(-edge) + bias - RISE_FIRST);
    }
}

/* Of the totals within `reach` of `at`, less the cost of the step, the place of the best. */
INLINE int best_near(const float *totals, int at, int reach, float cost)
{
    int best = at;
    float most = totals[at];
    for (int d = -reach; d <= reach; d++) {
        const float total = totals[at + d] - cost * fabsf((float)d);
        best = total > most ? at + d : best;
        most = total > most ? total : most;
    }
    return best;
}

/* Each line's totals are taken from the first of the line before, so that they stay small. */
FV_TEAM_KERNEL(fv_surfaces_trace, search)
{
    const int frame = a->sought ? item / WAYS : item, way = a->sought ? item % WAYS : RISING;
    const int bins = a->to - a->from, reach = smaller(STEP * a->zoom, MARGIN);
    const float cost = STEP_COST / (float)a->zoom;
    float *totals = totals_of(a, frame, way, 0), merit = 0;
    for (int line = 1; line < a->lines; line++) {
        const float *before = totals, base = before[0];
        totals += a->stride;
        merit += base;
        for (int at = team_start(); at < bins; at += TEAM) {
            const floats score = load_all(totals + at);
            floats best = load_all(before + at);
            for (int d = 1; d <= reach; d++)
                best = greater(best, greater(load_all(before + at - d), load_all(before + at + d)) -
                                         cost * (float)d);
            store_before(totals, at, at + LANES, score + (best - base));
        }
        team_wait();
    }
    if (team_start())
        return;
    int at = best_near(totals, bins / 2, bins / 2, 0);
    put(a->merits + frame * WAYS + way, merit + totals[at]);
    for (int line = a->lines - 1; line >= 0; line--) {
        put(a->paths + ((size_t)frame * WAYS + way) * a->lines + line, (float)(a->from + at));
        if (line)
            at = best_near(totals -= a->stride, at, reach, cost);
    }
}

INLINE int way_taken(const search *a, int frame)
{
    const float *merits = a->merits + frame * WAYS;
    if (a->way != EITHER)
        return a->way;
    return a->sought && merits[FALLING] > merits[RISING] ? FALLING : RISING;
}

/* An edge in dB leans to its dark side, so the surface is put where the intensity itself is halfway
 * from one side's to the other's. The contrast is of twice as many bins as the path was chosen by.
 */
FV_SCALAR_KERNEL(fv_surfaces_measure, search)
{
    enum { SIDE = 2 * EDGE };
    const int frame = item / a->lines, way = way_taken(a, frame);
    const int below = (int)a->paths[((size_t)frame * WAYS + way) * a->lines + item % a->lines];
    const int step = way == RISING ? a->zoom : -a->zoom;
    const int first = below - (way == FALLING) + step / 2 - SIDE * step;
    const float *levels = a->levels + (size_t)item * a->depth;
    float p[2 * SIDE], dark = 0, bright = 0, halfway = 0; /* from the dark side to the bright */
    UNROLLED
    for (int i = 0; i < 2 * SIDE; i++) {
        const int row = smaller(larger(first + i * step, 0), a->depth - 1);
        p[i] = exp2f((levels[row] - levels[below]) * OCTAVES_A_DB);
        dark += i < SIDE ? p[i] : 0;
        bright += i < SIDE ? 0 : p[i];
        halfway += i >= SIDE - EDGE && i < SIDE + EDGE ? p[i] / (2 * EDGE) : 0;
    }
    float place = SIDE - 0.5F;
    UNROLLED
    for (int i = SIDE + EDGE - 1; i > SIDE - EDGE; i--)
        if (p[i] >= halfway && p[i - 1] < halfway)
            place = (float)i - (p[i] - halfway) / (p[i] - p[i - 1]);
    a->depths[item] = (float)first + place * (float)step;
    a->contrasts[item] = 10 * log10f(bright / dark);
}

/* In a frame of few lines, noise has more contrast. Speckle, which neighbouring lines share, has
 * more too, so a boundary within the sample is judged over more lines. */
FV_SCALAR_KERNEL(fv_surfaces_judge, search)
{
    const int frame = item / a->lines, line = item % a->lines,
              count = smaller(a->sought ? 2 * JUDGED - 1 : JUDGED, a->lines);
    const int first = smaller(larger(line - count / 2, 0), a->lines - count);
    const float *contrasts = a->contrasts + (size_t)frame * a->lines, depth = a->depths[item];
    const float doubt = sqrtf((float)JUDGED / (float)smaller(count, JUDGED));
    float sum = 0;
    for (int i = first; i < first + count; i++)
        sum += contrasts[i] > AMPLE * doubt ? AMPLE * doubt : contrasts[i] > 0 ? contrasts[i] : 0;
    const float thickness = depth - one_above(a, frame, line);
    const int clear = sum > CLEAR * doubt * (float)count && contrasts[line] > 0 &&
                      depth >= (float)a->from - 0.5F && depth < (float)a->to - 0.5F &&
                      depth > last_found(a, frame, line) + (float)(EDGE * a->zoom) &&
                      !(thickness < a->layer[0] || thickness > a->layer[1]);
    fv_surface_row(a->found, a->lines, frame, a->sought)[line] = clear ? depth : NAN;
    fv_surface_row(a->found, a->lines, frame, a->found.count)[line] = 0;
    if (a->tallies && !line)
        a->tallies[(size_t)frame * a->found.count + a->sought].way = way_taken(a, frame);
}

INLINE float below_top(const search *a, int frame, int k, int line)
{
    const float *top = fv_surface_row(a->found, a->lines, frame, 0) + line;
    return top[(size_t)k * a->lines] - *top;
}

/* Depths count from the top, which the sample's motion moves too. Each line is compared with the
 * last frame that has the surface there. A vessel or a pit moves it a little, in a few lines. */
FV_SCALAR_KERNEL(fv_surfaces_compare, search)
{
    const int frame = item / a->found.count, k = item % a->found.count;
    int clear = 0, moved = 0, leapt = 0;
    for (int line = 0; k && line < a->lines; line++) {
        const float depth = below_top(a, frame, k, line);
        if (isnan(depth))
            continue;
        float before = NAN;
        for (int f = frame - 1; f >= larger(frame - RECALLED, 0) && isnan(before); f--)
            before = below_top(a, f, k, line);
        clear++;
        moved += fabsf(depth - before) > (float)(GAP * a->zoom);
        leapt += fabsf(depth - before) > (float)(LEAP * a->zoom);
    }
    a->tallies[item].clear = clear;
    a->tallies[item].jumps =
        (moved > clear / 3 ? moved : leapt) >= smaller(JUDGED, parts_in(a->lines, 2));
}

#else

FV_DECLARE_KERNEL(fv_surfaces_smooth);
FV_DECLARE_KERNEL(fv_surfaces_score);
FV_DECLARE_KERNEL(fv_surfaces_trace);
FV_DECLARE_KERNEL(fv_surfaces_measure);
FV_DECLARE_KERNEL(fv_surfaces_judge);
FV_DECLARE_KERNEL(fv_surfaces_compare);

static const fv_option options[] = {
    {"surfaces", FV_OPTION_INTEGER, "N", "find the top surface, and N - 1 boundaries below it", 1,
     FV_MOST_SURFACES, NULL, FV_GROUP_SCAN},
    {"surface-range", FV_OPTION_SPAN, "A:B", "seek them in these depths, counted as before --depth",
     0, FV_MAX_FFT_SIZE >> 1, NULL, FV_GROUP_SCAN},
    {"layer-range", FV_OPTION_SPAN, "A:B", "seek each this many bins below the one before", 0,
     FV_MAX_FFT_SIZE >> 1, NULL, FV_GROUP_SCAN},
};

typedef struct surfaces {
    search search;
    int average_lines; /* of the complex depths, if the input is not their intensity; else 0 */
    bool flattens;
    bool surveys;    /* it finds those of a whole volume first, to flatten or to compare them */
    int redone, way; /* the first surface of a survey's round, and the way that it must go */
    const fv_settings *settings;
    int told[FV_MOST_SURFACES]; /* the first jump of the last notice, which is not repeated */
} surfaces;

fv_status fv_count_surfaces(const fv_settings *s, int *count, fv_error *e)
{
    const bool thickness = fv_maps_surfaces(s) && fv_settings_int(s, "enface") == FV_MAP_THICKNESS;
    const int for_slab =
        fv_settings_given(s, "slab-surface") ? fv_settings_int(s, "slab-surface") + 1 : 0;
    const int least = larger(for_slab, thickness ? 2 : fv_maps_surfaces(s) || fv_flattens(s));
    *count = fv_settings_given(s, "surfaces") ? fv_settings_int(s, "surfaces") : least;
    if (*count < least)
        return fv_fail(e, FV_ERR_ARG, "%s needs %d surfaces, but --surfaces is %d; raise it",
                       least == for_slab ? "--slab-surface, which counts from 0,"
                                         : "--enface thickness",
                       least, *count);
    return FV_OK;
}

/* By default it leaves out the bins near zero delay, which hold what is left of the background. */
static fv_status find_range(const fv_plan *p, search *s, fv_error *e)
{
    int64_t range[2];
    FV_TRY(fv_settings_span(p->settings, "surface-range", s->depth, "depths", range, e));
    const int edge = EDGE * s->zoom;
    s->from = larger((int)range[0], edge + (range[0] ? 0 : larger(p->fft_size / 100, edge)));
    s->to = smaller((int)range[1], s->depth - edge);
    if (s->from >= s->to)
        return fv_fail(e, FV_ERR_DATA,
                       "no surface can be found in the depths %d:%d, so near the ends of the "
                       "image's %d; widen --surface-range, or use more samples",
                       (int)range[0], (int)range[1], s->depth);
    FV_TRY(fv_settings_span(p->settings, "layer-range", s->depth, "depths", range, e));
    s->layer[0] = (float)range[0];
    s->layer[1] = (float)range[1];
    if (s->layer[1] <= (float)(GAP * s->zoom) && fv_settings_given(p->settings, "layer-range"))
        return fv_fail(
            e, FV_ERR_ARG,
            "--layer-range ends at %d, but surfaces lie at least %d bins apart; widen it",
            (int)range[1], GAP * s->zoom);
    return FV_OK;
}

static size_t floats_found(const search *s)
{
    return (size_t)(s->found.count + 1) * (size_t)s->lines;
}

/* Gives the bytes that it takes, which with no scratch is all that it does. */
static size_t share_out(search *s, size_t frames, char *scratch)
{
    const size_t lines = (size_t)s->lines, depth = (size_t)s->depth;
    const struct {
        float **array;
        size_t floats;
    } parts[] = {{&s->levels, lines * depth},
                 {&s->totals, lines * (size_t)larger(WAYS * s->stride, s->depth)},
                 {&s->paths, WAYS * lines},
                 {&s->merits, WAYS},
                 {&s->contrasts, lines},
                 {&s->depths, lines},
                 {&s->found.depths, floats_found(s)}};
    size_t bytes = 0;
    for (size_t i = 0; i < FV_COUNT(parts); i++) {
        *parts[i].array = scratch ? (float *)(scratch + bytes) : NULL;
        bytes += FV_TAKEN(float, frames *parts[i].floats);
    }
    return bytes;
}

static fv_status plan(const fv_plan *p, fv_form *form, fv_needs *needs, void *state, fv_error *e)
{
    surfaces *all = state;
    search *s = &all->search;
    FV_TRY(fv_count_surfaces(p->settings, &form->surfaces, e));
    if (!form->surfaces)
        return FV_OK;
    const bool amplitude = form->output == FV_OUTPUT_AMPLITUDE;
    *s = (search){.in_db = !amplitude,
                  .lines = form->lines,
                  .depth = form->depth,
                  .zoom = larger((p->fft_size + p->shape.samples / 2) / p->shape.samples, 1),
                  .way = EITHER,
                  .found.count = form->surfaces};
    FV_TRY(find_range(p, s, e));
    s->stride = (parts_in(s->to - s->from, MARGIN) + 2) * MARGIN;
    if (!amplitude && form->output != FV_OUTPUT_DB)
        all->average_lines = fv_settings_int(p->settings, "average-lines");
    all->flattens = fv_flattens(p->settings);
    all->surveys = all->flattens || form->surfaces > 1;
    all->settings = p->settings;
    const size_t noted = floats_found(s) * sizeof(float) + (size_t)form->surfaces * sizeof(tally);
    *needs = (fv_needs){1,
                        .is_view = true,
                        .surveys_volume = all->surveys,
                        .sees_complex = all->average_lines > 0,
                        .by_frames = true,
                        .scratch_bytes = share_out(s, 1, NULL),
                        .noted_bytes = all->surveys ? noted : 0};
    return FV_OK;
}

static fv_status trace(fv_device *d, const search *s, int frames, fv_error *e)
{
    FV_TRY(FV_LAUNCH(d, fv_surfaces_score, s, frames * s->lines, e));
    FV_TRY(FV_LAUNCH(d, fv_surfaces_trace, s, frames * (s->sought ? WAYS : 1), e));
    FV_TRY(FV_LAUNCH(d, fv_surfaces_measure, s, frames * s->lines, e));
    return FV_LAUNCH(d, fv_surfaces_judge, s, frames * s->lines, e);
}

/* From the surface that is sought on. */
static fv_status find(search *s, int average_lines, const fv_work *w, fv_error *e)
{
    fv_device *d = w->device;
    const int frames = w->in.frames;
    s->image = average_lines ? s->totals : w->in.values;
    if (average_lines) {
        fv_pixels pixels = {w->complex_in, w->in, w->complex_in.frames / frames, average_lines};
        pixels.out.values = s->totals;
        FV_TRY(fv_make_decibels(d, &pixels, e));
    }
    s->strips = fv_strips(d, s->depth);
    FV_TRY(FV_LAUNCH(d, fv_surfaces_smooth, s, frames * CHUNKS * s->strips, e));
    for (; s->sought < s->found.count; s->sought++, s->way = EITHER)
        FV_TRY(trace(d, s, frames, e));
    return FV_OK;
}

static search search_for(const surfaces *all, const fv_work *w)
{
    search s = all->search;
    share_out(&s, (size_t)w->in.frames, w->scratch);
    if (all->surveys)
        s.found.depths = (float *)w->noted + (size_t)w->place * floats_found(&s);
    return s;
}

/* The first surface that jumps, and rises in some frames but falls in others, is sought again with
 * those below it, the way that most of its lines went. Of any other jump the user is told. */
static void decide(surfaces *all, const tally *tallies, fv_work *w)
{
    const int count = all->search.found.count;
    for (int k = 1; k < count && !w->again; k++) {
        int64_t votes[WAYS] = {0};
        int jumps = 0, first = 0;
        for (int frame = 0; frame < w->among; frame++) {
            const tally *t = tallies + (size_t)frame * count + k;
            votes[t->way] += t->clear;
            first = jumps ? first : frame;
            jumps += t->jumps;
        }
        if (jumps && votes[RISING] && votes[FALLING]) {
            all->redone = k;
            all->way = votes[FALLING] > votes[RISING] ? FALLING : RISING;
            w->again = true;
        } else if (jumps && first != all->told[k]) {
            all->told[k] = first;
            fv_notice(
                all->settings,
                "surface %d, where 0 is the top, may not be one boundary throughout: it jumps in "
                "%d "
                "of a volume's %d frames, first in its frame %d. Give --layer-range the least "
                "and most thickness in bins, or --volume-frames 1 if the frames are unrelated",
                k, jumps, w->among, first);
        }
    }
}

static fv_status compare(surfaces *all, const search *volume, fv_work *w, fv_error *e)
{
    fv_device *d = w->device;
    const size_t count = (size_t)w->among * (size_t)volume->found.count;
    if (count > INT32_MAX)
        return fv_fail(e, FV_ERR_DATA, "--surfaces has too many frames; lower --volume-frames");
    FV_TRY(FV_LAUNCH(d, fv_surfaces_compare, volume, (int)count, e));
    tally *tallies = malloc(count * sizeof *tallies);
    if (!tallies)
        return fv_fail_memory(e);
    fv_status status = d->ops->copy(d, tallies, volume->tallies, count * sizeof *tallies, e);
    status = status == FV_OK ? d->ops->wait(d, e) : status;
    if (status == FV_OK)
        decide(all, tallies, w);
    free(tallies);
    return status;
}

static fv_status survey(void *state, fv_work *w, fv_error *e)
{
    surfaces *all = state;
    search s = search_for(all, w);
    tally *tallies = (tally *)((float *)w->noted + (size_t)w->among * floats_found(&s));
    s.tallies = tallies + (size_t)w->place * s.found.count;
    if (w->round) {
        s.sought = all->redone;
        s.way = all->way;
    }
    FV_TRY(find(&s, all->average_lines, w, e));
    if (w->place + w->in.frames < w->among)
        return FV_OK;
    s.found.depths = w->noted;
    s.tallies = tallies;
    if (s.found.count > 1 && w->among > 1)
        FV_TRY(compare(all, &s, w, e));
    if (w->again || !all->flattens)
        return FV_OK;
    const fv_block volume = {
        .frames = w->among, .lines = s.lines, .depth = s.depth, .surfaces = s.found};
    return fv_find_shifts(w->device, &volume, s.levels, e);
}

static fv_status run(const void *state, fv_work *w, fv_error *e)
{
    const surfaces *all = state;
    search s = search_for(all, w);
    w->out.surfaces = s.found;
    return all->surveys ? FV_OK : find(&s, all->average_lines, w, e);
}

const fv_stage fv_surfaces_stage = {
    "--surfaces", FV_OPTIONS(options), sizeof(surfaces), plan, run, NULL, survey};

#endif
