#include "io/live/inlet.h"

#include "core/platform.h"
#include "settings/settings.h"

#include <stdlib.h>

#define DEPARTURE_NOTICE_EVERY_S 1 /* a sender may connect anew for each frame */
#define CHECK_LAYOUT "check --samples, --lines and --type"

struct fv_inlet {
    const fv_settings *settings;
    size_t frame_bytes;

    fv_socket socket;
    bool told_misfit, told_stranger;
    int64_t told_departures;
    double told_departure_s;

    zmq_msg_t filling; /* the pipe's next frame */
    size_t filled;
    int64_t header_left;
    bool had_frame, at_end;
};

fv_status fv_inlet_create(const char *endpoint, size_t frame_bytes, const fv_settings *settings,
                          fv_inlet **out, fv_error *e)
{
    *out = NULL;
    const int64_t header = (int64_t)fv_settings_number(settings, "header");
    if (endpoint && header > 0)
        return fv_fail(e, FV_ERR_ARG,
                       "--header skips the start of a file or a pipe, and messages have none; for "
                       "bytes before each frame, use --frame-header");
    fv_inlet *in = malloc(sizeof *in);
    if (!in)
        return fv_fail_memory(e);
    *in = (fv_inlet){.settings = settings, .frame_bytes = frame_bytes, .header_left = header};
    zmq_msg_init(&in->filling);
    if (endpoint) {
        const fv_status status = fv_socket_listen(endpoint, frame_bytes, &in->socket, e);
        if (status != FV_OK) {
            fv_inlet_destroy(in);
            return status;
        }
        fv_notice(settings, "listening on %s for frames of %zu bytes", in->socket.endpoint,
                  frame_bytes);
    } else {
        fv_stdin_widen();
    }
    *out = in;
    return FV_OK;
}

void fv_inlet_destroy(fv_inlet *in)
{
    if (!in)
        return;
    fv_socket_close(&in->socket, true);
    zmq_msg_close(&in->filling);
    free(in);
}

const char *fv_inlet_endpoint(const fv_inlet *in)
{
    return in->socket.endpoint;
}

/* ---- The pipe ---- */

static fv_status end_pipe(fv_inlet *in, fv_arrival *arrival, fv_error *e)
{
    in->at_end = true;
    *arrival = in->filled ? FV_ARRIVAL_MISFIT : FV_ARRIVAL_END;
    if (!in->had_frame)
        return fv_fail(e, FV_ERR_DATA,
                       "standard input ended after %zu of the first frame's %zu bytes; check the "
                       "sender, and " CHECK_LAYOUT,
                       in->filled, in->frame_bytes);
    if (in->filled)
        fv_notice(in->settings,
                  "standard input ended with %zu bytes left over, of a frame's %zu; unless the "
                  "sender was cut off, " CHECK_LAYOUT,
                  in->filled, in->frame_bytes);
    return FV_OK;
}

static fv_status read_pipe(fv_inlet *in, double timeout_s, zmq_msg_t *frame, fv_arrival *arrival,
                           fv_error *e)
{
    if (zmq_msg_size(&in->filling) == 0 && zmq_msg_init_size(&in->filling, in->frame_bytes) != 0) {
        zmq_msg_init(&in->filling);
        return fv_fail_memory(e);
    }
    size_t wanted = in->frame_bytes - in->filled;
    if (in->header_left > 0 && (uint64_t)in->header_left < wanted)
        wanted = (size_t)in->header_left;
    int64_t got;
    FV_TRY(
        fv_stdin_read((char *)zmq_msg_data(&in->filling) + in->filled, wanted, timeout_s, &got, e));
    if (got < 0)
        return end_pipe(in, arrival, e);
    if (in->header_left > 0)
        in->header_left -= got;
    else
        in->filled += (size_t)got;
    *arrival = got ? FV_ARRIVAL_PART : FV_ARRIVAL_NONE;
    if (in->filled == in->frame_bytes) {
        zmq_msg_move(frame, &in->filling);
        in->filled = 0;
        in->had_frame = true;
        *arrival = FV_ARRIVAL_FRAME;
    }
    return FV_OK;
}

/* ---- The socket ---- */

static void note_departures(fv_inlet *in)
{
    const fv_socket *s = &in->socket;
    if (s->strangers_left && !in->told_stranger) {
        fv_notice(in->settings, "a program connected, but not as a ZeroMQ PUSH socket; PUB and "
                                "plain TCP cannot send frames");
        in->told_stranger = true;
    }
    if (s->senders_left > in->told_departures &&
        fv_seconds() >= in->told_departure_s + DEPARTURE_NOTICE_EVERY_S) {
        fv_notice(in->settings,
                  "a sender left, or was refused for a message over %zu MiB (%lld so far); still "
                  "listening",
                  fv_socket_message_limit(in->frame_bytes) >> 20, (long long)s->senders_left);
        in->told_departures = s->senders_left;
        in->told_departure_s = fv_seconds();
    }
}

static fv_status read_socket(fv_inlet *in, double timeout_s, zmq_msg_t *frame, fv_arrival *arrival,
                             fv_error *e)
{
    zmq_pollitem_t items[] = {{.socket = in->socket.handle, .events = ZMQ_POLLIN},
                              {.socket = in->socket.monitor, .events = ZMQ_POLLIN}};
    if (zmq_poll(items, FV_COUNT(items), (long)(timeout_s * 1e3)) < 0)
        return fv_socket_failure(&in->socket, e);
    if (items[1].revents) {
        fv_socket_count_departures(&in->socket);
        *arrival = FV_ARRIVAL_PART;
    }
    note_departures(in);
    if (zmq_msg_recv(frame, in->socket.handle, ZMQ_DONTWAIT) < 0)
        return fv_socket_failure(&in->socket, e);
    *arrival = zmq_msg_size(frame) == in->frame_bytes ? FV_ARRIVAL_FRAME : FV_ARRIVAL_MISFIT;
    if (*arrival == FV_ARRIVAL_MISFIT && !in->told_misfit) {
        fv_notice(in->settings,
                  "a message has %zu bytes, but a frame has %zu; such messages are counted and "
                  "skipped; " CHECK_LAYOUT,
                  zmq_msg_size(frame), in->frame_bytes);
        in->told_misfit = true;
    }
    return FV_OK;
}

fv_status fv_inlet_receive(fv_inlet *in, double timeout_s, zmq_msg_t *frame, fv_arrival *arrival,
                           fv_error *e)
{
    *arrival = in->at_end ? FV_ARRIVAL_END : FV_ARRIVAL_NONE;
    if (in->at_end)
        return FV_OK;
    return in->socket.handle ? read_socket(in, timeout_s, frame, arrival, e)
                             : read_pipe(in, timeout_s, frame, arrival, e);
}
