/* The contrast that a picture gets from its values. */
#include "support/check.h"

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 512, COUNT = WIDTH * WIDTH };

/* Speckled noise around `noise_db`, under a sample that fills the first `bright_rows`. */
static float *scene(double noise_db, double sample_db, int bright_rows)
{
    float *db = allocate(COUNT, sizeof *db);
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++)
        db[i] = (float)((i / WIDTH < bright_rows ? sample_db : noise_db) +
                        10 * log10(-log(1 - random_uniform(&seed))));
    return db;
}

static double share_above(const float *values, size_t count, double level)
{
    size_t above = 0;
    for (size_t i = 0; i < count; i++)
        above += values[i] > level;
    return (double)above / (double)count;
}

static void noise_is_black_and_the_sample_bright_in_any_unit(void **state)
{
    (void)state;
    for (int noise_db = -120; noise_db <= 120; noise_db += 120) {
        for (int rows = 4; rows <= 256; rows *= 8) {
            float *db = scene(noise_db, noise_db + 35, rows);
            double range[2];
            fv_auto_range(db, COUNT, FV_OUTPUT_DB, range);
            assert_at_most(share_above(db + rows * WIDTH, COUNT - rows * WIDTH, range[0]), 0.15);
            assert_at_most(0.95, share_above(db, rows * WIDTH, range[0]));
            assert_near(range[1], noise_db + 40, 5);
            free(db);
        }
    }
}

static void spoilt_and_empty_lines_change_nothing(void **state)
{
    (void)state;
    float *db = scene(-10, 25, 64);
    double clean[2], spoilt[2];
    fv_auto_range(db, COUNT, FV_OUTPUT_DB, clean);
    const float junk[] = {NAN, INFINITY, FV_FLOOR_DB};
    for (int i = 0; i < COUNT; i += 2)
        db[i] = junk[i % 3];
    fv_auto_range(db, COUNT, FV_OUTPUT_DB, spoilt);
    assert_near(spoilt[0], clean[0], 1);
    assert_near(spoilt[1], clean[1], 1);
    free(db);
}

static void any_values_give_a_range_that_can_be_drawn(void **state)
{
    (void)state;
    const float values[] = {NAN, FV_FLOOR_DB, 0, 7};
    for (fv_output output = FV_OUTPUT_DB; output <= FV_OUTPUT_ANGIO; output++) {
        for (size_t count = 0; count <= FV_COUNT(values); count++) {
            double range[2];
            fv_auto_range(values, count, output, range);
            assert_true(isfinite(range[0]) && isfinite(range[1]) && range[0] < range[1]);
        }
    }
}

static void linear_outputs_start_or_centre_at_zero(void **state)
{
    (void)state;
    const float values[] = {0, 0, 0, 0.5f, -2, 1};
    double range[2];
    fv_auto_range(values, FV_COUNT(values), FV_OUTPUT_DOPPLER, range);
    assert_true(range[0] == -2 && range[1] == 2);
    fv_auto_range(values, 4, FV_OUTPUT_ANGIO, range);
    assert_true(range[0] == 0 && range[1] == 0.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_black_and_the_sample_bright_in_any_unit),
        cmocka_unit_test(spoilt_and_empty_lines_change_nothing),
        cmocka_unit_test(any_values_give_a_range_that_can_be_drawn),
        cmocka_unit_test(linear_outputs_start_or_centre_at_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
