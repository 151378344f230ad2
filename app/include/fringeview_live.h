/* libfringeview: frames that arrive while an instrument runs, and a player that imitates one. */
#ifndef FRINGEVIEW_LIVE_H
#define FRINGEVIEW_LIVE_H

#include "fringeview.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Frames in memory ------------------------------------------------------------------------ */

/* Frames in host memory as a recording, with the settings' shift, channel, crops, k-clock and
 * averaging of spectra applied. The shape's `samples` counts the values of all channels.
 * Lifetime: `raw` is borrowed until the recording is destroyed. */
fv_status fv_memory_open(const fv_shape *shape, const void *raw, int64_t frames,
                         const fv_settings *settings, fv_recording **out, fv_error *e);

/* ---- Live input ------------------------------------------------------------------------------ */

/* Threads of its own receive frames, keep the latest and record them all. The caller sees them
 * through a window, which stands still until fv_live_advance moves it: to freeze, stop advancing.
 *
 * An endpoint is PORT (on loopback), ADDRESS:PORT or tcp://ADDRESS:PORT. */
typedef struct fv_live fv_live;

typedef struct fv_live_params {
    const char *endpoint; /* where a ZeroMQ PULL socket binds; NULL reads standard input */
    const char *record;   /* a new file for every frame as it came, or NULL */
    /* Any thread calls this, if it is not NULL, when there is a frame or the input's end to advance
     * to, and a few times a second while the counts change. */
    void (*wake)(void *user);
    void *user;
} fv_live_params;

/* Frames 0 to frames - 1 of fv_live_recording, oldest first. */
typedef struct fv_live_window {
    int64_t first;  /* frame 0's place in the whole input, for fv_job.first_frame */
    int64_t frames; /* whole images only; 0 until the first has come */
    bool moved;     /* the last image is new, and frames that were read earlier are stale */
    bool ended;     /* the input has ended, and the window will not move again */
} fv_live_window;

typedef struct fv_live_counts {
    int64_t received; /* whole frames; after fv_live_finish, shown + dropped */
    int64_t shown;    /* frames of the images that were the window's last */
    int64_t dropped;  /* passed over for newer ones; they are recorded all the same */
    int64_t recorded;
    int64_t rejected;   /* messages of the wrong size, and a pipe's unfinished last frame */
    double lines_per_s; /* over about the last second; after fv_live_finish, over the whole input */
    double latency_median_ms, latency_p99_ms; /* from arrival to fv_live_drawn; NaN before it */
    bool ended; /* no more frames will come; the window may not yet be at the last */
} fv_live_counts;

/* `settings` give the layout, with `samples` and `lines` at the least. */
fv_status fv_live_create(const fv_live_params *params, const fv_settings *settings, fv_live **out,
                         fv_error *e);
void fv_live_destroy(fv_live *l);

/* Where it listens, with the port that the system chose for port 0; "" for standard input.
 * Lifetime: borrowed from l. */
const char *fv_live_endpoint(const fv_live *l);

/* The window as a recording: shape, settings and fv_recording_read, which must not run during an
 * advance. Its fv_info.frames is the most that the window can hold. Lifetime: borrowed from l. */
fv_recording *fv_live_recording(fv_live *l);

/* Moves the window to end at the newest image, for which it waits up to `timeout_s`. Always fills
 * `out`. A failure of the input or the disk ends the input, and is given here and by finish. */
fv_status fv_live_advance(fv_live *l, int frames_per_image, double timeout_s, fv_live_window *out,
                          fv_error *e);

/* Says that the window's last image is on screen. Only the first call after a move counts. */
void fv_live_drawn(fv_live *l);

fv_live_counts fv_live_count(fv_live *l); /* Threads: any */

/* Takes what has already reached this machine, stops, and completes the recording. */
fv_status fv_live_finish(fv_live *l, fv_error *e);

/* ---- Sending --------------------------------------------------------------------------------- */

typedef struct fv_send_params {
    const char *endpoint; /* where a ZeroMQ PUSH socket connects; NULL writes standard output */
    double lines_per_s;   /* 0 is as fast as the receiver takes them */
    int64_t frames;       /* in all; the recording starts again as often as needed */
} fv_send_params;

/* Sends frames as fv_recording_read delivers them, and waits for a receiver that is absent or slow.
 * `progress` is also called while it waits. */
fv_status fv_send(fv_recording *r, const fv_send_params *params, fv_progress_fn *progress,
                  void *user, fv_error *e);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
