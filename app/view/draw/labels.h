/* The numbers and the figures beside the marks. */
#ifndef FV_VIEW_DRAW_LABELS_H
#define FV_VIEW_DRAW_LABELS_H

#include "view/draw/page.h"
#include "view/input/marks_reach.h"

#define PLATE 0x0e1116e0

static inline color mark_ink(int number)
{
    return number == NOISE_MARK ? 0xd9a8ffff : 0x8dffb0ff;
}

/* Where room is short a label shrinks, down to its number; `foremost` and the latest come first. */
void draw_labels(const page *p, pane which, int foremost);

#endif
