#include "view/input/divider.h"

#define REACH 6 /* points */

int divider_x(const state *s, const layout *l)
{
    const rect r = l->images[PANE_BSCAN];
    return s->compare == COMPARE_OFF || !rect_empty(l->twin) || rect_empty(r)
               ? -1
               : r.x + (int)lround(s->divider * r.width);
}

bool divider_take(state *s, const event *happened)
{
    s->divider_held &= s->compare != COMPARE_OFF && happened->kind != EVENT_RELEASE;
    if (s->compare == COMPARE_OFF)
        return false;
    const layout l = layout_of(s);
    const rect r = l.images[PANE_BSCAN];
    const int x = divider_x(s, &l), reach = points(&l, REACH);
    if (happened->kind == EVENT_MOVE && s->divider_held && x >= 0)
        s->divider = clamp((happened->x - r.x) / r.width, 0, 1);
    if (happened->kind != EVENT_PRESS || happened->secondary || s->overlay != OVERLAY_NONE || x < 0)
        return false;
    s->divider_held = rect_holds((rect){x - reach, r.y, 2 * reach, r.height}, s->x, s->y);
    return s->divider_held;
}
