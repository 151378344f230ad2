/* The viewer's life and its events. */
#include "view/viewer.h"

#include "core/platform.h"
#include "fringeview.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void viewer_announce(viewer *v, tone kind, const char *message)
{
    mailbox_post(v->params.mailbox, kind, "%s", message);
    v->state.overlay = OVERLAY_NOTICE;
    v->stale = true;
}

void viewer_follow_document(viewer *v)
{
    const document *d = v->document;
    const extent pixels = document_extent(d);
    memcpy(v->state.value, d->value, sizeof d->value);
    tuning_bar(&d->tuning, &d->shape, v->state.barred);
    state_set_extent(&v->state, &pixels);
    v->stale = true;
}

static void close_document(viewer *v)
{
    if (!v->document)
        return;
    desk_close(v);
    figures_close(v);
    measuring_close(v);
    volume_release(&v->volume);
    spectra_release(&v->spectra);
    timeline_release(&v->timeline);
    scan_release(&v->scan);
    document_destroy(v->document);
    fv_recording_destroy(v->dropped);
    v->document = NULL;
    v->dropped = NULL;
}

void viewer_show_document(viewer *v, document *d, bool same_recording)
{
    const bool first = !v->document;
    if (!same_recording || !document_same_frames(d, v->document))
        viewer_end_comparison(v);
    close_document(v);
    v->document = d;
    d->other_group = v->kept.image.frames_per_image;
    if (!v->params.headless)
        d->errand = (errand){viewer_tend, v, v->params.mailbox};
    if (!same_recording) {
        state_start_over(&v->state, d->live != NULL);
        history_clear(&v->history);
    }
    v->history.opening = ++v->history.openings;
    viewer_take_display_settings(v, same_recording);
    if (!first)
        desk_shown(v, same_recording);
}

void viewer_handle(void *user, const event *happened)
{
    viewer *v = user;
    state_apply(&v->state, happened);
    if (happened->kind == EVENT_DROP && happened->path_count > 0)
        viewer_drop(v, happened->paths, happened->path_count);
    if (v->state.travel && !v->document->errand.tending)
        viewer_travel(v);
    if (v->state.width > 0 && v->state.height > 0) {
        v->shown_width = v->state.width;
        v->shown_height = v->state.height;
    }
    v->stale = true;
}

static fv_status start(viewer *v, fv_error *e)
{
    const viewer_params *p = &v->params;
    const surface_params on = {.headless = p->headless,
                               .width = p->width,
                               .height = p->height,
                               .mailbox = p->mailbox,
                               .handle = viewer_handle,
                               .user = v};
    FV_TRY(stage_create(&v->stage, &on, fv_recording_settings(p->recording), p->interop,
                        fv_recording_info(p->recording)->shape.samples, e));
    if (p->cache_bytes)
        v->stage.cache_bytes = p->cache_bytes;
    if (p->volume_bytes)
        v->stage.volume_bytes = p->volume_bytes;
    document *d;
    FV_TRY(document_create(p->recording, p->live, &v->stage, &d, e));
    viewer_show_document(v, d, false);
    FV_TRY(painter_create(&v->painter, e));
    return desk_start(v, e);
}

fv_status viewer_create(const viewer_params *params, viewer **out, fv_error *e)
{
    *out = NULL;
    viewer *v = malloc(sizeof *v);
    if (!v)
        return fv_fail_memory(e);
    *v = (viewer){*params, state_default(), .scan = scan_empty(), .volume = volume_empty()};
    const fv_status status = start(v, e);
    if (status == FV_OK)
        *out = v;
    else
        viewer_destroy(v);
    return status;
}

void viewer_destroy(viewer *v)
{
    if (!v)
        return;
    viewer_end_comparison(v);
    close_document(v);
    history_clear(&v->history);
    desk_release(v);
    free(v->dropped_paths);
    free(v->waiting_drop);
    painter_destroy(v->painter);
    stage_release(&v->stage);
    free(v);
}

int64_t viewer_frame(const viewer *v)
{
    const int64_t image = document_image(v->document, v->state.cross[AXIS_FRAME]);
    return image > 0 ? image : 0;
}

sight viewer_sight(const viewer *v)
{
    const document *d = v->document;
    const int filled = v->state.volume ? volume_percent(&v->volume) : -1;
    return (sight){.name = d->name,
                   .shape = d->shape,
                   .image = &d->image,
                   .frame = viewer_frame(v),
                   .frames = document_frames(d),
                   .scan = &v->scan,
                   .spectra = &v->spectra,
                   .timeline = &v->timeline,
                   .computing = d->errand.tending,
                   .computed_percent = filled >= 0 ? filled : d->errand.percent,
                   .volume = &v->volume,
                   .cursor = v->cursor,
                   .cursor_value = v->cursor_value,
                   .peak = v->peak,
                   .kept = &v->kept,
                   .measuring = &v->measuring,
                   .figures = &v->figures,
                   .desk = &v->desk,
                   .counts = v->counts,
                   .unsent = d->live ? fv_live_unsent(d->live) : 0,
                   .mailbox = v->params.mailbox,
                   .backend = d->device->backend,
                   .shared = v->stage.pixels.shared,
                   .calibrated_percent = v->desk.calibration ? v->desk.calibrated_percent : -1};
}

static void entitle(viewer *v)
{
    char title[sizeof v->title];
    int length =
        snprintf(title, sizeof title, "%s - frame %" PRId64, v->document->name, viewer_frame(v));
    if (!v->state.live)
        length += snprintf(title + length, sizeof title - (size_t)length, " of %d",
                           document_frames(v->document));
    snprintf(title + length, sizeof title - (size_t)length, "%s - %s - fringeview",
             v->document->errand.tending ? " - computing" : "",
             v->stage.device->backend == FV_BACKEND_CUDA ? "CUDA" : "CPU");
    if (strcmp(title, v->title) != 0)
        v->stage.surface->ops->entitle(v->stage.surface, title);
    memcpy(v->title, title, sizeof title);
}

fv_status viewer_draw(viewer *v, fv_error *e)
{
    surface *on = v->stage.surface;
    if (!v->stale)
        return FV_OK;
    v->stale = false;
    v->drawn_s = fv_seconds();
    if (v->state.width > 0 && v->state.height > 0) {
        FV_TRY(on->ops->bind(on, e));
        const sight seen = viewer_sight(v);
        FV_TRY(painter_draw(v->painter, &seen, &v->state, e));
        on->ops->present(on);
        v->draws++;
        if (v->params.live && !v->document->errand.tending)
            fv_live_drawn(v->params.live);
        if (v->first_picture_s == 0 && !v->scan.missing)
            v->first_picture_s = fv_seconds();
    }
    entitle(v);
    return FV_OK;
}
