/* The divider of a comparison, which the pointer can drag. */
#ifndef FV_VIEW_INPUT_DIVIDER_H
#define FV_VIEW_INPUT_DIVIDER_H

#include "view/input/layout.h"

/* Its place on screen, or -1 if there is none. */
int divider_x(const state *s, const layout *l);

bool divider_take(state *s, const event *happened); /* true if the event was for it alone */

#endif
