/* What the writer does with exports that are too large to make in a test: it is told of many
 * images, and given a few. */
#include "core/platform.h"
#include "io/writer.h"
#include "support/check.h"

#include <matio.h>

enum { DEPTH = 33, LINES = 21, IMAGES = 3 };

static const fv_image_info image = {
    .depth = DEPTH, .lines = LINES, .bytes = sizeof(float) * DEPTH * LINES, .depth_step_um = 2.5};

static int open_phantom(void **state)
{
    fv_settings *settings = settings_from("samples=64 lines=8");
    assert_ok(fv_phantom_open(settings, (fv_recording **)state, &e));
    fv_settings_destroy(settings);
    return 0;
}

static int close_phantom(void **state)
{
    fv_recording_destroy(*state);
    return 0;
}

static fv_status create(void **state, const char *path, int64_t images, fv_writer **out,
                        fv_error *e)
{
    return fv_writer_create(path, &image, images, *state, fv_recording_settings(*state), out, e);
}

static void write_and_check_mat(void **state, int64_t announced, enum mat_ft version)
{
    float pixels[IMAGES][DEPTH][LINES];
    for (int i = 0; i < IMAGES * DEPTH * LINES; i++)
        pixels[i / (DEPTH * LINES)][i / LINES % DEPTH][i % LINES] = (float)i;
    fv_writer *writer;
    assert_ok(create(state, "writer-test.mat", announced, &writer, &e));
    assert_ok(fv_writer_append(writer, (const float *)pixels, IMAGES, &e));
    assert_ok(fv_writer_commit(writer, &e));
    fv_writer_destroy(writer);

    mat_t *file = Mat_Open("writer-test.mat", MAT_ACC_RDONLY);
    assert_int_equal(Mat_GetVersion(file), version);
    matvar_t *read = Mat_VarRead(file, "image"), *spacing = Mat_VarRead(file, "spacing_um");
    assert_memory_equal(read->dims, ((size_t[]){DEPTH, LINES, IMAGES}), 3 * sizeof(size_t));
    for (int i = 0; i < IMAGES * DEPTH * LINES; i++)
        assert_near(((float *)read->data)[i],
                    pixels[i / (DEPTH * LINES)][i % DEPTH][i / DEPTH % LINES], 0);
    assert_near(*(double *)spacing->data, 2.5, 0);
    Mat_VarFree(read);
    Mat_VarFree(spacing);
    Mat_Close(file);
    assert_int_equal(remove("writer-test.mat"), 0);
    assert_int_equal(remove("writer-test.mat.settings.ini"), 0);
}

static void matlab_changes_version_at_2_gib(void **state)
{
    const int64_t fitting = INT32_MAX / (int64_t)image.bytes;
    write_and_check_mat(state, fitting - 1, MAT_FT_MAT5);
    write_and_check_mat(state, fitting + 1, MAT_FT_MAT73);
}

static void nifti_refuses_an_axis_that_it_cannot_count(void **state)
{
    fv_writer *writer;
    assert_fails(create(state, "writer-test.nii", 32768, &writer, &e), FV_ERR_DATA, "32767");
    assert_null(writer);
}

static void an_export_of_nothing_or_too_much_is_refused(void **state)
{
    const float pixels[2 * DEPTH * LINES] = {0};
    fv_writer *writer;
    assert_ok(create(state, "writer-test.npy", 1, &writer, &e));
    assert_fails(fv_writer_append(writer, pixels, 2, &e), FV_ERR_ARG, "announced");
    assert_fails(fv_writer_commit(writer, &e), FV_ERR_DATA, "no image");
    fv_writer_destroy(writer);
    assert_int_equal(fv_path_kind_of("writer-test.npy"), FV_PATH_MISSING);
}

static void a_picture_needs_pixels(void **state)
{
    (void)state;
    const uint8_t pixels[4] = {0};
    assert_fails(fv_png_write("writer-test.png", pixels, 0, 1, 1, &e), FV_ERR_ARG, "0 x 1");
    assert_fails(fv_png_write("writer-test.png", pixels, 1, 1, 2, &e), FV_ERR_ARG, "2 channels");
    assert_int_equal(fv_path_kind_of("writer-test.png"), FV_PATH_MISSING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matlab_changes_version_at_2_gib),
        cmocka_unit_test(nifti_refuses_an_axis_that_it_cannot_count),
        cmocka_unit_test(an_export_of_nothing_or_too_much_is_refused),
        cmocka_unit_test(a_picture_needs_pixels),
    };
    return cmocka_run_group_tests(tests, open_phantom, close_phantom);
}
