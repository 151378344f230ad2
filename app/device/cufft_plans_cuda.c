#include "device/cufft_plans.h"

#include "device/cufft_library.h"

#include <cufft.h>
#include <stdlib.h>

typedef struct plan {
    int size, lines; /* 0 for an empty place */
    cufftHandle handle;
    size_t work_bytes;
    uint64_t last_use;
} plan;

struct fv_cufft {
    cufftResult (*create)(cufftHandle *);
    cufftResult (*set_auto_allocation)(cufftHandle, int);
    cufftResult (*make_plan)(cufftHandle, int, cufftType, int, size_t *);
    cufftResult (*set_work_area)(cufftHandle, void *);
    cufftResult (*set_stream)(cufftHandle, cudaStream_t);
    cufftResult (*execute)(cufftHandle, cufftComplex *, cufftComplex *, int);
    cufftResult (*destroy)(cufftHandle);
    plan plans[12]; /* on screen, a full batch, a last one, a spare; and a k-clock's two of each */
    uint64_t uses;
    fv_buffer work;
};

static bool find_calls(fv_cufft *c, void *library)
{
    return fv_library_find(library, "cufftCreate", &c->create) &&
           fv_library_find(library, "cufftSetAutoAllocation", &c->set_auto_allocation) &&
           fv_library_find(library, "cufftMakePlan1d", &c->make_plan) &&
           fv_library_find(library, "cufftSetWorkArea", &c->set_work_area) &&
           fv_library_find(library, "cufftSetStream", &c->set_stream) &&
           fv_library_find(library, "cufftExecC2C", &c->execute) &&
           fv_library_find(library, "cufftDestroy", &c->destroy);
}

fv_status fv_cufft_create(fv_cufft **out, fv_error *e)
{
    *out = NULL;
    fv_cufft_library library;
    FV_TRY(fv_cufft_load(&library, e));
    *out = calloc(1, sizeof **out);
    if (!*out)
        return fv_fail_memory(e);
    if (find_calls(*out, library.handle))
        return FV_OK;
    free(*out);
    *out = NULL;
    return fv_fail(e, FV_ERR_UNAVAILABLE,
                   "CUDA is not available: %s lacks calls of cuFFT; replace it", library.path);
}

static void forget(const fv_cufft *c, plan *p)
{
    if (p->size)
        c->destroy(p->handle);
    *p = (plan){0};
}

void fv_cufft_destroy(fv_cufft *c, const fv_device *d)
{
    if (!c)
        return;
    for (size_t i = 0; i < FV_COUNT(c->plans); i++)
        forget(c, &c->plans[i]);
    fv_device_release(d, &c->work);
    free(c);
}

/* The plan for these sizes, or else the place that was used least lately. */
static plan *place_for(fv_cufft *c, int size, int lines)
{
    plan *oldest = c->plans;
    for (plan *p = c->plans; p < c->plans + FV_COUNT(c->plans); p++) {
        if (p->size == size && p->lines == lines)
            return p;
        if (p->last_use < oldest->last_use)
            oldest = p;
    }
    return oldest;
}

static cufftResult make(const fv_cufft *c, plan *p, int size, int lines)
{
    cufftResult result = c->create(&p->handle);
    if (result != CUFFT_SUCCESS)
        return result;
    p->size = size;
    p->lines = lines;
    result = c->set_auto_allocation(p->handle, false);
    if (result == CUFFT_SUCCESS)
        result = c->make_plan(p->handle, size, CUFFT_C2C, lines, &p->work_bytes);
    if (result != CUFFT_SUCCESS)
        forget(c, p);
    return result;
}

fv_status fv_cufft_forward(fv_cufft *c, const fv_device *d, void *d_lines, int size, int lines,
                           fv_error *e)
{
    cudaStream_t stream = d->stream;
    plan *p = place_for(c, size, lines);
    cufftResult result = CUFFT_SUCCESS;
    if (p->size != size || p->lines != lines) {
        if (p->size)
            FV_TRY_CUDA(cudaStreamSynchronize(stream));
        forget(c, p);
        result = make(c, p, size, lines);
        /* Planning uploads tables on the default stream, which `stream` may not wait for. */
        FV_TRY_CUDA(cudaStreamSynchronize(NULL));
    }
    p->last_use = ++c->uses;
    FV_TRY(fv_device_reserve(d, &c->work, p->work_bytes, e));
    if (result == CUFFT_SUCCESS && p->work_bytes)
        result = c->set_work_area(p->handle, c->work.memory);
    if (result == CUFFT_SUCCESS)
        result = c->set_stream(p->handle, stream);
    if (result == CUFFT_SUCCESS)
        result = c->execute(p->handle, d_lines, d_lines, CUFFT_FORWARD);
    if (result == CUFFT_SUCCESS)
        return FV_OK;
    return fv_fail(e, result == CUFFT_ALLOC_FAILED ? FV_ERR_MEMORY : FV_ERR_DEVICE,
                   "cannot compute %d FFTs of %d samples (cuFFT error %d); check the GPU's free "
                   "memory, or give --backend cpu",
                   lines, size, (int)result);
}
