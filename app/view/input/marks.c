/* The tools, and the keys of the cursor and the marks. */
#include "view/input/state.h"

#include "view/input/zoom.h"

#include <stddef.h>

bool marks_drawing(const state *s)
{
    return s->tool == TOOL_RULER || s->tool == TOOL_BOX;
}

mark_hold marks_picked(const state *s)
{
    return marks_shown(s, s->marks.picked.number) ? s->marks.picked : (mark_hold){NO_MARK};
}

void state_begin_tool(state *s, spot where)
{
    drag *d = &s->drag;
    d->pane = where.pane;
    d->spot = where;
    d->value = where.at[AXIS_DEPTH] - s->slab_origin;
    if (marks_drawing(s)) {
        const mark_kind kind = s->tool == TOOL_RULER ? MARK_RULER : MARK_BOX;
        d->grip = GRIP_MARK;
        d->hold = (mark_hold){marks_add(s, kind, where), PART_END(1)};
        d->mark = (measure){{where, where}};
    } else if (s->tool == TOOL_SLAB && where.pane != PANE_ENFACE && !isnan(s->slab_origin)) {
        d->grip = GRIP_SLAB_EDGE;
        state_move_tool(s, where);
    }
}

void state_move_tool(state *s, spot where)
{
    const drag *d = &s->drag;
    if (d->grip == GRIP_MARK) {
        const axis across = pane_axis(d->pane, ACROSS), down = pane_axis(d->pane, DOWN);
        marks_move(
            s, d->hold, &d->mark,
            (int[]){where.at[across] - d->spot.at[across], where.at[down] - d->spot.at[down]});
    } else if (d->grip == GRIP_SLAB_EDGE) { /* its value is the row of the other edge */
        const double row = where.at[AXIS_DEPTH] - s->slab_origin;
        s->value[CONTROL_SLAB_TOP] = fmin(d->value, row);
        s->value[CONTROL_SLAB_END] = fmax(d->value, row) + 1;
    }
}

static void reveal(state *s, axis a, int pixel)
{
    pan_axis(s, a, fmin(pixel - s->zoom[a].from, 0) + fmax(pixel + 1 - s->zoom[a].to, 0));
}

static bool has_picked(const state *s)
{
    return marks_picked(s).number != NO_MARK;
}

static void reveal_picked(state *s)
{
    const mark_hold held = s->marks.picked;
    const spot end = marks_pixels(s, held.number).ends[held.parts == PART_END(1)];
    for (int side = ACROSS; side <= DOWN; side++)
        reveal(s, pane_axis(end.pane, side), end.at[pane_axis(end.pane, side)]);
}

/* A box's corner stops at the other one, so that it stays the corner that is held. */
static void move_picked(state *s, int side, int pixels)
{
    const mark_hold held = s->marks.picked;
    const measure at = marks_pixels(s, held.number);
    const int spare = (int)span_length(measure_span(&at, pane_axis(at.ends[0].pane, side))) - 1;
    int by[2] = {0};
    by[side] = pixels;
    if (marks_kind(s, held.number) == MARK_BOX && held.parts != PART_ALL)
        by[side] = held.parts == PART_END(0) ? smaller(pixels, spare) : larger(pixels, -spare);
    marks_move(s, held, &at, by);
    reveal_picked(s);
}

static void move_by(state *s, int side, int pixels)
{
    if (has_picked(s)) {
        move_picked(s, side, pixels);
        return;
    }
    const axis a = pane_axis(state_keyed_pane(s), side);
    s->cross[a] = pixel_at(s->cross[a] + pixels, s->extent.size[a]);
    s->playing = s->playing && a != AXIS_FRAME;
    s->cross_placed = true;
    s->pointing = false;
    state_follow_volume(s);
    reveal(s, a, s->cross[a]);
    if (s->drag.by_key)
        state_move_tool(s, state_cursor(s));
}

static void move(state *s, int side, int way)
{
    move_by(s, side, way);
}

static void move_far(state *s, int side, int way)
{
    move_by(s, side, 10 * way);
}

void marks_pick_tool(state *s, int picked, int way)
{
    (void)way;
    s->tool = s->tool == (tool)picked ? TOOL_CURSOR : (tool)picked;
    s->volume = s->volume || s->tool == TOOL_SLAB;
    s->drag.grip = GRIP_NONE;
    marks_pick(s, NO_MARK);
}

static void use_tool(state *s, int unused, int way)
{
    (void)unused, (void)way;
    if (has_picked(s)) {
        unsigned *parts = &s->marks.picked.parts;
        *parts = *parts == PART_ALL ? PART_END(1) : *parts == PART_END(1) ? PART_END(0) : PART_ALL;
        reveal_picked(s);
        return;
    }
    const bool starting = s->drag.grip == GRIP_NONE;
    s->drag = (drag){.by_key = true};
    s->pointing = false;
    s->cross_placed = true;
    if (starting)
        state_begin_tool(s, state_cursor(s));
}

/* After the last comes none. */
static void pick_next(state *s, int unused, int way)
{
    (void)unused, (void)way;
    int number = marks_picked(s).number;
    do
        number = (number + 1) % MARK_SLOTS;
    while (number != NO_MARK && !marks_shown(s, number));
    marks_pick(s, number);
    if (number == NO_MARK)
        return;
    s->tool = TOOL_CURSOR;
    s->drag.grip = GRIP_NONE;
    reveal_picked(s);
}

bool marks_escape(state *s)
{
    const bool had = has_picked(s);
    marks_pick(s, NO_MARK);
    return had;
}

static void delete_marks(state *s, int unused, int way)
{
    (void)unused, (void)way;
    s->drag.grip = GRIP_NONE;
    if (has_picked(s)) {
        marks_remove(s, s->marks.picked.number);
    } else {
        marks_start_over(s);
        s->cross_placed = false;
    }
}

static void take_as_noise(state *s, int unused, int way)
{
    (void)unused, (void)way;
    const int number = has_picked(s) ? s->marks.picked.number : s->marks.latest[MARK_BOX];
    const marking box = s->marks.all[number];
    if (box.kind != MARK_BOX || box.pane != PANE_BSCAN)
        return;
    marks_remove(s, number);
    s->marks.all[NOISE_MARK] = box;
    s->drag.grip = GRIP_NONE;
}

static void ask_to_save(state *s, int table, int way)
{
    (void)way;
    s->marks.to_save[table] = true;
}

const binding marks_keys[] = {
    {"Measuring"},
    {"cursor or mark across", SHIFT(KEY_RIGHT), SHIFT(KEY_LEFT), move, ACROSS},
    {"cursor or mark down, up", SHIFT(KEY_DOWN), SHIFT(KEY_UP), move, DOWN},
    {"across by ten", '>', '<', move_far, ACROSS},
    {"down, up by ten", '.', ',', move_far, DOWN},
    {"ruler", 'R', 0, marks_pick_tool, TOOL_RULER},
    {"box: mean, deviation, SNR", 'X', 0, marks_pick_tool, TOOL_BOX},
    {"start, end a mark; hold its end", KEY_ENTER, 0, use_tool},
    {"pick the next mark", '/', 0, pick_next},
    {"delete the picked mark, or all", KEY_DELETE, 0, delete_marks},
    {"take the box as noise", CTRL('N'), 0, take_as_noise},
    {"plot the profile, the fringe", CTRL('L'), 0, key_toggle, FIELD(marks.hides_profile)},
    {"save the marks as CSV", CTRL('M'), 0, ask_to_save, TABLE_OF_MARKS},
    {"save the plots as CSV", CTRL('G'), 0, ask_to_save, TABLE_OF_PLOTS},
    {0}};
