/* A float texture that holds boxes of a grid: a plane of them, or a block. */
#ifndef FV_VIEW_GL_PICTURE_H
#define FV_VIEW_GL_PICTURE_H

#include "view/gl/pixel_buffer.h"

/* Start from {.flat = ...}. The texture's sides are the axes that are left, in their order. */
typedef struct picture {
    axis flat; /* the axis with a single box; AXIS_COUNT for a block */
    GLuint texture;
    int sides[AXIS_COUNT];
    fv_boxes boxes;
    int64_t version;
    span covers[AXIS_COUNT]; /* in pixels of the images */
} picture;

bool picture_holds(const picture *p, const grid *g, const fv_boxes *boxes);

/* Brings it up to date, in as many trips through the buffer as it takes. */
fv_status picture_update(picture *p, pixel_buffer *through, const grid *g, const fv_boxes *boxes,
                         fv_error *e);

/* The same in one trip, for a `source` that writes all of g, which must fit the buffer. */
fv_status picture_fill(picture *p, pixel_buffer *through, const grid *g, pixel_source *source,
                       void *user, fv_error *e);

void picture_release(picture *p);

#endif
