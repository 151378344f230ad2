#include "view/model/document.h"

#include "core/platform.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static fv_status reserve_host_frames(document *d, int frames, fv_error *e)
{
    if (frames <= d->host_frames)
        return FV_OK;
    void *raw;
    FV_TRY(
        fv_buffer_create(d->compute->backend, (size_t)frames * fv_frame_bytes(&d->shape), &raw, e));
    fv_buffer_destroy(d->compute->backend, d->host_raw);
    d->host_raw = raw;
    d->host_frames = frames;
    return FV_OK;
}

/* Makes room for the frames of one image of the reconstructor. */
static fv_status fit_frames(document *d, fv_error *e)
{
    const fv_info *info = fv_recording_info(d->recording);
    const int group = fv_recon_image_info(d->recon)->frames_per_image;
    if (group > info->frames)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: one picture needs %d frames, but there are only %" PRId64
                       "; lower --average or --repeats",
                       info->name, group, info->frames);
    FV_TRY(reserve_host_frames(d, d->live ? group : 1, e));
    if (d->live || (d->cache && cache_suits(d->cache, group)))
        return FV_OK;
    cache *fresh;
    FV_TRY(cache_create(d->recording, d->compute, d->mailbox, group, &fresh, e));
    cache_destroy(d->cache);
    d->cache = fresh;
    return FV_OK;
}

/* Takes over `settings`. */
static fv_status enforce(document *d, fv_settings *settings, fv_error *e)
{
    fv_status status = d->recon ? fv_recon_update(d->recon, settings, e)
                                : fv_recon_create(&d->shape, settings, &d->recon, e);
    if (status == FV_OK) {
        status = fit_frames(d, e);
        if (status != FV_OK && d->settings)
            FV_TRY(fv_recon_update(d->recon, d->settings, e));
    }
    fv_settings_destroy(status == FV_OK ? d->settings : settings);
    if (status != FV_OK)
        return status;
    d->settings = settings;
    d->image = *fv_recon_image_info(d->recon);
    d->version++;
    return FV_OK;
}

/* Puts `given` in force, and makes it what the panel starts from. It may change them. */
static fv_status start_from(document *d, fv_settings *given, fv_error *e)
{
    FV_TRY(fv_settings_set(given, "backend",
                           d->compute->backend == FV_BACKEND_CUDA ? "cuda" : "cpu", e));
    if (fv_settings_number(given, "output") == FV_OUTPUT_COMPLEX) {
        mailbox_notice(d->mailbox, "complex values cannot be drawn, so they are shown in dB");
        fv_settings_unset(given, "output");
    }
    fv_settings *copy;
    FV_TRY(fv_settings_copy(given, &copy, e));
    FV_TRY(enforce(d, copy, e));
    tuning_read(given, fv_recon_background(d->recon), d->value);
    tuning_release(&d->tuning);
    d->tuning.given = given;
    return FV_OK;
}

static fv_status adopt(document *d, const fv_settings *settings, const char *path_over, fv_error *e)
{
    fv_settings *given;
    FV_TRY(fv_settings_copy(settings, &given, e));
    fv_settings_on_notice(given, mailbox_notice, d->mailbox);
    fv_status status = path_over ? fv_settings_load(given, path_over, e) : FV_OK;
    if (status == FV_OK)
        status = start_from(d, given, e);
    if (status != FV_OK)
        fv_settings_destroy(given);
    return status;
}

/* A folder is often given with a slash at its end. */
static void take_name(document *d)
{
    char path[FV_PATH_MAX];
    const char *endpoint = d->live ? fv_live_endpoint(d->live) : "";
    snprintf(path, sizeof path, "%s", *endpoint ? endpoint : fv_recording_info(d->recording)->name);
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
        path[end - 1] = '\0';
    snprintf(d->name, sizeof d->name, "%.255s", d->live ? path : fv_path_name(path));
}

fv_status document_create(fv_recording *recording, fv_live *live, compute *c, mailbox *m,
                          document **out, fv_error *e)
{
    document *d = malloc(sizeof *d);
    if (!d)
        return fv_fail_memory(e);
    *d = (document){recording, fv_recording_info(recording)->shape, live, .compute = c,
                    .mailbox = m};
    take_name(d);
    const fv_status status = adopt(d, fv_recording_settings(recording), NULL, e);
    if (status == FV_OK)
        *out = d;
    else
        document_destroy(d);
    return status;
}

void document_destroy(document *d)
{
    if (!d)
        return;
    cache_destroy(d->cache);
    fv_buffer_destroy(d->compute->backend, d->host_raw);
    fv_recon_destroy(d->recon);
    fv_settings_destroy(d->settings);
    tuning_release(&d->tuning);
    free(d);
}

fv_status document_tune(document *d, const double value[SETTING_COUNT], fv_error *e)
{
    fv_settings *settings;
    FV_TRY(tuning_write(&d->tuning, value, &settings, e));
    FV_TRY(enforce(d, settings, e));
    memcpy(d->value, value, sizeof d->value);
    return FV_OK;
}

fv_status document_load_settings(document *d, const char *path, fv_error *e)
{
    return adopt(d, d->settings, path, e);
}

fv_status document_take_background(document *d, int frame, fv_error *e)
{
    const void *raw;
    FV_TRY(document_raw(d, frame, &raw, e));
    const size_t samples = (size_t)d->shape.samples;
    double *mean = malloc(samples * sizeof *mean);
    if (!mean)
        return fv_fail_memory(e);
    fv_frame_mean(&d->shape, raw, mean);
    const fv_status status = fv_settings_set_curve(d->tuning.given, "background", mean, samples, e);
    free(mean);
    FV_TRY(status);
    double value[SETTING_COUNT];
    memcpy(value, d->value, sizeof value);
    value[CONTROL_BACKGROUND] = BACKGROUND_FILE;
    return document_tune(d, value, e);
}

int document_frames(const document *d)
{
    const int64_t recorded = d->live ? d->window.frames : fv_recording_info(d->recording)->frames;
    return (int)(recorded / d->image.frames_per_image);
}

extent document_extent(const document *d)
{
    const int frames = document_frames(d);
    return (extent){{d->image.depth, d->image.lines, frames ? frames : 1},
                    {d->image.depth_step_um, d->image.line_step_um, d->image.frame_step_um},
                    d->shape.samples};
}

/* Live frames are grouped from the newest back. */
static int64_t first_recorded(const document *d, int frame)
{
    const int group = d->image.frames_per_image;
    return (int64_t)frame * group + d->window.frames % group;
}

int64_t document_origin(const document *d, int frame)
{
    return d->window.first + first_recorded(d, frame);
}

fv_status document_job(document *d, int frame, int most, bool wait, fv_job *out, fv_error *e)
{
    const bool on_gpu = d->compute->backend == FV_BACKEND_CUDA;
    const cache_request wanted = {first_recorded(d, frame), d->image.frames_per_image, most, wait};
    *out = (fv_job){.raw = d->host_raw,
                    .first_frame = document_origin(d, frame),
                    .order = FV_ORDER_LINES,
                    .raw_on_device = on_gpu && !d->live,
                    .image_on_device = on_gpu,
                    .stream = d->compute->stream};
    if (frame >= document_frames(d))
        return fv_fail(e, FV_ERR_FRAME, "waiting for frames");
    int images = 1;
    FV_TRY(d->live ? fv_recording_read(d->recording, wanted.first, wanted.group, d->host_raw, e)
                   : cache_get(d->cache, &wanted, &out->raw, &images, e));
    out->images = images;
    return FV_OK;
}

fv_status document_raw(document *d, int frame, const void **raw, fv_error *e)
{
    fv_job job;
    FV_TRY(document_job(d, frame, 1, true, &job, e));
    *raw = job.raw_on_device ? d->host_raw : job.raw;
    if (!job.raw_on_device)
        return FV_OK;
    FV_TRY(d->compute->ops->copy(d->compute, d->host_raw, job.raw, fv_frame_bytes(&d->shape), e));
    return d->compute->ops->wait(d->compute, e);
}

int document_raw_line(const document *d, int frame, int line)
{
    const int lines = d->image.lines;
    if (fv_settings_number(d->settings, "flip") != 0 && document_origin(d, frame) % 2)
        line = lines - 1 - line;
    if (fv_settings_number(d->settings, "sinusoidal") != 0 && lines > 1)
        line = (int)lround(acos(1 - 2.0 * line / (lines - 1)) / acos(-1) * (lines - 1));
    return line * (int)fv_settings_number(d->settings, "average-lines");
}
