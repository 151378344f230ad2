/* What the pointer does, by what it is over. */
#ifndef FV_VIEW_INPUT_POINTER_H
#define FV_VIEW_INPUT_POINTER_H

#include "view/input/state.h"

void pointer_apply(state *s, const event *happened);

/* The pixel under the pointer. If it is over no pane, this gives false and leaves *out alone. */
bool pointer_spot(const state *s, spot *out);

#endif
