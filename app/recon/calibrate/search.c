/* Over the whole spectrum the minimum is a needle, but over a narrow band the phase errors are
 * small and it is wide. So the search starts narrow and widens the band step by step. It follows
 * a few valleys at once, and at each width a coarse grid offers new ones, since a thick or faint
 * sample shows nothing until the band is wide. */
#include "recon/calibrate/search.h"

#include "core/error.h"
#include "recon/calibrate/descent.h"

#include <stdlib.h>

#define NARROWEST 128.0
#define WIDENING 1.5
#define MOST_D2 330.0
#define MOST_D3 120.0
#define MOST_BEND 0.36
#define COARSE 0.004 /* second differences at which descents end */
#define FINE 0.001
#define CLEAR_RISE 0.005   /* of the loss */
#define WORTH_A_TERM 0.004 /* the fall in loss for which the curve gets more terms */

enum {
    GRID_ROWS = 9,
    GRID_COLUMNS = 33,
    FOLLOWED = 2,
    OFFERED = 2,
    SEARCH_SAMPLES = 1 << 16, /* in the bands of the lines that are scored while widening */
    FEWEST_LINES = 48
};

typedef struct beam {
    int count;
    fv_guess guesses[FOLLOWED + OFFERED];
} beam;

static int by_loss(const void *a, const void *b)
{
    const double first = ((const fv_guess *)a)->loss, second = ((const fv_guess *)b)->loss;
    return (first > second) - (first < second);
}

static bool is_new(const fv_objective *o, const beam *b, const fv_guess *g)
{
    for (int i = 0; i < b->count; i++) {
        double radians = 0;
        for (int p = 0; p <= FV_BEND_3; p++)
            radians = fmax(radians, fabs(g->x[p] - b->guesses[i].x[p]) / fv_objective_unit(o, p));
        if (radians < 5)
            return false;
    }
    return true;
}

/* Adds the lowest guesses that are unlike those in the beam. It sorts them. */
static void add_lowest(const fv_objective *o, beam *b, fv_guess *guesses, int count, int most)
{
    qsort(guesses, (size_t)count, sizeof *guesses, by_loss);
    for (int i = 0; i < count && most > 0; i++)
        if (is_new(o, b, &guesses[i])) {
            b->guesses[b->count++] = guesses[i];
            most--;
        }
}

static fv_status offer_grid(fv_objective *o, bool curve, beam *b, fv_error *e)
{
    fv_guess grid[GRID_ROWS * GRID_COLUMNS];
    for (int row = 0; row < GRID_ROWS; row++)
        for (int column = 0; column < GRID_COLUMNS; column++) {
            const double across = 2.0 * row / (GRID_ROWS - 1) - 1;
            const double d2 = MOST_D2 * (2.0 * column / (GRID_COLUMNS - 1) - 1);
            grid[row * GRID_COLUMNS + column] = fv_guess_of(
                o->fringes, curve ? MOST_BEND * across : 0, d2, curve ? 0 : MOST_D3 * across);
        }
    FV_TRY(fv_objective_rate(o, grid, FV_COUNT(grid), e));
    add_lowest(o, b, grid, FV_COUNT(grid), OFFERED);
    return FV_OK;
}

static fv_status follow(fv_objective *o, int parameters, beam *b, fv_error *e)
{
    beam ends = *b;
    for (int i = 0; i < b->count; i++) {
        fv_descent d;
        FV_TRY(fv_descent_begin(o, &b->guesses[i], parameters, &d, e));
        FV_TRY(fv_descent_run(o, &d, 6, COARSE, e));
        ends.guesses[i] = d.best;
    }
    b->count = 0;
    add_lowest(o, b, ends.guesses, ends.count, FOLLOWED);
    return FV_OK;
}

static fv_status settle(fv_objective *o, const fv_guess *start, int parameters, fv_descent *d,
                        fv_error *e)
{
    FV_TRY(fv_descent_begin(o, start, parameters, d, e));
    return fv_descent_run(o, d, 14, FINE, e);
}

/* The furthest that any sample of the curve moves on the ellipsoid where the loss has risen
 * clearly. Each axis is probed at that distance, as the valley need not be a parabola. */
static fv_status find_uncertainty(fv_objective *o, const fv_descent *d, double *samples,
                                  fv_error *e)
{
    enum { PLACES = 16 };
    double squares[PLACES] = {0};
    for (int axis = 0; axis < d->steps.order; axis++) {
        double reach = sqrt(2 * CLEAR_RISE / fmax(d->curvatures[axis], FINE / 10));
        fv_guess ends[2] = {fv_descent_probe(d, axis, reach), fv_descent_probe(d, axis, -reach)};
        FV_TRY(fv_objective_rate(o, ends, 2, e));
        const double rise = (ends[0].loss + ends[1].loss) / 2 - d->best.loss;
        const double shortfall = CLEAR_RISE / fmax(rise, CLEAR_RISE / 100);
        for (int i = 0; i < PLACES; i++) {
            const double sample = (o->fringes->samples - 1) * (i + 0.5) / PLACES;
            const double move = fv_guess_chirp(o->fringes, &ends[0], sample) -
                                fv_guess_chirp(o->fringes, &ends[1], sample);
            squares[i] += shortfall * move * move / 4;
        }
    }
    *samples = sqrt(fv_quantile(squares, PLACES, 1));
    return FV_OK;
}

/* A cubic is enough for most instruments, and more terms would only follow the noise. */
static fv_status add_terms(fv_objective *o, fv_guess *best, fv_error *e)
{
    fv_guess start = *best;
    for (int parameters = FV_BEND_3 + 2; parameters <= FV_PARAMETERS; parameters += 2) {
        fv_descent d;
        FV_TRY(settle(o, &start, parameters, &d, e));
        start = d.best;
        if (d.best.loss < best->loss - WORTH_A_TERM)
            *best = d.best;
    }
    return FV_OK;
}

static fv_status finish(fv_objective *o, bool curve, const beam *b, fv_found *out, fv_error *e)
{
    fv_descent best, other;
    FV_TRY(settle(o, &b->guesses[0], curve ? FV_BEND_3 + 1 : FV_BEND_2, &best, e));
    for (int i = 1; i < b->count && b->guesses[i].loss < b->guesses[0].loss + 0.02; i++) {
        FV_TRY(settle(o, &b->guesses[i], best.steps.order, &other, e));
        best = other.best.loss < best.best.loss ? other : best;
    }
    *out = (fv_found){best.best};
    if (!curve)
        return FV_OK;
    o->done++;
    FV_TRY(find_uncertainty(o, &best, &out->uncertainty_samples, e));
    return add_terms(o, &out->guess, e);
}

fv_status fv_search(fv_objective *o, bool curve, const double given[2], fv_found *out, fv_error *e)
{
    const double widest = o->last - o->first;
    const int widenings = (int)fmax(0, round(log(widest / NARROWEST) / log(WIDENING)));
    beam b = {0};
    o->total = widenings + 3;
    for (o->done = 0; o->done <= widenings; o->done++) {
        const double width = widest * pow(WIDENING, o->done - widenings);
        fv_objective_focus(o, width,
                           (int)fmax(16 * floor(SEARCH_SAMPLES / width / 16), FEWEST_LINES));
        FV_TRY(offer_grid(o, curve, &b, e));
        FV_TRY(follow(o, curve ? FV_BEND_3 + 1 : FV_BEND_2, &b, e));
    }
    fv_objective_focus(o, widest, o->fringes->count);
    FV_TRY(finish(o, curve, &b, out, e));
    const double middle = 2 * o->fringes->middle / (o->fringes->samples - 1) - 1;
    fv_guess start = fv_guess_of(o->fringes, 0, given[0] + 3 * given[1] * middle, given[1]);
    o->done = o->total;
    FV_TRY(fv_objective_rate(o, &start, 1, e));
    out->fall = start.loss - out->guess.loss;
    return FV_OK;
}
