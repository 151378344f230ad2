/* Where the marks lie on the screen, and which the pointer is on. */
#ifndef FV_VIEW_INPUT_MARKS_REACH_H
#define FV_VIEW_INPUT_MARKS_REACH_H

#include "view/input/layout.h"

/* In pixels of the framebuffer, across and down: a ruler's ends, or a box's edges. */
typedef struct footprint {
    span along[2];
} footprint;

footprint marks_on_screen(const state *s, const layout *l, int number);

rect footprint_rect(const footprint *f); /* around it, and never empty */

/* The end, corner, edge or line under the pointer; with `insides`, or else the least box around. */
mark_hold marks_reach(const state *s, const layout *l, bool insides);

#endif
