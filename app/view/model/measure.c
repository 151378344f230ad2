#include "view/model/measure.h"

#include "math/numeric.h"
#include "settings/quantities.h"
#include "settings/scan_curve.h"

#define STEPS_PER_DB 256 /* of the search for a median */
#define LOUDEST_DB 400
#define NEAR_STEPS 32

static double amplitude_of(double value, fv_output output)
{
    if (fv_scale_is(output, FV_SCALE_DECIBELS))
        return pow(10, value / 20);
    return fv_scale_is(output, FV_SCALE_AMPLITUDE) ? value : NAN;
}

/* How far from `top` the amplitude has fallen to a half, going one way. */
static double half_width(const float *ascan, int count, int top, int way, fv_output output)
{
    double before = amplitude_of(ascan[top], output);
    const double half = before / 2;
    for (int i = top + way; i >= 0 && i < count; i += way) {
        const double here = amplitude_of(ascan[i], output);
        if (here <= half)
            return (i - top) * way - (half - here) / (before - here);
        before = here;
    }
    return NAN;
}

peak measure_peak(const float *ascan, const fv_image_info *image, span depths)
{
    const int count = image->depth;
    const fv_output output = image->output;
    if (fv_dc_rows(image) < span_at(depths, 0.5))
        depths.from = fmax(depths.from, fv_dc_rows(image));
    int top = -1;
    for (int i = (int)fmax(depths.from, 1); i < depths.to && i + 1 < count; i++)
        if (ascan[i] > ascan[i - 1] && ascan[i] >= ascan[i + 1] &&
            (top < 0 || ascan[i] > ascan[top]))
            top = i;
    if (top < 0 || isnan(amplitude_of(ascan[top], output)))
        return (peak){0, NAN, NAN};
    return (peak){top, ascan[top],
                  half_width(ascan, count, top, -1, output) +
                      half_width(ascan, count, top, 1, output)};
}

distance measure_ruler(const measure *ruler, const extent *of)
{
    distance d = {0, 0, NAN};
    for (int side = ACROSS; side <= DOWN; side++) {
        const axis a = pane_axis(ruler->ends[0].pane, side);
        const double pixels = span_length(measure_span(ruler, a)) - 1;
        d.pixels = hypot(d.pixels, pixels);
        if (pixels > 0)
            d.um = hypot(d.um, of->step_um[a] > 0 ? pixels * of->step_um[a] : NAN);
        if (pixels > 0 && a == AXIS_LINE && of->line_step_ms > 0)
            d.ms = pixels * of->line_step_ms;
    }
    if (d.pixels == 0 || !isnan(d.ms))
        d.um = NAN;
    return d;
}

/* The direction of the mean of the angles as arrows, and the circular standard deviation. */
static void go_round(const float *values, size_t count, double period, statistics *s)
{
    const float to_radians = (float)(2 * FV_PI / period);
    double x = 0, y = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i])) {
            x += cosf(values[i] * to_radians);
            y += sinf(values[i] * to_radians);
        }
    s->mean = atan2(y, x) / to_radians;
    s->deviation = sqrt(fmax(-2 * log(hypot(x, y) / (double)s->count), 0)) / to_radians;
}

statistics measure_values(const float *values, size_t count, fv_output output)
{
    const bool in_db = fv_scale_is(output, FV_SCALE_DECIBELS);
    const float bits_per_db = (float)(log2(10) / 10);
    statistics s = {0, NAN, NAN, NAN};
    double sum = 0, squares = 0, power = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i])) {
            s.count++;
            sum += values[i];
            squares += (double)values[i] * values[i];
            power += in_db ? exp2f(values[i] * bits_per_db) : 0;
        }
    if (!s.count)
        return s;
    s.mean = sum / (double)s.count;
    s.deviation = sqrt(fmax(squares / (double)s.count - s.mean * s.mean, 0));
    if (in_db || fv_scale_is(output, FV_SCALE_AMPLITUDE))
        s.intensity_db = 10 * log10((in_db ? power : squares) / (double)s.count);
    if (fv_period_of(output) > 0)
        go_round(values, count, fv_period_of(output), &s);
    return s;
}

int measure_looks(const document *d)
{
    fv_scan_curve curve;
    fv_scan_curve_of(d->settings, d->shape.lines, &curve, NULL);
    if (fv_settings_number(d->settings, "despeckle") != 0 || fv_scan_is_uneven(&curve))
        return 0;
    return d->image.frames_per_image * (int)fv_settings_number(d->settings, "average-lines");
}

static int count_up_to(const float *values, size_t count, fv_output output, int step)
{
    const double db = (double)step / STEPS_PER_DB;
    const float level = (float)(fv_scale_is(output, FV_SCALE_DECIBELS) ? db : pow(10, db / 20));
    int found = 0;
    for (size_t i = 0; i < count; i++)
        found += values[i] <= level;
    return found;
}

/* By halving, since counting is far quicker than moving the values. With none, it is the floor. */
static double median_db(const float *values, size_t count, fv_output output, double guess)
{
    const int floor_step = (int)FV_FLOOR_DB * STEPS_PER_DB, top_step = LOUDEST_DB * STEPS_PER_DB;
    const int half = parts_in(count_up_to(values, count, output, top_step), 2);
    const int middle = (int)clamp(guess * STEPS_PER_DB, floor_step, top_step);
    int below = middle - NEAR_STEPS, enough = middle + NEAR_STEPS;
    if (count_up_to(values, count, output, below) >= half)
        enough = below, below = floor_step;
    else if (count_up_to(values, count, output, enough) < half)
        below = enough, enough = top_step;
    while (enough - below > 1) {
        const int step = below + (enough - below) / 2;
        if (count_up_to(values, count, output, step) >= half)
            enough = step;
        else
            below = step;
    }
    return (enough - 0.5) / STEPS_PER_DB;
}

/* A median is not misled by some sample in the region. The mean of n intensities of noise has a
 * gamma distribution, whose median over its mean is ln 2 for one, and else this series. */
double measure_noise(const float *values, size_t count, fv_output output, int looks, double guess)
{
    const double n = looks;
    const double bias_db =
        10 *
        log10(looks < 2 ? log(2) : 1 - 1 / (3 * n) + 8 / (405 * n * n) + 184 / (25515 * n * n * n));
    const double db = looks ? median_db(values, count, output, guess + bias_db) - bias_db
                            : measure_values(values, count, output).intensity_db;
    return db > FV_FLOOR_DB + 2 ? db : NAN; /* blank data has no noise */
}
