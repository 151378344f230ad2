/* MATLAB files: `image`, depth x lines x frames, and `spacing_um` in the same order. Version 5,
 * which SciPy and Octave read too, holds a variable of up to 2 GiB. */
#include "io/write/mat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* MATLAB keeps a column together. Going by bands of rows keeps both sides in the cache. */
void fv_mat_to_columns(const fv_image_info *info, const float *from, size_t from_step, float *to,
                       size_t to_step)
{
    enum { BAND = 16 };
    const size_t depth = (size_t)info->depth, lines = (size_t)info->lines;
    for (size_t top = 0; top < depth; top += BAND)
        for (size_t line = 0; line < lines; line++)
            for (size_t row = top; row < top + BAND && row < depth; row++)
                to[(line * depth + row) * to_step] = from[(row * lines + line) * from_step];
}

void fv_mat_spacing(const fv_image_info *image, double spacing_um[3])
{
    const double steps[] = {image->depth_step_um, image->line_step_um, image->frame_step_um};
    for (int axis = 0; axis < 3; axis++)
        spacing_um[axis] = steps[axis] > 0 ? steps[axis] : NAN;
}

void fv_mat_fill_file_head(unsigned char *header, const char *text, unsigned char version)
{
    enum { TEXT_BYTES = 116 };
    const unsigned char mark[] = {0, version, 'I', 'M'};
    snprintf((char *)header, TEXT_BYTES + 1, "%-*s", TEXT_BYTES, text);
    memcpy(header + FV_MAT_HEAD_BYTES - sizeof mark, mark, sizeof mark);
}

/* ---- Version 5 ---- */

enum { TYPE_INT8 = 1, TYPE_INT32 = 5, TYPE_UINT32, TYPE_SINGLE, TYPE_DOUBLE = 9, TYPE_MATRIX = 14 };
enum { CLASS_DOUBLE = 6, CLASS_SINGLE, COMPLEX_BIT = 0x800 };

typedef struct tag {
    uint32_t type, bytes;
} tag;

/* A variable is this, its name, a tag and its numbers, each padded to a multiple of 8 bytes. A
 * complex one has a second tag, and then all its imaginary parts. */
typedef struct variable_head {
    tag matrix;
    tag flags;
    uint32_t class_type, unused;
    tag shape;
    int32_t sizes[4];
    tag name;
} variable_head;

enum {
    SPACING_BYTES = sizeof(variable_head) + 16 + sizeof(tag) + 3 * sizeof(double),
    HEADER_BYTES = FV_MAT_HEAD_BYTES + SPACING_BYTES + sizeof(variable_head) + 8 + sizeof(tag)
};

static size_t padded(size_t bytes)
{
    return (bytes + 7) / 8 * 8;
}

/* Returns the place of the variable's numbers, which `data` describes. */
static unsigned char *fill_variable(unsigned char *out, const char *name, const int32_t sizes[3],
                                    tag data, size_t parts)
{
    const size_t name_bytes = strlen(name), data_at = sizeof(variable_head) + padded(name_bytes);
    const variable_head head = {
        .matrix = {TYPE_MATRIX,
                   (uint32_t)(data_at - sizeof(tag) + parts * (sizeof data + padded(data.bytes)))},
        .flags = {TYPE_UINT32, 8},
        .class_type = (data.type == TYPE_SINGLE ? CLASS_SINGLE : CLASS_DOUBLE) |
                      (parts == 2 ? COMPLEX_BIT : 0),
        .shape = {TYPE_INT32, 3 * sizeof(int32_t)},
        .sizes = {sizes[0], sizes[1], sizes[2]},
        .name = {TYPE_INT8, (uint32_t)name_bytes},
    };
    memcpy(out, &head, sizeof head);
    memcpy(out + sizeof head, name, name_bytes);
    memcpy(out + data_at, &data, sizeof data);
    return out + data_at + sizeof data;
}

static tag part_tag(const fv_writer *w)
{
    return (tag){TYPE_SINGLE, (uint32_t)((size_t)w->written * w->image.bytes / fv_mat_parts(w))};
}

static void fill_header(const fv_writer *w, unsigned char *header)
{
    fv_mat_fill_file_head(header, "MATLAB 5.0 MAT-file, written by fringeview", 1);
    double spacing_um[3];
    fv_mat_spacing(&w->image, spacing_um);
    unsigned char *at =
        fill_variable(header + FV_MAT_HEAD_BYTES, FV_MAT_SPACING, (int32_t[]){1, 3, 1},
                      (tag){TYPE_DOUBLE, sizeof spacing_um}, 1);
    memcpy(at, spacing_um, sizeof spacing_um);
    fill_variable(at + sizeof spacing_um, FV_MAT_IMAGE,
                  (int32_t[]){w->image.depth, w->image.lines, (int32_t)w->written}, part_tag(w),
                  fv_mat_parts(w));
}

/* The state is a hidden file in which the imaginary parts wait until the real ones are written. */
static fv_status start(fv_writer *w, fv_error *e)
{
    w->scratch = malloc(w->image.bytes);
    if (!w->scratch)
        return fv_fail_memory(e);
    fv_draft *imaginary = NULL;
    if (fv_mat_parts(w) == 2)
        FV_TRY(fv_draft_create(w->path, &imaginary, e));
    w->state = imaginary;
    return FV_OK;
}

static fv_status append(fv_writer *w, const float *image, fv_error *e)
{
    const size_t parts = fv_mat_parts(w);
    for (size_t part = 0; part < parts; part++) {
        fv_mat_to_columns(&w->image, image + part, parts, w->scratch, 1);
        FV_TRY(
            fv_draft_write(part ? w->state : w->files[0], w->scratch, w->image.bytes / parts, e));
    }
    return FV_OK;
}

static fv_status pad_part(const fv_writer *w, fv_error *e)
{
    const char zeros[8] = {0};
    return fv_draft_write(w->files[0], zeros, padded(part_tag(w).bytes) - part_tag(w).bytes, e);
}

static fv_status add_imaginary(const fv_writer *w, fv_error *e)
{
    const tag part = part_tag(w);
    FV_TRY(fv_draft_write(w->files[0], &part, sizeof part, e));
    FV_TRY(fv_draft_close(w->state, e));
    fv_file *waiting;
    FV_TRY(fv_file_open(fv_draft_path(w->state), &waiting, e));
    const size_t bytes = w->image.bytes / 2;
    fv_status status = FV_OK;
    for (int64_t i = 0; i < w->written && status == FV_OK; i++) {
        status = fv_file_read(waiting, i * (int64_t)bytes, w->scratch, bytes, e);
        if (status == FV_OK)
            status = fv_draft_write(w->files[0], w->scratch, bytes, e);
    }
    fv_file_close(waiting);
    return status == FV_OK ? pad_part(w, e) : status;
}

static fv_status finish(fv_writer *w, fv_error *e)
{
    FV_TRY(pad_part(w, e));
    if (w->state)
        FV_TRY(add_imaginary(w, e));
    const double step_s = fv_column_step_s(w->settings);
    unsigned char variable[sizeof(variable_head) + 16 + sizeof(tag) + sizeof step_s] = {0};
    memcpy(fill_variable(variable, FV_MAT_TIME, (int32_t[]){1, 1, 1},
                         (tag){TYPE_DOUBLE, sizeof step_s}, 1),
           &step_s, sizeof step_s);
    return step_s > 0 ? fv_draft_write(w->files[0], variable, sizeof variable, e) : FV_OK;
}

static void destroy(fv_writer *w)
{
    fv_draft_destroy(w->state);
}

const fv_format *fv_format_mat(const fv_image_info *image, int64_t images)
{
    static const fv_format version_5 = {
        .name = "MATLAB",
        .holds_complex = true,
        .header_bytes = HEADER_BYTES,
        .fill_header = fill_header,
        .start = start,
        .append = append,
        .finish = finish,
        .destroy = destroy,
    };
    return (uint64_t)images * image->bytes <= INT32_MAX - HEADER_BYTES ? &version_5
                                                                       : &fv_format_mat73;
}
