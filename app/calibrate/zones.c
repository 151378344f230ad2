/* A wrong curve acts as a dispersion that grows with depth. So some curve brings any two bands into
 * focus at once, even if one is a ghost or an autocorrelation term with a dispersion of its own,
 * and the search finds a sharp minimum there. Only a third band, or a tilt, can show it wrong.
 *
 * Here the depths are cut into three zones, and each zone of each line says what further phase
 * would focus it best. A straight fit of that against depth gives the curve's error.
 *
 * The zones may all lie in one thin band. Its tilt then seems to fix the curve, but the least bias
 * of the fit grows from there to the other depths. So the depths must also be spread widely. */
#include "calibrate/zones.h"

#include "calibrate/fringes.h"
#include "calibrate/trial.h"
#include "core/error.h"
#include "math/fourier.h"
#include "math/numeric.h"

#include <stdlib.h>
#include <string.h>

#define PROBE_RAD 0.35 /* root mean square over the spectrum */
#define CLEAR 1.5      /* the amplitude, against the knee, that noise hardly reaches */
#define SOFT_BINS 12   /* to either side of a cut, so that a blur carries little across it */
#define SIGMAS 2       /* standard errors that count towards the doubt */
#define CAUTION 2      /* as a parabola through near probes puts a far minimum too near */
#define MOST_DOUBT 40  /* samples, beyond which the probes say nothing */
#define UNSEEN_RAD 1   /* at worst along the line, a phase that hardly blurs */
enum { ZONES = 3, NO_ZONE = -1, CELLS = 64, PADDING = 2, MOST_LINES = 256 };

/* One zone of one line. Its spread is a parabola in the probe's phase. */
typedef struct witness {
    double depth, slope, curvature;
} witness;

/* Sums over witnesses, for a straight fit against depth. Each weighs as much as its curvature. */
typedef struct tally {
    double weight, middle, leverage, pull, turn;
} tally;

typedef struct hearing {
    int samples, count, points; /* a padded line has `points` depths */
    fv_fourier *fourier;
    float complex *focused, *padded; /* each line before its FFT, and after it */
    double *u, *envelope, *probe;    /* for each sample */
    double *shares;                  /* of each zone in each point */
    witness (*witnesses)[ZONES];
} hearing;

static float complex *padded_line(const hearing *h, int line)
{
    return h->padded + (size_t)line * PADDING * (size_t)h->samples;
}

/* With `probes` times the probe's phase. */
static void transform(const hearing *h, int probes)
{
    const size_t n = (size_t)h->samples;
    memset(h->padded, 0, (size_t)h->count * PADDING * n * sizeof *h->padded);
    for (size_t j = 0; j < n; j++)
        h->padded[j] = (float complex)cexp(I * probes * h->probe[j]);
    for (int line = h->count - 1; line >= 0; line--)
        for (size_t j = 0; j < n; j++)
            padded_line(h, line)[j] = h->focused[(size_t)line * n + j] * h->padded[j];
    fv_fourier_forward(h->fourier, h->padded, h->count);
}

/* Leaves the lines transformed, on the scale that fv_bin_spread takes. */
static void focus(const hearing *h, const fv_picked *picked, const fv_tables *t)
{
    const size_t n = (size_t)h->samples;
    for (int line = 0; line < h->count; line++) {
        float complex *y = h->focused + (size_t)line * n;
        const size_t index = (size_t)fv_spread_index(line, h->count, picked->count);
        fv_resample_line(picked->lines + index * n, t, h->samples, y);
        for (size_t j = 0; j < n; j++) {
            y[j] *= t->phasor[2 * j] + I * t->phasor[2 * j + 1];
            h->envelope[j] += fv_power_of(y[j]);
        }
    }
    transform(h, 0);
    for (int line = 0; line < h->count; line++) {
        double *power = h->shares;
        for (int i = 0; i < h->points; i++)
            power[i] = fv_power_of(padded_line(h, line)[i]) + 1e-20;
        const float scale = (float)(1 / sqrt(fv_knee_of(power, h->points)));
        for (size_t j = 0; j < n; j++) {
            h->focused[(size_t)line * n + j] *= scale;
            padded_line(h, line)[j] *= scale;
        }
    }
}

static double signal_at(const hearing *h, int line, int point)
{
    return fv_at_least(sqrtf(fv_power_of(padded_line(h, line)[point])) - (float)CLEAR, 0);
}

/* Cuts where the zones' signal is most compact. A faint band far from the rest has much sway over
 * the curve, and for the same reason gets a zone of its own. */
static void cut_zones(const hearing *h)
{
    double mass[CELLS + 1] = {0}, moment[CELLS + 1] = {0}, best = -1, cuts[2] = {0};
    for (int line = 0; line < h->count; line++)
        for (int i = 0; i < h->points; i++) {
            mass[1 + i * CELLS / h->points] += signal_at(h, line, i);
            moment[1 + i * CELLS / h->points] += signal_at(h, line, i) * i;
        }
    for (int cell = 0; cell < CELLS; cell++) {
        mass[cell + 1] += mass[cell] + 1e-9;
        moment[cell + 1] += moment[cell];
    }
    for (int a = 1; a < CELLS; a++)
        for (int b = a + 1; b < CELLS; b++) {
            const int ends[ZONES + 1] = {0, a, b, CELLS};
            double middles[ZONES], apart = 0;
            for (int z = 0; z < ZONES; z++) {
                const double sum = moment[ends[z + 1]] - moment[ends[z]];
                middles[z] = sum / (mass[ends[z + 1]] - mass[ends[z]]);
                apart += sum * middles[z];
            }
            for (int z = 0; z < ZONES - 1 && apart > best; z++)
                cuts[z] = (middles[z] + middles[z + 1]) / 2;
            best = fmax(best, apart);
        }
    for (int i = 0; i < h->points; i++) {
        double *share = h->shares + (size_t)i * ZONES;
        share[0] = 1 - fv_ramp((i - cuts[0]) / PADDING, -SOFT_BINS, SOFT_BINS);
        share[2] = fv_ramp((i - cuts[1]) / PADDING, -SOFT_BINS, SOFT_BINS);
        share[1] = 1 - share[0] - share[2];
    }
}

static void find_depths(const hearing *h)
{
    for (int line = 0; line < h->count; line++) {
        double mass[ZONES] = {0}, moment[ZONES] = {0};
        for (int i = 0; i < h->points; i++)
            for (int z = 0; z < ZONES; z++) {
                const double signal = h->shares[i * ZONES + z] * (signal_at(h, line, i) + 1e-9);
                mass[z] += signal;
                moment[z] += signal * i / PADDING;
            }
        for (int z = 0; z < ZONES; z++)
            h->witnesses[line][z].depth = mass[z] > 0 ? moment[z] / mass[z] : 0;
    }
}

/* Makes the probe u^power, less the lower powers that the spectrum would confuse it with. Gives the
 * samples by which the curve is off if a depth needs one probe more than the bin above it. */
static double set_probe(const hearing *h, int power)
{
    const int n = h->samples;
    for (int j = 0; j < n; j++)
        h->probe[j] = pow(h->u[j], power);
    const fv_polynomial lower = fv_polynomial_fit(h->u, h->probe, h->envelope, n, power - 1);
    for (int j = 0; j < n; j++)
        h->probe[j] = (h->probe[j] - fv_polynomial_at(&lower, h->u[j])) * PROBE_RAD / lower.misfit;
    double most = 0;
    for (int j = 0; j < n; j++)
        most = fmax(
            most, fabs(h->probe[j] - h->probe[0] - (h->probe[n - 1] - h->probe[0]) * j / (n - 1)));
    return most * n / (2 * FV_PI);
}

static void hear_witnesses(const hearing *h)
{
    for (int line = 0; line < h->count; line++)
        for (int z = 0; z < ZONES; z++)
            h->witnesses[line][z].slope = h->witnesses[line][z].curvature = 0;
    for (int probes = -1; probes <= 1; probes++) {
        transform(h, probes);
        for (int line = 0; line < h->count; line++) {
            double spreads[ZONES] = {0};
            for (int i = 0; i < h->points; i++) {
                const double spread = fv_bin_spread(fv_power_of(padded_line(h, line)[i]));
                for (int z = 0; z < ZONES; z++)
                    spreads[z] += h->shares[i * ZONES + z] * spread;
            }
            for (int z = 0; z < ZONES; z++) {
                h->witnesses[line][z].slope += spreads[z] * probes / 2;
                h->witnesses[line][z].curvature += spreads[z] * (probes ? 1 : -2);
            }
        }
    }
}

static tally tally_without(const hearing *h, int left_out)
{
    double weight = 0, moment = 0, squares = 0, pull = 0, turn = 0;
    for (int line = 0; line < h->count; line++)
        for (int z = 0; z < ZONES; z++) {
            const witness w = z == left_out ? (witness){0} : h->witnesses[line][z];
            weight += w.curvature;
            moment += w.curvature * w.depth;
            squares += w.curvature * w.depth * w.depth;
            pull += w.slope;
            turn += w.slope * w.depth;
        }
    const double middle = moment / weight;
    return (tally){weight, middle, squares - moment * middle, pull, turn};
}

/* The samples by which the curve is off if it blurs, by a phase that goes unseen, what lies one
 * standard deviation from the middle of the depths. */
static double doubt_by_extent(const hearing *h)
{
    const tally t = tally_without(h, NO_ZONE);
    if (!(t.weight > 0 && t.leverage > 0))
        return INFINITY;
    return UNSEEN_RAD * h->samples / (2 * FV_PI * sqrt(t.leverage / t.weight));
}

/* The probes for each bin of depth that the other zones ask for, plus what is unsure of that. The
 * scatter from line to line gives the standard error. */
static double doubt_without(const hearing *h, int left_out)
{
    const tally t = tally_without(h, left_out);
    if (!(t.weight > 0 && t.leverage > 0))
        return INFINITY;
    const double level = -t.pull / t.weight, tilt = -(t.turn - t.pull * t.middle) / t.leverage;
    double scatter = 0;
    for (int line = 0; line < h->count; line++) {
        double sway = 0;
        for (int z = 0; z < ZONES; z++) {
            const witness w = z == left_out ? (witness){0} : h->witnesses[line][z];
            const double arm = w.depth - t.middle;
            sway += arm * (w.slope + w.curvature * (level + tilt * arm)) / t.leverage;
        }
        scatter += sway * sway;
    }
    return fabs(tilt) + SIGMAS * sqrt(scatter);
}

static fv_doubts find_doubts(const hearing *h, const fv_picked *picked, const fv_tables *tables)
{
    for (int j = 0; j < h->samples; j++)
        h->u[j] = 2.0 * j / (h->samples - 1) - 1;
    focus(h, picked, tables);
    cut_zones(h);
    find_depths(h);
    double extent = 0, most = 0;
    for (int power = 2; power <= 3; power++) {
        const double samples = set_probe(h, power);
        hear_witnesses(h);
        extent = fmax(extent, doubt_by_extent(h));
        for (int z = 0; z < ZONES; z++)
            most = fmax(most, CAUTION * samples * doubt_without(h, z));
    }
    return (fv_doubts){fmin(most, MOST_DOUBT), fmin(extent, MOST_DOUBT)};
}

fv_status fv_doubt_by_zones(const fv_picked *picked, const fv_tables *tables, fv_doubts *out,
                            fv_error *e)
{
    const size_t n = (size_t)picked->samples;
    const size_t count = picked->count < MOST_LINES ? (size_t)picked->count : MOST_LINES;
    hearing h = {(int)n, (int)count, (int)(n * PADDING / 2)};
    FV_TRY(fv_fourier_create(PADDING * h.samples, &h.fourier, e));
    h.focused = calloc(count * n, sizeof *h.focused);
    h.padded = calloc(count * n * PADDING, sizeof *h.padded);
    h.u = calloc(3 * n, sizeof *h.u);
    h.shares = calloc((size_t)h.points * ZONES, sizeof *h.shares);
    h.witnesses = calloc(count, sizeof *h.witnesses);
    const bool whole = h.focused && h.padded && h.u && h.shares && h.witnesses;
    if (whole) {
        h.envelope = h.u + n;
        h.probe = h.u + 2 * n;
        *out = find_doubts(&h, picked, tables);
    }
    fv_fourier_destroy(h.fourier);
    free(h.focused);
    free(h.padded);
    free(h.u);
    free(h.shares);
    free(h.witnesses);
    return whole ? FV_OK : fv_fail_memory(e);
}
