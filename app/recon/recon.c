/* The public face of reconstruction: checks arguments, picks a back end and hands it plans. */
#include "recon/backend.h"
#include "recon/trace.h"
#include "settings/settings.h"

#include <stdlib.h>

typedef enum backend_choice { AUTO, CUDA, CPU } backend_choice;

struct fv_recon {
    fv_plan *plan;
    const fv_backend_ops *ops;
    void *state;
    const char *fft;
};

static fv_status open_backend(fv_recon *r, fv_error *e)
{
    const fv_settings *s = r->plan->settings;
    const backend_choice choice = (backend_choice)fv_settings_int(s, "backend");
    if (choice != CPU) {
        fv_error cause;
        r->ops = &fv_cuda_ops;
        const fv_status status = r->ops->create(&r->state, &cause);
        if (status == FV_OK)
            return FV_OK;
        if (choice == CUDA || r->plan->fft != FV_FFT_AUTO)
            return fv_fail(e, status, "%s", cause.message);
        fv_notice(s, "using the CPU. %s", cause.message);
    }
    r->ops = &fv_cpu_ops;
    return r->ops->create(&r->state, e);
}

static fv_status configure(fv_recon *r, const fv_plan *plan, fv_error *e)
{
    if (r->ops->backend == FV_BACKEND_CPU && plan->fft != FV_FFT_AUTO)
        return fv_fail(e, FV_ERR_ARG, "--fft %s runs on the GPU; drop it or --backend cpu",
                       fv_settings_text(plan->settings, "fft"));
    FV_TRY(r->ops->configure(r->state, plan, e));
    r->fft = r->ops->backend == FV_BACKEND_CPU ? "cpu"
             : plan->fft == FV_FFT_FUSED       ? "fused"
                                               : "cufft";
    return FV_OK;
}

fv_status fv_recon_create(const fv_shape *shape, const fv_settings *settings, fv_recon **out,
                          fv_error *e)
{
    *out = NULL;
    fv_recon *r = calloc(1, sizeof *r);
    if (!r)
        return fv_fail_memory(e);
    fv_status status = fv_plan_create(shape, settings, &r->plan, e);
    if (status == FV_OK)
        status = open_backend(r, e);
    if (status == FV_OK)
        status = configure(r, r->plan, e);
    if (status == FV_OK)
        *out = r;
    else
        fv_recon_destroy(r);
    return status;
}

void fv_recon_destroy(fv_recon *r)
{
    if (!r)
        return;
    if (r->state)
        r->ops->destroy(r->state);
    fv_plan_destroy(r->plan);
    free(r);
}

fv_status fv_recon_update(fv_recon *r, const fv_settings *settings, fv_error *e)
{
    fv_plan *plan;
    FV_TRY(fv_plan_create(&r->plan->shape, settings, &plan, e));
    const fv_status status = configure(r, plan, e);
    fv_plan_destroy(status == FV_OK ? r->plan : plan);
    if (status == FV_OK)
        r->plan = plan;
    return status;
}

static fv_status check_job(const fv_recon *r, const fv_job *job, fv_error *e)
{
    if (!r || !job)
        return fv_fail(e, FV_ERR_ARG, "the reconstructor or the job is NULL");
    if (!job->raw || !job->image)
        return fv_fail(e, FV_ERR_ARG, "%s is NULL", job->raw ? "image" : "raw");
    if ((uintptr_t)job->raw % fv_type_bytes(r->plan->shape.type) ||
        (uintptr_t)job->image % sizeof(float))
        return fv_fail(e, FV_ERR_ARG, "raw or image is not aligned to the size of its values");
    if (job->images < 0 || job->images > FV_MAX_FRAMES)
        return fv_fail(e, FV_ERR_ARG, "images is %lld; expected 0 to %d", (long long)job->images,
                       FV_MAX_FRAMES);
    if (job->first_frame < 0)
        return fv_fail(e, FV_ERR_ARG, "first_frame is negative");
    if (job->order != FV_ORDER_ROWS && job->order != FV_ORDER_LINES)
        return fv_fail(e, FV_ERR_ARG, "order is %d; expected an fv_order", (int)job->order);
    if ((job->raw_on_device || job->image_on_device) && r->ops->backend != FV_BACKEND_CUDA)
        return fv_fail(e, FV_ERR_ARG, "the CPU back end cannot use memory on a device");
    return FV_OK;
}

fv_status fv_recon_process(fv_recon *r, const fv_job *job, fv_error *e)
{
    FV_TRY(check_job(r, job, e));
    return job->images ? r->ops->process(r->state, job, &r->fft, e) : FV_OK;
}

fv_job fv_job_part(const fv_plan *plan, const fv_job *job, int64_t first, int64_t images)
{
    const int64_t frame = first * plan->image.frames_per_image;
    fv_job part = *job;
    part.raw = (const char *)job->raw + (size_t)frame * fv_frame_bytes(&plan->shape);
    part.image += (size_t)first * (plan->image.bytes / sizeof(float));
    part.images = images < job->images - first ? images : job->images - first;
    part.first_frame += frame;
    return part;
}

const fv_image_info *fv_recon_image_info(const fv_recon *r)
{
    return &r->plan->image;
}

fv_backend fv_recon_backend(const fv_recon *r)
{
    return r->ops->backend;
}

const char *fv_recon_fft(const fv_recon *r)
{
    return r->fft;
}

const char *fv_recon_background(const fv_recon *r)
{
    static const char *const names[] = {"recorded", "mean", "rolling", "none", "file"};
    return names[r->plan->background];
}

fv_status fv_recon_trace(const fv_recon *r, const void *raw, int line, const fv_trace *out,
                         fv_error *e)
{
    return fv_plan_trace(r->plan, raw, line, out, e);
}

fv_status fv_recon_advise(const fv_recon *r, const void *raw, fv_error *e)
{
    return fv_plan_advise(r->plan, raw, e);
}

static const fv_backend_ops *ops_of(fv_backend backend)
{
    return backend == FV_BACKEND_CUDA ? &fv_cuda_ops : &fv_cpu_ops;
}

fv_status fv_buffer_create(fv_backend backend, size_t bytes, void **out, fv_error *e)
{
    *out = NULL;
    return ops_of(backend)->buffer_create(bytes ? bytes : 1, out, e);
}

void fv_buffer_destroy(fv_backend backend, void *buffer)
{
    if (buffer)
        ops_of(backend)->buffer_destroy(buffer);
}
