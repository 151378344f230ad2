/* An export's images as pixels: one range for all, in grey or a colour map, and at true aspect. */
#ifndef FV_IO_WRITE_PAINTER_H
#define FV_IO_WRITE_PAINTER_H

#include "fringeview.h"

typedef struct fv_pixels {
    const uint8_t *at; /* top row first */
    int width, height, channels;
} fv_pixels;

typedef struct fv_painter fv_painter;

/* Without `rgb` or a colour map, a pixel has one channel. Messages name `path`.
 * Lifetime: `settings` are borrowed, and get the range once it is chosen. */
fv_status fv_painter_create(const char *path, const fv_image_info *image, fv_settings *settings,
                            bool rgb, fv_painter **out, fv_error *e);
void fv_painter_destroy(fv_painter *p);

/* Of the last image that was painted. Its sizes hold from the start. */
fv_pixels fv_painter_pixels(const fv_painter *p);

/* Chooses the range from the least to the greatest value of these images, unless there is one. */
fv_status fv_painter_span(fv_painter *p, const float *images, int64_t count, fv_error *e);

fv_status fv_painter_paint(fv_painter *p, const float *image, fv_error *e);

/* Sends a notice if a range that may not suit the images has cut off much of them. */
void fv_painter_remark(const fv_painter *p, const char *path);

#endif
