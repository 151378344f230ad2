/* Non-local means for speckle, after Cuartas-Vélez et al. (2018). Each voxel becomes a weighted
 * mean of the intensities around it, and a neighbour weighs more the more alike the two patches
 * are. An offset shares its weights with its opposite, so only half of the offsets are compared. */
#include "stages/stage.h"

enum {
    SEARCH = 4,       /* offsets to each side, */
    SEARCH_ALONE = 7, /* and in a frame with no neighbours */
    PATCH = 3,        /* voxels to each side */
    SIDE = 2 * PATCH + 1,
    BATCH = 3, /* offsets in hand, which differ in depth; it divides both searches' widths */
    RUN = 64   /* lines of an item, which share their patches */
};

/* All arrays are (frames, lines, depth), with the input's frames and the depths that matter. */
typedef struct despeckle {
    fv_block in, out;
    int in_db, before;
    int first_row, depth, strips;
    int frame_stride, row_stride; /* to the next place, past repeats; and past padding */

    float chance;         /* the mean dissimilarity, in dB, of two speckles of one tissue */
    float slope, typical; /* log2 of a weight is `typical` less `slope` times the patch's excess */
    float least_own;      /* weight of a voxel itself */

    int frames, lines, rows[BATCH], offsets; /* the offsets in hand */
    int from, to;                            /* the frames that a kernel makes */

    float *powers;           /* 0 for a value that is of no use, as loads give outside the line */
    float *excess, *weights; /* of each offset in hand, from the voxel at its start */
    float *sum, *total, *largest;
} despeckle;

#ifdef FV_KERNELS

INLINE size_t line_of(const despeckle *a, int offset, int frame, int line)
{
    return (((size_t)offset * a->in.frames + frame) * a->in.lines + line) * a->depth;
}

/* The end of a line for loads: 0 if there is no such line. */
INLINE int end_of(const despeckle *a, int frame, int line)
{
    return frame >= 0 && frame < a->in.frames && line >= 0 && line < a->in.lines ? a->depth : 0;
}

INLINE floats read_at(const despeckle *a, const float *of, int offset, int frame, int line, int row)
{
    const int end = end_of(a, frame, line);
    return load_within(of + (end ? line_of(a, offset, frame, line) : 0), row, 0, end);
}

/* Moves the window on by `next`, and gives its sum. The order is fixed, so no cut shows. */
INLINE floats slide(floats *window, floats next)
{
    const floats sum =
        ((window[0] + window[1]) + (window[2] + window[3])) + ((window[4] + window[5]) + next);
    UNROLLED
    for (int i = 0; i < SIDE - 2; i++)
        window[i] = window[i + 1];
    window[SIDE - 2] = next;
    return sum;
}

FV_KERNEL(fv_despeckle_start, despeckle)
{
    const size_t at = (size_t)item * a->depth;
    const float *line = a->in.values + (size_t)item * a->in.depth + a->first_row;
    for (int row = 0; row < a->depth; row += LANES) {
        const floats v = load_within(line, row, 0, a->depth);
        const floats p = a->in_db ? two_to(v * 0.332192809F) : v * v;
        store_before(a->powers + at, row, a->depth, choose((p > 2e-20F) & (p < 1e22F), p, each(0)));
        store_before(a->sum + at, row, a->depth, each(0));
        store_before(a->total + at, row, a->depth, each(0));
        store_before(a->largest + at, row, a->depth, each(a->least_own));
    }
}

/* The likelihood ratio (p + q)² / 4pq over chance, summed along the patch's lines. A pair with a
 * missing value counts as chance. */
FV_KERNEL(fv_despeckle_compare, despeckle)
{
    const int row = item % a->strips * LANES, offset = item / a->strips % a->offsets;
    const int run = item / a->strips / a->offsets, runs = parts_in(a->in.lines, RUN);
    const int frame = a->from + run / runs, first = run % runs * RUN;
    const int end = smaller(first + RUN, a->in.lines), other = row + a->rows[offset];
    floats window[SIDE - 1] = {each(0)};
    for (int line = first - PATCH; line < end + PATCH; line++) {
        const floats p = read_at(a, a->powers, 0, frame, line, row);
        const floats q = read_at(a, a->powers, 0, frame + a->frames, line + a->lines, other);
        const floats scale = 2 / (p + q), alike = (p * scale) * (q * scale);
        const floats sum = slide(window, choose(alike > 0, -a->chance - decibels(alike), each(0)));
        if (line - PATCH >= first)
            store_before(a->excess + line_of(a, offset, frame, line - PATCH), row, a->depth, sum);
    }
}

/* Sums along the patch's depths and frames. */
FV_KERNEL(fv_despeckle_weigh, despeckle)
{
    const int row = item % a->strips * LANES, line = item / a->strips % a->in.lines;
    const int rest = item / a->strips / a->in.lines, offset = rest % a->offsets;
    const int first = a->from + rest / a->offsets, reach = PATCH * a->frame_stride;
    floats window[SIDE - 1] = {each(0)};
    for (int frame = first - reach; frame < a->to + reach; frame += a->frame_stride) {
        floats sum = each(0);
        if (frame >= 0 && frame < a->in.frames) {
            const float *excess = a->excess + line_of(a, offset, frame, line);
            UNROLLED
            for (int d = -PATCH; d <= PATCH; d++)
                sum += load_within(excess, row + d * a->row_stride, 0, a->depth);
        }
        const floats bits = a->typical - a->slope * slide(window, sum);
        if (frame - reach >= first)
            store_before(a->weights + line_of(a, offset, frame - reach, line), row, a->depth,
                         choose(bits > -55, two_to(bits), each(0)));
    }
}

FV_KERNEL(fv_despeckle_add, despeckle)
{
    const int frame = a->before + item / a->in.lines, line = item % a->in.lines;
    const size_t at = line_of(a, 0, frame, line);
    for (int row = 0; row < a->depth; row += LANES) {
        floats sum = load_within(a->sum + at, row, 0, a->depth);
        floats total = load_within(a->total + at, row, 0, a->depth);
        floats largest = load_within(a->largest + at, row, 0, a->depth);
        UNROLLED
        for (int i = 0; i < 2 * BATCH; i++) {
            const int offset = i / 2, sign = i % 2 ? -1 : 1;
            if (offset >= a->offsets)
                break;
            const int f = frame + sign * a->frames, l = line + sign * a->lines;
            const int r = row + sign * a->rows[offset];
            const floats p = read_at(a, a->powers, 0, f, l, r);
            const floats found = sign < 0 ? read_at(a, a->weights, offset, f, l, r)
                                          : read_at(a, a->weights, offset, frame, line, row);
            const floats weight = choose(p > 0, found, each(0));
            sum += weight * p;
            total += weight;
            largest = choose(weight > largest, weight, largest);
        }
        store_before(a->sum + at, row, a->depth, sum);
        store_before(a->total + at, row, a->depth, total);
        store_before(a->largest + at, row, a->depth, largest);
    }
}

/* A voxel itself gets the largest weight of the others. One that is of no use stays as it was. */
FV_KERNEL(fv_despeckle_finish, despeckle)
{
    const size_t line = (size_t)a->before * a->in.lines + item, at = line * a->depth;
    const int first = a->out.first_depth - a->in.first_depth;
    for (int row = 0; row < a->out.depth; row += LANES) {
        const int r = first - a->first_row + row;
        const floats p = load_within(a->powers + at, r, 0, a->depth);
        const floats own = load_within(a->largest + at, r, 0, a->depth);
        const floats mean = (load_within(a->sum + at, r, 0, a->depth) + own * p) /
                            (load_within(a->total + at, r, 0, a->depth) + own);
        const floats was =
            load_within(a->in.values + line * a->in.depth, first + row, 0, a->in.depth);
        store_before(a->out.values + (size_t)item * a->out.depth, row, a->out.depth,
                     choose(p > 0, a->in_db ? decibels(mean) : root(mean), was));
    }
}

#else

#define STANDARD_H 0.07
#define NEPERS_A_DB 0.230258509
#define BEST_BITS 40 /* log2 of the weight of equal patches, which centres a float's range */
#define ARRAYS (4 + 2 * BATCH)

FV_DECLARE_KERNEL(fv_despeckle_start);
FV_DECLARE_KERNEL(fv_despeckle_compare);
FV_DECLARE_KERNEL(fv_despeckle_weigh);
FV_DECLARE_KERNEL(fv_despeckle_add);
FV_DECLARE_KERNEL(fv_despeckle_finish);

static const fv_option options[] = {
    {"despeckle", FV_OPTION_REAL, "STRENGTH", "smooth speckle but not edges; 1 is the standard", 0,
     100, "0", FV_GROUP_SCAN},
};

typedef struct recipe {
    double strength, looks;
    int in_db, frame_stride, row_stride;
} recipe;

static fv_status plan(const fv_plan *p, fv_form *form, fv_needs *needs, void *state, fv_error *e)
{
    recipe *r = state;
    r->strength = fv_settings_number(p->settings, "despeckle");
    r->in_db = fv_scale_is(form->output, FV_SCALE_DECIBELS);
    if (r->strength == 0)
        return FV_OK;
    if (!r->in_db && !fv_scale_is(form->output, FV_SCALE_AMPLITUDE))
        return fv_fail(e, FV_ERR_ARG,
                       "--despeckle works on intensity, not on --output %s; give --output db or "
                       "amplitude, or --despeckle 0",
                       fv_quantity_of(form->output)->word);
    /* Repeats share their speckle, so they are neither looks nor neighbours. */
    const int repeats = p->frames.repeats;
    r->looks = (double)parts_in(form->frames_per_image, repeats) *
               fv_settings_int(p->settings, "average-lines");
    r->frame_stride = parts_in(repeats, form->frames_per_image);
    r->row_stride = (int)lround((double)p->fft_size / p->shape.samples);
    *needs =
        (fv_needs){1, (SEARCH + PATCH) * r->frame_stride, .depths = FV_MAKES_ANY,
                   .scratch_bytes = ARRAYS * FV_TAKEN(float, (size_t)form->lines * form->depth)};
    return FV_OK;
}

/* The mean of the likelihood ratio's logarithm for equal tissue, to 1%. */
static double chance_of(double looks)
{
    return (0.5 + 0.114 / looks) / looks;
}

/* A patch of fewer frames scatters more, and h grows with that. A voxel itself weighs no less than
 * a chance match of plain speckle, so a small bright object, which matches nothing, is kept. */
static void set_weights(despeckle *a, const recipe *r, int places)
{
    const double voxels = SIDE * SIDE * smaller(places, SIDE);
    const double h = STANDARD_H * r->strength * sqrt(SIDE * SIDE * SIDE / voxels);
    const double bits = fmin(r->looks / h / log(2), 1e6); /* for a mean dissimilarity of 1 */
    a->chance = (float)(chance_of(r->looks) / NEPERS_A_DB);
    a->slope = (float)(bits * NEPERS_A_DB / voxels);
    a->typical = (float)(BEST_BITS - bits * chance_of(r->looks));
    a->least_own = (float)exp2(fmax(BEST_BITS - bits * chance_of(1), -BEST_BITS));
}

static fv_status add_offsets(fv_device *d, despeckle *a, fv_error *e)
{
    const int first = larger(a->before - a->frames, 0), end = a->before + a->out.frames;
    const int reach = PATCH * a->frame_stride, across = a->offsets * a->strips;
    a->from = larger(first - reach, 0);
    a->to = smaller(end + reach, a->in.frames);
    FV_TRY(FV_LAUNCH(d, fv_despeckle_compare, a,
                     (a->to - a->from) * parts_in(a->in.lines, RUN) * across, e));
    a->from = first;
    a->to = end;
    FV_TRY(FV_LAUNCH(d, fv_despeckle_weigh, a,
                     smaller(a->frame_stride, end - first) * a->in.lines * across, e));
    return FV_LAUNCH(d, fv_despeckle_add, a, a->out.frames * a->in.lines, e);
}

/* The next bin up and down shares a voxel's speckle, and is left out. */
static fv_status add_line_of_offsets(fv_device *d, despeckle *a, int search, fv_error *e)
{
    a->offsets = 0;
    for (int row = a->frames || a->lines ? -search : 2; row <= search; row++) {
        a->rows[a->offsets++] = row * a->row_stride;
        if (a->offsets < BATCH && row < search)
            continue;
        FV_TRY(add_offsets(d, a, e));
        a->offsets = 0;
    }
    return FV_OK;
}

static fv_status run(const void *state, fv_work *w, fv_error *e)
{
    const recipe *r = state;
    const int places = parts_in(w->among, r->frame_stride);
    const int search = places > 2 ? SEARCH : SEARCH_ALONE,
              margin = (search + PATCH) * r->row_stride;
    const int first = w->out.first_depth - w->in.first_depth;
    despeckle a = {w->in,
                   w->out,
                   r->in_db,
                   w->before,
                   larger(first - margin, 0),
                   .frame_stride = r->frame_stride,
                   .row_stride = r->row_stride};
    a.depth = smaller(first + w->out.depth + margin, w->in.depth) - a.first_row;
    a.strips = fv_strips(w->device, a.depth);
    set_weights(&a, r, places);
    const size_t values = (size_t)w->in.frames * w->in.lines * a.depth;
    a.powers = FV_TAKE(&w->scratch, float, values);
    a.excess = FV_TAKE(&w->scratch, float, BATCH *values);
    a.weights = FV_TAKE(&w->scratch, float, BATCH *values);
    a.sum = FV_TAKE(&w->scratch, float, values);
    a.total = FV_TAKE(&w->scratch, float, values);
    a.largest = FV_TAKE(&w->scratch, float, values);
    FV_TRY(FV_LAUNCH(w->device, fv_despeckle_start, &a, w->in.frames * w->in.lines, e));
    for (int place = 0; place <= smaller(SEARCH, places - 1); place++)
        for (a.lines = place ? -search : 0; a.lines <= search; a.lines++) {
            a.frames = place * r->frame_stride;
            FV_TRY(add_line_of_offsets(w->device, &a, search, e));
            FV_TRY(w->heed(w->puller, e));
        }
    return FV_LAUNCH(w->device, fv_despeckle_finish, &a, w->out.frames * w->out.lines, e);
}

const fv_stage fv_despeckle_stage = {"--despeckle", FV_OPTIONS(options), sizeof(recipe), plan, run};

#endif
