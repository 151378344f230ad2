/* The frame on screen: its image, its texture, and the few values of it that the host needs. */
#ifndef FV_VIEW_MODEL_SCAN_H
#define FV_VIEW_MODEL_SCAN_H

#include "view/gl/picture.h"
#include "view/model/document.h"
#include "view/model/outline.h"

#define SCAN_SAMPLE_COUNT 8192
#define SCAN_SCRATCH_COUNT (1 << 20)
#define SCAN_MARKS 512

/* Start from scan_empty. */
typedef struct scan {
    fv_recon *recon; /* NULL for the document's; another must make images of the same size */
    fv_device *device;
    grid image;
    picture picture;
    int texture_limit;

    int frame;
    int64_t origin, settings_version; /* what `image` was made from */
    bool missing;                     /* the frame is bad or has not come; then `problem` says so */
    fv_error problem;
    bool bad[SCAN_MARKS]; /* the parts of the recording in which bad frames were met */
    const char *fft;
    double seconds; /* that the frame took */

    /* From fv_buffer_create. */
    float *sample; /* of all of the image, for the histogram */
    float *ascan;  /* of `line` */
    float *scratch;
    float *surfaces, *new_surfaces; /* as in fv_surfaces: to draw, and while they are computed */
    int sample_count, line, surface_count;
} scan;

/* A frame's results, if the device has them already. */
typedef struct ready_frame {
    const float *image, *surfaces;
} ready_frame;

scan scan_empty(void);
void scan_release(scan *s);

/* Brings it up to date with the settings, the frame, the zoom and the cursor's line. */
fv_status scan_update(scan *s, document *d, pixel_buffer *pixels, const state *view, int line,
                      ready_frame computed, fv_error *e);

static inline fv_recon *scan_recon(const scan *s, const document *d)
{
    return s->recon ? s->recon : d->recon;
}

/* The range that suits the image. One with a single value throughout is `blank`. */
fv_status scan_choose_range(scan *s, const fv_image_info *image, span *range, bool *blank,
                            fv_error *e);

outline scan_outline(const scan *s);

void scan_mark_bad(scan *s, int frame, int frames);

/* Copies evenly spread values of a part of the image, at most SCAN_SCRATCH_COUNT, to `scratch`. */
fv_status scan_fetch(scan *s, span depths, span lines, size_t *count, fv_error *e);

#endif
