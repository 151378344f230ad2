/* One volume's images as voxels on a device. Image i lies at place i % frames, so of a series of
 * volumes it is a ring, in which each takes the place of the one before as its images come. */
#ifndef FV_ENGINE_VOLUME_H
#define FV_ENGINE_VOLUME_H

#include "device/grid.h"
#include "engine/demand.h"

/* Start from {0}. */
typedef struct fv_volume {
    fv_device *device;
    int frames;    /* images in a volume */
    grid voxels;   /* reduced, if need be, by averaging within frames and by leaving frames out */
    grid frame;    /* one frame on its way to being reduced; else it has no values */
    grid surfaces; /* (frames of voxels, count + 1, lines), if it keeps any */
    int64_t next;  /* the image to add */
} fv_volume;

/* Factors that bring `size` within both limits, by shortening the longest side again and again. */
FV_FOR_PROGRAM void fv_choose_factors(const int size[AXIS_COUNT], int longest, double most_values,
                                      int factor[AXIS_COUNT]);

/* For an empty v. Release it whatever the status. */
FV_FOR_PROGRAM fv_status fv_volume_allocate(fv_volume *v, fv_device *device,
                                            const int size[AXIS_COUNT], int longest,
                                            size_t most_bytes, int surfaces, fv_error *e);
FV_FOR_PROGRAM void fv_volume_release(fv_volume *v);

/* Queues the work for up to d.images images from v->next on, and moves that on. With no images, the
 * next one becomes NaN. `d` needs only its supply, its selection and its stream beside. */
FV_FOR_PROGRAM fv_status fv_volume_add(fv_volume *v, fv_recon *r, fv_demand d, fv_error *e);

FV_FOR_PROGRAM fv_status fv_volume_blank(fv_volume *v, fv_error *e); /* all of it */

/* Keeps only the first value of each box, as angles need, which have no plain mean. */
static inline void boxes_pick(fv_boxes *b)
{
    for (axis a = 0; a < AXIS_COUNT; a++)
        b->axis[a].size = 1;
}

static inline int fv_volume_surfaces(const fv_volume *v)
{
    return v->surfaces.values ? v->surfaces.size[1] - 1 : 0;
}

/* Those of a frame of voxels, or NULL. */
static inline float *fv_volume_surfaces_at(const fv_volume *v, int64_t frame)
{
    const grid *g = &v->surfaces;
    return g->values ? g->values + frame * g->size[0] * g->size[1] : NULL;
}

static inline bool fv_volume_reduced(const fv_volume *v)
{
    const int *factor = v->voxels.factor;
    return factor[AXIS_DEPTH] > 1 || factor[AXIS_LINE] > 1 || factor[AXIS_FRAME] > 1;
}

#endif
