#include "view/model/document.h"

#include "core/platform.h"
#include "settings/frames.h"
#include "settings/quantities.h"
#include "settings/scan_curve.h"
#include "stages/surfaces.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

fv_status document_fit_cache(document *d, fv_error *e)
{
    const fv_info *info = fv_recording_info(d->recording);
    const int own = fv_recon_image_info(d->recon)->frames_per_image;
    if (own > info->frames)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: one picture needs %d frames, but there are only %" PRId64
                       "; lower --average or --repeats",
                       info->name, own, info->frames);
    int group = own;
    while (d->other_group && group % d->other_group)
        group += own;
    if (d->live || (d->cache && fv_cache_suits(d->cache, group)))
        return FV_OK;
    const fv_cache_params params = {d->recording, d->device,    d->cache_bytes,
                                    group,        mailbox_ring, d->mailbox};
    fv_cache *fresh;
    FV_TRY(fv_cache_create(&params, &fresh, e));
    fv_cache_destroy(d->cache);
    d->cache = fresh;
    return FV_OK;
}

/* Takes over `settings`. */
static fv_status enforce(document *d, fv_settings *settings, fv_error *e)
{
    fv_status status = d->recon ? fv_recon_update(d->recon, settings, e)
                                : fv_recon_create_on(d->device, &d->shape, settings, &d->recon, e);
    if (status == FV_OK) {
        status = document_fit_cache(d, e);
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

/* The viewer's state takes these over, and it makes its own en face maps. */
static void drop_display(fv_settings *s)
{
    const fv_option *o;
    for (size_t i = 0; (o = fv_option_at(i)); i++)
        if (o->group == FV_GROUP_VIEWS)
            fv_settings_unset(s, o->key);
    static const char *const keys[] = {"enface", "slab", "colormap", "true-aspect"};
    for (size_t i = 0; i < FV_COUNT(keys); i++)
        fv_settings_unset(s, keys[i]);
}

/* Puts `given` in force, and makes it what the panel starts from. It may change them. */
static fv_status start_from(document *d, fv_settings *given, fv_error *e)
{
    FV_TRY(fv_settings_set(given, "backend", d->device->backend == FV_BACKEND_CUDA ? "cuda" : "cpu",
                           e));
    if (fv_scale_is((fv_output)fv_settings_number(given, "output"), FV_SCALE_COMPLEX)) {
        mailbox_notice(d->mailbox, "complex values cannot be drawn, so they are shown in dB");
        fv_settings_unset(given, "output");
    }
    int surfaces; /* which must stay when the viewer takes over `enface` */
    FV_TRY(fv_count_surfaces(given, &surfaces, e));
    if (fv_maps_surfaces(given))
        FV_TRY(fv_settings_set_numbers(given, "surfaces", &(double){surfaces}, 1, e));
    drop_display(given);
    fv_settings *copy;
    FV_TRY(fv_settings_copy(given, &copy, e));
    FV_TRY(enforce(d, copy, e));
    tuning_read(given, fv_recon_background(d->recon), d->value);
    tuning_release(&d->tuning);
    d->tuning.given = given;
    return FV_OK;
}

fv_status document_adopt(document *d, const fv_settings *settings, fv_error *e)
{
    fv_settings *given, *adopted = NULL;
    FV_TRY(fv_settings_copy(settings, &given, e));
    fv_settings_on_notice(given, mailbox_notice, d->mailbox);
    fv_status status = fv_settings_copy(settings, &adopted, e);
    if (status == FV_OK)
        status = start_from(d, given, e);
    fv_settings_destroy(status == FV_OK ? d->adopted : adopted);
    if (status == FV_OK)
        d->adopted = adopted;
    else
        fv_settings_destroy(given);
    return status;
}

/* A folder is often given with a slash at its end. */
static void take_name(document *d)
{
    char path[FV_PATH_MAX];
    const char *endpoint = d->live ? fv_live_endpoint(d->live) : "";
    snprintf(path, sizeof path, "%s", *endpoint ? endpoint : fv_recording_info(d->recording)->name);
    path[fv_path_trimmed(path)] = '\0';
    snprintf(d->name, sizeof d->name, "%.255s", d->live ? path : fv_path_name(path));
}

fv_status document_create(fv_recording *recording, fv_live *live, const stage *on, document **out,
                          fv_error *e)
{
    document *d = malloc(sizeof *d);
    if (!d)
        return fv_fail_memory(e);
    *d = (document){recording,
                    fv_recording_info(recording)->shape,
                    live,
                    .device = on->device,
                    on->cache_bytes,
                    on->volume_bytes,
                    on->mailbox};
    if (live)
        fv_arrivals_start(&d->arrivals, live, d->device);
    take_name(d);
    const fv_status status = document_adopt(d, fv_recording_settings(recording), e);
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
    fv_cache_destroy(d->cache);
    fv_arrivals_release(&d->arrivals);
    fv_buffer_destroy(d->device->backend, d->host_raw);
    fv_recon_destroy(d->recon);
    fv_settings_destroy(d->settings);
    fv_settings_destroy(d->adopted);
    tuning_release(&d->tuning);
    free(d);
}

fv_status document_tune(document *d, const double value[SETTING_COUNT], fv_error *e)
{
    fv_settings *settings;
    d->tuning.chose_background |= value[CONTROL_BACKGROUND] != d->value[CONTROL_BACKGROUND];
    FV_TRY(tuning_write(&d->tuning, value, &settings, e));
    FV_TRY(enforce(d, settings, e));
    memcpy(d->value, value, sizeof d->value);
    d->value[CONTROL_BACKGROUND] = tuning_background(fv_recon_background(d->recon));
    return FV_OK;
}

fv_status document_restore(document *d, const tuning *t, const double value[SETTING_COUNT],
                           fv_error *e)
{
    tuning copy;
    fv_settings *settings;
    fv_status status = tuning_copy(t, &copy, e);
    if (status == FV_OK)
        status = tuning_write(t, value, &settings, e);
    if (status == FV_OK)
        status = enforce(d, settings, e);
    tuning_release(status == FV_OK ? &d->tuning : &copy);
    FV_TRY(status);
    d->tuning = copy;
    memcpy(d->value, value, sizeof d->value);
    return FV_OK;
}

bool document_same_frames(const document *a, const document *b)
{
    const fv_option *o;
    for (size_t i = 0; (o = fv_option_at(i)); i++)
        if (o->group == FV_GROUP_LAYOUT && strcmp(fv_settings_text(a->settings, o->key),
                                                  fv_settings_text(b->settings, o->key)) != 0)
            return false;
    return memcmp(&a->shape, &b->shape, sizeof a->shape) == 0;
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

static int volume_frames(const document *d)
{
    return (int)fv_settings_number(d->settings, "volume-frames");
}

bool document_is_ring(const document *d)
{
    return d->live && volume_frames(d);
}

static int images_at_hand(const document *d)
{
    const int64_t recorded = d->live ? d->window.frames : fv_recording_info(d->recording)->frames;
    return (int)(recorded / d->image.frames_per_image);
}

int document_frames(const document *d)
{
    return document_is_ring(d) && images_at_hand(d) ? volume_frames(d) : images_at_hand(d);
}

/* Live frames are grouped from the newest back. With no volumes, each is flattened by itself. */
static fv_selection selection_of(const document *d)
{
    const int group = d->image.frames_per_image;
    const int64_t end = d->window.first + d->window.frames;
    const int64_t images = d->live ? end / group : images_at_hand(d);
    const int64_t all = d->live && fv_settings_number(d->settings, "flatten") != 0 ? 1 : images;
    return (fv_selection){sizeof(fv_selection), end % group, images,
                          volume_frames(d) ? volume_frames(d) : (int64_t)fmax((double)all, 1)};
}

int document_newest(const document *d)
{
    const int frames = larger(document_frames(d), 1);
    return document_is_ring(d) ? (int)((selection_of(d).images + frames - 1) % frames) : frames - 1;
}

extent document_extent(const document *d)
{
    const int frames = larger(document_is_ring(d) ? volume_frames(d) : document_frames(d), 1);
    return (extent){{d->image.depth, d->image.lines, frames},
                    {d->image.depth_step_um, d->image.line_step_um, d->image.frame_step_um},
                    d->shape.samples,
                    volume_frames(d) < frames ? volume_frames(d) : 0,
                    1000 * fv_column_step_s(d->settings),
                    fv_recon_surfaces(d->recon),
                    (int)fv_settings_number(d->settings, "slab-surface"),
                    fv_settings_given(d->settings, "slab-surface"),
                    {(d->image.first_depth - 0.5) / d->image.fft_size,
                     fv_settings_numbers(d->settings, "crop-lines").at[0], 0},
                    {1.0 / d->image.fft_size,
                     fv_settings_number(d->settings, "average-spectra") *
                         fv_settings_number(d->settings, "average-lines"),
                     d->image.frames_per_image},
                    d->image.first_depth,
                    d->image.fft_size / 2};
}

int64_t document_image(const document *d, int frame)
{
    const int64_t end = selection_of(d).images;
    if (!document_is_ring(d))
        return end - images_at_hand(d) + frame;
    return end - 1 - (document_newest(d) - frame + volume_frames(d)) % volume_frames(d);
}

int64_t document_origin(const document *d, int frame)
{
    return selection_of(d).first_frame + document_image(d, frame) * d->image.frames_per_image;
}

fv_status document_check_image(const document *d, int64_t image, fv_error *e)
{
    const int64_t end = selection_of(d).images;
    if (image < 0 || image >= end || !images_at_hand(d))
        return fv_fail(e, FV_ERR_FRAME, "waiting for frames");
    if (image < end - images_at_hand(d))
        return fv_fail(e, FV_ERR_FRAME, "this frame is no longer kept");
    return FV_OK;
}

fv_demand document_demand(document *d)
{
    d->arrivals.base.first = d->window.first;
    d->arrivals.base.end = d->window.first + d->window.frames;
    return (fv_demand){d->live ? &d->arrivals.base : fv_cache_supply(d->cache),
                       selection_of(d),
                       .order = FV_ORDER_LINES,
                       .image_on_device = d->device->backend == FV_BACKEND_CUDA,
                       .stream = d->device->stream,
                       .same_frames = true,
                       .progress = fv_recon_looks_around(d->recon) ? errand_progress : NULL,
                       .user = &d->errand};
}

fv_status document_work(document *d, errand_fn *work, void *user, fv_error *e)
{
    return fv_recon_looks_around(d->recon) ? errand_run(&d->errand, work, user, e) : work(user, e);
}

int document_ready(document *d, int64_t image, int most)
{
    const int group = d->image.frames_per_image;
    return d->live ? most : fv_cache_ready(d->cache, image * group, group, most);
}

fv_status document_raw(document *d, int frame, const void **raw, fv_error *e)
{
    FV_TRY(document_check_image(d, document_image(d, frame), e));
    fv_supply *supply = document_demand(d).supply;
    FV_TRY(supply->get(supply, document_origin(d, frame), 1, &(int){1}, raw, e));
    if (!supply->on_device)
        return FV_OK;
    const size_t bytes = fv_frame_bytes(&d->shape);
    if (!d->host_raw)
        FV_TRY(fv_buffer_create(d->device->backend, bytes, &d->host_raw, e));
    FV_TRY(d->device->ops->copy(d->device, d->host_raw, *raw, bytes, e));
    *raw = d->host_raw;
    return d->device->ops->wait(d->device, e);
}

int document_raw_line(const document *d, int frame, int line)
{
    fv_scan_curve curve; /* which is even if it does not fit */
    fv_scan_curve_of(d->settings, d->shape.lines, &curve, NULL);
    const int column = line * (int)fv_settings_number(d->settings, "average-lines");
    const int place = (int)lround(fv_scan_line_at(&curve, column));
    const bool even = fv_settings_number(d->settings, "flip-even") != 0;
    const bool mirrored = (even || fv_settings_number(d->settings, "flip") != 0) &&
                          document_origin(d, frame) % 2 != even;
    return mirrored ? d->shape.lines - 1 - place : place;
}
