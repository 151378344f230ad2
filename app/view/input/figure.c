#include "settings/quantities.h"
#include "view/input/layout.h"

static void save_alone(state *s, int unused, int way)
{
    (void)unused, (void)way;
    const bool in_3d = s->pointing && rect_holds(layout_of(s).block, s->x, s->y);
    s->figures.unsaved |= 1u << (in_3d ? VIEW_3D : (int)state_cursor(s).pane);
}

static void record_turn(state *s, int format, int way)
{
    if (!s->volume)
        key_toggle(s, FIELD(volume), way);
    if (s->figures.turn == TURN_NONE)
        s->figures.turn = (turn_format)format;
}

const binding figure_keys[] = {
    {"Figures"},
    {"colour over the structure", CTRL('U'), 0, key_toggle, FIELD(figures.underlay)},
    {"save this view alone", CTRL('P'), 0, save_alone},
    {"record a 3D turn as MP4", CTRL('T'), 0, record_turn, TURN_MP4},
    {"the same as GIF", CTRL(SHIFT('T')), 0, record_turn, TURN_GIF},
    {0}};

bool figure_shows_map(const state *s)
{
    const fv_output output = (fv_output)s->value[CONTROL_OUTPUT];
    return fv_scale_is(output, FV_SCALE_SIGNED) || fv_scale_is(output, FV_SCALE_POSITIVE);
}

bool figure_escape(state *s)
{
    const bool recording = s->figures.turn != TURN_NONE;
    s->figures.turn = TURN_NONE;
    return recording;
}
