/* A round length along an axis of a view, and the stroke that is that long on screen. */
#ifndef FV_VIEW_DRAW_SCALE_BAR_H
#define FV_VIEW_DRAW_SCALE_BAR_H

#include "view/draw/canvas.h"
#include "view/input/layout.h"

typedef struct scale_bar {
    char label[24]; /* "" if there is no bar */
    point from, to;
    point outwards; /* in the 3D view, the way to the label */
} scale_bar;

/* A flat view whose axes have one scale has only the bar across. */
scale_bar scale_bar_of(const layout *l, const state *s, int view, axis a);

#endif
