/* The speed of reconstruction on the GPU, beside the card's limits. */
#include "cli/bench/workload.h"
#include "core/error.h"

#include <cuda_runtime_api.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LONGEST 4096
#define REPEATS                                                                                    \
    4 /* jobs queued back to back in one run, so that the wait at its end counts little */

#define TRY_CUDA(call)                                                                             \
    FV_TRY((call) == cudaSuccess ? FV_OK                                                           \
                                 : fv_fail(e, FV_ERR_DEVICE, "the benchmark failed: %s",           \
                                           cudaGetErrorString(cudaGetLastError())))

typedef struct trial {
    bench *b;
    int frames, samples, fft_size;
    void *pinned, *d_raw, *d_image;
    float *got, *want; /* the last frame, from the GPU and from the CPU */
    fv_settings *settings;
    fv_recon *recon;
    const void *source; /* pinned or d_raw */
} trial;

static size_t raw_bytes(const trial *t)
{
    return (size_t)t->frames * WORKLOAD_LINES * t->samples * sizeof(uint16_t);
}

static fv_status copy(void *user, fv_error *e)
{
    const trial *t = user;
    for (int i = 0; i < REPEATS; i++)
        TRY_CUDA(cudaMemcpyAsync(t->d_image, t->source, raw_bytes(t), cudaMemcpyDefault, NULL));
    TRY_CUDA(cudaStreamSynchronize(NULL));
    return FV_OK;
}

static fv_status process(void *user, fv_error *e)
{
    const trial *t = user;
    const fv_job job = {.raw = t->source,
                        .image = t->d_image,
                        .images = t->frames,
                        .order = FV_ORDER_LINES,
                        .raw_on_device = t->source == t->d_raw,
                        .image_on_device = true};
    for (int i = 0; i < REPEATS; i++)
        FV_TRY(fv_recon_process(t->recon, &job, e));
    TRY_CUDA(cudaStreamSynchronize(NULL));
    return FV_OK;
}

static fv_status create_recon(trial *t, const char *backend, const char *fft, fv_error *e)
{
    const fv_shape shape = workload_shape(t->samples);
    fv_recon_destroy(t->recon);
    t->recon = NULL;
    FV_TRY(fv_settings_set(t->settings, "backend", backend, e));
    FV_TRY(fv_settings_set(t->settings, "fft", fft, e));
    return fv_recon_create(&shape, t->settings, &t->recon, e);
}

/* The last frame must show the mirrors, and agree with the CPU to 1e-4. */
static fv_status check(trial *t, const char *fft, fv_error *e)
{
    const size_t pixels = (size_t)WORKLOAD_LINES * (t->fft_size / 2);
    const fv_job job = {.raw = t->pinned, .image = t->want, .images = 1, .order = FV_ORDER_LINES};
    FV_TRY(create_recon(t, "cpu", "auto", e));
    FV_TRY(fv_recon_process(t->recon, &job, e));
    FV_TRY(create_recon(t, "cuda", fft, e));
    TRY_CUDA(cudaMemset(t->d_image, 0xff, t->frames * pixels * sizeof(float)));
    FV_TRY(process(t, e));
    TRY_CUDA(cudaMemcpy(t->got, (float *)t->d_image + (t->frames - 1) * pixels,
                        pixels * sizeof(float), cudaMemcpyDeviceToHost));
    double miss = 0, energy = 0;
    for (size_t i = 0; i < pixels; i++) {
        const double want = powf(10, t->want[i] / 20), difference = powf(10, t->got[i] / 20) - want;
        miss += difference * difference;
        energy += want * want;
    }
    if (!(sqrt(miss / energy) <= 1e-4))
        return fv_fail(e, FV_ERR_DEVICE,
                       "the result is wrong: %s is %g off the CPU; please report it", fft,
                       sqrt(miss / energy));
    return workload_check(t->samples, t->fft_size, t->got, FV_ORDER_LINES, e);
}

/* With no `fft`, this times a copy of the raw data. */
static fv_status measure(trial *t, const char *kind, const char *fft, const char *baseline,
                         const char *what, fv_error *e)
{
    char name[32], baseline_name[32], counted[200];
    snprintf(name, sizeof name, "%s.%d", kind, t->samples);
    snprintf(baseline_name, sizeof baseline_name, "%s.%d", baseline, t->samples);
    const int lines = t->frames * WORKLOAD_LINES;
    if (fft) {
        snprintf(counted, sizeof counted, "%d lines, FFT of %d, " WORKLOAD_COUNTED "; %s", lines,
                 t->fft_size, what);
        const fv_status status = check(t, fft, e);
        if (status == FV_ERR_UNAVAILABLE)
            cli_notice(NULL, e->message);
        if (status != FV_OK)
            return status == FV_ERR_UNAVAILABLE ? FV_OK : status;
    }
    const bench_figure figure = {
        .name = name, .counted = fft ? counted : what, .baseline = baseline_name};
    return workload_time(t->b, figure, (int64_t)REPEATS * lines, fft ? process : copy, t, e);
}

static fv_status measure_length(trial *t, fv_error *e)
{
    fv_settings_destroy(t->settings);
    FV_TRY(workload_settings(t->samples, &t->settings, e));
    FV_TRY(fv_settings_set_numbers(t->settings, "fft-size", &(double){t->fft_size}, 1, e));
    workload_fill(t->samples, t->pinned, t->frames);
    TRY_CUDA(cudaMemcpy(t->d_raw, t->pinned, raw_bytes(t), cudaMemcpyHostToDevice));

    t->source = t->d_raw;
    if (t->samples == t->fft_size)
        FV_TRY(measure(t, "memory", NULL, "", "the limit: a copy of the raw data on the GPU", e));
    FV_TRY(measure(t, "cufft", "cufft", "", "data on the GPU, three passes", e));
    FV_TRY(measure(t, "fused", "fused", "cufft", "data on the GPU, one kernel", e));
    if (t->samples != 1024 && t->samples != 2048)
        return FV_OK;
    t->source = t->pinned;
    FV_TRY(measure(t, "pcie", NULL, "", "the limit: an upload from pinned memory", e));
    FV_TRY(measure(t, "pinned", "auto", "pcie", "from pinned memory, result left on the GPU", e));
    t->source = t->d_raw;
    FV_TRY(fv_settings_set(t->settings, "background", "mean", e));
    return measure(t, "mean", "auto", "cufft", "data on the GPU, mean of each 512 lines", e);
}

static fv_status measure_all(trial *t, fv_error *e)
{
    static const int lengths[][2] = {
        {512, 512}, {1024, 1024}, {1664, 2048}, {2048, 2048}, {LONGEST, LONGEST}};
    const size_t frame_bytes = (size_t)WORKLOAD_LINES * LONGEST * 2; /* raw, and in dB too */
    size_t free_bytes, total_bytes;
    TRY_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    while (t->frames > 2 && 3 * frame_bytes * t->frames > free_bytes)
        t->frames /= 2;
    t->got = malloc(frame_bytes);
    t->want = malloc(frame_bytes);
    if (!t->got || !t->want)
        return fv_fail_memory(e);
    FV_TRY(fv_buffer_create(FV_BACKEND_CUDA, t->frames * frame_bytes, &t->pinned, e));
    TRY_CUDA(cudaMalloc(&t->d_raw, t->frames * frame_bytes));
    TRY_CUDA(cudaMalloc(&t->d_image, t->frames * frame_bytes));
    for (size_t i = 0; i < FV_COUNT(lengths); i++) {
        t->samples = lengths[i][0];
        t->fft_size = lengths[i][1];
        FV_TRY(measure_length(t, e));
    }
    return FV_OK;
}

fv_status bench_recon_cuda(bench *b, fv_error *e)
{
    trial t = {.b = b, .frames = b->quick ? 2 : 256};
    const fv_status status = measure_all(&t, e);
    fv_recon_destroy(t.recon);
    fv_settings_destroy(t.settings);
    fv_buffer_destroy(FV_BACKEND_CUDA, t.pinned);
    cudaFree(t.d_raw);
    cudaFree(t.d_image);
    free(t.got);
    free(t.want);
    return status;
}
