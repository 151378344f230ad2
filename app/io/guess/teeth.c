#include "io/guess/teeth.h"

#include "core/error.h"

#include <math.h>

#define FEWEST_LINES 6
#define PROMINENCE 40.0 /* a tooth's power over that around it */
#define MAX_HARMONIC 32
#define MOST_HUMPS 3
#define HUMP_SHARE 0.04

/* Decimates through a triangle, which keeps fringes from folding down among the teeth. */
static void make_features(fv_teeth *t, const double *x, const double *white, size_t count)
{
    t->points = count / FV_DECIMATION - 1;
    for (size_t point = 0; point < t->points; point++) {
        double sums[FV_FEATURES] = {0};
        for (size_t k = 1; k < 2 * (size_t)FV_DECIMATION; k++) {
            const size_t i = point * FV_DECIMATION + k;
            const double weight = FV_DECIMATION - fabs((double)k - FV_DECIMATION);
            sums[FV_LEVEL] += weight * x[i];
            sums[FV_SWING] += weight * fabs(x[i] - x[i - 1]);
            sums[FV_SURPRISE] += weight * fabs(white[i]);
        }
        for (size_t f = 0; f < FV_FEATURES; f++)
            t->features[f * t->points + point] = sums[f];
    }
    /* With a balanced detector, the level holds only what leaks from the fringes. */
    t->has_level =
        fv_variance(t->features, t->points) > 0.02 * pow(FV_DECIMATION, 4) * fv_variance(x, count);
    for (double *f = t->features; f < t->features + FV_FEATURES * t->points; f += t->points) {
        const double mean = fv_mean_of(f, (int)t->points);
        const double scale = 1 / sqrt(fv_variance(f, t->points) + 1e-300);
        for (size_t i = 0; i < t->points; i++)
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

/* Whether there is a tooth with at least `share` of the top one's amplitude, at `place` times its
 * frequency. */
static bool has_tooth(const fv_teeth *t, const float *power, size_t top, double place, double share)
{
    const size_t near = (size_t)(place * (double)top), reach = t->bins / t->points + (size_t)place;
    return 2 * near < t->bins &&
           strongest_peak(power, near - reach, near + 1 + reach, share * share * power[top]);
}

/* Whether the top tooth is this harmonic of the line. A source with two or three humps has nearly
 * no tooth at the line itself, but it has some between the humps' own. */
static bool is_harmonic(const fv_teeth *t, const float *power, size_t top, size_t harmonic,
                        double share)
{
    for (size_t other = 1; harmonic <= MOST_HUMPS && other < 3 * harmonic; other++)
        if (other % harmonic &&
            has_tooth(t, power, top, (double)other / (double)harmonic, HUMP_SHARE))
            return true;
    return has_tooth(t, power, top, 1 / (double)harmonic, share);
}

/* The strongest tooth may be a harmonic, so this goes down to the lowest one with at least `share`
 * of its amplitude. */
static fv_tooth find_tooth(const fv_teeth *t, const float *power, double share)
{
    const double size = 2 * (double)t->bins, span = size * FV_DECIMATION;
    const double lobe = size / (double)t->points;
    const size_t first = (size_t)fmax(FEWEST_LINES * lobe, span / FV_GUESS_LONGEST - 1);
    const size_t top = strongest_peak(power, first, (size_t)span / FV_GUESS_SHORTEST + 1, 0);
    if (!top)
        return (fv_tooth){0};
    double harmonic = 1;
    for (size_t trial = 2; trial <= MAX_HARMONIC && top / trial > first; trial++)
        harmonic = is_harmonic(t, power, top, trial, share) ? (double)trial : harmonic;
    const double left = logf(power[top - 1]), middle = logf(power[top]),
                 right = logf(power[top + 1]);
    const double curvature = fmin(left - 2 * middle + right, -1e-9);
    const double place = (double)top + 0.5 * (left - right) / curvature;
    /* Four standard errors of a tone's frequency in noise, and the parabola's own bias. */
    const double error = lobe * (4 / sqrt(prominence(power, top)) + 0.004);
    const double length = harmonic * span / place;
    return (fv_tooth){length, length * error / place};
}

fv_status fv_find_teeth(const double *x, const double *white, size_t count, fv_teeth *out,
                        fv_error *e)
{
    make_features(out, x, white, count);
    for (out->bins = FV_POINTS; out->bins / 2 >= out->points && out->bins > FV_POINTS / 16;)
        out->bins /= 2;
    FV_TRY(fv_power_spectra(out->features, out->points, FV_FEATURES, 2 * out->bins, out->power, e));
    for (size_t f = 0; f < FV_FEATURES; f++)
        out->at[f] = find_tooth(out, out->power + f * out->bins, f == FV_LEVEL ? 0.1 : 0.2);
    if (!out->has_level)
        out->at[FV_LEVEL] = (fv_tooth){0};
    return FV_OK;
}
