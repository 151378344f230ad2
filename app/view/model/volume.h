/* The volume that holds the frame on screen, and the textures of the views that are cut from it. */
#ifndef FV_VIEW_MODEL_VOLUME_H
#define FV_VIEW_MODEL_VOLUME_H

#include "engine/volume.h"
#include "view/model/layers.h"
#include "view/model/scan.h"

/* Start from volume_empty. */
typedef struct volume {
    fv_volume ring;
    fv_output output; /* with the next, what the voxels are made for */
    int64_t settings_version;
    int64_t from, to; /* the images that belong in it now */
    int64_t shown;    /* the pictures have those before this one */
    bool following;   /* live input, with no pause and no other settings since the last update */
    int64_t lost;     /* images that meanwhile went by before they could be added */
    bool has_blanks;  /* for bad frames */
    bool starved;     /* the next has not been read yet; the mailbox rings when it has */
    double refresh_s; /* when the pictures next take in new frames; 0 if that is not yet set */
    const char *fft;
    int64_t closed; /* the end of the last whole volume of live input */
    layers layers;
    picture section, enface, block;
    span enface_range; /* a projection has far less contrast than a frame, so it has its own */
} volume;

volume volume_empty(void);
void volume_release(volume *v);

/* Computes for a moment, and brings the pictures up to date. It marks bad frames in `shown`, and
 * uses its scratch and its reconstructor. */
fv_status volume_update(volume *v, document *d, pixel_buffer *pixels, const state *view,
                        scan *shown, fv_error *e);

/* Gives the 3D view more voxels than are quick to draw, until the next update. */
fv_status volume_refine(volume *v, pixel_buffer *pixels, const state *view, fv_error *e);

bool volume_complete(const volume *v);
int volume_percent(const volume *v); /* that is computed; -1 with nothing left to do */

static inline outline volume_outline(const volume *v)
{
    return v->layers.outline;
}

/* The image of a recording's frame, if the voxels hold it in full and up to date; else none. */
ready_frame volume_frame(const volume *v, const document *d, int frame);

/* The grid that the section or the en face view shows, and one box for each of its values. */
const grid *volume_plane(const volume *v, const state *view, pane p, fv_boxes *boxes);

/* The value at a spot of the section or the en face view. `out` is from fv_buffer_create. */
fv_status volume_read(const volume *v, const state *view, spot where, float *out, fv_error *e);

#endif
