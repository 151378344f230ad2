#include "view/model/volume.h"

#include "core/platform.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_SIDE 4096
#define LONGEST_BLOCK_SIDE 256 /* the least that OpenGL 3.3 promises for a 3D texture */
#define BLOCK_VOXELS (8 << 20)
#define SAMPLED_SIDE 48     /* of the en face view, for its range */
#define CLIPPED_SHARE 0.005 /* at each end of that range */

#define WORK_S 0.02         /* between looks at the events */
#define REFRESH_S 0.4       /* between pictures of a volume that is still filling */
#define CPU_BATCH (1 << 21) /* samples in one job */
#define GPU_BATCH (1 << 28)

volume volume_empty(void)
{
    return (volume){.section = {.flat = AXIS_LINE},
                    .enface = {.flat = AXIS_DEPTH},
                    .block = {.flat = AXIS_COUNT}};
}

void volume_release(volume *v)
{
    if (v->compute) {
        v->compute->ops->release(v->voxels.values);
        v->compute->ops->release(v->frame.values);
        picture_release(&v->section);
        picture_release(&v->enface);
        picture_release(&v->block);
    }
    const int64_t version = v->voxels.version;
    *v = volume_empty();
    v->voxels.version = version + 1; /* so that nothing drawn from the old voxels is kept */
}

/* Factors that bring `size` within both limits, by shortening the longest side again and again. */
static void choose_factors(const int size[AXIS_COUNT], int longest, double most_values,
                           int factor[AXIS_COUNT])
{
    for (axis a = 0; a < AXIS_COUNT; a++)
        factor[a] = divide_up(size[a], longest);
    for (;;) {
        double values = 1;
        axis widest = 0;
        for (axis a = 0; a < AXIS_COUNT; a++) {
            values *= divide_up(size[a], factor[a]);
            if (divide_up(size[a], factor[a]) >= divide_up(size[widest], factor[widest]))
                widest = a;
        }
        if (values <= fmax(most_values, 1))
            return;
        factor[widest]++;
    }
}

bool volume_reduced(const volume *v)
{
    const int *factor = v->voxels.factor;
    return factor[AXIS_DEPTH] > 1 || factor[AXIS_LINE] > 1 || factor[AXIS_FRAME] > 1;
}

bool volume_complete(const volume *v)
{
    return v->voxels.values && v->done == v->voxels.size[AXIS_FRAME];
}

static fv_status allocate(const volume *v, grid *g, fv_error *e)
{
    void *values;
    FV_TRY(v->compute->ops->allocate(grid_bytes(g), &values, e));
    g->values = values;
    return FV_OK;
}

static fv_status fit_voxels(volume *v, const document *d, fv_error *e)
{
    const extent wanted = document_extent(d);
    if (v->voxels.values && v->output == d->image.output &&
        memcmp(wanted.size, v->extent.size, sizeof wanted.size) == 0)
        return FV_OK;
    volume_release(v);
    v->compute = d->compute;
    v->extent = wanted;
    v->output = d->image.output;
    choose_factors(wanted.size, (int)fmin(LONGEST_SIDE, gl_integer(GL_MAX_TEXTURE_SIZE)),
                   (double)d->compute->volume_bytes / sizeof(float), v->voxels.factor);
    for (axis a = 0; a < AXIS_COUNT; a++)
        v->voxels.size[a] = divide_up(wanted.size[a], v->voxels.factor[a]);
    v->frame = (grid){NULL, {d->image.depth, d->image.lines, 1}, {1, 1, 1}, 1};
    if (volume_reduced(v))
        FV_TRY(allocate(v, &v->frame, e));
    return allocate(v, &v->voxels, e);
}

/* With no values to reduce, the voxels become NaN. */
static fv_status reduce_frame(volume *v, bool has_values, float *into, fv_error *e)
{
    fv_boxes b = grid_boxes(&v->frame);
    for (axis a = AXIS_DEPTH; a <= AXIS_LINE; a++)
        boxes_cover(&b, a, 0, v->frame.size[a], v->voxels.factor[a]);
    b.axis[AXIS_FRAME].extent = has_values;
    return v->compute->ops->reduce(v->compute, &b, v->frame.values, into, e);
}

static int batch_size(const volume *v, const document *d)
{
    const double samples = (double)d->shape.samples * d->shape.lines * d->image.frames_per_image;
    const double batch = v->compute->backend == FV_BACKEND_CUDA ? GPU_BATCH : CPU_BATCH;
    return volume_reduced(v) ? 1
                             : (int)clamp(batch / samples, 1, v->voxels.size[AXIS_FRAME] - v->done);
}

static fv_status compute_batch(volume *v, document *d, scan *shown, fv_error *e)
{
    const int *size = v->voxels.size, frame = v->done * v->voxels.factor[AXIS_FRAME];
    float *into = v->voxels.values + (size_t)v->done * size[AXIS_LINE] * size[AXIS_DEPTH];
    fv_job job;
    const fv_status status = document_job(d, frame, batch_size(v, d), false, &job, e);
    v->starved = status == FV_OK && job.images == 0;
    if (status == FV_ERR_FRAME) {
        scan_mark_bad(shown, frame, document_frames(d));
        v->done++;
        return reduce_frame(v, false, into, e);
    }
    if (status != FV_OK || v->starved)
        return status;
    job.image = volume_reduced(v) ? v->frame.values : into;
    FV_TRY(fv_recon_process(d->recon, &job, e));
    v->fft = fv_recon_fft(d->recon);
    v->done += (int)job.images;
    if (volume_reduced(v))
        FV_TRY(reduce_frame(v, true, into, e));
    return v->compute->ops->wait(v->compute, e);
}

/* Until new frames replace them, those of the old settings stay on screen. */
static fv_status fill(volume *v, document *d, scan *shown, fv_error *e)
{
    const double start = fv_seconds();
    if (v->settings_version != d->version) {
        v->settings_version = d->version;
        v->done = 0;
        v->refresh_s = 0;
    }
    if (volume_complete(v))
        return FV_OK;
    if (v->refresh_s == 0)
        v->refresh_s = start + REFRESH_S;
    do
        FV_TRY(compute_batch(v, d, shown, e));
    while (!volume_complete(v) && !v->starved && fv_seconds() < start + WORK_S);
    if (volume_complete(v) || start > v->refresh_s) {
        v->voxels.frames_filled = (int)fmax(v->voxels.frames_filled, v->done);
        v->voxels.version++;
        v->refresh_s = 0; /* the time to draw them does not count */
    }
    return FV_OK;
}

static fv_boxes pane_boxes(const volume *v, const state *view, pane p)
{
    fv_boxes b = grid_boxes(&v->voxels);
    const span slab = state_slab(view);
    const int line = view->cross[AXIS_LINE];
    if (p == PANE_SECTION) {
        boxes_gather(&b, &v->voxels, AXIS_LINE, line, line + 1);
    } else {
        boxes_gather(&b, &v->voxels, AXIS_DEPTH, (int)slab.from, (int)slab.to);
        b.maximum = view->value[CONTROL_PROJECTION] == PROJECTION_MAXIMUM;
    }
    return b;
}

/* A maximum along the rays must not lose a thin layer to a mean before it. Doppler has two signs.
 */
static fv_boxes block_boxes(const volume *v, const state *view)
{
    fv_boxes b = grid_boxes(&v->voxels);
    b.maximum =
        view->value[CONTROL_RENDERING] == RENDERING_MAXIMUM && v->output != FV_OUTPUT_DOPPLER;
    int factor[AXIS_COUNT];
    choose_factors(v->voxels.size, LONGEST_BLOCK_SIDE, BLOCK_VOXELS, factor);
    for (axis a = 0; a < AXIS_COUNT; a++)
        boxes_cover(&b, a, 0, v->voxels.size[a], factor[a]);
    return b;
}

static int compare(const void *a, const void *b)
{
    const float p = *(const float *)a, q = *(const float *)b;
    return (p > q) - (p < q);
}

static fv_status choose_enface_range(volume *v, fv_boxes b, float *sample, fv_error *e)
{
    for (axis a = AXIS_LINE; a <= AXIS_FRAME; a++)
        boxes_spread(&b, a, (span){0, v->voxels.size[a]}, SAMPLED_SIDE);
    FV_TRY(v->compute->ops->reduce(v->compute, &b, v->voxels.values, sample, e));
    FV_TRY(v->compute->ops->wait(v->compute, e));
    size_t count = 0;
    for (size_t i = 0; i < fv_boxes_count(&b); i++)
        if (isfinite(sample[i]))
            sample[count++] = sample[i];
    qsort(sample, count, sizeof *sample, compare);
    const size_t clipped = (size_t)(CLIPPED_SHARE * (double)count);
    span range = count ? (span){sample[clipped], sample[count - 1 - clipped]} : (span){0, 0};
    if (v->output == FV_OUTPUT_DOPPLER) {
        range.to = fmax(fabs(range.from), fabs(range.to));
        range.from = -range.to;
    }
    v->enface_range = range;
    return FV_OK;
}

fv_status volume_update(volume *v, document *d, pixel_buffer *pixels, const state *view,
                        scan *shown, fv_error *e)
{
    FV_TRY(fit_voxels(v, d, e));
    FV_TRY(fill(v, d, shown, e));
    const fv_boxes section = pane_boxes(v, view, PANE_SECTION),
                   enface = pane_boxes(v, view, PANE_ENFACE), block = block_boxes(v, view);
    if (!picture_holds(&v->enface, &v->voxels, &enface))
        FV_TRY(choose_enface_range(v, enface, shown->scratch, e));
    FV_TRY(picture_update(&v->section, pixels, &v->voxels, &section, e));
    FV_TRY(picture_update(&v->enface, pixels, &v->voxels, &enface, e));
    return picture_update(&v->block, pixels, &v->voxels, &block, e);
}

fv_status volume_read(const volume *v, const state *view, spot where, float *out, fv_error *e)
{
    fv_boxes b = pane_boxes(v, view, where.pane);
    for (int side = ACROSS; side <= DOWN; side++) {
        const axis a = pane_axis(where.pane, side);
        boxes_gather(&b, &v->voxels, a, where.at[a], where.at[a] + 1);
    }
    FV_TRY(v->compute->ops->reduce(v->compute, &b, v->voxels.values, out, e));
    return v->compute->ops->wait(v->compute, e);
}
