/* What is open: a recording or live input, its settings and its reconstructor. The viewer calls
 * each image a frame, also when it is made of several recorded ones. */
#ifndef FV_VIEW_MODEL_DOCUMENT_H
#define FV_VIEW_MODEL_DOCUMENT_H

#include "engine/arrivals.h"
#include "engine/cache.h"
#include "engine/demand.h"
#include "view/model/errand.h"
#include "view/model/tuning.h"
#include "view/stage.h"

typedef struct document {
    fv_recording *recording;
    fv_shape shape;
    fv_live *live; /* or NULL */
    fv_live_window window;
    fv_device *device;
    size_t cache_bytes, volume_bytes;
    mailbox *mailbox;
    errand errand;
    char name[256]; /* without its folder */

    fv_settings *adopted; /* as they last came, with the display's */
    tuning tuning;
    fv_settings *settings;       /* in force */
    double value[SETTING_COUNT]; /* the same, as the panel shows them */
    int64_t version;             /* changes with them */
    fv_recon *recon;
    fv_image_info image;

    fv_cache *cache;      /* NULL for live input */
    int other_group;      /* frames that a comparison takes from it at once, or 0 */
    fv_arrivals arrivals; /* of live input */
    void *host_raw;       /* a copy of one frame from a GPU's cache */
} document;

/* Borrows `recording`, which with live input is that of `live`. */
fv_status document_create(fv_recording *recording, fv_live *live, const stage *on, document **out,
                          fv_error *e);
void document_destroy(document *d);

/* Each of these changes the settings, or fails and leaves them as they were. */
fv_status document_tune(document *d, const double value[SETTING_COUNT], fv_error *e);
fv_status document_adopt(document *d, const fv_settings *settings, fv_error *e);
fv_status document_restore(document *d, const tuning *t, const double value[SETTING_COUNT],
                           fv_error *e);
fv_status document_take_background(document *d, int frame, fv_error *e);

/* Whether the keys of the layout make the same frames of one recording for both. */
bool document_same_frames(const document *a, const document *b);

/* Has the cache suit the images of the settings, and those of `other_group`. */
fv_status document_fit_cache(document *d, fv_error *e);

/* Live input with `volume-frames` is a ring: its frames are the places in a volume, and each has
 * the latest image of that place. Other live input has the images that are at hand. */
bool document_is_ring(const document *d);
int document_frames(const document *d); /* 0 until live input has brought one */
int document_newest(const document *d); /* the frame that live input brought last */
extent document_extent(const document *d);

/* A demand for images on the device, in FV_ORDER_LINES, but for which and where. Its selection
 * counts them from the start of the recording, or of all of the live input. */
fv_demand document_demand(document *d);
int64_t document_image(const document *d, int frame); /* negative if it has not come yet */

/* For work that makes a demand. FV_ERR_CANCELLED if the user has moved on meanwhile. */
fv_status document_work(document *d, errand_fn *work, void *user, fv_error *e);

/* Where that image's first recorded frame lies. */
int64_t document_origin(const document *d, int frame);

/* FV_ERR_FRAME for an image that live input has not brought yet, or keeps no longer. */
fv_status document_check_image(const document *d, int64_t image, fv_error *e);

/* How many of `most` images from `image` on can be made with no waiting. If none, the mailbox rings
 * when more has come. */
int document_ready(document *d, int64_t image, int most);

/* The frame's first recorded frame, in host memory. */
fv_status document_raw(document *d, int frame, const void **raw, fv_error *e);

/* The recorded line that a line of the image comes from, or the first of them. */
int document_raw_line(const document *d, int frame, int line);

#endif
