/* The ways to ask for images. Each checks its arguments and becomes a demand. */
#include "engine/recon.h"

#include "io/clocked.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

fv_status fv_recon_demand(fv_recon *r, const fv_demand *d, fv_error *e)
{
    fv_device *device = r->device;
    int before;
    FV_TRY(device->ops->enter(device, &before, e));
    fv_status status = device->ops->begin(device, d->stream, e);
    if (status == FV_OK)
        status = device->ops->end(device, fv_chain_pull(r->chain, r->transform, d, e), e);
    return device->ops->leave(device, before, status, e);
}

static fv_status fill_with_nan(const fv_recon *r, const fv_demand *d, fv_error *e)
{
    const size_t bytes = r->chain->image.bytes;
    float *nans = d->image_on_device ? malloc(bytes) : d->image;
    if (!nans)
        return fv_fail_memory(e);
    for (size_t i = 0; i < bytes / sizeof *nans; i++)
        nans[i] = NAN;
    if (!d->image_on_device)
        return FV_OK;
    const fv_status status = r->device->ops->copy(r->device, d->image, nans, bytes, e);
    free(nans);
    return status;
}

/* Halves a span until its bad image is alone, since a stage with a halo is slow on single images. A
 * map's rows stay in their places, whichever flag is given. */
static fv_status read_around_bad(fv_recon *r, fv_demand d, int64_t *made, int64_t *bad, fv_error *e)
{
    const fv_settings *s = r->chain->plan->settings;
    const bool keep = fv_settings_int(s, "keep-bad") || d.among.as_maps;
    const size_t floats = r->chain->image.bytes / sizeof(float);
    const int64_t end = d.first + d.images;
    d.same_frames = true;
    for (*made = 0; d.first < end; d.first += d.images) {
        d.images = end - d.first < 2 * d.images ? end - d.first : 2 * d.images;
        fv_status status;
        while ((status = fv_recon_demand(r, &d, e)) == FV_ERR_FRAME && d.images > 1)
            d.images /= 2;
        if (status == FV_ERR_FRAME) {
            fv_notice(s, "%s: %s", keep ? "filled with NaN" : "left out", e->message);
            ++*bad;
            if (!keep)
                continue;
            FV_TRY(fill_with_nan(r, &d, e));
        } else {
            FV_TRY(status);
        }
        d.image += floats * (size_t)d.images;
        *made += d.images;
    }
    return FV_OK;
}

fv_status fv_recon_read(fv_recon *r, fv_recording *recording, fv_demand d, int64_t *made,
                        int64_t *bad, fv_error *e)
{
    const fv_settings *s = r->chain->plan->settings;
    fv_reading_start(&r->reading, recording, r->device);
    fv_reading_offer_packed(&r->reading);
    r->reading.d_stored = d.d_stored;
    r->reading.copies = d.seen && !d.d_stored;
    r->reading.part_bytes = fv_chain_part_bytes(r->chain, r->device, !d.d_stored);
    d.supply = &r->reading.base;
    const bool skips = made && fv_settings_int(s, "skip-bad");
    int64_t unasked;
    made = made ? made : &unasked;
    *made = d.images;
    const fv_status status = fv_recon_demand(r, &d, e);
    if (status == FV_ERR_FRAME && (fv_settings_int(s, "keep-bad") || skips))
        return read_around_bad(r, d, made, bad, e);
    return status;
}

static fv_status check_job(const fv_recon *r, const fv_job *job, const fv_info *recorded,
                           fv_error *e)
{
    if (!r || !job)
        return fv_fail(e, FV_ERR_ARG, "the reconstructor or the job is NULL");
    const bool needs_raw = !recorded || job->raw_on_device;
    const fv_type type = recorded ? recorded->stored_type : r->chain->plan->shape.type;
    if ((needs_raw && !job->raw) || !job->image)
        return fv_fail(e, FV_ERR_ARG, "%s is NULL", needs_raw && !job->raw ? "raw" : "image");
    if ((uintptr_t)job->raw % fv_type_bytes(type) || (uintptr_t)job->image % sizeof(float))
        return fv_fail(e, FV_ERR_ARG, "raw or image is not aligned to the size of its values");
    if (job->images < 0 || job->images > FV_MAX_FRAMES)
        return fv_fail(e, FV_ERR_ARG, "images is %lld; expected 0 to %d", (long long)job->images,
                       FV_MAX_FRAMES);
    if (job->first_frame < 0)
        return fv_fail(e, FV_ERR_ARG, "first_frame is negative");
    if (job->order != FV_ORDER_ROWS && job->order != FV_ORDER_LINES)
        return fv_fail(e, FV_ERR_ARG, "order is %d; expected an fv_order", (int)job->order);
    if ((job->raw_on_device || job->image_on_device) && r->device->backend != FV_BACKEND_CUDA)
        return fv_fail(e, FV_ERR_ARG, "the CPU back end cannot use memory on a device");
    return FV_OK;
}

static fv_demand demand_of(const fv_job *job, fv_supply *supply)
{
    return (fv_demand){.supply = supply,
                       .images = job->images,
                       .image = job->image,
                       .order = job->order,
                       .image_on_device = job->image_on_device,
                       .on_screen = job->on_screen,
                       .stream = job->stream};
}

fv_status fv_recon_process(fv_recon *r, const fv_job *job, fv_error *e)
{
    FV_TRY(check_job(r, job, NULL, e));
    fv_memory_supply supply =
        fv_supply_from_memory(job->raw, &r->chain->plan->shape, job->first_frame,
                              job->images * r->chain->image.frames_per_image, job->raw_on_device);
    supply.base.kind = FV_SUPPLY_PART;
    fv_demand d = demand_of(job, &supply.base);
    d.among = (fv_selection){sizeof d.among, job->first_frame, job->images, job->images};
    return job->images ? fv_recon_demand(r, &d, e) : FV_OK;
}

typedef struct filling {
    fv_recon *recon;
    const fv_task *task;
} filling;

static fv_status advise(void *user, int64_t frame, const void *raw, fv_error *e)
{
    (void)frame;
    fv_recon *r = ((filling *)user)->recon;
    r->advised = true;
    return fv_recon_advise(r, raw, e);
}

static bool tell(void *user, int64_t done, int64_t total)
{
    const fv_task *task = ((filling *)user)->task;
    return task->progress(task->user, done, total);
}

static fv_status check_task(const fv_recon *r, const fv_selection *among, const fv_task *task,
                            fv_error *e)
{
    if (!task || task->size != sizeof *task || !among || among->size != sizeof *among)
        return fv_fail(e, FV_ERR_ARG, "the selection or the task is NULL, or its size is not set");
    const fv_info *info = task->recording ? fv_recording_info(task->recording) : NULL;
    FV_TRY(check_job(r, &task->job, info, e));
    const int64_t frames = info ? info->frames : task->frames;
    if (task->first < 0 || task->first > among->images - task->job.images ||
        among->volume_images < 1 || among->first_frame < 0 || among->first_frame > frames ||
        among->images > (frames - among->first_frame) / r->chain->image.frames_per_image)
        return fv_fail(e, FV_ERR_ARG, "the task or the selection is not within the frames");
    if (info && memcmp(&info->shape, &r->chain->plan->shape, sizeof info->shape) != 0)
        return fv_fail(e, FV_ERR_ARG, "%s: its frames are not of the reconstructor's shape",
                       info->name);
    if (info && task->job.raw_on_device) {
        const fv_clocked *clocked = fv_recording_clocked(task->recording);
        if (!clocked || clocked->stored.type != info->stored_type)
            return fv_fail(e, FV_ERR_ARG,
                           "%s: its frames may be on the device only with a k-clock, and in a type "
                           "that occurs in memory",
                           info->name);
    } else if (info && task->job.image_on_device)
        return fv_fail(e, FV_ERR_ARG, "a recording's images go to host memory");
    return FV_OK;
}

fv_status fv_recon_fill(fv_recon *r, const fv_selection *among, const fv_task *task, fv_error *e)
{
    return fv_recon_fill_skipping(r, among, task, NULL, e);
}

fv_status fv_recon_fill_skipping(fv_recon *r, const fv_selection *among, const fv_task *task,
                                 int64_t *made, fv_error *e)
{
    FV_TRY(check_task(r, among, task, e));
    fv_memory_supply supply = fv_supply_from_memory(task->job.raw, &r->chain->plan->shape, 0,
                                                    task->frames, task->job.raw_on_device);
    fv_demand d = demand_of(&task->job, &supply.base);
    d.among = *among;
    d.first = task->first;
    d.d_stored = task->job.raw_on_device ? task->job.raw : NULL;
    d.seen = advise;
    d.seen_enough = &r->advised;
    d.progress = task->progress ? tell : NULL;
    d.user = &(filling){r, task};
    fv_error unheard;
    int64_t bad = 0;
    return task->recording ? fv_recon_read(r, task->recording, d, made, &bad, e ? e : &unheard)
                           : fv_recon_demand(r, &d, e);
}
