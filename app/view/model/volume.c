#include "view/model/volume.h"

#include "core/platform.h"
#include "settings/quantities.h"

#include <stdlib.h>

#define LONGEST_SIDE 4096
#define LONGEST_BLOCK_SIDE 256 /* the least that OpenGL 3.3 promises for a 3D texture */
#define BLOCK_VOXELS (8 << 20)
#define LONGEST_FINE_SIDE 1024 /* of the 3D view when it is saved */
#define FINE_VOXELS (32 << 20)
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
    if (v->ring.device) {
        picture_release(&v->section);
        picture_release(&v->enface);
        picture_release(&v->block);
        layers_release(&v->layers, v->ring.device);
    }
    fv_volume_release(&v->ring);
    const fv_volume ring = v->ring;
    *v = volume_empty();
    v->ring = ring;
}

bool volume_complete(const volume *v)
{
    return v->ring.voxels.values && v->shown >= v->to;
}

ready_frame volume_frame(const volume *v, const document *d, int frame)
{
    const grid *g = &v->ring.voxels;
    if (!g->values || d->live || v->settings_version != d->version || fv_volume_reduced(&v->ring) ||
        frame < v->from || frame >= v->ring.next || v->has_blanks)
        return (ready_frame){0};
    return (ready_frame){g->values +
                             (size_t)(frame - v->from) * g->size[AXIS_LINE] * g->size[AXIS_DEPTH],
                         fv_volume_surfaces_at(&v->ring, frame - v->from)};
}

static fv_status fit_voxels(volume *v, const document *d, fv_output output, const state *view,
                            fv_error *e)
{
    const int size[AXIS_COUNT] = {d->image.depth, d->image.lines,
                                  (int)span_length(state_whole(view, AXIS_FRAME))};
    const int *had = v->ring.frame.size;
    if (v->ring.voxels.values && v->output == output && v->ring.frames == size[AXIS_FRAME] &&
        had[AXIS_DEPTH] == size[AXIS_DEPTH] && had[AXIS_LINE] == size[AXIS_LINE] &&
        fv_volume_surfaces(&v->ring) == fv_recon_surfaces(d->recon))
        return FV_OK;
    volume_release(v);
    v->output = output;
    const int longest = smaller(LONGEST_SIDE, gl_integer(GL_MAX_TEXTURE_SIZE));
    FV_TRY(fv_volume_allocate(&v->ring, d->device, size, longest, d->volume_bytes,
                              fv_recon_surfaces(d->recon), e));
    return d->live ? fv_volume_blank(&v->ring, e) : FV_OK;
}

/* Until new frames replace them, those of the old settings stay on screen; those of another volume
 * of a recording do not. */
static void aim(volume *v, document *d, const state *view)
{
    grid *voxels = &v->ring.voxels;
    const int64_t images = document_demand(d).among.images, frames = v->ring.frames;
    const int origin = (int)state_whole(view, AXIS_FRAME).from;
    const bool other = origin != voxels->origin[AXIS_FRAME];
    v->from = !d->live ? origin : images > frames ? images - frames : 0;
    v->to = v->from + frames < images ? v->from + frames : images;
    if (other) {
        voxels->origin[AXIS_FRAME] = origin;
        voxels->frames_filled = 0;
        voxels->version++;
    }
    if (other || v->settings_version != d->version) {
        v->settings_version = d->version;
        v->shown = v->ring.next = v->from;
        v->refresh_s = 0;
    } else if (v->ring.next < v->from) {
        v->lost += v->following ? v->from - v->ring.next : 0;
        v->ring.next = v->from;
    }
    /* What was made while its volume was still coming in had seen only a part of it. */
    const int64_t closed = images - images % frames;
    if (d->live && closed > v->closed && v->ring.next > closed - frames &&
        fv_recon_looks_around(d->recon))
        v->shown = v->ring.next = v->from;
    v->closed = closed;
    v->following = d->live && view->playing;
}

typedef struct addition {
    fv_volume ring; /* a copy, since the window is drawn meanwhile */
    fv_recon *recon;
    fv_demand demand;
} addition;

static fv_status add(void *user, fv_error *e)
{
    addition *a = user;
    FV_TRY(fv_volume_add(&a->ring, a->recon, a->demand, e));
    return a->ring.device->ops->wait(a->ring.device, e);
}

static fv_status add_batch(volume *v, document *d, scan *shown, fv_error *e)
{
    const double samples = (double)d->shape.samples * d->shape.lines * d->image.frames_per_image;
    const double batch = d->device->backend == FV_BACKEND_CUDA ? GPU_BATCH : CPU_BATCH;
    const int64_t next = v->ring.next;
    fv_recon *recon = scan_recon(shown, d);
    fv_demand demand = document_demand(d);
    if (next % v->ring.frames % v->ring.voxels.factor[AXIS_FRAME] ||
        document_check_image(d, next, NULL) != FV_OK)
        return fv_volume_add(&v->ring, recon, demand, e);
    demand.images = document_ready(d, next, (int)clamp(batch / samples, 1, (double)(v->to - next)));
    v->starved = demand.images == 0;
    fv_status status = v->starved ? FV_OK : FV_ERR_FRAME;
    /* Where a frame is bad, it tries the first image alone, and then leaves that blank. */
    for (; status == FV_ERR_FRAME; demand.images = demand.images > 1) {
        v->has_blanks = v->has_blanks || demand.images == 0;
        if (demand.images == 0 && !d->live)
            scan_mark_bad(shown, (int)next, document_frames(d));
        addition a = {v->ring, recon, demand};
        status = document_work(d, add, &a, e);
        v->ring = a.ring;
    }
    FV_TRY(status);
    v->fft = v->starved ? v->fft : fv_recon_fft(recon);
    return FV_OK;
}

int volume_percent(const volume *v)
{
    if (volume_complete(v) || v->to <= v->from)
        return -1;
    return (int)(100 * (v->ring.next - v->from) / (v->to - v->from));
}

static fv_status fill(volume *v, document *d, scan *shown, fv_error *e)
{
    const double start = fv_seconds();
    grid *voxels = &v->ring.voxels;
    if (volume_complete(v))
        return FV_OK;
    if (v->refresh_s == 0)
        v->refresh_s = start + REFRESH_S;
    do
        FV_TRY(add_batch(v, d, shown, e));
    while (v->ring.next < v->to && !v->starved && fv_seconds() < start + WORK_S);
    if (v->ring.next >= v->to || start > v->refresh_s) {
        const int done = parts_in((int)(v->ring.next - v->from), voxels->factor[AXIS_FRAME]);
        voxels->frames_filled = larger(voxels->frames_filled, done);
        voxels->version++;
        v->shown = v->ring.next;
        v->refresh_s = 0; /* the time to draw them does not count */
    }
    return FV_OK;
}

static const grid *grid_of(const volume *v, const state *view, pane p)
{
    const bool mapped = p == PANE_ENFACE && layers_mapped(view) && v->layers.map.values;
    return mapped ? &v->layers.map : &v->ring.voxels;
}

static fv_boxes pane_boxes(const volume *v, const state *view, pane p)
{
    fv_boxes b = grid_boxes(grid_of(v, view, p));
    const span slab = state_slab(view);
    const int line = view->cross[AXIS_LINE];
    if (p == PANE_SECTION) {
        boxes_gather(&b, &v->ring.voxels, AXIS_LINE, line, line + 1);
    } else if (!layers_mapped(view) && v->output == FV_OUTPUT_AXIS) { /* which has no mean */
        const int middle = (int)((slab.from + slab.to) / 2);
        boxes_gather(&b, &v->ring.voxels, AXIS_DEPTH, middle, middle + 1);
    } else if (!layers_mapped(view)) {
        boxes_gather(&b, &v->ring.voxels, AXIS_DEPTH, (int)slab.from, (int)slab.to);
        b.maximum = view->value[CONTROL_PROJECTION] == PROJECTION_MAXIMUM;
    }
    return b;
}

/* A maximum along the rays must not lose a thin layer to a mean before it. Doppler has two signs.
 */
static fv_boxes block_boxes(const volume *v, const state *view, int longest, int voxels)
{
    fv_boxes b = grid_boxes(&v->ring.voxels);
    b.maximum = view->value[CONTROL_RENDERING] == RENDERING_MAXIMUM &&
                !fv_scale_is(v->output, FV_SCALE_SIGNED);
    int factor[AXIS_COUNT];
    fv_choose_factors(v->ring.voxels.size, longest, voxels, factor);
    for (axis a = 0; a < AXIS_COUNT; a++)
        boxes_cover(&b, a, 0, v->ring.voxels.size[a], factor[a]);
    if (fv_period_of(v->output) > 0)
        boxes_pick(&b);
    return b;
}

static int compare(const void *a, const void *b)
{
    const float p = *(const float *)a, q = *(const float *)b;
    return (p > q) - (p < q);
}

static fv_status choose_enface_range(volume *v, const state *view, float *sample, fv_error *e)
{
    const float *values = grid_of(v, view, PANE_ENFACE)->values;
    fv_boxes b = pane_boxes(v, view, PANE_ENFACE);
    for (axis a = AXIS_LINE; a <= AXIS_FRAME; a++)
        boxes_spread(&b, a, (span){0, v->ring.voxels.size[a]}, SAMPLED_SIDE);
    FV_TRY(v->ring.device->ops->reduce(v->ring.device, &b, values, sample, e));
    FV_TRY(v->ring.device->ops->wait(v->ring.device, e));
    size_t count = 0;
    for (size_t i = 0; i < fv_boxes_count(&b); i++)
        if (isfinite(sample[i]))
            sample[count++] = sample[i];
    qsort(sample, count, sizeof *sample, compare);
    const size_t clipped = (size_t)(CLIPPED_SHARE * (double)count);
    span range = count ? (span){sample[clipped], sample[count - 1 - clipped]} : (span){0, 0};
    if (view->value[CONTROL_PROJECTION] >= PROJECTION_SURFACE) {
        range.to = fmax(range.to, range.from + 1); /* the frames' range cannot stand in for it */
    } else if (v->output == FV_OUTPUT_AXIS) {      /* so that the wheel's ends meet */
        range = (span){-fv_period_of(v->output) / 2, fv_period_of(v->output) / 2};
    } else if (fv_scale_is(v->output, FV_SCALE_SIGNED)) {
        range.to = fmax(fabs(range.from), fabs(range.to));
        range.from = -range.to;
    }
    v->enface_range = range;
    return FV_OK;
}

fv_status volume_update(volume *v, document *d, pixel_buffer *pixels, const state *view,
                        scan *shown, fv_error *e)
{
    const fv_image_info *image = fv_recon_image_info(scan_recon(shown, d));
    FV_TRY(fit_voxels(v, d, image->output, view, e));
    aim(v, d, view);
    FV_TRY(fill(v, d, shown, e));
    if (fv_volume_surfaces(&v->ring))
        FV_TRY(layers_update(&v->layers, &v->ring, image, view, e));
    const grid *from_above = grid_of(v, view, PANE_ENFACE);
    const fv_boxes section = pane_boxes(v, view, PANE_SECTION),
                   enface = pane_boxes(v, view, PANE_ENFACE),
                   block = block_boxes(v, view, LONGEST_BLOCK_SIDE, BLOCK_VOXELS);
    if (!picture_holds(&v->enface, from_above, &enface))
        FV_TRY(choose_enface_range(v, view, shown->scratch, e));
    FV_TRY(picture_update(&v->section, pixels, &v->ring.voxels, &section, e));
    FV_TRY(picture_update(&v->enface, pixels, from_above, &enface, e));
    const bool underlies = shown->recon != NULL; /* which it does in the flat views alone */
    return underlies ? FV_OK : picture_update(&v->block, pixels, &v->ring.voxels, &block, e);
}

fv_status volume_refine(volume *v, pixel_buffer *pixels, const state *view, fv_error *e)
{
    const int longest = smaller(LONGEST_FINE_SIDE, gl_integer(GL_MAX_3D_TEXTURE_SIZE));
    const fv_boxes block = block_boxes(v, view, longest, FINE_VOXELS);
    return picture_update(&v->block, pixels, &v->ring.voxels, &block, e);
}

const grid *volume_plane(const volume *v, const state *view, pane p, fv_boxes *boxes)
{
    *boxes = pane_boxes(v, view, p);
    return grid_of(v, view, p);
}

fv_status volume_read(const volume *v, const state *view, spot where, float *out, fv_error *e)
{
    fv_boxes b = pane_boxes(v, view, where.pane);
    for (int side = ACROSS; side <= DOWN; side++) {
        const axis a = pane_axis(where.pane, side);
        boxes_gather(&b, &v->ring.voxels, a, where.at[a], where.at[a] + 1);
    }
    FV_TRY(v->ring.device->ops->reduce(v->ring.device, &b, grid_of(v, view, where.pane)->values,
                                       out, e));
    return v->ring.device->ops->wait(v->ring.device, e);
}
