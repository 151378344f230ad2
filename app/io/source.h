/* The one interface behind every recording: each format's reader, and the phantom. */
#ifndef FV_IO_SOURCE_H
#define FV_IO_SOURCE_H

#include "fringeview.h"

/* A source gives frames as they are stored. In its info.shape, `samples` counts the values of all
 * channels and `type` may be packed. The recording decodes them. */
typedef struct fv_source {
    fv_info info;
    fv_settings *known; /* what the source knows: chirp, spacing, repeats; may be NULL */
    bool concurrent;    /* whether several threads may be in `read` at once */
    void *state;
    fv_status (*read)(void *state, int64_t frame, void *raw, fv_error *e); /* in info.shape */
    void (*destroy)(void *state);
    bool big_endian;
    /* Unless `stride` is 0, frame k lies in the source's one file at offset + k x stride. */
    int64_t offset, stride;
} fv_source;

/* Takes over the source's `known` and `state`, also on failure, and applies `settings` to it. */
fv_status fv_recording_from_source(const fv_source *source, const fv_settings *settings,
                                   fv_recording **out, fv_error *e);

/* One file as a recording, with no look at the settings files beside it. */
fv_status fv_recording_open_bare(const char *path, const fv_settings *settings, fv_recording **out,
                                 fv_error *e);

/* Frees what the source holds, and zeroes it. Safe on a half-built one. */
void fv_source_clear(fv_source *source);

#endif
