/* The mirror method. A mirror's fringe has the phase |z| k + s phi, where s is 1 on one side of
 * zero delay and -1 on the other. So the difference of two on one side, or the sum of two on
 * opposite sides, is the wavenumber k alone, and what is left of either is the dispersion phi. */
#include "recon/calibrate/analytic.h"
#include "recon/calibrate/mirror_lines.h"
#include "recon/calibrate/numeric.h"
#include "recon/calibrate/result.h"
#include "recon/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FAINTEST 0.01    /* of the brightest sample's power; the phase of less is not trusted */
#define CLOSE_RAD 0.03   /* a misfit that blurs nothing */
#define NEAREST_BINS 8.0 /* between two mirrors on one side */
enum { LOWEST_DEGREE = 3, HIGHEST_DEGREE = 8 };

/* Each array has a value for each sample. */
typedef struct bench {
    const fv_mirrors *mirrors;
    const fv_settings *given;
    int count, samples;
    fv_mirror_lines lines[2];
    double *phase[2], *weights, *u, *k;
    fv_psfs *psfs;
} bench;

/* Multiplies the weights by the fringe's amplitude, and by 0 outside its bright stretch. */
static void weigh(const bench *b, const float complex *analytic, int lines)
{
    double *power = b->k;
    int top = 0;
    for (int i = 0; i < b->samples; i++) {
        power[i] = 0;
        for (int line = 0; line < lines; line++)
            power[i] += fv_power_of(analytic[(size_t)line * (size_t)b->samples + (size_t)i]);
        top = power[i] > power[top] ? i : top;
    }
    int first = top, last = top;
    while (first > 0 && power[first - 1] > FAINTEST * power[top])
        first--;
    while (last < b->samples - 1 && power[last + 1] > FAINTEST * power[top])
        last++;
    for (int i = 0; i < b->samples; i++) {
        /* The filter bends the phase near the line's ends. */
        const double inside = fv_ramp(1 - fabs(b->u[i]), 0.04, 0.2);
        b->weights[i] *= i >= first && i <= last ? pow(power[i] * inside, 1.0 / b->count) : 0;
    }
}

static fv_status find_phase(const bench *b, int mirror, fv_error *e)
{
    const fv_mirror_lines *m = &b->lines[mirror];
    fv_fourier *fourier;
    FV_TRY(fv_fourier_create(m->samples, &fourier, e));
    float complex *analytic = calloc((size_t)m->count * (size_t)m->samples, sizeof *analytic);
    const fv_status status =
        analytic ? fv_analytic_lines(fourier, m->lines, m->samples, m->count, analytic, e)
                 : fv_fail_memory(e);
    if (status == FV_OK) {
        fv_unwrapped_phase(analytic, m->samples, m->count, b->phase[mirror]);
        weigh(b, analytic, m->count);
    }
    free(analytic);
    fv_fourier_destroy(fourier);
    return status;
}

static fv_polynomial fit(const bench *b, const double *x, const double *y, int degree)
{
    return fv_polynomial_fit(x, y, b->weights, b->samples, degree);
}

static void tabulate(const bench *b, const fv_polynomial *p, double *out)
{
    for (int i = 0; i < b->samples; i++)
        out[i] = fv_polynomial_at(p, b->u[i]);
}

/* The lowest degree that misses little more than the highest, as high ones swing at the ends. */
static fv_polynomial plainest_fit(const bench *b, const double *y)
{
    const fv_polynomial fullest = fit(b, b->u, y, HIGHEST_DEGREE);
    for (int degree = LOWEST_DEGREE; degree < HIGHEST_DEGREE; degree++) {
        const fv_polynomial p = fit(b, b->u, y, degree);
        if (p.misfit <= hypot(CLOSE_RAD, 1.5 * fullest.misfit))
            return p;
    }
    return fullest;
}

/* Fills b->k, from -1 to 1, and gives the bins between the mirrors, or to the only one. */
static double find_wavenumber(const bench *b, fv_sides sides, bool smooth)
{
    const double sign = b->count == 1 ? 0 : sides == FV_SIDES_SAME ? -1 : 1;
    for (int i = 0; i < b->samples; i++)
        b->k[i] = b->phase[0][i] + sign * b->phase[1][i];
    if (smooth) {
        const fv_polynomial p = plainest_fit(b, b->k);
        tabulate(b, &p, b->k);
    }
    const double first = b->k[0], span = b->k[b->samples - 1] - first;
    for (int i = 0; i < b->samples; i++)
        b->k[i] = 2 * (b->k[i] - first) / span - 1;
    return fabs(span) / (2 * FV_PI) * b->samples / (b->samples - 1);
}

/* Either reading explains the two fringes, but the wrong one needs a dispersion that is no cubic.
 * A weak dispersion hides that; then this comes to opposite sides, the milder correction. */
static fv_sides likelier_sides(const bench *b, double *scratch)
{
    bench smooth = *b;
    for (int i = 0; i < 2; i++) {
        const fv_polynomial p = fit(b, b->u, b->phase[i], HIGHEST_DEGREE);
        smooth.phase[i] = scratch + (size_t)i * (size_t)b->samples;
        tabulate(b, &p, smooth.phase[i]);
    }
    if (!(find_wavenumber(&smooth, FV_SIDES_SAME, false) >= NEAREST_BINS))
        return FV_SIDES_OPPOSITE;
    const double same = fit(b, b->k, smooth.phase[0], 3).misfit;
    find_wavenumber(&smooth, FV_SIDES_OPPOSITE, false);
    return same < fit(b, b->k, smooth.phase[0], 3).misfit ? FV_SIDES_SAME : FV_SIDES_OPPOSITE;
}

static fv_status solve(const bench *b, fv_mirror_calibration *r, fv_settings **out, fv_error *e)
{
    const double bins = find_wavenumber(b, r->sides, true);
    if (r->sides == FV_SIDES_SAME && !(bins >= NEAREST_BINS))
        return fv_fail(e, FV_ERR_DATA,
                       "%s and %s: the mirrors are %.1f bins apart; move one by a good part of the "
                       "range",
                       b->lines[0].name, b->lines[1].name, bins);
    const fv_polynomial phase = fit(b, b->k, b->phase[0], 3);
    for (int i = 0; i < b->samples; i++) {
        b->k[i] = round((b->k[i] + 1) / 2 * (b->samples - 1) * 1e5) / 1e5;
        if (i && !(b->k[i] > b->k[i - 1]))
            return fv_fail(e, FV_ERR_DATA,
                           "%s: the fringe gives a curve that turns back at sample %d; record a "
                           "single mirror, well away from zero delay and from the last depth",
                           b->lines[0].name, i);
    }
    const double none[2] = {0, 0};
    FV_TRY(fv_settings_calibrated(b->given, b->k, b->samples, b->count == 2 ? &phase.at[2] : none,
                                  out, e));
    r->depth_step_um = b->mirrors->distance_um / bins;
    return r->depth_step_um > 0
               ? fv_settings_set_numbers(*out, "depth-step", &r->depth_step_um, 1, e)
               : FV_OK;
}

/* Measures each mirror with the dispersion's sign for its side. */
static fv_status measure(const bench *b, const fv_settings *s, fv_sides sides, double depth[2],
                         double width[2], fv_error *e)
{
    for (int i = 0; i < b->count; i++) {
        const fv_numbers d = fv_settings_numbers(s, "dispersion");
        const double sign = i && sides == FV_SIDES_OPPOSITE ? -1 : 1;
        fv_settings *sided;
        FV_TRY(fv_settings_calibrated(s, NULL, 0, (double[]){sign * d.at[0], sign * d.at[1]},
                                      &sided, e));
        const fv_status status = fv_mirror_lines_measure(&b->lines[i], sided, b->psfs, e);
        fv_settings_destroy(sided);
        FV_TRY(status);
        const fv_psf *most = b->psfs->at;
        for (int p = 1; p < b->psfs->count; p++)
            most = b->psfs->at[p].lines > most->lines ? &b->psfs->at[p] : most;
        depth[i] = most->depth;
        width[i] = most->width;
    }
    return FV_OK;
}

#define SAY(r, ...) fv_append((r)->summary, sizeof(r)->summary, __VA_ARGS__)

static void explain(const bench *b, fv_mirror_calibration *r)
{
    if (r->verdict == FV_VERDICT_KEPT)
        SAY(r, "Nothing changed: the mirrors' phase gives wider peaks than the given settings. ");
    for (int i = 0; i < b->count; i++)
        SAY(r, "The peak at depth %.1f is %.2f bins wide, and was %.2f. ", r->depth[i],
            r->width_after[i], r->width_before[i]);
    SAY(r, "Dispersion %.2f,%.2f rad; the resampling is %.1f samples off straight.",
        r->dispersion[0], r->dispersion[1], r->bend_samples);
    if (r->depth_step_um > 0)
        SAY(r, " The depth step is %.4g um in air.", r->depth_step_um);
    if (r->verdict == FV_VERDICT_AMBIGUOUS)
        SAY(r, " One mirror cannot tell resampling from dispersion: the curve holds both, so other "
               "depths may be blurred. Nor does it give the depth step. Add a second mirror.");
    if (r->sides == FV_SIDES_OPPOSITE)
        SAY(r, " The dispersion is for the first mirror's side of zero delay; the other side needs "
               "the opposite sign.");
    if (b->count == 2 && b->mirrors->sides == FV_SIDES_AUTO)
        SAY(r, " The mirrors were taken to be on %s of zero delay; if not, give --sides %s.",
            r->sides == FV_SIDES_SAME ? "one side" : "opposite sides",
            r->sides == FV_SIDES_SAME ? "opposite" : "same");
}

static fv_status keep_given(const bench *b, fv_mirror_calibration *r, fv_settings **out,
                            fv_error *e)
{
    r->verdict = FV_VERDICT_KEPT;
    r->depth_step_um = 0;
    fv_settings_destroy(*out);
    FV_TRY(fv_settings_copy(b->given, out, e));
    return measure(b, *out, r->sides, r->depth, r->width_after, e);
}

static fv_status run(bench *b, double *arrays, fv_mirror_calibration *r, fv_settings **out,
                     fv_error *e)
{
    const size_t n = (size_t)b->samples;
    b->phase[0] = arrays;
    b->phase[1] = arrays + n;
    b->weights = arrays + 2 * n;
    b->u = arrays + 3 * n;
    b->k = arrays + 4 * n;
    for (int i = 0; i < b->samples; i++) {
        b->u[i] = 2.0 * i / (b->samples - 1) - 1;
        b->weights[i] = 1;
    }
    for (int i = 0; i < b->count; i++) {
        FV_TRY(fv_mirror_lines_read(b->mirrors->recordings[i], &b->lines[i], e));
        FV_TRY(find_phase(b, i, e));
    }
    *r = (fv_mirror_calibration){b->count == 2 ? FV_VERDICT_CALIBRATED : FV_VERDICT_AMBIGUOUS};
    if (b->count == 2)
        r->sides = b->mirrors->sides ? b->mirrors->sides : likelier_sides(b, arrays + 5 * n);
    FV_TRY(measure(b, b->given, r->sides, r->depth, r->width_before, e));
    FV_TRY(solve(b, r, out, e));
    FV_TRY(measure(b, *out, r->sides, r->depth, r->width_after, e));
    if (r->width_after[0] + r->width_after[1] > 1.02 * (r->width_before[0] + r->width_before[1]))
        FV_TRY(keep_given(b, r, out, e));
    FV_TRY(fv_settings_figures(*out, b->samples, &r->bend_samples, r->dispersion, e));
    explain(b, r);
    return FV_OK;
}

static fv_status check(const fv_mirrors *m, fv_error *e)
{
    if (m->sides != FV_SIDES_AUTO && m->sides != FV_SIDES_SAME && m->sides != FV_SIDES_OPPOSITE)
        return fv_fail(e, FV_ERR_ARG, "sides is %d; expected an fv_sides", (int)m->sides);
    if (!(m->distance_um >= 0 && isfinite(m->distance_um)))
        return fv_fail(e, FV_ERR_ARG, "--distance is %g; expected micrometres above 0",
                       m->distance_um);
    if (!m->recordings[1])
        return m->distance_um > 0 || m->sides != FV_SIDES_AUTO
                   ? fv_fail(e, FV_ERR_ARG,
                             "--distance and --sides need two mirrors; name a second file")
                   : FV_OK;
    const fv_info *a = fv_recording_info(m->recordings[0]),
                  *b = fv_recording_info(m->recordings[1]);
    if (a->shape.samples != b->shape.samples)
        return fv_fail(e, FV_ERR_DATA,
                       "%s has %d samples in a line and %s has %d; record both mirrors alike",
                       a->name, a->shape.samples, b->name, b->shape.samples);
    return FV_OK;
}

fv_status fv_calibrate_mirrors(const fv_mirrors *mirrors, fv_settings **out,
                               fv_mirror_calibration *report, fv_error *e)
{
    if (!mirrors || !mirrors->recordings[0] || !out || !report)
        return fv_fail(e, FV_ERR_ARG, "mirrors, its first recording, out or report is NULL");
    *out = NULL;
    FV_TRY(check(mirrors, e));
    bench b = {
        mirrors, fv_recording_settings(mirrors->recordings[0]), mirrors->recordings[1] ? 2 : 1,
        fv_recording_info(mirrors->recordings[0])->shape.samples, .psfs = malloc(sizeof *b.psfs)};
    double *arrays = calloc(7 * (size_t)b.samples, sizeof *arrays);
    const fv_status status = arrays && b.psfs ? run(&b, arrays, report, out, e) : fv_fail_memory(e);
    if (status != FV_OK) {
        fv_settings_destroy(*out);
        *out = NULL;
    }
    free(b.lines[0].lines);
    free(b.lines[1].lines);
    free(b.psfs);
    free(arrays);
    return status;
}
