/* What is open: a recording or live input, its settings and its reconstructor. The viewer calls
 * each image a frame, also when it is made of several recorded ones. */
#ifndef FV_VIEW_MODEL_DOCUMENT_H
#define FV_VIEW_MODEL_DOCUMENT_H

#include "fringeview.h"
#include "view/model/cache.h"
#include "view/model/tuning.h"

typedef struct document {
    fv_recording *recording;
    fv_shape shape;
    fv_live *live; /* or NULL */
    fv_live_window window;
    compute *compute;
    mailbox *mailbox;
    char name[256]; /* without its folder */

    tuning tuning;
    fv_settings *settings;       /* in force */
    double value[SETTING_COUNT]; /* the same, as the panel shows them */
    int64_t version;             /* changes with them */
    fv_recon *recon;
    fv_image_info image;

    cache *cache;   /* NULL for live input */
    void *host_raw; /* frames of live input, or a copy of one from the cache */
    int host_frames;
} document;

/* Borrows `recording`, which with live input is that of `live`. */
fv_status document_create(fv_recording *recording, fv_live *live, compute *c, mailbox *m,
                          document **out, fv_error *e);
void document_destroy(document *d);

/* Each of these changes the settings, or fails and leaves them as they were. */
fv_status document_tune(document *d, const double value[SETTING_COUNT], fv_error *e);
fv_status document_load_settings(document *d, const char *path, fv_error *e);
fv_status document_take_background(document *d, int frame, fv_error *e);

int document_frames(const document *d); /* 0 until live input has brought one */
extent document_extent(const document *d);

/* The place of the frame's first recorded frame in the recording, or in all of the live input. */
int64_t document_origin(const document *d, int frame);

/* Prepares a job for up to `most` frames, all but its image. Without `wait` it may have none. Its
 * raw data stays until the next call of this or the next one. FV_ERR_FRAME is for the first. */
fv_status document_job(document *d, int frame, int most, bool wait, fv_job *out, fv_error *e);

/* The frame's first recorded frame, in host memory. */
fv_status document_raw(document *d, int frame, const void **raw, fv_error *e);

/* The recorded line that a line of the image comes from, or the first of them. */
int document_raw_line(const document *d, int frame, int line);

#endif
