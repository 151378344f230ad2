/* Flat shapes and text, gathered and drawn in one call, over whatever is there. */
#ifndef FV_VIEW_DRAW_CANVAS_H
#define FV_VIEW_DRAW_CANVAS_H

#include "text/font.h"
#include "view/gl/gl.h"
#include "view/rect.h"

typedef uint32_t color; /* 0xRRGGBBAA */

static inline color faded(color c, double opacity)
{
    return (c & ~0xffu) | (color)lround((c & 0xffu) * opacity);
}

/* Channel 0 is red. */
static inline float channel_of(color c, int channel)
{
    return (float)(c >> (24 - 8 * channel) & 0xffu) / 255;
}

typedef struct point {
    double x, y;
} point;

typedef struct canvas canvas;

fv_status canvas_create(canvas **out, fv_error *e);
void canvas_destroy(canvas *c);

fv_status canvas_begin(canvas *c, int width, int height, int font_px, fv_error *e);
void canvas_flush(canvas *c);

void canvas_clip(canvas *c, rect to);
void canvas_unclip(canvas *c);

void canvas_box(canvas *c, rect r, int radius, color fill);
void canvas_outline(canvas *c, rect r, int width, color stroke); /* inside r */
void canvas_line(canvas *c, point from, point to, double width, color stroke);

/* Fills r with a row of texture unit 1, or a blend of two, whose ends lie at these points. */
void canvas_ramp(canvas *c, rect r, point black, point white, double row);

typedef enum align { ALIGN_LEFT, ALIGN_MIDDLE, ALIGN_RIGHT, ALIGN_UPWARDS } align;

font_cell canvas_cell(const canvas *c);
int canvas_text_width(const canvas *c, const char *text);

/* One line, halfway down r. What does not fit gives way to an ellipsis. Returns its length in
 * pixels. ALIGN_UPWARDS turns it left, in the middle of r. */
int canvas_text(canvas *c, rect r, align how, color ink, const char *format, ...) FV_PRINTF(5, 6);

#endif
