/* The structure under a map: the same frames in dB, from a second reconstructor. */
#ifndef FV_VIEW_MODEL_UNDERLAY_H
#define FV_VIEW_MODEL_UNDERLAY_H

#include "view/model/volume.h"

/* Start from {0}. It holds nothing while it is off. */
typedef struct underlay {
    fv_recon *recon;
    int64_t settings_version;
    scan scan;
    volume volume;
    span range;       /* of the frames; empty until one has had contrast */
    int64_t computed; /* frames of the B-scan, ever */
} underlay;

static inline bool underlay_applies(const state *s)
{
    return s->figures.underlay && figure_shows_map(s);
}

/* For the frame that `map` holds, and for the volume: of a recording, once `maps` is complete. */
fv_status underlay_update(underlay *u, document *d, pixel_buffer *pixels, const state *s,
                          const scan *map, const volume *maps, fv_error *e);
void underlay_release(underlay *u);

bool underlay_complete(const underlay *u, const state *s);

/* NULL for a view that has none: the 3D view, and maps of surfaces. */
const picture *underlay_picture(const underlay *u, const state *s, int view);
span underlay_range(const underlay *u, pane which);

#endif
