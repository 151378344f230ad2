/* What the two versions of MATLAB's format share. */
#ifndef FV_IO_WRITE_MAT_H
#define FV_IO_WRITE_MAT_H

#include "io/write/format.h"

#define FV_MAT_IMAGE "image"
#define FV_MAT_TIME "time_step_s"
#define FV_MAT_SPACING "spacing_um"
#define FV_MAT_HEAD_BYTES 128

extern const fv_format fv_format_mat73;

/* The floats of a pixel. */
static inline size_t fv_mat_parts(const fv_writer *w)
{
    return fv_scale_is(w->image.output, FV_SCALE_COMPLEX) ? 2 : 1;
}

/* One float of each pixel, from rows to columns. A step is the floats from a pixel to the next. */
void fv_mat_to_columns(const fv_image_info *info, const float *from, size_t from_step, float *to,
                       size_t to_step);

void fv_mat_spacing(const fv_image_info *image, double spacing_um[3]); /* NaN where unknown */
void fv_mat_fill_file_head(unsigned char *header, const char *text, unsigned char version);

#endif
