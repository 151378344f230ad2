#include "view/compute/compute.h"

#include "core/error.h"
#include "core/pool.h"

#include <stdlib.h>
#include <string.h>

typedef struct cpu {
    compute base;
    fv_pool *pool;
} cpu;

typedef struct reduction {
    const fv_boxes *boxes;
    const float *grid;
    float *out;
} reduction;

static void destroy(compute *c)
{
    fv_pool_destroy(((cpu *)c)->pool);
    free(c);
}

static fv_status do_nothing(compute *c, fv_error *e)
{
    (void)c, (void)e;
    return FV_OK;
}

static fv_status allocate(size_t bytes, void **out, fv_error *e)
{
    *out = malloc(bytes);
    return *out ? FV_OK : fv_fail_memory(e);
}

static fv_status copy(compute *c, void *to, const void *from, size_t bytes, fv_error *e)
{
    (void)c, (void)e;
    memcpy(to, from, bytes);
    return FV_OK;
}

static void reduce_row(void *user, int64_t row, int worker)
{
    (void)worker;
    const reduction *r = user;
    const fv_boxes b = *r->boxes;
    float *out = r->out + row * b.axis[0].count;
    int index[3] = {0, (int)(row % b.axis[1].count), (int)(row / b.axis[1].count)};
    for (; index[0] < b.axis[0].count; index[0]++)
        out[index[0]] = fv_box_result(&b, fv_box_gather(&b, r->grid, index, 0, 1));
}

static fv_status reduce(compute *c, const fv_boxes *boxes, const float *values, float *out,
                        fv_error *e)
{
    (void)e;
    fv_pool_run(((cpu *)c)->pool, (int64_t)boxes->axis[1].count * boxes->axis[2].count, reduce_row,
                &(reduction){boxes, values, out});
    return FV_OK;
}

static const compute_ops ops = {destroy, do_nothing, allocate,   free,
                                copy,    reduce,     do_nothing, copy};

fv_status compute_create_cpu(int threads, compute **out, fv_error *e)
{
    cpu *c = calloc(1, sizeof *c);
    if (!c)
        return fv_fail_memory(e);
    c->base = (compute){.ops = &ops,
                        .backend = FV_BACKEND_CPU,
                        .name = "CPU",
                        .cache_bytes = (size_t)128 << 20,
                        .volume_bytes = (size_t)192 << 20};
    const fv_status status = fv_pool_create(threads, &c->pool, e);
    if (status == FV_OK)
        *out = &c->base;
    else
        free(c);
    return status;
}
