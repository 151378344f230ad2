#include "view/input/pointer.h"

#include "view/input/keys.h"
#include "view/input/marks_reach.h"
#include "view/input/zoom.h"

#include <string.h>

#define ZOOM_PER_NOTCH 1.25
#define FARTHEST 1e6 /* pixels from the window */

/* In points. */
enum { REACH = 5, STILL = 3, POINTS_PER_STEP = 3, SLAB_HANDLE = 12 };

enum { WHEEL_ON_PANEL = CONTROL_COUNT, WHEEL_ON_SLIDER }; /* beside the rows */

static bool over(const state *s, rect r)
{
    return rect_holds(r, s->x, s->y);
}

/* The index of the rectangle under the pointer, or `count`. */
static int find(const state *s, const rect *rects, int count)
{
    int i = 0;
    while (i < count && !over(s, rects[i]))
        i++;
    return i;
}

static double position(const state *s, const layout *l, pane p, int side)
{
    return layout_to_image(l, s, p, side, side == ACROSS ? s->x : s->y);
}

/* The pixel in sight that is nearest to the pointer. */
static spot spot_in(const state *s, const layout *l, pane p)
{
    spot found = {p};
    memcpy(found.at, s->cross, sizeof found.at);
    for (int side = ACROSS; side <= DOWN; side++) {
        const axis a = pane_axis(p, side);
        const double at = clamp(position(s, l, p, side), s->zoom[a].from, ceil(s->zoom[a].to) - 1);
        found.at[a] = pixel_at(at, s->extent.size[a]);
    }
    return found;
}

bool pointer_spot(const state *s, spot *out)
{
    const layout l = layout_of(s);
    const pane p = (pane)find(s, l.images, PANE_COUNT);
    if (p != PANE_COUNT)
        *out = spot_in(s, &l, p);
    return p != PANE_COUNT;
}

static void place_cross(state *s, spot where)
{
    s->playing = s->playing && where.pane == PANE_BSCAN;
    s->cross_placed = true;
    memcpy(s->cross, where.at, sizeof s->cross);
}

static void move_slab(state *s, double top)
{
    const double thickness = span_length(state_slab(s));
    s->value[CONTROL_SLAB_TOP] = clamp(round(top), 0, s->extent.size[AXIS_DEPTH] - thickness);
    s->value[CONTROL_SLAB_END] = s->value[CONTROL_SLAB_TOP] + thickness;
}

static void pan(state *s, const layout *l, double last_x, double last_y)
{
    const pane p = s->drag.pane;
    for (int side = ACROSS; side <= DOWN; side++)
        pan_axis(s, pane_axis(p, side),
                 layout_to_image(l, s, p, side, side == ACROSS ? last_x : last_y) -
                     position(s, l, p, side));
}

/* The sample, or in the A-scan the depth, at this x of a plot. */
static double position_in_plot(const state *s, const layout *l, int plot, double x)
{
    return span_at(plot == PLOT_ASCAN ? s->zoom[AXIS_DEPTH] : s->spectra_zoom,
                   span_fraction(rect_span(l->curves[plot], ACROSS), x));
}

/* It always shows all of its ruler. */
static bool is_profile(const state *s, int plot)
{
    return plot == PLOT_FRINGE && marks_profiled(s) != NO_MARK;
}

static void pan_plot(state *s, const layout *l, double last_x)
{
    const int plot = s->drag.plot;
    const double by = position_in_plot(s, l, plot, last_x) - position_in_plot(s, l, plot, s->x);
    if (plot == PLOT_ASCAN)
        pan_axis(s, AXIS_DEPTH, by);
    else
        pan_spectra(s, by);
}

static void draw_if_moved(state *s, spot where)
{
    if (memcmp(where.at, s->drag.spot.at, sizeof where.at) == 0)
        return;
    state_begin_tool(s, s->drag.spot);
    state_move_tool(s, where);
}

static void carry(state *s, const layout *l, double last_x, double last_y)
{
    const drag *d = &s->drag;
    switch (d->grip) {
    case GRIP_NONE:
        break;
    case GRIP_CROSS:
        place_cross(s, spot_in(s, l, d->pane));
        break;
    case GRIP_PAN:
        pan(s, l, last_x, last_y);
        break;
    case GRIP_PLOT:
        pan_plot(s, l, last_x);
        break;
    case GRIP_PICK:
        draw_if_moved(s, spot_in(s, l, d->pane));
        break;
    case GRIP_MARK:
    case GRIP_SLAB_EDGE:
        state_move_tool(s, spot_in(s, l, d->pane));
        break;
    case GRIP_SLAB:
        move_slab(s, position(s, l, d->pane, DOWN) - d->value);
        break;
    case GRIP_TURN:
        state_turn(s, (last_x - s->x) / l->unit / 2, (s->y - last_y) / l->unit / 2);
        break;
    case GRIP_FRAME:
        state_show_frame(s, round(span_fraction(rect_span(l->slider, ACROSS), s->x) *
                                  (s->extent.size[AXIS_FRAME] - 1)));
        break;
    case GRIP_HANDLE:
        control_set(
            s, d->control,
            span_at(s->levels, clamp(span_fraction(rect_span(l->histogram, ACROSS), s->x), 0, 1)));
        break;
    case GRIP_FIELD:
        if (d->moved && !control_has_words(d->control))
            control_slide(s, d->control, d->value,
                          round((s->x - d->x) / points(l, POINTS_PER_STEP)));
        break;
    }
}

static void move(state *s, const layout *l, double x, double y)
{
    const double last_x = s->x, last_y = s->y;
    s->x = clamp(x, -FARTHEST, FARTHEST);
    s->y = clamp(y, -FARTHEST, FARTHEST);
    s->pointing = true;
    if (hypot(s->x - s->drag.x, s->y - s->drag.y) > points(l, STILL))
        s->drag.moved = true;
    if (!s->drag.by_key)
        carry(s, l, last_x, last_y);
}

/* The slab is held by an edge, or as a whole by its handle at the left of the pane. */
static void grip_slab(state *s, const layout *l, pane p)
{
    const span slab = state_slab(s);
    const double below_top = s->y - layout_to_screen(l, s, p, DOWN, slab.from),
                 above_end = layout_to_screen(l, s, p, DOWN, slab.to) - s->y;
    if (below_top >= 0 && above_end >= 0 && s->x < l->images[p].x + points(l, SLAB_HANDLE)) {
        s->drag.grip = GRIP_SLAB;
        s->drag.value = position(s, l, p, DOWN) - slab.from;
    } else if (fmin(fabs(below_top), fabs(above_end)) <= points(l, REACH)) {
        s->drag.grip = GRIP_SLAB_EDGE;
        s->drag.value = fabs(below_top) < fabs(above_end) ? slab.to - 1 : slab.from;
    }
}

static void grip_mark(state *s, mark_hold held)
{
    if (held.number == NO_MARK)
        return;
    marks_pick(s, held.number);
    s->drag.grip = GRIP_MARK;
    s->drag.hold = held;
    s->drag.mark = marks_pixels(s, held.number);
}

static void press_pane(state *s, const layout *l, pane p, bool secondary)
{
    s->drag.pane = p;
    if (secondary) {
        s->drag.grip = GRIP_PAN;
        s->drag.moved = true;
        return;
    }
    const mark_hold on_line = marks_reach(s, l, false), anywhere = marks_reach(s, l, true);
    s->drag.spot = spot_in(s, l, p);
    s->drag.hold = anywhere;
    marks_pick(s, NO_MARK);
    if (marks_drawing(s) && anywhere.number != NO_MARK)
        s->drag.grip = GRIP_PICK;
    else
        state_begin_tool(s, s->drag.spot);
    if (s->drag.grip == GRIP_NONE)
        grip_mark(s, on_line);
    if (s->drag.grip == GRIP_NONE && s->volume && p != PANE_ENFACE && !s->extent.slab_follows)
        grip_slab(s, l, p);
    if (s->drag.grip == GRIP_NONE)
        grip_mark(s, anywhere);
    if (s->drag.grip == GRIP_NONE)
        s->drag.grip = zoomed_in(s, pane_axis(p, ACROSS)) || zoomed_in(s, pane_axis(p, DOWN))
                           ? GRIP_PAN
                           : GRIP_CROSS;
}

/* The squares at a field's ends step it. */
static void press_row(state *s, const layout *l, control c)
{
    rect field = l->fields[c];
    s->focus = s->drag.control = c;
    s->drag.value = s->value[c];
    if (over(s, cut_left(&field, field.height)))
        control_step(s, c, -1);
    else if (over(s, cut_right(&field, field.height)))
        control_step(s, c, 1);
    else if (over(s, field))
        s->drag.grip = GRIP_FIELD;
}

static void press_histogram(state *s, const layout *l)
{
    const double level = span_at(s->levels, span_fraction(rect_span(l->histogram, ACROSS), s->x));
    s->drag.grip = GRIP_HANDLE;
    s->focus = s->drag.control =
        level < span_at(state_range(s), 0.5) ? CONTROL_BLACK : CONTROL_WHITE;
}

static void press(state *s, const layout *l, bool secondary)
{
    const int b = find(s, l->buttons, BUTTON_COUNT), c = find(s, l->rows, CONTROL_COUNT);
    const int p = find(s, l->images, PANE_COUNT), h = find(s, l->headings, HEADING_COUNT);
    s->drag = (drag){.plot = find(s, l->curves, PLOT_COUNT), .x = s->x, .y = s->y};
    s->typing = false;
    if (s->overlay != OVERLAY_NONE)
        s->overlay = OVERLAY_NONE;
    else if (p < PANE_COUNT)
        press_pane(s, l, p, secondary);
    else if (b < BUTTON_COUNT)
        keys_apply(s, button_key(b), false);
    else if (c < CONTROL_COUNT)
        press_row(s, l, c);
    else if (h == HEADING_STAGES)
        keys_apply(s, 'Q', false);
    else if (h < HEADING_COUNT)
        s->folded[h] = !s->folded[h];
    else if (s->drag.plot < PLOT_COUNT && !is_profile(s, s->drag.plot))
        s->drag.grip = GRIP_PLOT;
    else if (over(s, l->histogram))
        press_histogram(s, l);
    else if (over(s, l->block))
        s->drag.grip = GRIP_TURN;
    else if (!rect_empty(l->slider) && over(s, rect_outset(l->slider, points(l, REACH))))
        s->drag.grip = GRIP_FRAME;
    else if (over(s, l->message))
        s->overlay = OVERLAY_LOG;
    carry(s, l, s->x, s->y);
}

static void release(state *s, const layout *l)
{
    const drag d = s->drag;
    s->drag.grip = GRIP_NONE;
    if (d.grip == GRIP_PICK) {
        marks_pick(s, d.hold.number);
        s->tool = TOOL_CURSOR;
    }
    if (d.grip == GRIP_PAN && !d.moved)
        place_cross(s, spot_in(s, l, d.pane));
    if (d.grip == GRIP_FIELD && !d.moved)
        keys_apply(s, control_has_words(d.control) ? KEY_UP : 'N', false);
}

static void zoom_plot(state *s, const layout *l, int plot, double factor)
{
    const double about = position_in_plot(s, l, plot, s->x);
    if (plot == PLOT_ASCAN)
        zoom_axis(s, AXIS_DEPTH, factor, about);
    else
        zoom_spectra(s, factor, about);
}

/* Over an axis, the wheel zooms that one alone. */
static void zoom_scale(state *s, const layout *l, double factor)
{
    for (pane p = 0; p < PANE_COUNT; p++)
        for (int side = ACROSS; side <= DOWN; side++)
            if (over(s, l->scales[p][side]))
                zoom_axis(s, pane_axis(p, side), factor, position(s, l, p, side));
}

/* A touchpad sends parts of a notch. They add up while they go one way over one thing. */
static int whole_steps(state *s, int target, double notches, int steps_per_notch)
{
    marks *m = &s->marks;
    if (target != m->wheel_target || notches * m->wheel_rest < 0)
        m->wheel_rest = 0;
    m->wheel_target = target;
    m->wheel_rest += clamp(notches, -1, 1) * steps_per_notch;
    const int steps = (int)(m->wheel_rest * (1 + 1e-6)); /* ten tenths fall short of one */
    m->wheel_rest -= steps;
    return steps;
}

static void turn_wheel(state *s, const layout *l, double notches)
{
    const int p = find(s, l->images, PANE_COUNT), c = find(s, l->rows, CONTROL_COUNT);
    const int plot = find(s, l->curves, PLOT_COUNT);
    const double factor = pow(ZOOM_PER_NOTCH, clamp(notches, -100, 100));
    if (p < PANE_COUNT) {
        zoom_pane(s, p, factor, (double[]){position(s, l, p, ACROSS), position(s, l, p, DOWN)});
    } else if (plot < PLOT_COUNT) {
        if (!is_profile(s, plot))
            zoom_plot(s, l, plot, factor);
    } else if (l->most_scrolled && over(s, l->panel) &&
               (c == CONTROL_COUNT || !over(s, l->fields[c]))) {
        const int rows = whole_steps(s, WHEEL_ON_PANEL, notches, 2);
        s->scrolled =
            (int)clamp(smaller(s->scrolled, l->most_scrolled) - rows, 0, l->most_scrolled);
    } else if (c < CONTROL_COUNT) {
        s->typing = false;
        s->focus = c;
        const int steps = whole_steps(s, c, notches, 1);
        if (steps)
            control_step(s, c, steps);
    } else if (over(s, l->block)) {
        s->camera.magnification = clamp(s->camera.magnification * factor, 0.5, 8);
    } else if (over(s, l->slider)) {
        state_show_frame(s, s->cross[AXIS_FRAME] - whole_steps(s, WHEEL_ON_SLIDER, notches, 1));
    } else {
        zoom_scale(s, l, factor);
    }
}

void pointer_apply(state *s, const event *happened)
{
    const layout l = layout_of(s);
    if (happened->kind == EVENT_MOVE)
        move(s, &l, happened->x, happened->y);
    else if (happened->kind == EVENT_PRESS)
        press(s, &l, happened->secondary);
    else if (happened->kind == EVENT_RELEASE)
        release(s, &l);
    else
        turn_wheel(s, &l, happened->y);
}
