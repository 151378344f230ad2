/* What the writer does with exports that are too large to make in a test: it is told of many
 * images, and given a few. */
#include "io/paths.h"
#include "io/writer.h"
#include "support/check.h"

#include <hdf5.h>
#include <math.h>
#include <string.h>

enum { DEPTH = 33, LINES = 21, IMAGES = 3, PIXELS = IMAGES * DEPTH * LINES };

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

#define MAT "writer-test.mat"

/* Value i of the images, in the order that they are given, is i. */
static void write_mat(void **state, const fv_image_info *info, int64_t announced,
                      const char *version)
{
    float values[2 * PIXELS];
    for (int i = 0; i < 2 * PIXELS; i++)
        values[i] = (float)i;
    fv_writer *writer;
    assert_ok(
        fv_writer_create(MAT, info, announced, *state, fv_recording_settings(*state), &writer, &e));
    assert_ok(fv_writer_append(writer, values, IMAGES, &e));
    assert_ok(fv_writer_commit(writer, &e));
    fv_writer_destroy(writer);
    assert_true(fv_path_remove(MAT ".settings.ini")); /* or the reader refuses an export */
    char head[16];
    assert_ok(fv_path_read(MAT, 0, head, sizeof head, &e));
    assert_memory_equal(head, version, strlen(version));
}

/* The pixel that stands at this place of the file, where a column is together. */
static int given_at(int stored)
{
    return (stored / (DEPTH * LINES) * DEPTH + stored % DEPTH) * LINES + stored / DEPTH % LINES;
}

static void check_by_our_reader(void)
{
    fv_settings *settings = settings_from("variable=image axes=samples,lines,frames");
    fv_recording *read;
    assert_ok(fv_recording_open((const char *[]){MAT}, 1, settings, &read, &e));
    const fv_info *info = fv_recording_info(read);
    assert_true(info->shape.samples == DEPTH && info->shape.lines == LINES &&
                info->frames == IMAGES && info->shape.type == FV_F32);
    float values[PIXELS];
    assert_ok(fv_recording_read(read, 0, IMAGES, values, &e));
    for (int i = 0; i < PIXELS; i++)
        assert_near(values[i], given_at(i), 0);
    fv_recording_destroy(read);
    fv_settings_destroy(settings);
}

static void matlab_changes_version_at_2_gib(void **state)
{
    const int64_t fitting = INT32_MAX / (int64_t)image.bytes;
    for (int past = 0; past < 2; past++) {
        write_mat(state, &image, fitting + (past ? 1 : -1), past ? "MATLAB 7.3" : "MATLAB 5.0");
        check_by_our_reader();
        assert_true(fv_path_remove(MAT));
    }
}

static void read_variable(hid_t file, const char *name, const char *class, hid_t type, int count,
                          void *into)
{
    const hid_t variable = H5Dopen2(file, name, H5P_DEFAULT), space = H5Dget_space(variable);
    const hid_t attribute = H5Aopen(variable, "MATLAB_class", H5P_DEFAULT),
                text = H5Aget_type(attribute);
    char said[16] = "";
    assert_true(H5Aread(attribute, text, said) >= 0);
    assert_string_equal(said, class);
    assert_int_equal(H5Sget_simple_extent_npoints(space), count);
    assert_true(H5Dread(variable, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, into) >= 0);
    H5Tclose(text);
    H5Aclose(attribute);
    H5Sclose(space);
    H5Dclose(variable);
}

static void matlab_73_has_complex_values_and_the_spacing(void **state)
{
    fv_image_info field = image;
    field.output = FV_OUTPUT_COMPLEX;
    field.bytes *= 2;
    write_mat(state, &field, FV_MAX_FRAMES, "MATLAB 7.3");
    const hid_t file = H5Fopen(MAT, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * sizeof(float));
    H5Tinsert(pair, "real", 0, H5T_NATIVE_FLOAT);
    H5Tinsert(pair, "imag", sizeof(float), H5T_NATIVE_FLOAT);
    float values[2 * PIXELS] = {0};
    double spacing_um[3];
    read_variable(file, "image", "single", pair, PIXELS, values);
    read_variable(file, "spacing_um", "double", H5T_NATIVE_DOUBLE, 3, spacing_um);
    H5Tclose(pair);
    H5Fclose(file);
    for (int i = 0; i < 2 * PIXELS; i++)
        assert_near(values[i], 2 * given_at(i / 2) + i % 2, 0);
    assert_true(spacing_um[0] == 2.5 && isnan(spacing_um[1]));
    assert_true(fv_path_remove(MAT));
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
        cmocka_unit_test(matlab_73_has_complex_values_and_the_spacing),
        cmocka_unit_test(nifti_refuses_an_axis_that_it_cannot_count),
        cmocka_unit_test(an_export_of_nothing_or_too_much_is_refused),
        cmocka_unit_test(a_picture_needs_pixels),
    };
    return cmocka_run_group_tests(tests, open_phantom, close_phantom);
}
