/* How large a view is when it is drawn alone. */
#ifndef FV_VIEW_INPUT_SHEET_H
#define FV_VIEW_INPUT_SHEET_H

#include "view/input/state.h"

/* A copy of `s` that draws the view alone: on white and in true aspect, or for a turn as it is on
 * screen. It fills `most` one way and is cut to fit the other. With 0 x 0 there, a flat view gives
 * each pixel in sight at least one of its own. */
state sheet_state(const state *s, int view, const int most[2], bool turns);

#endif
