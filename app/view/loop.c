#include "view/loop.h"

#include "core/platform.h"
#include "view/input/layout.h"

#define INTERRUPT_POLL_S 0.25 /* a held signal wakes nothing */

static fv_status wait_and_update(viewer *v, double timeout_s, fv_error *e)
{
    surface *on = v->stage.surface;
    desk_set_idle(v, true);
    on->ops->wait(on, clamp(fmin(timeout_s, v->due_s - fv_seconds()), 0, INTERRUPT_POLL_S));
    desk_set_idle(v, false);
    return viewer_update(v, e);
}

fv_status loop_turn(viewer *v, double timeout_s, fv_error *e)
{
    FV_TRY(wait_and_update(v, timeout_s, e));
    return viewer_draw(v, e);
}

static bool goes_on(const viewer *v)
{
    return !v->state.quit && !fv_interrupted(0);
}

/* Nobody sees the steps of a headless run on the way, unless they count as live frames shown. */
fv_status loop_settle(viewer *v, fv_error *e)
{
    const bool unseen = v->params.headless && !v->state.live;
    while (v->busy && goes_on(v))
        FV_TRY(unseen ? wait_and_update(v, INFINITY, e) : loop_turn(v, INFINITY, e));
    return viewer_draw(v, e);
}

static fv_status wait_for_time(viewer *v, double seconds, fv_error *e)
{
    const double end = fv_seconds() + seconds;
    while (fv_seconds() < end && goes_on(v))
        FV_TRY(loop_turn(v, end - fv_seconds(), e));
    return FV_OK;
}

/* Whether more frames may come to the screen, or while it is frozen, to the counts. */
static bool input_goes_on(const viewer *v)
{
    return v->state.live && goes_on(v) &&
           !(v->state.playing ? v->document->window.ended : v->counts.ended);
}

static fv_status wait_for_input(viewer *v, double frames, fv_error *e)
{
    while (input_goes_on(v) &&
           (!document_frames(v->document) || (double)v->counts.received < frames))
        FV_TRY(loop_turn(v, INFINITY, e));
    return FV_OK;
}

static event point_at(const state *s, const step *to)
{
    const layout l = layout_of(s);
    if (rect_empty(l.images[to->pane]))
        return (event){EVENT_MOVE, .x = -1, .y = -1};
    return (event){EVENT_MOVE, .x = layout_to_screen(&l, s, to->pane, ACROSS, to->event.x + 0.5),
                   .y = layout_to_screen(&l, s, to->pane, DOWN, to->event.y + 0.5)};
}

static void send(viewer *v, event happened)
{
    surface *on = v->stage.surface;
    if (happened.kind == EVENT_RESIZE && happened.x > 0 && happened.y > 0)
        on->ops->resize(on, (int)happened.x, (int)happened.y);
    else
        viewer_handle(v, &happened);
}

static fv_status export_to(viewer *v, const char *path, fv_error *e)
{
    const int64_t exports = v->desk.exports;
    FV_TRY(desk_export(v, path, e));
    while (v->desk.exporting && goes_on(v))
        FV_TRY(loop_turn(v, INFINITY, e));
    if (v->desk.exporting)
        return fv_fail(e, FV_ERR_CANCELLED, "%s: the export was interrupted", path);
    return v->desk.exports > exports ? FV_OK
                                     : fv_fail(e, FV_ERR_FILE, "%s", v->desk.unwritten.message);
}

static fv_status take_step(viewer *v, const step *next, mark_fn *mark, void *user, fv_error *e)
{
    switch (next->kind) {
    case STEP_EVENT:
        send(v, next->event);
        break;
    case STEP_POINT:
        send(v, point_at(&v->state, next));
        break;
    case STEP_CLICK:
        send(v, (event){EVENT_PRESS});
        send(v, (event){EVENT_RELEASE});
        break;
    case STEP_DROP:
        send(v, (event){EVENT_DROP, .paths = &next->path, .path_count = 1});
        break;
    case STEP_OPEN:
        FV_TRY(desk_open(v, &next->path, 1, e));
        break;
    case STEP_EXPORT:
        FV_TRY(loop_settle(v, e));
        return export_to(v, next->path, e);
    case STEP_START_EXPORT:
        if (desk_export(v, next->path, e) != FV_OK)
            viewer_announce(v, TONE_ERROR, e->message);
        break;
    case STEP_SETTLE:
        return loop_settle(v, e);
    case STEP_WAIT:
        return wait_for_time(v, next->event.x, e);
    case STEP_RECEIVED:
        return wait_for_input(v, next->event.x, e);
    case STEP_MARK:
        mark(user, v);
        return FV_OK;
    }
    return loop_turn(v, 0, e);
}

fv_status loop_run(viewer *v, script *keys, mark_fn *mark, void *user, fv_error *e)
{
    FV_TRY(loop_turn(v, 0, e));
    FV_TRY(wait_for_input(v, 0, e));
    if (v->params.desk.calibrate)
        FV_TRY(loop_settle(v, e));
    bool escapes = false;
    for (step next; script_next(keys, &next);) {
        for (int i = 0; i < next.times && goes_on(v); i++)
            FV_TRY(take_step(v, &next, mark, user, e));
        escapes = next.event.kind == EVENT_KEY && next.event.key == KEY_ESCAPE;
    }
    v->state.quit = v->state.quit || escapes; /* whatever else that key has closed */
    while (v->params.headless ? input_goes_on(v) : goes_on(v))
        FV_TRY(loop_turn(v, INFINITY, e));
    return loop_settle(v, e);
}
