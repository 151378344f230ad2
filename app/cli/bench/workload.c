#include "cli/bench/workload.h"

#include "core/error.h"
#include "core/platform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEVEL 2048
#define AMPLITUDE 1000
#define BEND 0.1 /* p = (N - 1) t (1 - BEND + BEND t) */
#define D2 20

fv_shape workload_shape(int samples)
{
    return (fv_shape){.samples = samples, .lines = WORKLOAD_LINES, .type = FV_U16};
}

static fv_status fill_settings(fv_settings *s, int samples, fv_error *e)
{
    const double poly[] = {0, (samples - 1) * (1 - BEND), (samples - 1) * BEND, 0};
    FV_TRY(fv_settings_set_numbers(s, "resample-poly", poly, 4, e));
    FV_TRY(fv_settings_set_numbers(s, "dispersion", (double[]){D2, 0}, 2, e));
    double *background = malloc((size_t)samples * sizeof *background);
    if (!background)
        return fv_fail_memory(e);
    for (int i = 0; i < samples; i++)
        background[i] = LEVEL;
    const fv_status status = fv_settings_set_curve(s, "background", background, (size_t)samples, e);
    free(background);
    return status;
}

fv_status workload_settings(int samples, fv_settings **out, fv_error *e)
{
    FV_TRY(fv_settings_create(out, e));
    return fill_settings(*out, samples, e);
}

/* In unpadded bins; shallow enough for the interpolation to lose little. */
static int mirror_depth(int samples, int line)
{
    return samples / 32 + line * 7 % (samples / 8);
}

void workload_fill(int samples, uint16_t *raw, int64_t frames)
{
    const double pi = acos(-1);
    for (int i = 0; i < samples; i++) {
        const double pixel = i / (samples - 1.0);
        const double t = (sqrt((1 - BEND) * (1 - BEND) + 4 * BEND * pixel) - 1 + BEND) / (2 * BEND);
        for (int line = 0; line < WORKLOAD_LINES; line++) {
            const double turns = mirror_depth(samples, line) * t * (samples - 1) / samples;
            const double phase = 2 * pi * turns + D2 * pow(2 * t - 1, 2) + line * line;
            raw[line * samples + i] = (uint16_t)lround(LEVEL + AMPLITUDE * cos(phase));
        }
    }
    const size_t count = (size_t)samples * WORKLOAD_LINES;
    for (int64_t frame = 1; frame < frames; frame++)
        memcpy(raw + frame * count, raw, count * sizeof *raw);
}

fv_status workload_check(int samples, int fft_size, const float *image, fv_order order, fv_error *e)
{
    const int depth = fft_size / 2, step = order == FV_ORDER_LINES ? 1 : WORKLOAD_LINES;
    for (int line = 0; line < WORKLOAD_LINES; line++) {
        const float *db = image + (order == FV_ORDER_LINES ? line * depth : line);
        int peak = 0;
        for (int z = 1; z < depth; z++)
            peak = db[(size_t)z * step] <= db[(size_t)peak * step] ? peak : z;
        const double want = (double)mirror_depth(samples, line) * fft_size / samples;
        const double height = db[(size_t)peak * step];
        /* Between the bins of a padded transform, a Hann window loses up to 1 dB. */
        if (!(fabs(peak - want) < 0.6 && fabs(height - 20 * log10(AMPLITUDE)) < 1.3))
            return fv_fail(e, FV_ERR_DEVICE,
                           "the result is wrong, so nothing is timed: line %d peaks at depth %d "
                           "with %.2f dB, not at %.1f with 60; run fringeview doctor",
                           line, peak, height, want);
    }
    return FV_OK;
}

fv_status workload_time(bench *b, bench_figure figure, int64_t lines,
                        fv_status (*work)(void *user, fv_error *e), void *user, fv_error *e)
{
    double rates[21];
    const int runs = b->quick ? 3 : (int)FV_COUNT(rates);
    FV_TRY(work(user, e));
    for (int run = 0; run < runs; run++) {
        const double start = fv_seconds();
        FV_TRY(work(user, e));
        rates[run] = (double)lines * 1e-6 / (fv_seconds() - start);
    }
    figure.unit = "million lines/s";
    bench_summarise(&figure, rates, runs);
    bench_report(b, &figure);
    return FV_OK;
}
