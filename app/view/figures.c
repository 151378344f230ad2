#include "view/viewer.h"

#include "view/draw/plate.h"
#include "view/input/sheet.h"
#include "view/turn.h"

/* ---- The structure ---- */

/* The map is still worth showing where the structure cannot be had. */
static fv_status update_underlay(viewer *v, fv_error *e)
{
    state *s = &v->state;
    underlay *u = &v->figures.underlay;
    if (s->figures.underlay && !v->figures.underlay_was_on && !underlay_applies(s))
        mailbox_post(v->params.mailbox, TONE_PLAIN,
                     "the structure will lie under flow and the other maps; O chooses one");
    v->figures.underlay_was_on = s->figures.underlay;
    if (!underlay_applies(s)) {
        underlay_release(u);
        return FV_OK;
    }
    if (v->automatic_range.to != v->figures.range_chosen.to) /* then the structure's is too */
        u->range = (span){0, 0};
    v->figures.range_chosen = v->automatic_range;
    const int64_t before = u->computed + u->volume.ring.voxels.version;
    fv_error problem;
    const fv_status status =
        underlay_update(u, v->document, &v->stage.pixels, s, &v->scan, &v->volume, &problem);
    if (status == FV_ERR_CANCELLED || status == FV_ERR_DEVICE)
        return fv_fail(e, status, "%s", problem.message);
    if (status != FV_OK) {
        fv_error why;
        fv_describe(&why, "the structure is left out: %s", problem.message);
        viewer_announce(v, TONE_ERROR, why.message);
        underlay_release(u);
        s->figures.underlay = false;
    }
    v->stale = v->stale || u->computed + u->volume.ring.voxels.version != before;
    if (!underlay_complete(u, s)) {
        v->busy = true;
        viewer_due_at(v, fv_seconds() + (u->volume.starved || v->volume.starved) * TEXT_REFRESH_S);
    }
    return FV_OK;
}

fv_status figures_compute(viewer *v, fv_error *e)
{
    if (v->state.volume && !v->state.figures.enface_fixed) {
        v->state.value[CONTROL_ENFACE_BLACK] = v->volume.enface_range.from;
        v->state.value[CONTROL_ENFACE_WHITE] = v->volume.enface_range.to;
    }
    return update_underlay(v, e);
}

/* ---- Pictures ---- */

static fv_status write_png(viewer *v, const state *shown, const char *path, fv_error *e)
{
    const sight seen = viewer_sight(v);
    plate exposed = {0};
    fv_status status = plate_expose(&exposed, v->painter, &seen, shown, e);
    if (status == FV_OK)
        status = fv_png_write(path, exposed.rgb, shown->width, shown->height, 3, e);
    plate_release(&exposed);
    return status;
}

/* It is drawn afresh, since a window's own pixels are undefined where it is covered. */
fv_status viewer_screenshot(viewer *v, const char *path, fv_error *e)
{
    state shown = v->state;
    shown.for_file = true;
    shown.width = (int)fmax(v->shown_width, 1);
    shown.height = (int)fmax(v->shown_height, 1);
    return write_png(v, &shown, path, e);
}

static bool is_computed(const viewer *v, int view)
{
    return view == PANE_BSCAN ||
           (volume_complete(&v->volume) && v->volume.settings_version == v->document->version &&
            (view == VIEW_3D || underlay_complete(&v->figures.underlay, &v->state)));
}

static void warn_if_reduced(viewer *v)
{
    const int *factor = v->volume.ring.voxels.factor;
    if (fv_volume_reduced(&v->volume.ring))
        mailbox_post(v->params.mailbox, TONE_WARNING,
                     "the volume is reduced %d x %d x %d, and so is its picture; a larger "
                     "--volume-memory may keep more",
                     factor[AXIS_DEPTH], factor[AXIS_LINE], factor[AXIS_FRAME]);
}

/* Of the view that figures.saved has. */
static fv_status write_alone(viewer *v, const char *path, fv_error *e)
{
    const int view = v->figures.saved.figures.sheet.view;
    if (view == PANE_BSCAN && v->scan.missing)
        return fv_fail(e, FV_ERR_FRAME, "%s: there is no B-scan to save (%s); choose another frame",
                       path, v->scan.problem.message);
    if (view != PANE_BSCAN)
        warn_if_reduced(v);
    if (view == VIEW_3D)
        FV_TRY(volume_refine(&v->volume, &v->stage.pixels, &v->state, e));
    return write_png(v, &v->figures.saved, path, e);
}

static void save_views(viewer *v)
{
    unsigned *unsaved = &v->state.figures.unsaved;
    *unsaved &= v->state.volume ? ~0u : 1u << PANE_BSCAN;
    for (int view = 0; view < VIEW_COUNT; view++)
        if (*unsaved >> view & 1 && is_computed(v, view)) {
            *unsaved &= ~(1u << view);
            v->figures.saved = sheet_state(&v->state, view, v->figures.most, false);
            viewer_save_numbered(v, "png", write_alone, "");
        }
}

/* ---- The turn ---- */

static fv_status go_on_turning(viewer *v, bool *done, fv_error *e)
{
    char path[FV_PATH_MAX];
    if (!v->figures.turn) {
        FV_TRY(viewer_free_name(v, v->state.figures.turn == TURN_GIF ? "gif" : "mp4", path, e));
        FV_TRY(turn_start(v, path, e));
    }
    if (!is_computed(v, VIEW_3D))
        return FV_OK;
    FV_TRY(turn_advance(v, done, e));
    viewer_due_at(v, fv_seconds());
    const char *name = turn_path(v->figures.turn);
    if (*done)
        mailbox_post(v->params.mailbox, TONE_GOOD, "saved %s",
                     fv_path_absolute(name, path) ? path : name);
    return FV_OK;
}

static void end_turn(viewer *v, bool cancelled)
{
    if (cancelled && v->figures.turn)
        mailbox_post(v->params.mailbox, TONE_PLAIN,
                     "the turn is cancelled, and nothing is written");
    turn_stop(v);
    v->state.figures.turn = TURN_NONE;
}

static void record_turn(viewer *v)
{
    fv_error e;
    bool done = false;
    const int percent = v->figures.turn_percent;
    if (v->state.figures.turn == TURN_NONE || !v->state.volume) {
        end_turn(v, true);
    } else if (go_on_turning(v, &done, &e) != FV_OK) {
        viewer_announce(v, TONE_ERROR, e.message);
        end_turn(v, false);
    } else if (done) {
        end_turn(v, false);
    } else {
        v->busy = true;
        v->stale |=
            v->figures.turn_percent != percent && fv_seconds() > v->drawn_s + TEXT_REFRESH_S;
    }
}

void figures_save(viewer *v)
{
    if (state_take_request(&v->state, REQUEST_SCREENSHOT))
        viewer_save_numbered(v, "png", viewer_screenshot, "");
    save_views(v);
    record_turn(v);
}

void figures_close(viewer *v)
{
    v->state.figures.unsaved = 0;
    end_turn(v, true);
    underlay_release(&v->figures.underlay);
}

/* ---- At the end of a run ---- */

static fv_status refuse_if_interrupted(const char *path, fv_error *e)
{
    return fv_interrupted(0) ? fv_fail(e, FV_ERR_CANCELLED, "%s: interrupted, so not written", path)
                             : FV_OK;
}

static fv_status compute_view(viewer *v, int view, const char *path, fv_error *e)
{
    surface *on = v->stage.surface;
    state *s = &v->state;
    const bool playing = s->playing;
    s->volume |= view != PANE_BSCAN;
    s->figures.turn = TURN_NONE;
    s->playing = false;
    v->document->errand.tend = NULL; /* which gives up all work once the user has quit */
    FV_TRY(viewer_update(v, e));
    while (s->volume && !is_computed(v, view)) {
        FV_TRY(refuse_if_interrupted(path, e));
        on->ops->wait(on, clamp(v->due_s - fv_seconds(), 0, TEXT_REFRESH_S));
        FV_TRY(viewer_update(v, e));
    }
    s->playing = playing;
    return s->volume || view == PANE_BSCAN
               ? FV_OK
               : fv_fail(e, FV_ERR_MEMORY, "%s: there is no volume to draw", path);
}

fv_status viewer_write_view(viewer *v, int view, const char *path, fv_error *e)
{
    FV_TRY(compute_view(v, view, path, e));
    v->figures.saved = sheet_state(&v->state, view, v->figures.most, false);
    return write_alone(v, path, e);
}

fv_status viewer_write_turn(viewer *v, const char *path, fv_error *e)
{
    FV_TRY(compute_view(v, VIEW_3D, path, e));
    fv_status status = turn_start(v, path, e);
    for (bool done = false; status == FV_OK && !done;) {
        status = refuse_if_interrupted(path, e);
        status = status == FV_OK ? turn_advance(v, &done, e) : status;
    }
    turn_stop(v);
    return status;
}
