/* The two threads behind a live input: one receives frames, and one records them. */
#ifndef FV_IO_LIVE_FEED_H
#define FV_IO_LIVE_FEED_H

#include "core/platform.h"
#include "fringeview.h"
#include "io/live/history.h"
#include "io/live/inlet.h"
#include "io/live/meters.h"
#include "io/live/recorder.h"

typedef struct fv_feed {
    const fv_settings *settings;
    fv_inlet *inlet;
    fv_recorder *recorder;
    fv_thread *receiving, *recording;
    size_t frame_bytes;
    void (*wake)(void *user);
    void *user;

    fv_lock *lock;     /* guards what follows, and wakes all at every change */
    fv_history latest; /* also the recorder's queue: no frame leaves it unrecorded */
    fv_rate_meter rate;
    int64_t recorded, rejected;
    int64_t awaited; /* the caller wants every frame from this one on; negative if not */
    bool woken;      /* for a frame that the caller has not yet looked at */
    bool stopping, ended;
    fv_status status; /* the first failure */
    fv_error error;
} fv_feed;

/* `feed` starts as {0} and must stay where it is. Destroy it whatever the status.
 * Lifetime: `settings` are borrowed. */
fv_status fv_feed_start(fv_feed *feed, const fv_live_params *params, const fv_settings *settings,
                        size_t frame_bytes, int64_t capacity, fv_error *e);

/* Returns when both threads have ended. The outcome is in feed->status. */
void fv_feed_stop(fv_feed *feed);
void fv_feed_destroy(fv_feed *feed);

#endif
