#include "io/live/feed.h"

#include "core/error.h"
#include "settings/settings.h"

#include <math.h>

#define POLL_S 0.05
#define TICK_S 0.25
#define DRAIN_S 0.25

/* Call with the lock. */
static void keep_failure(fv_feed *f, fv_status status, const fv_error *e)
{
    if (f->status == FV_OK && status != FV_OK) {
        f->status = status;
        f->error = *e;
    }
}

static void wake(const fv_feed *f)
{
    if (f->wake)
        f->wake(f->user);
}

/* ---- Receiving ---- */

/* Call with the lock. Whether the oldest of the latest frames may not leave yet. */
static bool is_full(const fv_feed *f)
{
    const int64_t needed = f->recorder ? f->recorded : f->stopping ? -1 : f->awaited;
    return needed >= 0 && f->status == FV_OK && f->latest.end - needed >= f->latest.capacity;
}

/* Waiting here is what makes the sender wait, for the disk or for the caller. */
static void keep_frame(fv_feed *f, zmq_msg_t *frame, double arrived_s)
{
    fv_lock_take(f->lock);
    while (is_full(f))
        fv_lock_wait(f->lock);
    fv_history_add(&f->latest, frame, arrived_s);
    fv_rate_add(&f->rate, arrived_s);
    const bool woken = f->woken;
    f->woken = true;
    fv_lock_wake_all(f->lock);
    fv_lock_release(f->lock);
    if (!woken)
        wake(f);
}

/* What is left to take after the order to stop. Frames that are already queued come at once, so a
 * short wait in all gets them. The bytes end it when the sender is always ahead. Time past a poll's
 * own limit is a stall of this machine, and no sign that the queue is empty. */
typedef struct drain {
    double wait_s;
    int64_t bytes;
} drain;

static bool drained(drain *left, fv_arrival arrival, double waited_s, size_t frame_bytes)
{
    left->wait_s -= fmin(waited_s, POLL_S);
    left->bytes -= arrival == FV_ARRIVAL_FRAME ? (int64_t)frame_bytes : 0;
    return left->wait_s <= 0 || left->bytes <= 0;
}

/* Wakes a caller who is not advancing, so that the counts on screen stay true. */
typedef struct ticker {
    double ticked_s, counts[3];
} ticker;

static bool counts_changed(ticker *t, const fv_feed *f, double now_s)
{
    if (now_s - t->ticked_s < TICK_S)
        return false;
    const ticker before = *t;
    *t = (ticker){now_s,
                  {(double)(f->latest.end + f->rejected), (double)f->recorded,
                   fv_rate_recent(&f->rate, now_s)}};
    return t->counts[0] != before.counts[0] || t->counts[1] != before.counts[1] ||
           t->counts[2] != before.counts[2];
}

static void receive(void *feed)
{
    fv_feed *f = feed;
    drain left = {DRAIN_S, 4 * (int64_t)fv_socket_message_limit(f->frame_bytes)};
    ticker tick = {0};
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    bool cut_short = false;
    for (bool stopping = false, ended = false; !ended;) {
        fv_error e;
        fv_arrival arrival;
        const bool draining = stopping && !fv_inlet_seal(f->inlet);
        const double asked_s = fv_seconds();
        const fv_status status = fv_inlet_receive(f->inlet, POLL_S, &frame, &arrival, &e);
        const double now_s = fv_seconds();
        if (status == FV_OK && arrival == FV_ARRIVAL_FRAME)
            keep_frame(f, &frame, now_s);
        const bool spent = draining && drained(&left, arrival, now_s - asked_s, f->frame_bytes);
        cut_short = spent && arrival != FV_ARRIVAL_NONE && arrival != FV_ARRIVAL_END;

        fv_lock_take(f->lock);
        keep_failure(f, status, &e);
        f->rejected += arrival == FV_ARRIVAL_MISFIT;
        ended = f->ended = f->status != FV_OK || arrival == FV_ARRIVAL_END || spent;
        stopping = f->stopping;
        const bool changed = counts_changed(&tick, f, now_s);
        if (ended)
            fv_lock_wake_all(f->lock);
        fv_lock_release(f->lock);
        if (ended || changed)
            wake(f);
    }
    if (cut_short && f->recorder)
        fv_notice(f->settings,
                  "frames were still coming at the quit; the recording has the first %lld",
                  (long long)f->latest.end);
    zmq_msg_close(&frame);
    fv_inlet_close(f->inlet);
}

/* ---- Recording ---- */

static void record(void *feed)
{
    fv_feed *f = feed;
    fv_error e;
    fv_status status = FV_OK;
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    fv_lock_take(f->lock);
    while (status == FV_OK && (f->recorded < f->latest.end || !f->ended)) {
        if (f->recorded == f->latest.end) {
            fv_lock_wait(f->lock);
            continue;
        }
        zmq_msg_copy(&frame, &fv_history_at(&f->latest, f->recorded)->bytes);
        fv_lock_release(f->lock);
        status = fv_recorder_append(f->recorder, zmq_msg_data(&frame), f->frame_bytes, &e);
        fv_lock_take(f->lock);
        f->recorded += status == FV_OK;
        fv_lock_wake_all(f->lock);
        if (status != FV_OK)
            fv_describe(&e, "%s; the recording ends after %lld whole frames", e.message,
                        (long long)f->recorded);
        keep_failure(f, status, &e);
    }
    fv_lock_release(f->lock);
    zmq_msg_close(&frame);
    if (status == FV_OK)
        status = fv_recorder_finish(f->recorder, &e);
    fv_lock_take(f->lock);
    keep_failure(f, status, &e);
    fv_lock_release(f->lock);
    wake(f);
}

/* ---- Starting and stopping ---- */

fv_status fv_feed_start(fv_feed *feed, const fv_live_params *params, const fv_settings *settings,
                        size_t frame_bytes, int64_t capacity, fv_error *e)
{
    feed->settings = settings;
    feed->frame_bytes = frame_bytes;
    feed->awaited = -1;
    feed->wake = params->wake;
    feed->user = params->user;
    FV_TRY(fv_lock_create(&feed->lock, e));
    FV_TRY(fv_history_create(capacity, &feed->latest, e));
    if (params->record)
        FV_TRY(fv_recorder_create(params->record, settings, &feed->recorder, e));
    /* The latest frames, those of a frozen window, and one in the hands of each thread. */
    const int64_t held = 2 * capacity + 2;
    FV_TRY(fv_inlet_create(params->endpoint, frame_bytes, held, settings, &feed->inlet, e));
    if (params->record)
        FV_TRY(fv_thread_start(record, feed, &feed->recording, e));
    return fv_thread_start(receive, feed, &feed->receiving, e);
}

void fv_feed_stop(fv_feed *feed)
{
    if (!feed->lock)
        return;
    fv_lock_take(feed->lock);
    feed->stopping = true;
    if (!feed->receiving)
        feed->ended = true;
    fv_lock_wake_all(feed->lock);
    fv_lock_release(feed->lock);
    fv_thread_join(feed->receiving);
    fv_thread_join(feed->recording);
    feed->receiving = feed->recording = NULL;
}

void fv_feed_destroy(fv_feed *feed)
{
    fv_feed_stop(feed);
    fv_recorder_destroy(feed->recorder);
    fv_history_destroy(&feed->latest);
    fv_inlet_destroy(feed->inlet);
    fv_lock_destroy(feed->lock);
}
