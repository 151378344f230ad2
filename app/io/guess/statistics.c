/* The statistics that the parts of the guess share. */
#include "io/guess/guess.h"

#include "core/error.h"
#include "recon/fft.h"
#include "recon/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ORDER 8
#define PROBES 256
#define WILD 1e3 /* times the usual distance from the median */

double fv_variance(const double *x, size_t count)
{
    const double mean = fv_mean_of(x, (int)count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (x[i] - mean) * (x[i] - mean);
    return sum / (double)count;
}

void fv_drop_wild(double *x, size_t count)
{
    double probes[PROBES];
    for (size_t i = 0; i < PROBES; i++) {
        const double value = count ? x[i * 2654435761U % count] : 0; /* at no regular step */
        probes[i] = fabs(value) < 1e30 ? value : 0;
    }
    const double median = fv_quantile(probes, PROBES, 0.5);
    for (size_t i = 0; i < PROBES; i++)
        probes[i] = fabs(probes[i] - median);
    const double usual = fv_quantile(probes, PROBES, 0.95), reach = usual ? WILD * usual : 1e30;
    for (size_t i = 0; i < count; i++)
        x[i] = fabs(x[i] - median) <= reach ? x[i] : median;
}

/* Levinson's recursion, for the filter 1, a[1], ..., a[ORDER]. */
static void solve_predictor(const double r[ORDER + 1], double a[ORDER + 1])
{
    double error = r[0] * (1 + 1e-9);
    for (int order = 1; order <= ORDER && error > 0; order++) {
        double before[ORDER + 1], sum = 0;
        for (int k = 0; k < order; k++)
            sum += a[k] * r[order - k];
        const double reflection = -sum / error;
        memcpy(before, a, sizeof before);
        for (int k = 1; k <= order; k++)
            a[k] += reflection * before[order - k];
        error *= 1 - reflection * reflection;
    }
}

void fv_whiten(const double *x, size_t count, double *out)
{
    const double mean = fv_mean_of(x, (int)count);
    double r[ORDER + 1] = {0}, a[ORDER + 1] = {1};
    for (size_t i = 0; i < count; i++) { /* tapered, or the ends would limit the prediction */
        const double u = (2 * (double)i + 1) / (double)count - 1;
        out[i] = (x[i] - mean) * (1 - u * u);
        for (size_t lag = 0; lag <= ORDER && lag <= i; lag++)
            r[lag] += out[i] * out[i - lag];
    }
    solve_predictor(r, a);
    for (size_t i = 0; i < count; i++) {
        double rest = 0;
        for (size_t k = 0; k <= ORDER && i >= ORDER; k++)
            rest += a[k] * (x[i - k] - mean);
        out[i] = rest;
    }
}

fv_status fv_power_spectra(const double *x, size_t count, size_t lines, size_t size, float *out,
                           fv_error *e)
{
    fv_fft *fft;
    FV_TRY(fv_fft_create((int)size, &fft, e));
    float *z = calloc(2 * size * lines, sizeof *z);
    void *scratch = fv_aligned_create(fv_fft_scratch_bytes(fft));
    const fv_status status = z && scratch ? FV_OK : fv_fail_memory(e);
    if (status == FV_OK) {
        double peak = 1e-300; /* any unit must fit a float, also squared */
        for (size_t i = 0; i < count * lines; i++)
            peak = fabs(x[i]) > peak ? fabs(x[i]) : peak;
        for (size_t i = 0; i < count; i++) {
            const double weight = (1 - cos(2 * FV_PI * ((double)i + 0.5) / (double)count)) / peak;
            for (size_t line = 0; line < lines; line++)
                z[2 * (line * size + i)] = (float)(weight * x[line * count + i]);
        }
        fv_fft_forward(fft, z, (int)lines, scratch);
        for (size_t line = 0; line < lines; line++)
            for (const float *bin = z + 2 * line * size; bin < z + (2 * line + 1) * size; bin += 2)
                *out++ = bin[0] * bin[0] + bin[1] * bin[1];
    }
    fv_aligned_destroy(scratch);
    free(z);
    fv_fft_destroy(fft);
    return status;
}
