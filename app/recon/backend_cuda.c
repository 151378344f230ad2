/* The CUDA back end: keeps jobs in order, and streams host memory through the pipeline so that
 * upload, computing and download overlap. */
#include "recon/backend.h"
#include "recon/cuda/device.h"
#include "recon/cuda/pipeline.h"
#include "recon/cuda/staging.h"
#include "settings/settings.h"

#include <stdlib.h>

#define SLOT_BYTES ((size_t)32 << 20)

typedef enum slot_event { UPLOADED, COMPUTED, DOWNLOADED, SLOT_EVENTS } slot_event;

typedef struct slot {
    fv_device_buffer raw, image;
    cudaEvent_t events[SLOT_EVENTS];
} slot;

typedef struct cuda {
    int device;
    const fv_plan *plan;
    fv_pipeline *pipeline;
    cudaEvent_t last_job;
    cudaStream_t upload, download;
    slot slots[2];
    fv_staging staging;
} cuda;

/* Makes our device current, and gives the one to go back to. */
static fv_status enter(const cuda *c, int *before, fv_error *e)
{
    FV_TRY_CUDA(cudaGetDevice(before));
    if (*before != c->device)
        FV_TRY_CUDA(cudaSetDevice(c->device));
    return FV_OK;
}

static fv_status leave(const cuda *c, int before, fv_status status, fv_error *e)
{
    const cudaError_t back = before == c->device ? cudaSuccess : cudaSetDevice(before);
    return status != FV_OK ? status : fv_cuda_status(back, "cudaSetDevice", e);
}

static void destroy(void *state)
{
    cuda *c = state;
    int before = c->device;
    enter(c, &before, NULL);
    fv_pipeline_destroy(c->pipeline);
    fv_staging_release(&c->staging);
    for (slot *s = c->slots; s < c->slots + FV_COUNT(c->slots); s++) {
        fv_device_release(&s->raw);
        fv_device_release(&s->image);
        for (int i = 0; i < SLOT_EVENTS && s->events[i]; i++)
            cudaEventDestroy(s->events[i]);
    }
    if (c->last_job)
        cudaEventDestroy(c->last_job);
    if (c->upload)
        cudaStreamDestroy(c->upload);
    if (c->download)
        cudaStreamDestroy(c->download);
    leave(c, before, FV_OK, NULL);
    free(c);
}

static fv_status start(cuda *c, fv_error *e)
{
    FV_TRY(fv_pipeline_create(&c->pipeline, e));
    FV_TRY_CUDA(cudaEventCreateWithFlags(&c->last_job, cudaEventDisableTiming));
    FV_TRY_CUDA(cudaStreamCreateWithFlags(&c->upload, cudaStreamNonBlocking));
    FV_TRY_CUDA(cudaStreamCreateWithFlags(&c->download, cudaStreamNonBlocking));
    for (slot *s = c->slots; s < c->slots + FV_COUNT(c->slots); s++)
        for (int i = 0; i < SLOT_EVENTS; i++)
            FV_TRY_CUDA(cudaEventCreateWithFlags(&s->events[i], cudaEventDisableTiming));
    return FV_OK;
}

static fv_status create(void **state, fv_error *e)
{
    *state = NULL;
    int device;
    FV_TRY(fv_cuda_current(&device, e));
    cuda *c = calloc(1, sizeof *c);
    if (!c)
        return fv_fail_memory(e);
    c->device = device;
    const fv_status status = start(c, e);
    if (status == FV_OK)
        *state = c;
    else
        destroy(c);
    return status;
}

static fv_status configure(void *state, const fv_plan *plan, fv_error *e)
{
    cuda *c = state;
    int before;
    FV_TRY(enter(c, &before, e));
    const fv_status status = fv_pipeline_configure(c->pipeline, plan, e);
    if (status == FV_OK) {
        c->plan = plan;
        c->staging.threads = fv_settings_threads(plan->settings);
    }
    return leave(c, before, status, e);
}

static size_t raw_bytes(const cuda *c, int64_t images)
{
    return (size_t)images * c->plan->image.frames_per_image * fv_frame_bytes(&c->plan->shape);
}

static fv_status pass_through(cuda *c, slot *s, const fv_job *part, fv_error *e)
{
    const size_t image_bytes = (size_t)part->images * c->plan->image.bytes;
    fv_job job = *part;
    if (!part->raw_on_device) {
        FV_TRY(fv_device_reserve(&s->raw, raw_bytes(c, part->images), e));
        FV_TRY_CUDA(cudaStreamWaitEvent(c->upload, s->events[COMPUTED], 0));
        FV_TRY(fv_staging_upload(&c->staging, s->raw.d_memory, part->raw,
                                 raw_bytes(c, part->images), c->upload, e));
        FV_TRY_CUDA(cudaEventRecord(s->events[UPLOADED], c->upload));
        FV_TRY_CUDA(cudaStreamWaitEvent(job.stream, s->events[UPLOADED], 0));
        job.raw = s->raw.d_memory;
    }
    if (!part->image_on_device) {
        FV_TRY(fv_device_reserve(&s->image, image_bytes, e));
        FV_TRY_CUDA(cudaStreamWaitEvent(job.stream, s->events[DOWNLOADED], 0));
        job.image = s->image.d_memory;
    }
    FV_TRY(fv_pipeline_run(c->pipeline, &job, e));
    FV_TRY_CUDA(cudaEventRecord(s->events[COMPUTED], job.stream));
    if (!part->image_on_device) {
        FV_TRY_CUDA(cudaStreamWaitEvent(c->download, s->events[COMPUTED], 0));
        FV_TRY(
            fv_staging_download(&c->staging, part->image, job.image, image_bytes, c->download, e));
        FV_TRY_CUDA(cudaEventRecord(s->events[DOWNLOADED], c->download));
    }
    return FV_OK;
}

static fv_status stream_through(cuda *c, const fv_job *job, fv_error *e)
{
    const size_t in = raw_bytes(c, 1), out = c->plan->image.bytes;
    const int64_t step = fv_images_within(SLOT_BYTES, in > out ? in : out);
    fv_status status = FV_OK;
    for (int64_t first = 0; first < job->images && status == FV_OK; first += step) {
        const fv_job part = fv_job_part(c->plan, job, first, step);
        status = pass_through(c, &c->slots[first / step % 2], &part, e);
    }
    /* Also after a failure, since the caller may then free its memory. */
    const cudaError_t uploaded = cudaStreamSynchronize(c->upload);
    const cudaError_t downloaded = cudaStreamSynchronize(c->download);
    FV_TRY(status);
    return fv_cuda_status(uploaded != cudaSuccess ? uploaded : downloaded, "a copy", e);
}

static fv_status run(cuda *c, const fv_job *job, fv_error *e)
{
    /* Jobs share the pipeline's memory, so each waits for the one before, on whatever stream. */
    FV_TRY_CUDA(cudaStreamWaitEvent(job->stream, c->last_job, 0));
    FV_TRY(job->raw_on_device && job->image_on_device ? fv_pipeline_run(c->pipeline, job, e)
                                                      : stream_through(c, job, e));
    FV_TRY_CUDA(cudaEventRecord(c->last_job, job->stream));
    return FV_OK;
}

static fv_status process(void *state, const fv_job *job, const char **fft, fv_error *e)
{
    cuda *c = state;
    int before;
    FV_TRY(enter(c, &before, e));
    *fft = fv_pipeline_fuses(c->pipeline, job) ? "fused" : "cufft";
    return leave(c, before, run(c, job, e), e);
}

static fv_status buffer_create(size_t bytes, void **out, fv_error *e)
{
    FV_TRY_CUDA(cudaHostAlloc(out, bytes, cudaHostAllocPortable));
    return FV_OK;
}

static void buffer_destroy(void *buffer)
{
    cudaFreeHost(buffer);
}

const fv_backend_ops fv_cuda_ops = {
    .backend = FV_BACKEND_CUDA,
    .create = create,
    .destroy = destroy,
    .configure = configure,
    .process = process,
    .buffer_create = buffer_create,
    .buffer_destroy = buffer_destroy,
};
