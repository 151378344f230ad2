/* Plays a recording at an instrument's pace. */
#include "fringeview.h"

#include "core/platform.h"
#include "io/live/history.h"
#include "io/live/socket.h"
#include "settings/settings.h"

#include <math.h>

#define POLL_S 0.05
#define CACHE_BYTES ((size_t)256 << 20)

typedef struct player {
    fv_recording *recording;
    const fv_send_params *params;
    fv_progress_fn *progress;
    void *user;
    size_t frame_bytes;
    fv_socket socket;
    fv_history read; /* a recording that repeats and fits is read once; else one frame */
    int64_t sent;
} player;

static fv_status check_progress(const player *p, fv_error *e)
{
    if (!p->progress || p->progress(p->user, p->sent, p->params->frames))
        return FV_OK;
    return fv_fail(e, FV_ERR_CANCELLED, "stopped after %lld frames", (long long)p->sent);
}

static fv_status next_frame(player *p, zmq_msg_t **out, fv_error *e)
{
    const int64_t frames = fv_recording_info(p->recording)->frames;
    if (p->read.end < frames || p->read.capacity < frames) {
        zmq_msg_t fresh;
        if (zmq_msg_init_size(&fresh, p->frame_bytes) != 0)
            return fv_fail_memory(e);
        const fv_status status =
            fv_recording_read(p->recording, p->sent % frames, 1, zmq_msg_data(&fresh), e);
        fv_history_add(&p->read, &fresh, 0);
        FV_TRY(status);
    }
    *out = &fv_history_at(&p->read, p->sent)->bytes;
    return FV_OK;
}

static fv_status wait_until(const player *p, double due_s, fv_error *e)
{
    for (double left_s; (left_s = due_s - fv_seconds()) > 0;) {
        fv_sleep(fmin(left_s, POLL_S));
        FV_TRY(check_progress(p, e));
    }
    return FV_OK;
}

static fv_status wait_for_room(const player *p, fv_error *e)
{
    zmq_pollitem_t item = {.socket = p->socket.handle, .events = ZMQ_POLLOUT};
    for (int polls = 1; !item.revents; polls++) {
        if (zmq_poll(&item, 1, (long)(POLL_S * 1e3)) < 0)
            FV_TRY(fv_socket_failure(&p->socket, e));
        if (polls == (int)(1 / POLL_S))
            fv_notice(fv_recording_settings(p->recording), "waiting for a receiver at %s",
                      p->socket.endpoint);
        FV_TRY(check_progress(p, e));
    }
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
    if (fwrite(zmq_msg_data(frame), p->frame_bytes, 1, stdout) == 1 && fflush(stdout) == 0)
        return FV_OK;
    return fv_fail(e, FV_ERR_FILE,
                   "standard output was closed after %lld frames; check the program that reads it",
                   (long long)p->sent);
}

/* Frames are due on a fixed grid, so lateness does not add up. After a wait of over a second, as
 * for a receiver, the grid starts afresh: a burst to catch up would be no instrument's pace. */
static fv_status play(player *p, fv_error *e)
{
    const double rate = p->params->lines_per_s;
    const double period_s = rate > 0 ? fv_recording_info(p->recording)->shape.lines / rate : 0;
    double due_s = 0;
    while (p->sent < p->params->frames) {
        zmq_msg_t *frame;
        FV_TRY(next_frame(p, &frame, e));
        FV_TRY(wait_until(p, due_s, e));
        FV_TRY(p->socket.handle ? send_message(p, frame, e) : write_pipe(p, frame, e));
        const double now_s = fv_seconds();
        due_s = (p->sent == 0 || now_s - due_s > 1 ? now_s : due_s) + period_s;
        p->sent++;
        FV_TRY(check_progress(p, e));
    }
    return FV_OK;
}

fv_status fv_send(fv_recording *r, const fv_send_params *params, fv_progress_fn *progress,
                  void *user, fv_error *e)
{
    if (!r || !params || params->frames < 0 || !(params->lines_per_s >= 0))
        return fv_fail(e, FV_ERR_ARG, "sending needs a recording, and frames and a rate from 0 up");
    const fv_info *info = fv_recording_info(r);
    player p = {r, params, progress, user, fv_frame_bytes(&info->shape)};
    const bool cached =
        params->frames > info->frames && (uint64_t)info->frames <= CACHE_BYTES / p.frame_bytes;
    fv_status status = fv_history_create(cached ? info->frames : 1, &p.read, e);
    if (status == FV_OK && params->endpoint)
        status = fv_socket_connect(params->endpoint, p.frame_bytes, &p.socket, e);
    if (status == FV_OK)
        status = play(&p, e);
    fv_socket_close(&p.socket, status != FV_OK);
    fv_history_destroy(&p.read);
    return status;
}
