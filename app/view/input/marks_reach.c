#include "view/input/marks_reach.h"

#define REACH 6 /* points */
#define FARTHEST 1e6

/* A find's cost starts with one of these, so that a nearer line does not win over an end. */
enum { ON_PICKED = 0, ON_END = 100, ON_LINE = 200, INSIDE = 300 };

footprint marks_on_screen(const state *s, const layout *l, int number)
{
    const measure m = marks_pixels(s, number);
    const pane p = m.ends[0].pane;
    footprint f;
    for (int side = ACROSS; side <= DOWN; side++) {
        const axis a = pane_axis(p, side);
        const span at = measure_along(&m, marks_kind(s, number), a);
        f.along[side] = (span){clamp(layout_to_screen(l, s, p, side, at.from), -FARTHEST, FARTHEST),
                               clamp(layout_to_screen(l, s, p, side, at.to), -FARTHEST, FARTHEST)};
    }
    return f;
}

rect footprint_rect(const footprint *f)
{
    const span x = span_around(round(f->along[ACROSS].from), round(f->along[ACROSS].to), 0),
               y = span_around(round(f->along[DOWN].from), round(f->along[DOWN].to), 0);
    return (rect){(int)x.from, (int)y.from, (int)fmax(span_length(x), 1),
                  (int)fmax(span_length(y), 1)};
}

/* Each gives the cost, or INFINITY if the pointer is not on it. The middle of a small mark is left
 * for moving all of it. */

static double reach_ruler(const footprint *f, const double at[2], double reach, unsigned *parts)
{
    const span x = f->along[ACROSS], y = f->along[DOWN];
    const double length = hypot(span_length(x), span_length(y));
    const double ahead = (at[0] - x.from) * span_length(x) + (at[1] - y.from) * span_length(y);
    const double share = clamp(ahead / (length * length), 0, 1);
    const double off = hypot(at[0] - span_at(x, share), at[1] - span_at(y, share));
    const bool on_end = fmin(share, 1 - share) * length <= fmin(reach, length / 3);
    *parts = on_end ? PART_END(share > 0.5) : PART_ALL;
    return off > reach ? INFINITY : (on_end ? ON_END : ON_LINE) + off;
}

static double reach_box(const footprint *f, const double at[2], double reach, unsigned *parts)
{
    double off = INFINITY;
    *parts = 0;
    for (int side = ACROSS; side <= DOWN; side++) {
        const span edges = f->along[side];
        const double within = fmin(at[side] - edges.from, edges.to - at[side]);
        if (within < -reach)
            return INFINITY;
        if (within <= fmin(reach, span_length(edges) / 4)) {
            *parts |= PART(at[side] > span_at(edges, 0.5), side);
            off = fmin(off, fabs(within));
        }
    }
    if (*parts)
        return ON_LINE + off;
    *parts = PART_ALL;
    return INSIDE + span_length(f->along[ACROSS]) * span_length(f->along[DOWN]);
}

/* The noise's region is large and comes unasked, so its inside counts only once it is picked. */
mark_hold marks_reach(const state *s, const layout *l, bool insides)
{
    mark_hold best = {NO_MARK};
    double least = INFINITY;
    for (int number = 1; number < MARK_SLOTS; number++) {
        if (!marks_shown(s, number) ||
            !rect_holds(l->images[s->marks.all[number].pane], s->x, s->y))
            continue;
        const footprint f = marks_on_screen(s, l, number);
        const bool picked = number == s->marks.picked.number;
        unsigned parts;
        double cost = (marks_kind(s, number) == MARK_BOX ? reach_box : reach_ruler)(
            &f, (double[]){s->x, s->y}, points(l, REACH), &parts);
        if (cost >= INSIDE && (!insides || (number == NOISE_MARK && !picked)))
            continue;
        cost = picked && cost < INSIDE ? ON_PICKED : cost;
        if (cost < least) {
            least = cost;
            best = (mark_hold){number, parts};
        }
    }
    return best;
}
