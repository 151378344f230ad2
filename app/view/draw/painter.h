/* Draws the whole window. */
#ifndef FV_VIEW_DRAW_PAINTER_H
#define FV_VIEW_DRAW_PAINTER_H

#include "view/draw/sight.h"

typedef struct painter painter;

fv_status painter_create(painter **out, fv_error *e); /* destroy it whatever the status */
void painter_destroy(painter *p);

/* Does one of so many parts of the 3D view's work ahead of painter_draw. */
fv_status painter_prepare(painter *p, const sight *v, const state *shown, int parts, fv_error *e);

/* Into the framebuffer that is bound, which has the size of `shown`. */
fv_status painter_draw(painter *p, const sight *v, const state *shown, fv_error *e);

#endif
