#include "recon/calibrate/analytic.h"

#include "core/error.h"
#include "recon/calibrate/numeric.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Less its mean, with soft ends and at a scale that cannot overflow. */
static void load(const float *line, int samples, float complex *out)
{
    double mean = 0, squares = 0;
    for (int i = 0; i < samples; i++)
        mean += line[i] / (double)samples;
    for (int i = 0; i < samples; i++)
        squares += (line[i] - mean) * (line[i] - mean);
    const double scale = 1 / sqrt(squares), end = 0.02 * samples;
    const bool usable = isfinite(scale) && scale > 0 && squares > 1e-18 * mean * mean;
    for (int i = 0; i < samples; i++) {
        const double inside = i < samples - i ? i + 0.5 : samples - i - 0.5;
        const double taper = inside < end ? fv_ramp(inside, -0.2 * end, end) : 1;
        out[i] = usable ? (float)((line[i] - mean) * scale * taper) : 0;
    }
}

static double smoothed(const double *power, int bins, int bin)
{
    const int first = bin > 2 ? bin - 2 : 0, end = bin + 3 < bins ? bin + 3 : bins;
    return fv_mean_of(power + first, end - first);
}

/* The band reaches from the highest peak down to the noise, or to the slope of the background.
 * `gain` is scratch until it is filled. */
static void find_band(const double *power, int bins, double *gain)
{
    int start = 1;
    while (start < bins / 4 && smoothed(power, bins, start + 1) < smoothed(power, bins, start))
        start++;
    int low = start;
    for (int b = start; b < bins; b++)
        low = power[b] > power[low] ? b : low;
    memcpy(gain, power, (size_t)bins * sizeof *gain);
    const double peak = smoothed(power, bins, low);
    const double least = fmax(peak * 1e-5, fmin(10 * fv_quantile(gain, bins, 0.1), peak / 10));
    int high = low;
    while (low > start && smoothed(power, bins, low) > least)
        low--;
    while (high < bins - 1 && smoothed(power, bins, high) > least)
        high++;
    const double margin = 4 + 0.1 * (high - low);
    for (int b = 0; b < bins; b++)
        gain[b] =
            fv_ramp(b, fmax(low - margin, 0.7 * start), low) * fv_ramp(-b, -high - margin, -high);
}

fv_status fv_analytic_lines(fv_fourier *fourier, const float *lines, int samples, int count,
                            float complex *out, fv_error *e)
{
    const size_t n = (size_t)samples, bins = n / 2, end = n * (size_t)count;
    double *power = calloc(bins + n, sizeof *power);
    if (!power)
        return fv_fail_memory(e);
    double *gain = power + bins;
    for (size_t at = 0; at < end; at += n)
        load(lines + at, samples, out + at);
    fv_fourier_forward(fourier, out, count);
    for (size_t at = 0; at < end; at += n)
        for (size_t b = 0; b < bins; b++)
            power[b] += fv_power_of(out[at + b]);
    find_band(power, (int)bins, gain);
    for (size_t at = 0; at < end; at += n)
        for (size_t b = 0; b < n; b++)
            out[at + b] *= (float)gain[b];
    fv_fourier_inverse(fourier, out, count);
    free(power);
    return FV_OK;
}

/* Steps lie from 0 to pi, so the cut is put opposite the middle of that. Summing steps and not
 * values lets each line have its own offset. */
void fv_unwrapped_phase(const float complex *lines, int samples, int count, double *phase)
{
    const double quarter_turn = acos(0);
    phase[0] = cargf(lines[0]);
    for (int i = 1; i < samples; i++) {
        float complex step = 0;
        for (size_t at = (size_t)i; at < (size_t)count * (size_t)samples; at += (size_t)samples)
            step += lines[at] * conjf(lines[at - 1]);
        phase[i] = phase[i - 1] + quarter_turn + atan2f(-crealf(step), cimagf(step));
    }
}

bool fv_is_steady(const float complex *line, int samples)
{
    const int lag = samples < 256 ? 2 : 4;
    double agreeing = 0, all = 0;
    for (int i = 0; i + 2 * lag < samples; i += lag) {
        const float complex bend =
            line[i] * line[i + 2 * lag] * conjf(line[i + lag] * line[i + lag]);
        agreeing += crealf(bend);
        all += sqrtf(fv_power_of(bend));
    }
    return agreeing > 0.7 * all;
}
