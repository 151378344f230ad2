/* Asking the engine for images. Export, the viewer, live input and the public calls all do. */
#ifndef FV_ENGINE_DEMAND_H
#define FV_ENGINE_DEMAND_H

#include "engine/supply.h"

typedef struct fv_demand {
    fv_supply *supply;
    fv_selection among; /* the images that there are, and their volumes */
    int64_t first, images;
    float *image;
    fv_order order;
    bool image_on_device, on_screen; /* as in fv_job */
    void *stream;
    bool same_frames; /* as in the last demand, so what stages learned of them holds */

    /* Optional. `seen` gets each frame that goes into the images, if it is in host memory, and may
     * get it again. */
    fv_status (*seen)(void *user, int64_t frame, const void *raw, fv_error *e);
    fv_progress_fn *progress;
    void *user;
    const void *d_stored;    /* for fv_recon_read: see fv_reading */
    float *surfaces;         /* for the images' own, as in fv_surfaces; where `copy` can put them */
    const bool *seen_enough; /* while it is true, `seen` gets nothing */
} fv_demand;

/* As fv_recon_create, on a device that it borrows. */
FV_FOR_PROGRAM fv_status fv_recon_create_on(fv_device *device, const fv_shape *shape,
                                            const fv_settings *settings, fv_recon **out,
                                            fv_error *e);

/* Whether an image takes more than its own frames, and so may take long. */
FV_FOR_PROGRAM bool fv_recon_looks_around(const fv_recon *r);

/* How many surfaces the settings have it find. */
FV_FOR_PROGRAM int fv_recon_surfaces(const fv_recon *r);

/* It returns when fv_recon_process would. */
FV_FOR_PROGRAM fv_status fv_recon_demand(fv_recon *r, const fv_demand *d, fv_error *e);

/* The same for images of a recording in host memory, by `keep-bad` or `skip-bad` if a frame is bad.
 * *made is the number of images that it gave; with NULL for it, none is skipped. *bad grows by
 * those that it could not make. */
fv_status fv_recon_read(fv_recon *r, fv_recording *recording, fv_demand d, int64_t *made,
                        int64_t *bad, fv_error *e);

/* fv_recon_fill, which for a recording obeys `skip-bad` too, with `made` as above. */
FV_FOR_PROGRAM fv_status fv_recon_fill_skipping(fv_recon *r, const fv_selection *among,
                                                const fv_task *task, int64_t *made, fv_error *e);

#endif
