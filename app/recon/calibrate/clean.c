/* Filters the picked lines by their raw frequencies, before any resampling. */
#include "core/error.h"
#include "recon/calibrate/fourier.h"
#include "recon/calibrate/numeric.h"
#include "recon/calibrate/pick.h"

#include <math.h>
#include <stdlib.h>

enum { NEIGHBOURS = 12, STRIPE_REACH = 5 }; /* in bins, to either side */

typedef struct filter {
    const fv_picked *picked;
    int bins;
    float complex *spectra;
    double *gain, *power, *hann_power; /* for each bin */
} filter;

static void load_tapered(const filter *f)
{
    const int n = f->picked->samples;
    for (int i = 0; i < n; i++) {
        const float taper = (float)fv_ramp(fmin(i + 0.5, n - 0.5 - i), 0, 0.03 * n);
        for (size_t at = (size_t)i; at < (size_t)f->picked->count * (size_t)n; at += (size_t)n)
            f->spectra[at] = taper * f->picked->lines[at];
    }
}

static void measure_power(const filter *f)
{
    for (int line = 0; line < f->picked->count; line++) {
        const float complex *z = f->spectra + (size_t)line * (size_t)f->picked->samples;
        for (int b = 1; b < f->bins; b++) {
            f->power[b] += fv_power_of(z[b]);
            f->hann_power[b] += fv_power_of(z[b] - 0.5F * (z[b - 1] + z[b + 1]));
        }
    }
}

static double median_around(const double *power, int bin, int bins)
{
    double near[2 * NEIGHBOURS + 1];
    int count = 0;
    for (int b = bin - NEIGHBOURS; b <= bin + NEIGHBOURS; b++)
        if (b > 0 && b < bins)
            near[count++] = power[b];
    return fv_quantile(near, count, 0.5);
}

/* Electrical interference is a pure tone, whose phase may differ in each line, so that the mean
 * does not remove it. It is as narrow as the window allows, which a sample's blurred layer is not.
 * Its bins are turned down to the level around them. */
static void turn_down_stripes(const filter *f)
{
    for (int bin = 4; bin < f->bins - 3; bin++) {
        const double *p = f->hann_power, level = median_around(p, bin, f->bins);
        if (p[bin] < 3 * level || fmax(p[bin - 3], p[bin + 3]) > 1.4 * level + p[bin] / 300)
            continue;
        const double around = median_around(f->power, bin, f->bins);
        for (int b = bin - STRIPE_REACH; b <= bin + STRIPE_REACH; b++)
            if (b > 0 && b < f->bins && f->power[b] > around)
                f->gain[b] = fmin(f->gain[b], sqrt(around / f->power[b]));
    }
}

static void run(const filter *f, fv_fourier *fourier, bool stripes)
{
    const fv_picked *p = f->picked;
    const size_t n = (size_t)p->samples, count = (size_t)p->count;
    const double slowest = fmin(20, p->samples / 16.0);
    for (int b = 0; b < f->bins; b++)
        f->gain[b] = fv_ramp(b, slowest / 5, slowest);
    load_tapered(f);
    fv_fourier_forward(fourier, f->spectra, p->count);
    if (stripes) {
        measure_power(f);
        turn_down_stripes(f);
    }
    for (size_t line = 0; line < count; line++)
        for (size_t b = 0; b < n; b++)
            f->spectra[line * n + b] *= (float)f->gain[b < n - b ? b : n - b];
    fv_fourier_inverse(fourier, f->spectra, p->count);
    for (size_t i = 0; i < count * n; i++)
        p->lines[i] = crealf(f->spectra[i]);
}

fv_status fv_clean_lines(const fv_picked *picked, bool stripes, fv_error *e)
{
    fv_fourier *fourier;
    FV_TRY(fv_fourier_create(picked->samples, &fourier, e));
    const size_t bins = (size_t)picked->samples / 2 + 1;
    float complex *spectra =
        calloc((size_t)picked->count * (size_t)picked->samples, sizeof *spectra);
    double *curves = calloc(3 * bins, sizeof *curves);
    const fv_status status = spectra && curves ? FV_OK : fv_fail_memory(e);
    if (status == FV_OK)
        run(&(filter){picked, (int)bins, spectra, curves, curves + bins, curves + 2 * bins},
            fourier, stripes);
    free(spectra);
    free(curves);
    fv_fourier_destroy(fourier);
    return status;
}
