/* All frames as voxels, and the textures of the views that are cut from them. */
#ifndef FV_VIEW_MODEL_VOLUME_H
#define FV_VIEW_MODEL_VOLUME_H

#include "view/model/scan.h"

/* Start from volume_empty. */
typedef struct volume {
    compute *compute;
    grid voxels;   /* reduced, if need be, by averaging within frames and by leaving frames out */
    grid frame;    /* one frame on its way to being reduced; else it has no values */
    extent extent; /* with the next two, what the voxels are made for */
    fv_output output;
    int64_t settings_version;
    int done;         /* frames of voxels that have those settings */
    bool starved;     /* the next has not been read yet; the mailbox rings when it has */
    double refresh_s; /* when the pictures next take in new frames; 0 if that is not yet set */
    const char *fft;
    picture section, enface, block;
    span enface_range; /* a projection has far less contrast than a frame, so it has its own */
} volume;

volume volume_empty(void);
void volume_release(volume *v);

/* Computes for a moment, and brings the pictures up to date. It marks bad frames in `shown`, and
 * uses its scratch. */
fv_status volume_update(volume *v, document *d, pixel_buffer *pixels, const state *view,
                        scan *shown, fv_error *e);

bool volume_complete(const volume *v);
bool volume_reduced(const volume *v);

/* The value at a spot of the section or the en face view. `out` is from fv_buffer_create. */
fv_status volume_read(const volume *v, const state *view, spot where, float *out, fv_error *e);

#endif
