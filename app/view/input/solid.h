/* The box of the 3D view, and how it lies on the screen. Its longest side is 1. */
#ifndef FV_VIEW_INPUT_SOLID_H
#define FV_VIEW_INPUT_SOLID_H

#include "view/input/state.h"
#include "view/rect.h"

typedef struct solid {
    double sides[AXIS_COUNT];
    double along[3][AXIS_COUNT]; /* the screen's directions, ACROSS, DOWN and THROUGH, in the box */
    double room[2];              /* that it needs across and down */
} solid;

solid solid_of(const state *s);

/* Pixels to its longest side, if it just fits r. */
static inline double solid_scale(const solid *b, rect r)
{
    return fmin(r.width / b->room[ACROSS], r.height / b->room[DOWN]);
}

/* How much of a length along the axis is left on screen. */
static inline double solid_shortening(const solid *b, axis a)
{
    return hypot(b->along[ACROSS][a], b->along[DOWN][a]);
}

/* The middle of the edge along `a` that has its scale bar, from the box's middle, and the direction
 * away from the box there, which is down or to the left. False if that edge is seen nearly end on.
 */
bool solid_outer_edge(const solid *b, axis a, double middle[2], double outwards[2]);

#endif
