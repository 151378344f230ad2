/* From the state to images and numbers. */
#include "view/viewer.h"

#include "core/platform.h"
#include "fringeview.h"
#include "view/colormap.h"
#include "view/input/controls.h"

#include <string.h>

#define PLAY_FRAMES_PER_S 30
#define TEXT_REFRESH_S 0.1 /* for plots and counts while frames stream by */

static void due_at(viewer *v, double time_s)
{
    v->due_s = fmin(v->due_s, time_s);
}

static bool take_request(viewer *v, request wanted)
{
    const bool asked = v->state.requests & wanted;
    v->state.requests &= ~(unsigned)wanted;
    return asked;
}

/* A refused word is barred for now, so that stepping through the words can get past it. */
static void refuse_settings(viewer *v, const char *why)
{
    state *s = &v->state;
    for (control c = 0; c < SETTING_COUNT; c++)
        if (s->value[c] != v->document->value[c] && control_has_words(c))
            s->barred[c] |= 1u << (int)s->value[c];
    memcpy(s->value, v->document->value, sizeof v->document->value);
    viewer_announce(v, TONE_ERROR, why);
}

static void apply_settings(viewer *v)
{
    state *s = &v->state;
    const fv_output before = v->document->image.output;
    bool changed = false;
    for (control c = 0; c < SETTING_COUNT; c++)
        changed = changed || s->value[c] != v->document->value[c];
    if (!changed)
        return;
    fv_error e;
    if (document_tune(v->document, s->value, &e) != FV_OK) {
        refuse_settings(v, e.message);
        return;
    }
    viewer_follow_document(v);
    const fv_output now = v->document->image.output;
    if (now != before)
        s->requests |= REQUEST_AUTO_RANGE;
    if (colormap_for(now) != colormap_for(before))
        s->value[CONTROL_COLORMAP] = colormap_for(now);
}

static void take_background(viewer *v)
{
    fv_error e;
    if (document_take_background(v->document, v->state.cross[AXIS_FRAME], &e) != FV_OK) {
        viewer_announce(v, TONE_ERROR, e.message);
        return;
    }
    viewer_follow_document(v);
    mailbox_post(v->params.mailbox, TONE_GOOD, "the mean of frame %lld is now the background",
                 (long long)viewer_frame(v));
}

/* Unless the user has set it since. */
static void renew_range(viewer *v)
{
    const span range = state_range(&v->state);
    if (range.from == v->automatic_range.from && range.to == v->automatic_range.to)
        v->state.requests |= REQUEST_AUTO_RANGE;
}

static void finish_calibration(viewer *v)
{
    fv_error e;
    if (calibration_apply(v->calibration, v->document, &v->verdict, &e) == FV_OK)
        viewer_announce(v, v->verdict.verdict == FV_VERDICT_CALIBRATED ? TONE_GOOD : TONE_WARNING,
                        v->verdict.summary);
    else
        viewer_announce(v, TONE_ERROR, e.message);
    calibration_destroy(v->calibration);
    v->calibration = NULL;
    viewer_follow_document(v);
    renew_range(v);
}

static void calibrate(viewer *v)
{
    fv_error e;
    if (document_frames(v->document) && take_request(v, REQUEST_CALIBRATE) && !v->calibration &&
        calibration_start(v->document, v->state.cross[AXIS_FRAME], &v->calibration, &e) != FV_OK)
        viewer_announce(v, TONE_ERROR, e.message);
    if (v->calibration && calibration_finished(v->calibration))
        finish_calibration(v);
    if (!v->calibration)
        return;
    const int percent = calibration_percent(v->calibration);
    v->stale = v->stale || percent != v->calibrated_percent;
    v->calibrated_percent = percent;
    v->busy = true;
}

static void play(viewer *v, double now)
{
    state *s = &v->state;
    const double period = 1.0 / PLAY_FRAMES_PER_S;
    s->playing = s->playing && s->extent.size[AXIS_FRAME] > 1;
    if (!s->playing) {
        v->next_frame_s = 0;
        return;
    }
    if (v->next_frame_s == 0) {
        v->next_frame_s = now + period;
    } else if (now >= v->next_frame_s) {
        s->cross[AXIS_FRAME] = (s->cross[AXIS_FRAME] + 1) % s->extent.size[AXIS_FRAME];
        v->next_frame_s = fmax(v->next_frame_s + period, now);
    }
    due_at(v, v->next_frame_s);
}

static void follow_live(viewer *v, double now)
{
    document *d = v->document;
    state *s = &v->state;
    fv_error e;
    if (s->volume)
        viewer_announce(v, TONE_WARNING, "volume views need a recording; make one with --record");
    s->volume = false;
    s->tool = s->tool == TOOL_SLAB ? TOOL_CURSOR : s->tool;
    if (s->playing && !d->window.ended &&
        fv_live_advance(d->live, d->image.frames_per_image, 0, &d->window, &e) != FV_OK)
        viewer_announce(v, TONE_ERROR, e.message);
    if (s->playing)
        state_follow(s, document_extent(d).size[AXIS_FRAME]);

    const fv_live_counts counts = fv_live_count(d->live), *old = &v->counts;
    if (counts.received == old->received && counts.shown == old->shown &&
        counts.recorded == old->recorded && counts.rejected == old->rejected &&
        counts.lines_per_s == old->lines_per_s && counts.ended == old->ended)
        return;
    if (v->stale || d->window.moved || now >= v->drawn_s + TEXT_REFRESH_S) {
        v->counts = counts;
        v->stale = true;
    } else {
        due_at(v, v->drawn_s + TEXT_REFRESH_S);
    }
    d->window.moved = false;
}

static fv_status choose_range(viewer *v, fv_error *e)
{
    const int *size = v->scan.image.size;
    size_t count;
    FV_TRY(scan_fetch(&v->scan, (span){fv_dc_rows(&v->document->image), size[AXIS_DEPTH]},
                      (span){0, size[AXIS_LINE]}, &count, e));
    double range[2];
    fv_auto_range(v->scan.scratch, count, v->document->image.output, range);
    v->automatic_range = (span){range[0], range[1]};
    state_set_range(&v->state, v->automatic_range);
    v->range_from_blank = true;
    for (size_t i = 1; i < count && v->range_from_blank; i++)
        v->range_from_blank = !islessgreater(v->scan.scratch[i], v->scan.scratch[0]);
    return FV_OK;
}

/* A new frame's picture does not wait for its raw plots, which follow in the next turn. */
static fv_status update_spectra(viewer *v, bool other_frame, double now, fv_error *e)
{
    if (!spectra_stale(&v->spectra, &v->scan))
        return FV_OK;
    const bool overdue = now >= v->traced_s + TEXT_REFRESH_S;
    if (v->state.playing ? !overdue : other_frame) {
        due_at(v, v->state.playing ? v->traced_s + TEXT_REFRESH_S : now);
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
    FV_TRY(scan_update(frame, v->document, &v->stage.pixels, s, line, e));
    v->stale = v->stale || frame->image.version != version;
    if (v->range_from_blank && frame->image.version != version)
        renew_range(v);
    if (!frame->missing && take_request(v, REQUEST_AUTO_RANGE))
        FV_TRY(choose_range(v, e));
    return update_spectra(v, frame->origin != origin, now, e);
}

/* A volume that finds no memory is no reason to lose the window. */
static fv_status update_volume(viewer *v, double now, fv_error *e)
{
    const int64_t version = v->volume.voxels.version;
    const fv_status status =
        volume_update(&v->volume, v->document, &v->stage.pixels, &v->state, &v->scan, e);
    if (status == FV_ERR_MEMORY) {
        volume_release(&v->volume);
        v->state.volume = false;
        v->cursor = state_cursor(&v->state);
        viewer_announce(v, TONE_ERROR, "the volume does not fit in memory; lower --volume-memory");
        return FV_OK;
    }
    v->stale = v->stale || v->volume.voxels.version != version;
    if (!volume_complete(&v->volume)) {
        v->busy = true;
        due_at(v, v->volume.starved ? now + TEXT_REFRESH_S : now);
    }
    return status;
}

static fv_status read_off(viewer *v, fv_error *e)
{
    scan *frame = &v->scan;
    const fv_image_info *image = &v->document->image;
    v->peak = (peak){0, NAN, NAN};
    v->cursor_value = NAN;
    if (!frame->missing)
        v->peak =
            measure_peak(frame->ascan, image->depth, v->state.zoom[AXIS_DEPTH], image->output);
    if (v->cursor.pane != PANE_BSCAN) {
        FV_TRY(volume_read(&v->volume, &v->state, v->cursor, frame->scratch, e));
        v->cursor_value = frame->scratch[0];
    } else if (!frame->missing) {
        v->cursor_value = frame->ascan[v->cursor.at[AXIS_DEPTH]];
    }
    return measure_box(&v->box, frame, &v->state.box, image->output, e);
}

fv_status viewer_update(viewer *v, fv_error *e)
{
    const double now = fv_seconds();
    v->due_s = INFINITY;
    v->busy = false;
    apply_settings(v);
    if (take_request(v, REQUEST_BACKGROUND))
        take_background(v);
    if (v->state.live)
        follow_live(v, now);
    else
        play(v, now);
    calibrate(v);
    FV_TRY(update_frame(v, now, e));
    if (v->state.volume)
        FV_TRY(update_volume(v, now, e));
    if (v->stale)
        FV_TRY(read_off(v, e));
    viewer_save_requested(v);

    const int64_t notices = mailbox_posted(v->params.mailbox);
    v->stale = v->stale || notices != v->notices_seen;
    v->notices_seen = notices;
    return FV_OK;
}
