/* What follows the FFT: outputs, crops, averages, scan geometry and stripes. */
#include "support/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINES = 37, BINS = 256, FRAMES = 4 };

typedef double expected_fn(const double complex *z, int image, int line, int depth);

static scene usual_scene(void **backend)
{
    const fv_shape shape = {2 * BINS, LINES, 0, FV_U16};
    scene s = scene_create("cpu", shape, FRAMES, 0.1);
    scene_set(&s, "backend", "%s", (const char *)*backend);
    return s;
}

static double complex at(const double complex *z, int frame, int line, int depth)
{
    return z[(frame * LINES + line) * BINS + depth];
}

static double power(const double complex *z, int frame, int line, int depth)
{
    return pow(cabs(at(z, frame, line, depth)), 2);
}

/* Compares amplitudes with `expected`, in both orders, and destroys the scene. */
static void check(scene *s, int lines, int depth, expected_fn *expected)
{
    double complex *z = scene_reference(s);
    for (fv_order order = FV_ORDER_ROWS; order <= FV_ORDER_LINES; order++) {
        fv_image_info info;
        float *image = scene_reconstruct(s, order, &info);
        assert_int_equal(info.lines, lines);
        assert_int_equal(info.depth, depth);
        double miss = 0, energy = 0;
        for (int i = 0; i < FRAMES / info.frames_per_image * lines * depth; i++) {
            const int index = i / depth / lines, line = i / depth % lines, row = i % depth;
            const double got =
                image[order == FV_ORDER_LINES ? i : (index * depth + row) * lines + line];
            const double want = expected(z, index, line, row);
            miss += pow((info.output == FV_OUTPUT_DB ? pow(10, got / 20) : got) - want, 2);
            energy += want * want;
        }
        assert_at_most(sqrt(miss / energy), 1e-4);
        free(image);
    }
    free(z);
    scene_destroy(s);
}

static double cropped(const double complex *z, int image, int line, int depth)
{
    return cabs(at(z, image, line, depth + 30));
}

static void amplitude_of_some_depths(void **backend)
{
    scene s = usual_scene(backend);
    scene_set(&s, "output", "amplitude");
    scene_set(&s, "depth", "30:101");
    check(&s, LINES, 71, cropped);
}

static void complex_output_keeps_the_phase(void **backend)
{
    scene s = usual_scene(backend);
    scene_set(&s, "output", "complex");
    fv_image_info info;
    float *image = scene_reconstruct(&s, FV_ORDER_ROWS, &info);
    double complex *z = scene_reference(&s);
    double miss = 0, energy = 0;
    for (int i = 0; i < FRAMES * BINS * LINES; i++) {
        const double complex want = at(z, i / LINES / BINS, i % LINES, i / LINES % BINS);
        miss += pow(cabs(image[2 * (size_t)i] + I * image[2 * i + 1] - want), 2);
        energy += pow(cabs(want), 2);
    }
    assert_at_most(sqrt(miss / energy), 1e-4);
    free(z);
    free(image);
    scene_destroy(&s);
}

static double flipped_and_averaged(const double complex *z, int image, int line, int depth)
{
    double sum = 0;
    for (int l = 3 * line; l < 3 * line + 3; l++)
        sum += power(z, 2 * image, l, depth) + power(z, 2 * image + 1, LINES - 1 - l, depth);
    return sqrt(sum / 6);
}

static void frames_flip_before_intensity_is_averaged(void **backend)
{
    scene s = usual_scene(backend);
    scene_set(&s, "flip", "true");
    scene_set(&s, "average", "2");
    scene_set(&s, "average-lines", "3");
    check(&s, LINES / 3, BINS, flipped_and_averaged);
}

/* Searches the scanner's travel for the moment at which it passed the column. */
static double straightened(const double complex *z, int image, int line, int depth)
{
    double early = 0, late = LINES - 1;
    while (late - early > 1e-9) {
        const double middle = (early + late) / 2;
        const double travel = (1 - cos(acos(-1) * middle / (LINES - 1))) / 2;
        *(travel < line / (LINES - 1.0) ? &early : &late) = middle;
    }
    const int before = (int)early;
    return sqrt(power(z, image, before, depth) * (before + 1 - early) +
                power(z, image, before + 1, depth) * (early - before));
}

static void a_sinusoidal_scan_is_spaced_evenly(void **backend)
{
    scene s = usual_scene(backend);
    scene_set(&s, "sinusoidal", "true");
    check(&s, LINES, BINS, straightened);
}

/* A stripe at bin 60 in every line, under a reflector that crosses it in the first 20 lines. */
static void stripes_go_and_the_sample_stays(void **backend)
{
    scene s = usual_scene(backend);
    fv_settings_unset(s.settings, "chirp");
    fv_settings_unset(s.settings, "dispersion");
    for (int line = 0; line < LINES; line++)
        for (int i = 0; i < 2 * BINS; i++) {
            const double angle = acos(-1) * 60 * i / BINS;
            scene_line(&s, 0, line)[i] =
                s.source[i] + 1000 * cos(angle) + (line < 20 ? 300 * cos(angle + 0.1 * line) : 0);
        }
    scene_store(&s);
    scene_set(&s, "output", "amplitude");
    scene_set(&s, "fixed-pattern", "true");
    fv_image_info info;
    float *image = scene_reconstruct(&s, FV_ORDER_ROWS, &info);
    for (int line = 0; line < LINES; line++)
        assert_near(image[60 * LINES + line], line < 20 ? 300 : 0, 0.2);
    free(image);
    scene_destroy(&s);
}

static void a_bad_line_spoils_no_other_in_any_output(void **backend)
{
    static const char *const outputs[] = {"db", "amplitude", "doppler", "angio"};
    for (size_t i = 0; i < FV_COUNT(outputs); i++) {
        scene s = scene_create("cpu", (fv_shape){2 * BINS, LINES, 0, FV_F32}, 2, 0.1);
        scene_line(&s, 0, 11)[100] = NAN;
        scene_store(&s);
        scene_set(&s, "backend", "%s", (const char *)*backend);
        scene_set(&s, "output", "%s", outputs[i]);
        scene_set(&s, "repeats", "2");
        scene_set(&s, "fixed-pattern", "true");
        fv_image_info info;
        float *image = scene_reconstruct(&s, FV_ORDER_LINES, &info);
        for (int pixel = 0; pixel < LINES * BINS; pixel++)
            assert_true(isfinite(image[pixel]) || pixel / BINS == 11);
        free(image);
        scene_destroy(&s);
    }
}

static void spacing_follows_padding_averaging_and_the_medium(void **backend)
{
    fv_settings *s = settings_from("backend=%s depth-step=3 refractive-index=1.5 fft-size=2048 "
                                   "line-step=5 average-lines=2 frame-step=7 repeats=2 average=4",
                                   (const char *)*backend);
    fv_recon *r;
    assert_ok(fv_recon_create(&(fv_shape){1024, 10, 0, FV_U16}, s, &r, &e));
    assert_near(fv_recon_image_info(r)->depth_step_um, 1, 1e-12);
    assert_near(fv_recon_image_info(r)->line_step_um, 10, 1e-12);
    assert_near(fv_recon_image_info(r)->frame_step_um, 14, 1e-12);
    fv_recon_destroy(r);
    fv_settings_destroy(s);
}

int main(int argc, char **argv)
{
    if (argc < 2 || backend_is_missing(argv[1]))
        return SKIP_EXIT_CODE;
#define ON_BACKEND(test) cmocka_unit_test_prestate(test, argv[1])
    const struct CMUnitTest tests[] = {
        ON_BACKEND(amplitude_of_some_depths),
        ON_BACKEND(complex_output_keeps_the_phase),
        ON_BACKEND(frames_flip_before_intensity_is_averaged),
        ON_BACKEND(a_sinusoidal_scan_is_spaced_evenly),
        ON_BACKEND(stripes_go_and_the_sample_stays),
        ON_BACKEND(a_bad_line_spoils_no_other_in_any_output),
        ON_BACKEND(spacing_follows_padding_averaging_and_the_medium),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
