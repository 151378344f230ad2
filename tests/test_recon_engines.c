/* Every option of the reconstruction against the float64 reference, on the engine that the argument
 * names: cpu, cufft or fused. */
#include "support/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_fused(void **engine)
{
    return strcmp(*engine, "fused") == 0;
}

/* Padded, if the fused kernel needs it. */
static scene scene_for(void **engine, fv_shape shape, int frames, double contrast)
{
    scene s = scene_create(*engine, shape, frames, contrast);
    int size = 512;
    while (size < shape.samples)
        size *= 2;
    if (is_fused(engine))
        scene_pad(&s, size);
    return s;
}

static scene usual_scene(void **engine)
{
    return scene_for(engine, (fv_shape){1024, 9, 0, FV_U16}, 1, 0.1);
}

static void every_sample_count(void **engine)
{
    static const int counts[] = {16,   17,   67,   511,  512,  1000, 1009,  1022, 1024,
                                 1664, 2048, 2135, 4093, 4096, 6000, 65535, 65536};
    for (size_t i = 0; i < FV_COUNT(counts) && !(is_fused(engine) && counts[i] > 4096); i++) {
        const int lines = counts[i] > 4000 ? 3 : 19;
        scene s =
            scene_for(engine, (fv_shape){counts[i], lines, 0, i % 2 ? FV_F32 : FV_U16}, 1, 0.1);
        scene_check(&s);
    }
}

static void ragged_line_counts_at_every_length(void **engine)
{
    static const int lines[] = {1, 2, 7, 33, 67};
    static const fv_type types[] = {FV_U16, FV_I16, FV_F32};
    for (int samples = 512, turn = 0; samples <= 4096; samples *= 2)
        for (size_t i = 0; i < FV_COUNT(lines); i++) {
            scene s =
                scene_for(engine, (fv_shape){samples, lines[i], 3, types[turn++ % 3]}, 2, 0.1);
            scene_background(&s, lines[i] > 2 ? "mean" : "recorded");
            scene_check(&s);
        }
}

static void every_type_with_every_background(void **engine)
{
    static const char *const backgrounds[] = {"recorded", "mean", "rolling", "none", NULL};
    for (fv_type type = FV_U8; type <= FV_F64; type++)
        for (size_t i = 0; i < FV_COUNT(backgrounds); i++) {
            scene s = scene_for(engine, (fv_shape){i % 2 ? 500 : 499, 11, 5, type}, 2, 0.1);
            if (backgrounds[i])
                scene_background(&s, backgrounds[i]);
            scene_check(&s);
        }
}

static void faint_fringes_keep_their_precision(void **engine)
{
    for (fv_type type = FV_U16; type <= FV_F64; type++) {
        const bool wide = type == FV_U32 || type == FV_I32 || type == FV_F64;
        scene s = scene_for(engine, (fv_shape){1024, 9, 0, type}, 1, wide ? 1e-7 : 1e-4);
        scene_background(&s, "mean");
        scene_check(&s);
    }
}

static void the_default_background_follows_the_frame(void **engine)
{
    static const struct {
        int lines, background_lines;
        const char *want;
    } cases[] = {{3, 1, "recorded"}, {8, 0, "mean"}, {7, 0, "rolling"}};
    for (size_t i = 0; i < FV_COUNT(cases); i++) {
        const fv_shape shape = {512, cases[i].lines, cases[i].background_lines, FV_U16};
        scene s = scene_for(engine, shape, 1, 0.1);
        fv_settings_unset(s.settings, "background");
        s.model.background = cases[i].want;
        scene_check(&s);
    }
}

static void rolling_widths(void **engine)
{
    static const int widths[] = {3, 9, 301, 1501};
    for (size_t i = 0; i < FV_COUNT(widths); i++) {
        scene s = scene_for(engine, (fv_shape){500, 3, 0, FV_U16}, 1, 0.1);
        scene_background(&s, "rolling");
        scene_set(&s, "rolling-width", "%d", s.model.rolling_width = widths[i]);
        scene_check(&s);
    }
}

static scene scene_without_chirp(void **engine)
{
    scene s = usual_scene(engine);
    fv_settings_unset(s.settings, "chirp");
    return s;
}

static void positions_given_directly(void **engine)
{
    scene s = scene_without_chirp(engine);
    scene_set(&s, "resample", "none");
    for (int j = 0; j < 1024; j++)
        s.positions[j] = j;
    scene_check(&s);

    s = scene_without_chirp(engine);
    for (int j = 0; j < 1024; j++)
        s.positions[j] = 1030 - 1.02 * j + 9 * sin(j * 0.01);
    assert_ok(fv_settings_set_curve(s.settings, "resample", s.positions, 1024, &e));
    scene_check(&s);

    s = scene_without_chirp(engine);
    scene_set(&s, "resample-poly", "-6.5,900,250,-110");
    scene_set(&s, "window", "%s", s.model.window = "rect");
    for (int j = 0; j < 1024; j++) {
        const double t = j / 1023.0;
        s.positions[j] = -6.5 + 900 * t + 250 * t * t - 110 * t * t * t;
    }
    scene_check(&s);
}

static void positions_from_wavelengths_and_a_falling_chirp(void **engine)
{
    double nm[1024], k[1024];
    for (int i = 0; i < 1024; i++) {
        nm[i] = 780 + 140 * i / 1023.0;
        k[i] = 1 / nm[i];
    }
    for (int source = 0; source < 3; source++) {
        scene s = scene_without_chirp(engine);
        if (source == 0)
            scene_set(&s, "wavelengths", "780:920");
        else
            assert_ok(fv_settings_set_curve(s.settings, source == 1 ? "wavelengths" : "chirp",
                                            source == 1 ? nm : k, 1024, &e));
        reference_positions(k, 1024, s.positions);
        scene_check(&s);
    }
}

/* With no window, so that the clamped taps at the ends count. */
static void every_interpolation(void **engine)
{
    static const char *const kinds[] = {"linear", "cubic", "sinc"};
    static const int counts[] = {16, 1000, 2048, 4096};
    for (int kind = 0; kind < (is_fused(engine) ? 2 : 3); kind++)
        for (size_t i = 0; i < FV_COUNT(counts); i++) {
            scene s = scene_for(engine, (fv_shape){counts[i], 5, 0, FV_I16}, 1, 0.1);
            scene_set(&s, "interpolation", "%s", s.model.interpolation = kinds[kind]);
            scene_set(&s, "window", "%s", s.model.window = "rect");
            scene_check(&s);
        }
}

static void every_window_whole_and_narrowed(void **engine)
{
    static const char *const windows[] = {"hann", "hamming", "blackman", "tukey",  "gauss",
                                          "rect", "sine",    "lanczos",  "flattop"};
    for (size_t i = 0; i < 2 * FV_COUNT(windows); i++) {
        scene s = usual_scene(engine);
        scene_set(&s, "window", "%s", s.model.window = windows[i / 2]);
        if (i % 2) {
            scene_set(&s, "window-center", "%g", s.model.center = 0.4);
            scene_set(&s, "window-width", "%g", s.model.width = 0.7);
        }
        scene_check(&s);
    }
}

static void dispersion_from_none_to_strong(void **engine)
{
    /* The last makes the phase a quarter turn at the ends, where its cosine is nearly 0. */
    static const double terms[][3] = {{0, 0, 0}, {-300, 80, 0}, {12, 3, -40}, {1.5707963268, 0, 0}};
    for (size_t i = 0; i < FV_COUNT(terms); i++) {
        scene s = usual_scene(engine);
        scene_set(&s, "window", "%s", s.model.window = "hamming");
        scene_set(&s, "dispersion", "%.11g,%g,%g", s.model.d2 = terms[i][0],
                  s.model.d3 = terms[i][1], s.model.d1 = terms[i][2]);
        scene_check(&s);
    }
}

static void padding(void **engine)
{
    static const int sizes[] = {1024, 2048, 4096, 1001, 1031, 8192};
    for (size_t i = 0; i < (is_fused(engine) ? 3 : FV_COUNT(sizes)); i++) {
        scene s = scene_for(engine, (fv_shape){1000, 5, 0, FV_U16}, 1, 0.1);
        scene_pad(&s, sizes[i]);
        scene_check(&s);
    }
}

static void fill_line(const scene *s, int frame, int line, int count, double value)
{
    for (int i = 0; i < count; i++)
        scene_line(s, frame, line)[i] = value;
}

static void the_mean_leaves_out_junk(void **engine)
{
    scene s = scene_for(engine, (fv_shape){1001, 140, 0, FV_U16}, 2, 0.01);
    scene_background(&s, "mean");
    for (int line = 0; line < 70; line++)
        fill_line(&s, 1, line, 1001, scene_line(&s, 1, line)[300]);
    fill_line(&s, 0, 5, 901, 30000); /* 900 equal pairs of 1000: junk, just */
    fill_line(&s, 0, 139, 900, 30000);
    scene_store(&s);
    scene_check(&s);
}

static void a_frame_of_junk_alone_keeps_its_lines(void **engine)
{
    scene s = scene_for(engine, (fv_shape){512, 9, 0, FV_U16}, 1, 0.1);
    scene_background(&s, "mean");
    for (int line = 0; line < 9; line++)
        fill_line(&s, 0, line, 512, 100 * line);
    scene_store(&s);
    scene_check(&s);
}

static void nan_and_infinity_spoil_only_their_line(void **engine)
{
    static const char *const backgrounds[] = {"mean", "recorded", "rolling"};
    for (size_t i = 0; i < 2 * FV_COUNT(backgrounds); i++) {
        scene s = scene_for(engine, (fv_shape){1000, 21, 3, i % 2 ? FV_F32 : FV_F64}, 2, 0.1);
        scene_background(&s, backgrounds[i / 2]);
        scene_line(&s, 0, 0)[500] = NAN;
        scene_line(&s, 0, -2)[7] = NAN;
        scene_line(&s, 1, 6)[990] = INFINITY;
        scene_line(&s, 1, 20)[3] = -INFINITY;
        scene_store(&s);
        scene_check(&s);
    }
}

/* Answers that owe nothing to the reference. */
static void a_unit_fringe_reads_0_db_and_nothing_reads_the_floor(void **engine)
{
    scene s = scene_for(engine, (fv_shape){1024, 2, 0, FV_F32}, 1, 0.1);
    fv_settings_unset(s.settings, "chirp");
    fv_settings_unset(s.settings, "dispersion");
    scene_background(&s, "none");
    for (int i = 0; i < 1024; i++)
        scene_line(&s, 0, 0)[i] = cos(2 * acos(-1) * 173 * i / 1024);
    fill_line(&s, 0, 1, 1024, 0);
    scene_store(&s);
    fv_image_info info;
    float *image = scene_reconstruct(&s, FV_ORDER_LINES, &info);
    assert_near(image[173], 0, 1e-3);
    assert_at_most(fmaxf(image[170], image[176]), -60);
    for (int depth = 0; depth < 512; depth++)
        assert_true(image[512 + depth] == -200);
    free(image);
    scene_destroy(&s);
}

static void an_update_equals_a_fresh_start(void **engine)
{
    scene s = scene_for(engine, (fv_shape){1000, 13, 0, FV_U16}, 1, 0.1);
    fv_recon *r;
    assert_ok(fv_recon_create(&s.shape, s.settings, &r, &e));
    const fv_job job = {.raw = s.raw, .image = allocate(13 * 1024, sizeof(float)), .images = 1};
    assert_ok(fv_recon_process(r, &job, &e));
    scene_pad(&s, 2048);
    scene_background(&s, "mean");
    scene_set(&s, "dispersion", "-20,1");
    assert_ok(fv_recon_update(r, s.settings, &e));
    fv_image_info info;
    float *fresh = scene_reconstruct(&s, FV_ORDER_ROWS, &info);
    scene_pad(&s, 512);
    assert_fails(fv_recon_update(r, s.settings, &e), FV_ERR_ARG, "--fft-size");
    assert_ok(fv_recon_process(r, &job, &e));
    assert_memory_equal(job.image, fresh, info.bytes);
    free(fresh);
    free(job.image);
    fv_recon_destroy(r);
    scene_destroy(&s);
}

int main(int argc, char **argv)
{
    if (argc < 2 || backend_is_missing(argv[1]))
        return SKIP_EXIT_CODE;
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
#define ON_ENGINE(test) cmocka_unit_test_prestate(test, argv[1])
    const struct CMUnitTest tests[] = {
        ON_ENGINE(every_sample_count),
        ON_ENGINE(ragged_line_counts_at_every_length),
        ON_ENGINE(every_type_with_every_background),
        ON_ENGINE(faint_fringes_keep_their_precision),
        ON_ENGINE(the_default_background_follows_the_frame),
        ON_ENGINE(rolling_widths),
        ON_ENGINE(positions_given_directly),
        ON_ENGINE(positions_from_wavelengths_and_a_falling_chirp),
        ON_ENGINE(every_interpolation),
        ON_ENGINE(every_window_whole_and_narrowed),
        ON_ENGINE(dispersion_from_none_to_strong),
        ON_ENGINE(padding),
        ON_ENGINE(the_mean_leaves_out_junk),
        ON_ENGINE(a_frame_of_junk_alone_keeps_its_lines),
        ON_ENGINE(nan_and_infinity_spoil_only_their_line),
        ON_ENGINE(a_unit_fringe_reads_0_db_and_nothing_reads_the_floor),
        ON_ENGINE(an_update_equals_a_fresh_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
