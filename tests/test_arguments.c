/* What the library refuses, and that it names the cause. */
#include "support/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void every_limit_of_every_number(void **state)
{
    (void)state;
    fv_settings *s = settings_from("%s", "");
    const fv_option *o;
    for (size_t i = 0; (o = fv_option_at(i)); i++) {
        fv_numbers numbers;
        if (o->fallback)
            assert_ok(fv_option_parse(o, o->fallback, &numbers, &e));
        if (o->kind != FV_OPTION_INTEGER && o->kind != FV_OPTION_REAL)
            continue;
        const double bad[] = {o->min - 1, o->max + 1, NAN, INFINITY};
        for (size_t k = 0; k < FV_COUNT(bad); k++)
            assert_fails(fv_settings_set_numbers(s, o->key, &bad[k], 1, &e), FV_ERR_ARG, o->key);
        assert_false(fv_settings_given(s, o->key));
        assert_ok(fv_settings_set_numbers(s, o->key, &o->min, 1, &e));
        assert_ok(fv_settings_set_numbers(s, o->key, &o->max, 1, &e));
        assert_true(fv_settings_number(s, o->key) == o->max);
    }
    fv_settings_destroy(s);
}

static void malformed_values(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"samples", "1024x"},     {"samples", "100.5"},      {"samples", ""},
        {"window-width", "0,5"},  {"window", "han"},         {"window", "hann|rect"},
        {"dispersion", "1"},      {"dispersion", "1,2,3,4"}, {"dispersion", "1,,2"},
        {"dispersion", "1,nan"},  {"resample-poly", "1,2"},  {"depth", "5"},
        {"depth", "9:3"},         {"depth", "-1:3"},         {"range", "3:3"},
        {"range", ":3"},          {"flip", "maybe"},         {"rolling-width", "64"},
        {"wavelengths", "800:0"}, {"wavelengths", "800:800"}};
    fv_settings *s = settings_from("%s", "");
    for (size_t i = 0; i < FV_COUNT(cases); i++)
        assert_fails(fv_settings_set(s, cases[i][0], cases[i][1], &e), FV_ERR_ARG, cases[i][0]);
    assert_fails(fv_settings_set(s, "dispresion", "1,2", &e), FV_ERR_ARG, "'dispersion'");
    fv_settings_destroy(s);
}

static void values_as_people_type_them(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"window", "Hann", "hann"}, {"dispersion", "+4.50, -1e0", "4.5,-1"},
        {"flip", "Yes", "true"},    {"depth", "10:", "10:"},
        {"depth", ":20", "0:20"},   {"background", "MEAN", "mean"}};
    fv_settings *s = settings_from("%s", "");
    for (size_t i = 0; i < FV_COUNT(cases); i++) {
        assert_ok(fv_settings_set(s, cases[i][0], cases[i][1], &e));
        assert_string_equal(fv_settings_text(s, cases[i][0]), cases[i][2]);
    }
    fv_settings_destroy(s);
}

static void one_source_of_resampling(void **state)
{
    (void)state;
    fv_settings *s = settings_from("resample=none"), *over = settings_from("wavelengths=800:900");
    assert_fails(fv_settings_set(s, "resample-poly", "0,1,0,0", &e), FV_ERR_ARG, "both give");
    assert_ok(fv_settings_merge(s, over, &e));
    assert_false(fv_settings_given(s, "resample"));
    assert_string_equal(fv_settings_text(s, "wavelengths"), "800:900");
    fv_settings_destroy(s);
    fv_settings_destroy(over);
}

static void refuse(fv_shape shape, fv_settings *s, fv_status status, const char *words)
{
    fv_recon *r;
    assert_fails(fv_recon_create(&shape, s, &r, &e), status, words);
    assert_null(r);
    fv_settings_destroy(s);
}

static void shapes_and_settings_that_do_not_fit(void **state)
{
    (void)state;
    static const struct {
        fv_shape shape;
        const char *settings;
        fv_status status;
        const char *words;
    } cases[] = {
        {{15, 8}, "", FV_ERR_ARG, "samples is 15"},
        {{65537, 8}, "", FV_ERR_ARG, "samples is 65537"},
        {{64, 0}, "", FV_ERR_ARG, "lines is 0"},
        {{64, 8, -1}, "", FV_ERR_ARG, "background-lines"},
        {{64, 8, 0, FV_MONO12P}, "", FV_ERR_ARG, "type is mono12p"},
        {{65536, 4097}, "", FV_ERR_ARG, "past the limit"},
        {{64, 8}, "fft-size=63", FV_ERR_ARG, "--fft-size"},
        {{64, 5000}, "fft-size=262144", FV_ERR_ARG, "2 GiB"},
        {{64, 8}, "background=recorded", FV_ERR_DATA, "no background lines"},
        {{64, 8}, "window-width=0.001", FV_ERR_ARG, "--window-width"},
        {{64, 8}, "depth=0:33", FV_ERR_DATA, "--depth"},
        {{64, 8}, "average-lines=9", FV_ERR_DATA, "--average-lines"},
        {{64, 8}, "output=complex average=2", FV_ERR_ARG, "phase"},
        {{64, 8}, "output=angio", FV_ERR_ARG, "--repeats"},
        {{64, 1}, "output=doppler", FV_ERR_DATA, "neighbouring lines"},
        {{64, 8}, "fft=fused", FV_ERR_ARG, "GPU"},
    };
    for (size_t i = 0; i < FV_COUNT(cases); i++)
        refuse(cases[i].shape, settings_from("backend=cpu %s", cases[i].settings), cases[i].status,
               cases[i].words);
}

static void curves_that_do_not_fit(void **state)
{
    (void)state;
    double curve[64];
    for (int i = 0; i < 64; i++)
        curve[i] = i == 40 ? 7 : i;
    static const struct {
        const char *key;
        size_t count;
        const char *words;
    } cases[] = {{"chirp", 63, "63 values"},
                 {"background", 32, "32 values"},
                 {"chirp", 64, "at value 40"},
                 {"wavelengths", 64, "wavelength 0 is 0"}};
    for (size_t i = 0; i < FV_COUNT(cases); i++) {
        fv_settings *s = settings_from("backend=cpu");
        assert_ok(fv_settings_set_curve(s, cases[i].key, curve, cases[i].count, &e));
        refuse((fv_shape){64, 8}, s, FV_ERR_DATA, cases[i].words);
    }
    fv_settings *s = settings_from("backend=cpu");
    curve[3] = NAN;
    assert_fails(fv_settings_set_curve(s, "chirp", curve, 64, &e), FV_ERR_DATA, "value 3");
    assert_fails(fv_settings_set_curve(s, "window", curve, 64, &e), FV_ERR_ARG, "no curve");
    fv_settings_destroy(s);
}

static void wrong_jobs(void **state)
{
    (void)state;
    uint16_t raw[17] = {0};
    float image[8];
    fv_settings *s = settings_from("backend=cpu");
    fv_recon *r;
    assert_ok(fv_recon_create(&(fv_shape){16, 1, 0, FV_U16}, s, &r, &e));
    const struct {
        fv_job job;
        const char *words;
    } cases[] = {{{NULL, image, 1}, "raw is NULL"},
                 {{raw, NULL, 1}, "image is NULL"},
                 {{(char *)raw + 1, image, 1}, "aligned"},
                 {{raw, image, -1}, "images is -1"},
                 {{raw, image, 1, -1}, "first_frame"},
                 {{raw, image, 1, 0, (fv_order)2}, "order"},
                 {{raw, image, 1, .raw_on_device = true}, "device"}};
    for (size_t i = 0; i < FV_COUNT(cases); i++)
        assert_fails(fv_recon_process(r, &cases[i].job, &e), FV_ERR_ARG, cases[i].words);
    double row[16];
    assert_fails(fv_recon_trace(r, raw, 1, &(fv_trace){row, row, row}, &e), FV_ERR_ARG,
                 "line is 1");
    fv_recon_destroy(r);
    fv_settings_destroy(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_limit_of_every_number),
        cmocka_unit_test(malformed_values),
        cmocka_unit_test(values_as_people_type_them),
        cmocka_unit_test(one_source_of_resampling),
        cmocka_unit_test(shapes_and_settings_that_do_not_fit),
        cmocka_unit_test(curves_that_do_not_fit),
        cmocka_unit_test(wrong_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
