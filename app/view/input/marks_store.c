/* The rulers, the boxes and the noise's region: where they lie, on the sample and in pixels. */
#include "view/input/state.h"

#include "settings/quantities.h"

#define FARTHEST 1e9 /* pixels */
#define HAIR 1e-6    /* of a pixel, so that rounding errors decide no tie */

void marks_start_over(state *s)
{
    s->marks = (marks){.hides_profile = s->marks.hides_profile};
}

/* The marks need no help, but a drag counts in the pixels that it began with. */
void marks_follow_extent(state *s, const extent *old)
{
    for (axis a = 0; a < AXIS_COUNT; a++)
        if (s->drag.grip == GRIP_MARK &&
            (s->extent.origin[a] != old->origin[a] || s->extent.pitch[a] != old->pitch[a]))
            s->drag.grip = GRIP_NONE;
}

mark_kind marks_kind(const state *s, int number)
{
    return number == NOISE_MARK ? MARK_BOX : s->marks.all[number].kind;
}

static double on_sample(const state *s, axis a, double position)
{
    return s->extent.origin[a] + (position - state_whole(s, a).from) * s->extent.pitch[a];
}

static int pixel_of(const state *s, axis a, double place, double shift)
{
    const double position = (place - s->extent.origin[a]) / s->extent.pitch[a];
    return (int)(state_whole(s, a).from +
                 floor(clamp(position + shift + HAIR, -FARTHEST, FARTHEST)));
}

static span all_depths(const state *s)
{
    return (span){-s->extent.first_depth, s->extent.all_depths - s->extent.first_depth};
}

static measure deepest_quarter(const state *s)
{
    const int end = (int)all_depths(s).to;
    return (measure){{{PANE_BSCAN, {end - parts_in(s->extent.all_depths, 4), 0}},
                      {PANE_BSCAN, {end - 1, s->extent.size[AXIS_LINE] - 1}}}};
}

measure marks_pixels(const state *s, int number)
{
    const marking *m = &s->marks.all[number];
    if (m->kind == MARK_NONE)
        return deepest_quarter(s);
    measure found = {{{m->pane}, {m->pane}}};
    const bool box = m->kind == MARK_BOX;
    for (int side = ACROSS; side <= DOWN; side++) {
        const axis a = pane_axis(m->pane, side);
        int at[] = {pixel_of(s, a, m->along[side].from, box ? 0.5 : 0),
                    pixel_of(s, a, m->along[side].to, box ? -0.5 : 0)};
        if (box && at[1] < at[0])
            at[0] = at[1] = pixel_of(s, a, span_at(m->along[side], 0.5), 0);
        /* An average leaves over the last lines or frames, and a mark there keeps to the edge. */
        const int end = (int)(a == AXIS_DEPTH ? all_depths(s) : state_whole(s, a)).to;
        for (int i = 0; i < 2; i++)
            found.ends[i].at[a] = at[i] - (at[i] == end);
    }
    return found;
}

static void place(state *s, int number, mark_kind kind, const measure *at)
{
    marking *m = &s->marks.all[number];
    *m = (marking){kind, at->ends[0].pane};
    for (int side = ACROSS; side <= DOWN; side++) {
        const axis a = pane_axis(m->pane, side);
        const span pixels = measure_along(at, kind, a);
        m->along[side] = (span){on_sample(s, a, pixels.from), on_sample(s, a, pixels.to)};
    }
}

static bool has_noise(const state *s)
{
    const fv_output output = (fv_output)s->value[CONTROL_OUTPUT];
    return fv_scale_is(output, FV_SCALE_DECIBELS) || fv_scale_is(output, FV_SCALE_AMPLITUDE);
}

bool marks_need_noise(const state *s)
{
    for (const marking *m = s->marks.all + 1; m <= s->marks.all + MOST_MARKS; m++)
        if (m->kind == MARK_BOX && m->pane == PANE_BSCAN)
            return has_noise(s);
    return false;
}

bool marks_shown(const state *s, int number)
{
    const marking *m = &s->marks.all[number];
    if (number == NOISE_MARK)
        return marks_need_noise(s) || (has_noise(s) && m->kind != MARK_NONE);
    return m->kind != MARK_NONE && (s->volume || m->pane == PANE_BSCAN);
}

int marks_profiled(const state *s)
{
    const int ruler = s->marks.latest[MARK_RULER];
    return !s->marks.hides_profile && marks_shown(s, ruler) ? ruler : NO_MARK;
}

void marks_remove(state *s, int number)
{
    marks *m = &s->marks;
    const mark_kind kind = m->all[number].kind;
    m->all[number] = (marking){0};
    m->picked = (mark_hold){0};
    if (kind == MARK_NONE || m->latest[kind] != number)
        return;
    m->latest[kind] = MOST_MARKS;
    while (m->latest[kind] != NO_MARK && m->all[m->latest[kind]].kind != kind)
        m->latest[kind]--;
}

/* A click with the ruler leaves one of no length, which is not worth keeping. */
int marks_add(state *s, mark_kind kind, spot where)
{
    marks *m = &s->marks;
    const span *last = m->all[m->latest[MARK_RULER]].along;
    if (kind == MARK_RULER && span_length(last[ACROSS]) == 0 && span_length(last[DOWN]) == 0)
        marks_remove(s, m->latest[MARK_RULER]);
    int number = 1;
    while (number < MOST_MARKS && m->all[number].kind != MARK_NONE)
        number++;
    marks_remove(s, number);
    place(s, number, kind, &(measure){{where, where}});
    return m->latest[kind] = number;
}

void marks_pick(state *s, int number)
{
    s->marks.picked = (mark_hold){number, PART_ALL};
    if (number != NO_MARK && number != NOISE_MARK)
        s->marks.latest[marks_kind(s, number)] = number;
}

/* Nothing leaves the picture, or goes further out of it, but the noise's region. */
void marks_move(state *s, mark_hold held, const measure *start, const int by[2])
{
    measure moved = *start;
    for (int side = ACROSS; side <= DOWN; side++) {
        const axis a = pane_axis(start->ends[0].pane, side);
        const span room =
            held.number == NOISE_MARK && a == AXIS_DEPTH ? all_depths(s) : state_whole(s, a);
        double step = by[side];
        for (int end = 0; end < 2; end++)
            if (held.parts & PART(end, side))
                step = clamp(step, fmin(room.from - start->ends[end].at[a], 0),
                             fmax(room.to - 1 - start->ends[end].at[a], 0));
        for (int end = 0; end < 2; end++)
            moved.ends[end].at[a] += held.parts & PART(end, side) ? (int)step : 0;
    }
    place(s, held.number, marks_kind(s, held.number), &moved);
}
