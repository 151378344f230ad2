#include "engine/volume.h"

#include "settings/quantities.h"

void fv_choose_factors(const int size[AXIS_COUNT], int longest, double most_values,
                       int factor[AXIS_COUNT])
{
    for (axis a = 0; a < AXIS_COUNT; a++)
        factor[a] = parts_in(size[a], longest);
    for (;;) {
        double values = 1;
        axis widest = 0;
        for (axis a = 0; a < AXIS_COUNT; a++) {
            values *= parts_in(size[a], factor[a]);
            if (parts_in(size[a], factor[a]) >= parts_in(size[widest], factor[widest]))
                widest = a;
        }
        if (values <= fmax(most_values, 1))
            return;
        factor[widest]++;
    }
}

static fv_status allocate(const fv_volume *v, grid *g, fv_error *e)
{
    void *values;
    FV_TRY(v->device->ops->allocate(grid_bytes(g), &values, e));
    g->values = values;
    return FV_OK;
}

/* Boxes with no values in them give NaN. */
static fv_status blank_surfaces(const fv_volume *v, int first, int frames, fv_error *e)
{
    float *into = fv_volume_surfaces_at(v, first);
    fv_boxes b = grid_boxes(&v->surfaces);
    b.axis[AXIS_FRAME].extent = 0;
    b.axis[AXIS_FRAME].count = frames;
    return into ? v->device->ops->reduce(v->device, &b, into, into, e) : FV_OK;
}

fv_status fv_volume_allocate(fv_volume *v, fv_device *device, const int size[AXIS_COUNT],
                             int longest, size_t most_bytes, int surfaces, fv_error *e)
{
    v->device = device;
    v->frames = size[AXIS_FRAME];
    fv_choose_factors(size, longest, (double)most_bytes / sizeof(float), v->voxels.factor);
    for (axis a = 0; a < AXIS_COUNT; a++)
        v->voxels.size[a] = parts_in(size[a], v->voxels.factor[a]);
    v->frame = (grid){NULL, {size[AXIS_DEPTH], size[AXIS_LINE], 1}, {1, 1, 1}, 1};
    if (fv_volume_reduced(v))
        FV_TRY(allocate(v, &v->frame, e));
    if (surfaces) {
        const int frames = v->voxels.size[AXIS_FRAME];
        v->surfaces = (grid){NULL, {size[AXIS_LINE], surfaces + 1, frames}, {1, 1, 1}, frames};
        FV_TRY(allocate(v, &v->surfaces, e));
        FV_TRY(blank_surfaces(v, 0, frames, e));
    }
    return allocate(v, &v->voxels, e);
}

void fv_volume_release(fv_volume *v)
{
    if (v->device) {
        v->device->ops->release(v->voxels.values);
        v->device->ops->release(v->frame.values);
        v->device->ops->release(v->surfaces.values);
    }
    /* A new version, so that nothing drawn from the old voxels is kept. */
    *v = (fv_volume){.voxels.version = v->voxels.version + 1};
}

static fv_status reduce_frame(fv_volume *v, bool has_values, bool picks, int copies, float *into,
                              fv_error *e)
{
    fv_boxes b = grid_boxes(&v->frame);
    for (axis a = AXIS_DEPTH; a <= AXIS_LINE; a++)
        boxes_cover(&b, a, 0, v->frame.size[a], v->voxels.factor[a]);
    if (picks)
        boxes_pick(&b);
    b.axis[AXIS_FRAME].extent = has_values;
    b.axis[AXIS_FRAME].count = copies;
    return v->device->ops->reduce(v->device, &b, v->frame.values, into, e);
}

fv_status fv_volume_blank(fv_volume *v, fv_error *e)
{
    v->voxels.frames_filled = v->voxels.size[AXIS_FRAME];
    return reduce_frame(v, false, false, v->voxels.frames_filled, v->voxels.values, e);
}

fv_status fv_volume_add(fv_volume *v, fv_recon *r, fv_demand d, fv_error *e)
{
    const int *size = v->voxels.size, every = v->voxels.factor[AXIS_FRAME];
    const int place = (int)(v->next % v->frames);
    const bool reduced = fv_volume_reduced(v);
    if (place % every) {
        v->next++;
        return FV_OK;
    }
    float *into = v->voxels.values + (size_t)(place / every) * size[AXIS_LINE] * size[AXIS_DEPTH];
    d.first = v->next;
    d.images = smaller((int)d.images, reduced ? 1 : v->frames - place);
    d.image = reduced ? v->frame.values : into;
    d.surfaces = fv_volume_surfaces_at(v, place / every);
    FV_TRY(d.images ? fv_recon_demand(r, &d, e) : blank_surfaces(v, place / every, 1, e));
    v->next += larger((int)d.images, 1);
    const bool angles = fv_period_of(fv_recon_image_info(r)->output) > 0;
    return reduced || !d.images ? reduce_frame(v, d.images, angles, 1, into, e) : FV_OK;
}
