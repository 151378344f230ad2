/* The library's side of calibration and the phantom: cancelling, progress and refused arguments. */
#include "support/check.h"

#include <math.h>
#include <stdlib.h>

typedef struct scan {
    fv_settings *settings;
    fv_recording *recording;
} scan;

static int open_scan(void **state)
{
    scan *s = *state = allocate(1, sizeof *s);
    s->settings = settings_from("%s", "backend=cpu samples=256 lines=64 resample=none");
    assert_ok(fv_phantom_create(&(fv_phantom){.places = 1}, s->settings, &s->recording, &e));
    return 0;
}

static int close_scan(void **state)
{
    scan *s = *state;
    fv_recording_destroy(s->recording);
    fv_settings_destroy(s->settings);
    free(s);
    return 0;
}

typedef struct watcher {
    int calls, cancel_at;
    double share;
} watcher;

static bool watch(void *user, int64_t done, int64_t total)
{
    watcher *w = user;
    const double share = (double)done / (double)total;
    assert_true(share >= w->share && share <= 1);
    w->share = share;
    return ++w->calls != w->cancel_at;
}

static void progress_only_grows_and_cancels_at_any_time(void **state)
{
    const scan *s = *state;
    fv_settings *out;
    fv_calibration report;
    watcher whole = {0};
    assert_ok(fv_calibrate_recording(s->recording, watch, &whole, &out, &report, &e));
    fv_settings_destroy(out);
    assert_true(whole.share >= 0.75);
    const int stops[] = {1, whole.calls / 2, whole.calls};
    for (size_t i = 0; i < FV_COUNT(stops); i++) {
        watcher part = {.cancel_at = stops[i]};
        assert_fails(fv_calibrate_recording(s->recording, watch, &part, &out, &report, &e),
                     FV_ERR_CANCELLED, "cancelled");
        assert_null(out);
        assert_int_equal(part.calls, stops[i]);
    }
}

static void calibration_names_a_bad_argument(void **state)
{
    const scan *s = *state;
    const fv_shape shape = {.samples = 16, .lines = 1, .type = FV_U16};
    const uint16_t raw[17] = {0};
    const fv_settings *given = s->settings;
    fv_settings *out;
    fv_calibration r;
    assert_fails(fv_calibrate(&shape, NULL, 1, given, NULL, NULL, &out, &r, &e), FV_ERR_ARG, "raw");
    assert_fails(fv_calibrate(&shape, (const char *)raw + 1, 1, given, NULL, NULL, &out, &r, &e),
                 FV_ERR_ARG, "aligned");
    assert_fails(fv_calibrate(&shape, raw, 0, given, NULL, NULL, &out, &r, &e), FV_ERR_ARG,
                 "frames");
    assert_fails(fv_calibrate(&shape, raw, 1, NULL, NULL, NULL, &out, &r, &e), FV_ERR_ARG,
                 "settings");
    assert_fails(fv_calibrate(&shape, raw, 1, given, NULL, NULL, NULL, &r, &e), FV_ERR_ARG, "out");
    assert_fails(fv_calibrate(&shape, raw, 1, given, NULL, NULL, &out, NULL, &e), FV_ERR_ARG,
                 "report");
    assert_fails(fv_calibrate_recording(NULL, NULL, NULL, &out, &r, &e), FV_ERR_ARG, "recording");
}

static void mirrors_name_a_bad_argument(void **state)
{
    fv_recording *r = ((scan *)*state)->recording;
    const struct {
        fv_mirrors mirrors;
        const char *words;
    } cases[] = {{{{NULL, r}}, "first recording"},
                 {{{r, r}, (fv_sides)3}, "sides"},
                 {{{r, r}, .distance_um = -1}, "--distance"},
                 {{{r, r}, .distance_um = NAN}, "--distance"}};
    fv_settings *out;
    fv_mirror_calibration report;
    for (size_t i = 0; i < FV_COUNT(cases); i++)
        assert_fails(fv_calibrate_mirrors(&cases[i].mirrors, &out, &report, &e), FV_ERR_ARG,
                     cases[i].words);
    assert_fails(fv_psf_measure(r, NULL, &e), FV_ERR_ARG, "out");
}

static void the_phantom_names_a_bad_argument(void **state)
{
    const fv_settings *settings = ((scan *)*state)->settings;
    const struct {
        fv_phantom phantom;
        const char *words;
    } cases[] = {{{.places = -1}, "places"},
                 {{.mirrors = FV_PHANTOM_MAX_MIRRORS + 1}, "mirrors"},
                 {{.mirrors = 1, .mirror_depths = {NAN}}, "--mirrors"},
                 {{.motion = NAN}, "--motion"}};
    fv_recording *out;
    for (size_t i = 0; i < FV_COUNT(cases); i++)
        assert_fails(fv_phantom_create(&cases[i].phantom, settings, &out, &e), FV_ERR_ARG,
                     cases[i].words);
    assert_fails(fv_phantom_create(NULL, settings, &out, &e), FV_ERR_ARG, "phantom");
    assert_fails(fv_phantom_open(settings, NULL, &e), FV_ERR_ARG, "out");
}

static void a_phantoms_frame_needs_no_other(void **state)
{
    const fv_settings *settings = ((scan *)*state)->settings;
    enum { VALUES = 256 * 64 };
    uint16_t *first = allocate(VALUES, sizeof *first), *again = allocate(VALUES, sizeof *again);
    fv_recording *r;
    assert_ok(fv_phantom_create(&(fv_phantom){.places = FV_MAX_FRAMES}, settings, &r, &e));
    assert_ok(fv_recording_read(r, 0, 1, first, &e));
    assert_ok(fv_recording_read(r, FV_MAX_FRAMES - 1, 1, again, &e));
    assert_memory_not_equal(first, again, VALUES * sizeof *first);
    assert_ok(fv_recording_read(r, 0, 1, again, &e));
    assert_memory_equal(first, again, VALUES * sizeof *first);
    fv_recording_destroy(r);
    free(first);
    free(again);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(progress_only_grows_and_cancels_at_any_time),
        cmocka_unit_test(calibration_names_a_bad_argument),
        cmocka_unit_test(mirrors_name_a_bad_argument),
        cmocka_unit_test(the_phantom_names_a_bad_argument),
        cmocka_unit_test(a_phantoms_frame_needs_no_other),
    };
    return cmocka_run_group_tests(tests, open_scan, close_scan);
}
