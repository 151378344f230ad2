#include "view/compute/compute.h"

#include "kernels/reduce_boxes.h"
#include "view/compute/check_cuda.h"

#include <stdio.h>
#include <stdlib.h>

/* Larger volumes take too long to recompute while a slider moves, and add nothing on screen. */
#define MOST_VOLUME_BYTES ((size_t)4 << 30)

typedef struct device {
    compute base;
    int number;
    cudaStream_t stream, load_stream;
} device;

static void destroy(compute *c)
{
    device *d = (device *)c;
    if (d->stream)
        (void)cudaStreamDestroy(d->stream);
    if (d->load_stream)
        (void)cudaStreamDestroy(d->load_stream);
    free(d);
}

static fv_status enter(compute *c, fv_error *e)
{
    return check_cuda(cudaSetDevice(((device *)c)->number), "select the device", e);
}

static fv_status allocate(size_t bytes, void **out, fv_error *e)
{
    *out = NULL;
    return check_cuda(cudaMalloc(out, bytes), "allocate; lower --cache or --volume-memory", e);
}

static void release(void *memory)
{
    if (memory)
        (void)cudaFree(memory);
}

static fv_status copy(compute *c, void *to, const void *from, size_t bytes, fv_error *e)
{
    return check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, c->stream), "copy", e);
}

static fv_status reduce(compute *c, const fv_boxes *boxes, const float *d_grid, float *d_out,
                        fv_error *e)
{
    return check_cuda(fv_reduce_boxes(*boxes, d_grid, d_out, c->stream), "reduce an image", e);
}

static fv_status wait(compute *c, fv_error *e)
{
    return check_cuda(cudaStreamSynchronize(c->stream), "finish an image", e);
}

static fv_status load(compute *c, void *d_to, const void *from, size_t bytes, fv_error *e)
{
    cudaStream_t stream = ((device *)c)->load_stream;
    const char *what = "upload a frame";
    FV_TRY(check_cuda(cudaMemcpyAsync(d_to, from, bytes, cudaMemcpyHostToDevice, stream), what, e));
    return check_cuda(cudaStreamSynchronize(stream), what, e);
}

static const compute_ops ops = {destroy, enter, allocate, release, copy, reduce, wait, load};

static fv_status start(device *d, fv_error *e)
{
    fv_device_info info;
    FV_TRY(fv_cuda_select(d->number, &info, e));
    FV_TRY(enter(&d->base, e));
    const char *what = "create a stream";
    FV_TRY(check_cuda(cudaStreamCreateWithFlags(&d->stream, cudaStreamNonBlocking), what, e));
    FV_TRY(check_cuda(cudaStreamCreateWithFlags(&d->load_stream, cudaStreamNonBlocking), what, e));
    size_t spare, total;
    FV_TRY(check_cuda(cudaMemGetInfo(&spare, &total), "measure its memory", e));
    snprintf(d->base.name, sizeof d->base.name, "%s", info.name);
    d->base.stream = d->stream;
    d->base.cache_bytes = spare / 2;
    d->base.volume_bytes = spare / 4 < MOST_VOLUME_BYTES ? spare / 4 : MOST_VOLUME_BYTES;
    return FV_OK;
}

fv_status compute_create_cuda(int number, compute **out, fv_error *e)
{
    device *d = calloc(1, sizeof *d);
    if (!d)
        return fv_fail_memory(e);
    *d = (device){.base = {.ops = &ops, .backend = FV_BACKEND_CUDA}, .number = number};
    const fv_status status = start(d, e);
    if (status == FV_OK)
        *out = &d->base;
    else
        destroy(&d->base);
    return status;
}
