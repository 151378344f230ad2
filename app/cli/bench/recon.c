/* The speed of reconstruction on the CPU, from memory to memory. */
#include "cli/bench/workload.h"
#include "core/error.h"
#include "core/platform.h"

#include <stdlib.h>

#define SAMPLES 1024

typedef struct trial {
    fv_settings *settings;
    fv_recon *recon;
    void *raw;
    fv_job job;
} trial;

static fv_status process(void *user, fv_error *e)
{
    trial *t = user;
    return fv_recon_process(t->recon, &t->job, e);
}

static fv_status time_threads(bench *b, trial *t, int threads, fv_error *e)
{
    FV_TRY(fv_settings_set_numbers(t->settings, "threads", &(double){threads}, 1, e));
    FV_TRY(fv_recon_update(t->recon, t->settings, e));
    FV_TRY(process(t, e));
    const float *last = t->job.image + (t->job.images - 1) * WORKLOAD_LINES * (SAMPLES / 2);
    FV_TRY(workload_check(SAMPLES, SAMPLES, last, t->job.order, e));
    char name[32], counted[160];
    snprintf(name, sizeof name, "cpu.threads.%d", threads);
    snprintf(counted, sizeof counted, "%d samples, " WORKLOAD_COUNTED "; memory to memory",
             SAMPLES);
    const bench_figure figure = {
        .name = name, .counted = counted, .baseline = threads > 1 ? "cpu.threads.1" : NULL};
    return workload_time(b, figure, t->job.images * WORKLOAD_LINES, process, t, e);
}

static fv_status measure(bench *b, trial *t, fv_error *e)
{
    const fv_shape shape = workload_shape(SAMPLES);
    const int frames = b->quick ? 2 : 64;
    FV_TRY(workload_settings(SAMPLES, &t->settings, e));
    FV_TRY(fv_settings_set(t->settings, "backend", "cpu", e));
    FV_TRY(fv_recon_create(&shape, t->settings, &t->recon, e));
    FV_TRY(fv_buffer_create(FV_BACKEND_CPU, frames * fv_frame_bytes(&shape), &t->raw, e));
    t->job = (fv_job){.raw = t->raw, .images = frames, .order = FV_ORDER_LINES};
    FV_TRY(fv_buffer_create(FV_BACKEND_CPU, frames * fv_recon_image_info(t->recon)->bytes,
                            (void **)&t->job.image, e));
    workload_fill(SAMPLES, t->raw, frames);
    const int most = bench_threads(b);
    for (int threads = 1; threads <= 2 && threads < most; threads++)
        FV_TRY(time_threads(b, t, threads, e));
    return time_threads(b, t, most, e);
}

int bench_threads(const bench *b)
{
    const int asked = (int)fv_settings_number(b->settings, "threads");
    return asked ? asked : fv_cpu_count();
}

fv_status bench_recon(bench *b, fv_error *e)
{
#if FV_HAVE_CUDA
    if (b->backend == FV_BACKEND_CUDA)
        FV_TRY(bench_recon_cuda(b, e));
#endif
    trial t = {0};
    const fv_status status = measure(b, &t, e);
    fv_buffer_destroy(FV_BACKEND_CPU, t.raw);
    fv_buffer_destroy(FV_BACKEND_CPU, t.job.image);
    fv_recon_destroy(t.recon);
    fv_settings_destroy(t.settings);
    return status;
}
