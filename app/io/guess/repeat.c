/* Whether a length is several lines, by the rough shapes of its parts. */
#include "io/guess/teeth.h"

#include <math.h>

#define BINS 12      /* in a shape */
#define MOST_RUNS 31 /* that one is taken from */
#define MOST_PARTS 64
#define RIPPLE 500    /* values, below which many parts are likelier a source's ripple than lines */
#define UNLIKE 0.2    /* 1 less the correlation of two shapes */
#define STRONGER 1.6  /* one shape than another */
#define FLAT 0.1      /* a shape's spread, over that of the whole feature */
#define SLIGHT 0.0005 /* a difference in shape that says nothing, however steady */

typedef struct shape {
    double at[BINS]; /* with mean 0 and length 1 */
    double strength;
} shape;

/* A feature, cut into parts. */
typedef struct cutting {
    const double *feature;
    size_t points;
    double part; /* in points */
} cutting;

/* Under a triangle, which keeps fringes out. */
static double bin_mean(const cutting *c, size_t part, size_t bin)
{
    const double reach = c->part / (BINS + 1);
    const double middle = (double)part * c->part + (double)(bin + 1) * reach;
    double sum = 0, weights = 1e-300;
    for (size_t i = (size_t)ceil(fmax(middle - reach, 0)); (double)i < middle + reach; i++) {
        const double weight = reach - fabs((double)i - middle);
        sum += weight * c->feature[i];
        weights += weight;
    }
    return sum / weights;
}

/* The median shape of the parts `first`, `first + step` and so on. */
static shape shape_of(const cutting *c, size_t first, size_t step)
{
    const size_t parts = (size_t)((double)(c->points - 1) / c->part);
    shape s = {{0}};
    for (size_t bin = 0; bin < BINS && first < parts; bin++) {
        double means[MOST_RUNS];
        int count = 0;
        for (size_t part = first; part < parts && count < MOST_RUNS; part += step)
            means[count++] = bin_mean(c, part, bin);
        s.at[bin] = fv_quantile(means, count, 0.5);
    }
    const double mean = fv_mean_of(s.at, BINS);
    s.strength = sqrt(BINS * fv_variance(s.at, BINS)) + 1e-300;
    for (size_t bin = 0; bin < BINS; bin++)
        s.at[bin] = (s.at[bin] - mean) / s.strength;
    return s;
}

static double unlikeness(shape a, shape b)
{
    return 1 - fv_dot(a.at, b.at, BINS);
}

/* The humps of a source are alike too, but they differ in the same way in every line. */
static bool differ_steadily(const cutting *c, size_t parts)
{
    double between = 0, within = 0;
    for (size_t part = 0; part < parts; part++) {
        const shape early = shape_of(c, part, 2 * parts);
        within += unlikeness(early, shape_of(c, part + parts, 2 * parts));
        between += unlikeness(early, shape_of(c, part + 1, 2 * parts));
    }
    return between > 4 * within + SLIGHT * (double)parts;
}

/* Some parts may be junk or background lines. */
static bool are_alike(const cutting *c, size_t parts)
{
    const shape usual = shape_of(c, 0, 1);
    size_t alike = 0;
    for (size_t part = 0; part < parts; part++) {
        const shape s = shape_of(c, part, parts);
        alike +=
            unlikeness(s, usual) < UNLIKE && fabs(log(s.strength / usual.strength)) < log(STRONGER);
    }
    return parts < 6 ? alike == parts && !differ_steadily(c, parts) : 3 * alike >= 2 * parts;
}

/* With a balanced detector, the level may vary from line to line but has no shape within one. */
static cutting cut_into(const fv_teeth *t, int64_t first, int64_t length)
{
    const size_t skipped = (size_t)((length - first % length) % length / FV_DECIMATION);
    cutting c = {t->features + FV_LEVEL * t->points + skipped, t->points - skipped,
                 (double)length / FV_DECIMATION};
    if (!t->has_level || shape_of(&c, 0, 1).strength < FLAT * sqrt(BINS))
        c.feature += (FV_SWING - FV_LEVEL) * t->points;
    return c;
}

int64_t fv_shortest_repeat(const fv_teeth *t, int64_t first, int64_t length)
{
    for (int64_t parts = 2;
         parts <= MOST_PARTS && length / parts >= (parts > 2 ? RIPPLE : FV_SHORT_LINE); parts++) {
        if (length % parts)
            continue;
        const cutting c = cut_into(t, first, length / parts);
        if (are_alike(&c, (size_t)parts))
            return fv_shortest_repeat(t, first, length / parts);
    }
    return length;
}
