/* The one interface behind every recording: each format's reader, and the phantom. */
#ifndef FV_IO_SOURCE_H
#define FV_IO_SOURCE_H

#include "fringeview.h"

typedef struct fv_source {
    fv_info info;
    fv_settings *known; /* what the source knows: chirp, spacing, repeats; may be NULL */
    bool concurrent;    /* whether several threads may be in `read` at once */
    void *state;
    fv_status (*read)(void *state, int64_t frame, void *raw, fv_error *e); /* in info.shape */
    void (*destroy)(void *state);
} fv_source;

/* Takes over the source's `known` and `state`, also on failure, and applies `settings` to it. */
fv_status fv_recording_from_source(const fv_source *source, const fv_settings *settings,
                                   fv_recording **out, fv_error *e);

#endif
