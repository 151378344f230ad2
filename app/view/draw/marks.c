/* What lies over a flat view: the slab, the cross-hairs, the rulers and the boxes. */
#include "view/draw/labels.h"

/* They lie on the picture, so they do not follow the theme. */
#define CROSS 0x56c2ffff
#define SLAB 0xffbe5cff
#define SHADOW 0x000000a0
#define HELD 0xffffffff

double on_screen(const page *p, pane which, int side, double position)
{
    return clamp(layout_to_screen(&p->layout, p->state, which, side, position), -1e6, 1e6);
}

static point middle_of(const page *p, pane which, const int at[AXIS_COUNT])
{
    return (point){on_screen(p, which, ACROSS, at[pane_axis(which, ACROSS)] + 0.5),
                   on_screen(p, which, DOWN, at[pane_axis(which, DOWN)] + 0.5)};
}

static rect rect_of(const page *p, pane which, span across, span down)
{
    const int x = (int)lround(on_screen(p, which, ACROSS, across.from));
    const int y = (int)lround(on_screen(p, which, DOWN, down.from));
    return (rect){x, y, (int)fmax(round(on_screen(p, which, ACROSS, across.to)) - x, 1),
                  (int)fmax(round(on_screen(p, which, DOWN, down.to)) - y, 1)};
}

static void draw_slab(const page *p, pane which)
{
    rect band = rect_of(p, which, p->state->zoom[pane_axis(which, ACROSS)], state_slab(p->state));
    canvas_box(p->canvas, cut_left(&band, pt(p, 3)), 0, SLAB);
    canvas_box(p->canvas, cut_top(&band, pt(p, 1)), 0, faded(SLAB, 0.7));
    canvas_box(p->canvas, cut_bottom(&band, pt(p, 1)), 0, faded(SLAB, 0.7));
}

/* With a gap, which leaves the pixel itself in sight. */
static void draw_cross(const page *p, pane which)
{
    const point at = middle_of(p, which, p->state->cross);
    const rect r = p->layout.images[which];
    const int x = (int)at.x, y = (int)at.y, gap = pt(p, 6), thin = pt(p, 1);
    const rect arms[] = {{r.x, y, x - gap - r.x, thin},
                         {x + thin + gap, y, r.x + r.width - x, thin},
                         {x, r.y, thin, y - gap - r.y},
                         {x, y + thin + gap, thin, r.y + r.height - y}};
    for (size_t i = 0; i < FV_COUNT(arms); i++)
        canvas_box(p->canvas, arms[i], 0, faded(CROSS, 0.6));
}

static void draw_stroke(const page *p, point from, point to, color ink)
{
    canvas_line(p->canvas, from, to, 3.5 * p->layout.unit, SHADOW);
    canvas_line(p->canvas, from, to, 1.5 * p->layout.unit, ink);
}

static point corner_of(const footprint *f, int across, int down)
{
    return (point){span_at(f->along[ACROSS], across), span_at(f->along[DOWN], down)};
}

static void draw_ruler(const page *p, const footprint *f, color ink)
{
    const point ends[] = {corner_of(f, 0, 0), corner_of(f, 1, 1)};
    const double angle = atan2(ends[1].y - ends[0].y, ends[1].x - ends[0].x);
    const point bar = {-sin(angle) * pt(p, 5), cos(angle) * pt(p, 5)};
    draw_stroke(p, ends[0], ends[1], ink);
    for (int i = 0; i < 2; i++)
        draw_stroke(p, (point){ends[i].x - bar.x, ends[i].y - bar.y},
                    (point){ends[i].x + bar.x, ends[i].y + bar.y}, ink);
}

/* The outline lies around a box's pixels, but within the noise's, which reach the picture's edge.
 */
static void draw_box(const page *p, const footprint *f, int number)
{
    const int thin = pt(p, 1);
    const rect r = rect_outset(footprint_rect(f), number == NOISE_MARK ? 0 : thin);
    canvas_outline(p->canvas, rect_outset(r, thin), thin, SHADOW);
    canvas_outline(p->canvas, r, thin, mark_ink(number));
}

/* Those that would move are filled. */
static void draw_handles(const page *p, const footprint *f, mark_hold held)
{
    for (int corner = 0; corner < 4; corner++) {
        const int across = corner % 2, down = corner / 2, half = pt(p, 3);
        if (across != down && marks_kind(p->state, held.number) == MARK_RULER)
            continue;
        const point at = corner_of(f, across, down);
        const rect r = rect_outset((rect){(int)at.x, (int)at.y, 1, 1}, half);
        const bool moves = !(held.parts & ~(PART(across, ACROSS) | PART(down, DOWN)));
        canvas_box(p->canvas, rect_outset(r, pt(p, 1)), 0, SHADOW);
        canvas_box(p->canvas, r, 0, moves || held.parts == PART_ALL ? HELD : PLATE);
        canvas_outline(p->canvas, r, pt(p, 1), mark_ink(held.number));
    }
}

/* The mark that the user is busy with, or else pointing at. */
static mark_hold mark_in_hand(const page *p)
{
    const state *s = p->state;
    if (s->figure && s->for_file)
        return (mark_hold){NO_MARK};
    if (s->drag.grip == GRIP_MARK)
        return s->drag.hold;
    const bool idle = s->pointing && s->drag.grip == GRIP_NONE && s->overlay == OVERLAY_NONE;
    const mark_hold under = idle ? marks_reach(s, &p->layout, true) : (mark_hold){NO_MARK};
    const mark_hold picked = marks_picked(s);
    return picked.number != NO_MARK ? picked : under;
}

static void draw_measures(const page *p, pane which)
{
    const state *s = p->state;
    const mark_hold held = mark_in_hand(p);
    for (int number = NOISE_MARK; number > NO_MARK; number--) {
        if (!marks_shown(s, number) || s->marks.all[number].pane != which)
            continue;
        const footprint f = marks_on_screen(s, &p->layout, number);
        if (marks_kind(s, number) == MARK_RULER)
            draw_ruler(p, &f, mark_ink(number));
        else
            draw_box(p, &f, number);
        if (number == held.number && s->tool == TOOL_CURSOR)
            draw_handles(p, &f, held);
    }
    draw_labels(p, which, held.number);
}

void draw_marks(const page *p, pane which)
{
    const state *s = p->state;
    const bool whole_depth = span_length(state_slab(s)) == s->extent.size[AXIS_DEPTH];
    canvas_clip(p->canvas, p->layout.images[which]);
    if (s->volume && which != PANE_ENFACE && !(s->figure && whole_depth) && !layers_mapped(s))
        draw_slab(p, which);
    if (which != PANE_ENFACE)
        draw_surfaces(p, which, faded(SLAB, 0.7));
    if (s->cross_placed || (s->volume && !s->figure))
        draw_cross(p, which);
    draw_measures(p, which);
    canvas_unclip(p->canvas);
}
