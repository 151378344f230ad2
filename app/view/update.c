/* From the state to images and numbers. */
#include "view/viewer.h"

#include "core/platform.h"
#include "settings/quantities.h"

static fv_status choose_range(viewer *v, fv_error *e)
{
    FV_TRY(scan_choose_range(&v->scan, &v->document->image, &v->automatic_range,
                             &v->range_from_blank, e));
    state_set_range(&v->state, v->automatic_range);
    return FV_OK;
}

/* On a GPU the raw plots take longer than a new frame's picture, so they follow in the next turn.
 */
static fv_status update_spectra(viewer *v, bool put_off, double now, fv_error *e)
{
    if (!spectra_stale(&v->spectra, &v->scan))
        return FV_OK;
    const bool overdue = now >= v->traced_s + TEXT_REFRESH_S;
    if (v->state.playing ? !overdue : put_off) {
        viewer_due_at(v, v->state.playing ? v->traced_s + TEXT_REFRESH_S : now);
        v->busy = v->busy || !v->state.playing;
        return FV_OK;
    }
    v->traced_s = now;
    v->stale = true;
    return spectra_update(&v->spectra, v->document, &v->scan, e);
}

static fv_status update_frame(viewer *v, double now, fv_error *e)
{
    const state *s = &v->state;
    scan *frame = &v->scan;
    const int64_t version = frame->image.version, origin = frame->origin;
    v->cursor = state_cursor(s);
    const int line = v->cursor.pane == PANE_BSCAN ? v->cursor.at[AXIS_LINE] : s->cross[AXIS_LINE];
    FV_TRY(scan_update(frame, v->document, &v->stage.pixels, s, line,
                       volume_frame(&v->volume, v->document, s->cross[AXIS_FRAME]), e));
    v->stale = v->stale || frame->image.version != version;
    if (v->range_from_blank && frame->image.version != version)
        viewer_renew_range(v);
    if (!frame->missing && state_take_request(&v->state, REQUEST_AUTO_RANGE))
        FV_TRY(choose_range(v, e));
    const bool on_gpu = v->stage.device->backend == FV_BACKEND_CUDA;
    return update_spectra(v, on_gpu && frame->origin != origin, now, e);
}

/* A volume that finds no memory is no reason to lose the window. */
static fv_status update_volume(viewer *v, double now, fv_error *e)
{
    const int64_t version = v->volume.ring.voxels.version;
    const fv_status status =
        volume_update(&v->volume, v->document, &v->stage.pixels, &v->state, &v->scan, e);
    if (status == FV_ERR_MEMORY) {
        volume_release(&v->volume);
        v->state.volume = false;
        v->cursor = state_cursor(&v->state);
        viewer_announce(v, TONE_ERROR, "the volume does not fit in memory; lower --volume-memory");
        return FV_OK;
    }
    v->stale = v->stale || v->volume.ring.voxels.version != version;
    if (!volume_complete(&v->volume)) {
        v->busy = true;
        viewer_due_at(v, v->volume.starved ? now + TEXT_REFRESH_S : now);
    }
    return status;
}

static double slab_origin(const viewer *v)
{
    const pane in = v->cursor.pane;
    const outline o = in == PANE_BSCAN ? scan_outline(&v->scan) : volume_outline(&v->volume);
    const double depth =
        outline_depth(&o, v->state.extent.slab_surface, v->cursor.at[pane_axis(in, ACROSS)]);
    return v->state.extent.slab_follows ? floor(depth + 0.5) - v->document->image.first_depth : 0;
}

static fv_status read_off(viewer *v, fv_error *e)
{
    scan *frame = &v->scan;
    const fv_image_info *image = &v->document->image;
    v->peak = (peak){0, NAN, NAN};
    v->cursor_value = NAN;
    if (!frame->missing)
        v->peak = measure_peak(frame->ascan, image, v->state.zoom[AXIS_DEPTH]);
    if (v->cursor.pane != PANE_BSCAN && v->volume.ring.voxels.values) {
        FV_TRY(volume_read(&v->volume, &v->state, v->cursor, frame->scratch, e));
        v->cursor_value = frame->scratch[0];
    } else if (!frame->missing) {
        v->cursor_value = frame->ascan[v->cursor.at[AXIS_DEPTH]];
    }
    v->state.slab_origin = slab_origin(v);
    if (fv_is_over_time(image->output))
        FV_TRY(timeline_update(&v->timeline, frame, v->cursor.at[AXIS_DEPTH], e));
    return measuring_read(v, e);
}

static fv_status compute_pictures(viewer *v, double now, fv_error *e)
{
    FV_TRY(update_frame(v, now, e));
    FV_TRY(viewer_compare(v, e));
    if (v->state.volume)
        FV_TRY(update_volume(v, now, e));
    return figures_compute(v, e);
}

/* Work that was abandoned must not leave the numbers of the frame before. */
static fv_status compute(viewer *v, double now, fv_error *e)
{
    const fv_status status = compute_pictures(v, now, e);
    if (status == FV_ERR_CANCELLED || (status == FV_OK && v->stale))
        FV_TRY(read_off(v, e));
    return status;
}

fv_status viewer_update(viewer *v, fv_error *e)
{
    const double now = fv_seconds();
    v->due_s = INFINITY;
    v->busy = false;
    viewer_open_waiting(v);
    viewer_travel(v);
    viewer_adjust(v);
    viewer_advance(v, now);
    desk_update(v);
    const int64_t draws = v->draws;
    const fv_status status = compute(v, now, e);
    viewer_record(v);
    if (status == FV_ERR_CANCELLED || v->draws != draws) { /* events have come meanwhile */
        v->stale = v->busy = true;
        viewer_due_at(v, now);
    }
    if (status == FV_ERR_CANCELLED)
        return FV_OK;
    FV_TRY(status);
    viewer_save_requested(v);

    const int64_t notices = mailbox_posted(v->params.mailbox);
    v->stale = v->stale || notices != v->notices_seen;
    if (v->state.figure && notices != v->notices_seen) /* which has no strip for them */
        v->state.overlay = OVERLAY_NOTICE;
    v->notices_seen = notices;
    return FV_OK;
}
