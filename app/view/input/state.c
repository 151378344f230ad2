#include "view/input/state.h"

#include "view/input/controls.h"
#include "view/input/divider.h"
#include "view/input/keys.h"
#include "view/input/pointer.h"

#include <string.h>

#define USUAL_SLAB 20 /* bins below a surface */

const char *const pane_names[PANE_COUNT] = {"bscan", "section", "enface"};

axis pane_axis(pane p, int side)
{
    static const axis axes[PANE_COUNT][3] = {
        [PANE_BSCAN] = {AXIS_LINE, AXIS_DEPTH, AXIS_FRAME},
        [PANE_SECTION] = {AXIS_FRAME, AXIS_DEPTH, AXIS_LINE},
        [PANE_ENFACE] = {AXIS_LINE, AXIS_FRAME, AXIS_DEPTH},
    };
    return axes[p][side];
}

state state_default(void)
{
    return (state){
        .density = 1,
        .extent = {.size = {1, 1, 1}, .samples = 1},
        .zoom = {{0, 1}, {0, 1}, {0, 1}},
        .spectra_zoom = {0, 1},
        .camera = {.turn = -28, .tilt = 27, .magnification = 1},
        .value = {[CONTROL_WHITE] = 1,
                  [CONTROL_SLAB_END] = 1,
                  [CONTROL_OPACITY] = 0.5,
                  [CONTROL_ENFACE_WHITE] = 1},
        .levels = {0, 1},
        .folded = {[HEADING_STAGES] = true},
        .focus = CONTROL_D2,
        .divider = 0.5,
        .x = -1,
        .y = -1,
    };
}

static void resize(state *s, const event *happened)
{
    s->width = (int)clamp(happened->x, 0, MAX_WINDOW_SIZE);
    s->height = (int)clamp(happened->y, 0, MAX_WINDOW_SIZE);
    s->density = clamp(happened->density, 1, 4);
    s->drag.grip = GRIP_NONE;
}

void state_apply(state *s, const event *happened)
{
    if (happened->kind != EVENT_MOVE && happened->kind != EVENT_EXPOSE)
        s->repeating = happened->kind == EVENT_KEY && happened->repeat;
    s->presses += happened->kind == EVENT_KEY && !happened->repeat;
    if (desk_take(s, happened) || divider_take(s, happened))
        return;
    switch (happened->kind) {
    case EVENT_KEY:
        keys_apply(s, happened->key, happened->repeat);
        break;
    case EVENT_MOVE:
    case EVENT_PRESS:
    case EVENT_RELEASE:
    case EVENT_WHEEL:
        pointer_apply(s, happened);
        break;
    case EVENT_RESIZE:
        resize(s, happened);
        break;
    case EVENT_CLOSE:
        s->quit = true;
        break;
    case EVENT_DROP:
    case EVENT_EXPOSE:
        break;
    }
    state_follow_volume(s);
}

void state_start_over(state *s, bool live)
{
    const state fresh = state_default();
    s->extent = fresh.extent;
    memcpy(s->cross, fresh.cross, sizeof s->cross);
    memcpy(s->zoom, fresh.zoom, sizeof s->zoom);
    s->value[CONTROL_SLAB_TOP] = fresh.value[CONTROL_SLAB_TOP];
    s->value[CONTROL_SLAB_END] = fresh.value[CONTROL_SLAB_END];
    s->cross_placed = s->typing = false;
    marks_start_over(s);
    s->drag = fresh.drag;
    s->overlay = OVERLAY_NONE;
    s->live = s->playing = live;
}

void state_set_extent(state *s, const extent *fresh)
{
    const extent old = s->extent;
    const span slab = state_slab(s);
    s->extent = *fresh;
    if (fresh->samples != old.samples)
        s->spectra_zoom = (span){0, fresh->samples};
    for (axis a = 0; a < AXIS_COUNT; a++) {
        const int size = fresh->size[a];
        if (size == old.size[a] && (a != AXIS_FRAME || fresh->volume_frames == old.volume_frames))
            continue;
        s->cross[a] = pixel_at((double)s->cross[a] * size / old.size[a], size);
        s->zoom[a] = state_whole(s, a);
        if (s->drag.grip != GRIP_FIELD)
            s->drag.grip = GRIP_NONE;
    }
    marks_follow_extent(s, &old);
    const double deeper = (double)fresh->size[AXIS_DEPTH] / old.size[AXIS_DEPTH];
    if (fresh->slab_follows != old.slab_follows) {
        s->value[CONTROL_SLAB_TOP] = 0;
        control_set(s, CONTROL_SLAB_END, fresh->slab_follows ? USUAL_SLAB : INFINITY);
    } else if (!fresh->slab_follows) {
        s->value[CONTROL_SLAB_TOP] = pixel_at(slab.from * deeper, fresh->size[AXIS_DEPTH]);
        control_set(s, CONTROL_SLAB_END, slab.to * deeper);
    }
    for (int map = PROJECTION_SURFACE + fresh->surfaces; map <= PROJECTION_THICKNESS; map++) {
        s->barred[CONTROL_PROJECTION] |= 1u << map;
        if (s->value[CONTROL_PROJECTION] == map)
            s->value[CONTROL_PROJECTION] = PROJECTION_MEAN;
    }
}

void state_follow(state *s, int frames, int newest)
{
    if (frames != s->extent.size[AXIS_FRAME])
        s->zoom[AXIS_FRAME] = (span){0, frames};
    s->extent.size[AXIS_FRAME] = frames;
    s->cross[AXIS_FRAME] = newest;
}

span state_whole(const state *s, axis a)
{
    const int each = a == AXIS_FRAME ? s->extent.volume_frames : 0;
    const int first = each ? s->cross[a] - s->cross[a] % each : 0;
    return (span){first, each ? first + each : s->extent.size[a]};
}

void state_follow_volume(state *s)
{
    const span whole = state_whole(s, AXIS_FRAME);
    span *zoom = &s->zoom[AXIS_FRAME];
    const double length = span_length(whole);
    const double shift = length * ceil((whole.from - span_at(*zoom, 0.5)) / length);
    *zoom = (span){zoom->from + shift, zoom->to + shift};
}

bool state_take_request(state *s, request wanted)
{
    const bool asked = s->requests & wanted;
    s->requests &= ~(unsigned)wanted;
    return asked;
}

void state_set_range(state *s, span range)
{
    s->value[CONTROL_BLACK] = range.from;
    s->value[CONTROL_WHITE] = range.to;
    s->levels = (span){span_at(range, -0.6), span_at(range, 1.4)};
}

span state_range(const state *s)
{
    return (span){s->value[CONTROL_BLACK], s->value[CONTROL_WHITE]};
}

span state_enface_range(const state *s)
{
    return (span){s->value[CONTROL_ENFACE_BLACK], s->value[CONTROL_ENFACE_WHITE]};
}

span state_slab(const state *s)
{
    return (span){s->value[CONTROL_SLAB_TOP], s->value[CONTROL_SLAB_END]};
}

pane state_keyed_pane(const state *s)
{
    return s->volume ? s->keyed : PANE_BSCAN;
}

spot state_cursor(const state *s)
{
    spot cursor = {state_keyed_pane(s)};
    memcpy(cursor.at, s->cross, sizeof cursor.at);
    if (s->pointing)
        pointer_spot(s, &cursor);
    return cursor;
}

void state_show_frame(state *s, double frame)
{
    s->cross[AXIS_FRAME] = pixel_at(frame, s->extent.size[AXIS_FRAME]);
    s->playing = false;
}

void state_turn(state *s, double turn, double tilt)
{
    s->camera.turn = remainder(s->camera.turn + turn, 360);
    s->camera.tilt = clamp(s->camera.tilt + tilt, -90, 90);
}
