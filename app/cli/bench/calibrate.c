/* The time of self-calibration, on the phantom with its chirp and dispersion withheld. */
#include "cli/bench/bench.h"
#include "core/error.h"
#include "core/platform.h"
#include "fringeview.h"

#include <math.h>
#include <stdlib.h>

#define RUNS 5

static fv_status open_phantom(const bench *b, fv_recording **out, fv_error *e)
{
    fv_settings *s;
    FV_TRY(fv_settings_copy(b->settings, &s, e));
    fv_status status = fv_settings_set(s, "samples", b->quick ? "512" : "2048", e);
    if (status == FV_OK)
        status = fv_settings_set(s, "lines", b->quick ? "128" : "1000", e);
    if (status == FV_OK)
        status = fv_phantom_create(&(fv_phantom){.places = 1}, s, out, e);
    fv_settings_destroy(s);
    return status;
}

static fv_status calibrate(const fv_shape *shape, const void *raw, const fv_settings *settings,
                           fv_calibration *report, fv_error *e)
{
    fv_settings *result;
    FV_TRY(fv_calibrate(shape, raw, 1, settings, NULL, NULL, &result, report, e));
    fv_settings_destroy(result);
    return FV_OK;
}

static fv_status measure(bench *b, fv_recording *phantom, void *raw, fv_error *e)
{
    const fv_shape *shape = &fv_recording_info(phantom)->shape;
    const int runs = b->quick ? 1 : RUNS;
    double seconds[RUNS];
    fv_calibration found, truth;
    FV_TRY(fv_recording_read(phantom, 0, 1, raw, e));
    for (int run = 0; run < runs; run++) {
        const double start = fv_seconds();
        FV_TRY(calibrate(shape, raw, b->settings, &found, e));
        seconds[run] = fv_seconds() - start;
    }
    /* The check comes last, so that the first run pays for loading kernels, as a user's does. */
    FV_TRY(calibrate(shape, raw, fv_recording_settings(phantom), &truth, e));
    if (!(found.sharpness_after >= 0.97 * truth.sharpness_before) || found.backend != b->backend)
        return fv_fail(e, FV_ERR_DATA,
                       "calibration reached a sharpness of %g, and the true settings give %g",
                       found.sharpness_after, truth.sharpness_before);
    char counted[160];
    snprintf(counted, sizeof counted,
             "resampling and dispersion of a %d x %d frame in host memory, set-up included",
             shape->samples, shape->lines);
    bench_figure figure = {.name = "calibrate.frame", .counted = counted, .unit = "s"};
    bench_summarise(&figure, seconds, runs);
    bench_report(b, &figure);
    return FV_OK;
}

fv_status bench_calibrate(bench *b, fv_error *e)
{
    fv_recording *phantom;
    FV_TRY(open_phantom(b, &phantom, e));
    void *raw = malloc(fv_frame_bytes(&fv_recording_info(phantom)->shape));
    const fv_status status = raw ? measure(b, phantom, raw, e) : fv_fail_memory(e);
    free(raw);
    fv_recording_destroy(phantom);
    return status;
}
