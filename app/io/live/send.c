/* Plays a recording at an instrument's pace. */
#include "core/platform.h"
#include "core/pool.h"
#include "io/live/history.h"
#include "io/live/ring_header.h"
#include "io/live/sender.h"
#include "io/live/socket.h"
#include "settings/settings.h"

#include <math.h>

#define POLL_S 0.05
#define CACHE_BYTES ((size_t)256 << 20)
#define BATCH_FRAMES 32 /* that are copied into a ring side by side, when that many are due */
#define COPYING_THREADS 6

typedef struct player {
    fv_recording *recording;
    const fv_send_params *params;
    fv_progress_fn *progress;
    void *user;
    size_t frame_bytes;
    fv_socket socket;
    fv_sender *sender;
    fv_pool *pool;
    fv_history read; /* a recording that repeats and fits is read once; else one frame */
    int64_t sent;
} player;

static fv_status check_progress(const player *p, fv_error *e)
{
    if (!p->progress || p->progress(p->user, p->sent, p->params->frames))
        return FV_OK;
    return fv_fail(e, FV_ERR_CANCELLED, "stopped after %lld frames", (long long)p->sent);
}

static bool is_cached(const player *p)
{
    const int64_t frames = fv_recording_info(p->recording)->frames;
    return p->read.end >= frames && p->read.capacity >= frames;
}

static fv_status read_next(player *p, fv_error *e)
{
    zmq_msg_t fresh;
    if (zmq_msg_init_size(&fresh, p->frame_bytes) != 0)
        return fv_fail_memory(e);
    const int64_t frame = p->read.end % fv_recording_info(p->recording)->frames;
    const fv_status status = fv_recording_read(p->recording, frame, 1, zmq_msg_data(&fresh), e);
    fv_history_add(&p->read, &fresh, 0);
    return status;
}

static fv_status wait_until(const player *p, double due_s, fv_error *e)
{
    for (double left_s; (left_s = due_s - fv_seconds()) > 0;) {
        fv_sleep(fmin(left_s, POLL_S));
        FV_TRY(check_progress(p, e));
    }
    return FV_OK;
}

static fv_status poll_room(const player *p, bool *ready, fv_error *e)
{
    if (p->sender)
        return fv_sender_wait(p->sender, POLL_S, ready, e);
    zmq_pollitem_t item = {.socket = p->socket.handle, .events = ZMQ_POLLOUT};
    const int found = zmq_poll(&item, 1, (long)(POLL_S * 1e3));
    *ready = found > 0;
    return found < 0 ? fv_socket_failure(&p->socket, e) : FV_OK;
}

static fv_status wait_for_room(const player *p, fv_error *e)
{
    bool ready = false;
    for (int polls = 1; !ready; polls++) {
        FV_TRY(poll_room(p, &ready, e));
        if (polls == (int)(1 / POLL_S))
            fv_notice(fv_recording_settings(p->recording), "waiting for a receiver at %s",
                      p->sender ? fv_sender_endpoint(p->sender) : p->socket.endpoint);
        FV_TRY(check_progress(p, e));
    }
    return FV_OK;
}

typedef struct batch {
    const player *player;
    void *slots[BATCH_FRAMES];
} batch;

static void fill_slot(void *user, int64_t item, int worker)
{
    (void)worker;
    const batch *b = user;
    const player *p = b->player;
    memcpy(b->slots[item], zmq_msg_data(&fv_history_at(&p->read, p->sent + item)->bytes),
           p->frame_bytes);
}

/* One thread cannot copy as fast as a GPU uploads. *frames are those due, and then those done. */
static fv_status fill_ring(const player *p, int *frames, fv_error *e)
{
    batch b = {p};
    int claimed;
    FV_TRY(wait_for_room(p, e));
    FV_TRY(fv_sender_claim_some(p->sender, is_cached(p) ? *frames : 1, b.slots, &claimed, e));
    if (claimed > 1)
        fv_pool_run(p->pool, claimed, fill_slot, &b);
    else if (claimed == 1)
        fill_slot(&b, 0, 0);
    fv_sender_publish(p->sender);
    *frames = claimed ? claimed : 1;
    return FV_OK;
}

static fv_status send_message(const player *p, zmq_msg_t *frame, fv_error *e)
{
    zmq_msg_t shared;
    zmq_msg_init(&shared);
    zmq_msg_copy(&shared, frame);
    fv_status status = FV_OK;
    while (status == FV_OK && zmq_msg_send(&shared, p->socket.handle, ZMQ_DONTWAIT) < 0) {
        status = fv_socket_failure(&p->socket, e);
        if (status == FV_OK)
            status = wait_for_room(p, e);
    }
    zmq_msg_close(&shared);
    return status;
}

static fv_status write_pipe(const player *p, zmq_msg_t *frame, fv_error *e)
{
    fv_stdout_keep_bytes();
    if (fwrite(zmq_msg_data(frame), p->frame_bytes, 1, stdout) == 1 && fflush(stdout) == 0)
        return FV_OK;
    return fv_fail(e, FV_ERR_FILE,
                   "standard output was closed after %lld frames; check the program that reads it",
                   (long long)p->sent);
}

static int frames_due(const player *p, double due_s, double period_s)
{
    const double late_s = fv_seconds() - due_s;
    const double late = period_s == 0 ? INFINITY : late_s > 1 ? 0 : late_s / period_s;
    return (int)fmin(fmin(1 + late, BATCH_FRAMES), (double)(p->params->frames - p->sent));
}

/* Frames are due on a fixed grid, so lateness does not add up. After a wait of over a second, as
 * for a receiver, the grid starts afresh: a burst to catch up would be no instrument's pace. */
static fv_status play(player *p, fv_error *e)
{
    const double rate = p->params->lines_per_s;
    const double period_s = rate > 0 ? fv_recording_info(p->recording)->shape.lines / rate : 0;
    double due_s = 0;
    while (p->sent < p->params->frames) {
        if (!is_cached(p))
            FV_TRY(read_next(p, e));
        zmq_msg_t *frame = &fv_history_at(&p->read, p->sent)->bytes;
        FV_TRY(wait_until(p, due_s, e));
        int frames = p->sender ? frames_due(p, due_s, period_s) : 1;
        FV_TRY(p->sender          ? fill_ring(p, &frames, e)
               : p->socket.handle ? send_message(p, frame, e)
                                  : write_pipe(p, frame, e));
        const double now_s = fv_seconds();
        due_s = (p->sent == 0 || now_s - due_s > 1 ? now_s : due_s) + frames * period_s;
        p->sent += frames;
        FV_TRY(check_progress(p, e));
    }
    return FV_OK;
}

static fv_status connect_and_play(player *p, fv_error *e)
{
    const int64_t frames = fv_recording_info(p->recording)->frames;
    const bool cached =
        p->params->frames > frames && (uint64_t)frames <= CACHE_BYTES / p->frame_bytes;
    FV_TRY(fv_history_create(cached ? frames : 1, &p->read, e));
    /* Reading on the way would put it behind, and a burst to catch up could fill the ring. */
    while (p->sender && cached && !is_cached(p)) {
        FV_TRY(read_next(p, e));
        FV_TRY(check_progress(p, e));
    }
    if (p->sender)
        FV_TRY(fv_pool_create((int)fmin(fv_cpu_count(), COPYING_THREADS), &p->pool, e));
    else if (p->params->endpoint)
        FV_TRY(fv_socket_connect(p->params->endpoint, p->frame_bytes, &p->socket, e));
    return play(p, e);
}

static fv_status check_params(const fv_recording *r, const fv_send_params *params, fv_error *e)
{
    if (!r || !params || params->frames < 0 || !(params->lines_per_s >= 0))
        return fv_fail(e, FV_ERR_ARG, "sending needs a recording, and frames and a rate from 0 up");
    return FV_OK;
}

static size_t frame_bytes_of(const fv_recording *r)
{
    return fv_frame_bytes(&fv_recording_info(r)->shape);
}

static fv_status run(player *p, fv_error *e)
{
    const fv_status status = connect_and_play(p, e);
    fv_socket_close(&p->socket, status != FV_OK);
    fv_pool_destroy(p->pool);
    fv_history_destroy(&p->read);
    return status;
}

fv_status fv_sender_play(fv_sender *s, fv_recording *r, const fv_send_params *params,
                         fv_progress_fn *progress, void *user, fv_error *e)
{
    FV_TRY(check_params(r, params, e));
    if (!s || fv_sender_frame_bytes(s) != frame_bytes_of(r))
        return fv_fail(e, FV_ERR_ARG, "%s needs a sender of frames of %zu bytes",
                       fv_recording_info(r)->name, frame_bytes_of(r));
    return run(&(player){r, params, progress, user, frame_bytes_of(r), .sender = s}, e);
}

fv_status fv_send(fv_recording *r, const fv_send_params *params, fv_progress_fn *progress,
                  void *user, fv_error *e)
{
    FV_TRY(check_params(r, params, e));
    player p = {r, params, progress, user, frame_bytes_of(r)};
    if (fv_is_ring(params->endpoint))
        FV_TRY(fv_sender_create(params->endpoint, p.frame_bytes, true, &p.sender, e));
    const fv_status status = run(&p, e);
    fv_sender_destroy(p.sender);
    return status;
}
