/* MATLAB 7.3: HDF5 behind a block with MATLAB's header, and with the axes reversed. The library may
 * not be thread-safe, so it is called under the process's lock. */
#include "io/write/mat.h"

#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#define USER_BLOCK_BYTES 512
#define CHUNK_BYTES ((size_t)64 << 20)

typedef struct mat73 {
    hid_t file, pixel, images;
} mat73;

/* Runs `step` with HDF5's printing of errors off. */
static fv_status use_hdf5(fv_writer *w, bool (*step)(fv_writer *, mat73 *), fv_error *e)
{
    H5E_auto2_t print;
    void *user;
    fv_process_lock_take();
    H5Eget_auto2(H5E_DEFAULT, &print, &user);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const bool done = step(w, w->state);
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, print, user);
    fv_process_lock_release();
    return done ? FV_OK
                : fv_fail(e, FV_ERR_FILE,
                          "%s: cannot write it as a MATLAB 7.3 file; check the disk", w->path);
}

/* After a failed write HDF5 prints its stack and crashes at exit, so it must never meet a full
 * disk. Its chunks can pad an image to twice its size. */
static fv_status check_room(const fv_writer *w, fv_error *e)
{
    return fv_draft_check_room(w->files[0], 2 * w->image.bytes + (16 << 20), e);
}

static bool put_class(hid_t variable, const char *name)
{
    const hid_t text = H5Tcopy(H5T_C_S1), one = H5Screate(H5S_SCALAR);
    H5Tset_size(text, strlen(name));
    const hid_t class = H5Acreate2(variable, "MATLAB_class", text, one, H5P_DEFAULT, H5P_DEFAULT);
    const bool put = H5Awrite(class, text, name) >= 0;
    H5Aclose(class);
    H5Sclose(one);
    H5Tclose(text);
    return put;
}

static bool put_row(const mat73 *m, const char *name, const double *values, hsize_t count)
{
    const hid_t space = H5Screate_simple(2, (hsize_t[]){count, 1}, NULL);
    const hid_t row =
        H5Dcreate2(m->file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const bool put = H5Dwrite(row, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0 &&
                     put_class(row, "double");
    H5Dclose(row);
    H5Sclose(space);
    return put;
}

static hid_t create_pixel(size_t parts)
{
    if (parts == 1)
        return H5Tcopy(H5T_NATIVE_FLOAT);
    const hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * sizeof(float));
    H5Tinsert(pair, "real", 0, H5T_NATIVE_FLOAT);
    H5Tinsert(pair, "imag", sizeof(float), H5T_NATIVE_FLOAT);
    return pair;
}

/* In chunks, so that it can grow: bad frames may be skipped. */
static bool create_images(const fv_writer *w, mat73 *m)
{
    const hsize_t lines = (hsize_t)w->image.lines, depth = (hsize_t)w->image.depth;
    const hsize_t chunks = (w->image.bytes + CHUNK_BYTES - 1) / CHUNK_BYTES;
    const hid_t space =
        H5Screate_simple(3, (hsize_t[]){0, lines, depth}, (hsize_t[]){H5S_UNLIMITED, lines, depth});
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 3, (hsize_t[]){1, (lines + chunks - 1) / chunks, depth});
    m->pixel = create_pixel(fv_mat_parts(w));
    m->images =
        H5Dcreate2(m->file, FV_MAT_IMAGE, m->pixel, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Pclose(creation);
    H5Sclose(space);
    return put_class(m->images, "single");
}

static bool create_file(fv_writer *w, mat73 *m)
{
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_userblock(creation, USER_BLOCK_BYTES);
    H5Pset_file_locking(access, false, true); /* a lock would fail on many network drives */
    m->file = H5Fcreate(fv_draft_path(w->files[0]), H5F_ACC_TRUNC, creation, access);
    H5Pclose(access);
    H5Pclose(creation);
    double spacing_um[3], step_s = fv_column_step_s(w->settings);
    fv_mat_spacing(&w->image, spacing_um);
    return create_images(w, m) && put_row(m, FV_MAT_SPACING, spacing_um, 3) &&
           (step_s == 0 || put_row(m, FV_MAT_TIME, &step_s, 1));
}

static bool put_columns(fv_writer *w, mat73 *m)
{
    const hsize_t at = (hsize_t)w->written;
    const hsize_t sides[] = {1, (hsize_t)w->image.lines, (hsize_t)w->image.depth};
    if (H5Dset_extent(m->images, (hsize_t[]){at + 1, sides[1], sides[2]}) < 0)
        return false;
    const hid_t stored = H5Dget_space(m->images), given = H5Screate_simple(3, sides, NULL);
    const bool put = H5Sselect_hyperslab(stored, H5S_SELECT_SET, (hsize_t[]){at, 0, 0}, NULL, sides,
                                         NULL) >= 0 &&
                     H5Dwrite(m->images, m->pixel, given, stored, H5P_DEFAULT, w->scratch) >= 0;
    H5Sclose(given);
    H5Sclose(stored);
    return put;
}

static bool close_file(fv_writer *w, mat73 *m)
{
    H5Tclose(m->pixel);
    const bool flushed = H5Dclose(m->images) >= 0, closed = H5Fclose(m->file) >= 0;
    free(m);
    w->state = NULL;
    return flushed && closed;
}

static void fill_header(const fv_writer *w, unsigned char *header)
{
    (void)w;
    fv_mat_fill_file_head(header, "MATLAB 7.3 MAT-file, written by fringeview, HDF5 schema 1.00 .",
                          2);
}

static fv_status start(fv_writer *w, fv_error *e)
{
    FV_TRY(check_room(w, e));
    w->scratch = malloc(w->image.bytes);
    w->state = w->scratch ? calloc(1, sizeof(mat73)) : NULL;
    return w->state ? use_hdf5(w, create_file, e) : fv_fail_memory(e);
}

static fv_status append(fv_writer *w, const float *image, fv_error *e)
{
    FV_TRY(check_room(w, e));
    const size_t parts = fv_mat_parts(w);
    for (size_t part = 0; part < parts; part++)
        fv_mat_to_columns(&w->image, image + part, parts, (float *)w->scratch + part, parts);
    return use_hdf5(w, put_columns, e);
}

static fv_status finish(fv_writer *w, fv_error *e)
{
    return w->state ? use_hdf5(w, close_file, e) : FV_OK;
}

static void destroy(fv_writer *w)
{
    finish(w, NULL);
}

const fv_format fv_format_mat73 = {
    .name = "MATLAB",
    .holds_complex = true,
    .header_bytes = FV_MAT_HEAD_BYTES,
    .fill_header = fill_header,
    .start = start,
    .append = append,
    .finish = finish,
    .destroy = destroy,
};
