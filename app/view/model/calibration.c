#include "view/model/calibration.h"

#include "core/platform.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_PAUSE_S                                                                            \
    0.05 /* between two of its steps, so that it ends however busy the window is */

struct calibration {
    const document *document; /* the thread reads only what never changes */
    void *raw;                /* NULL for ALL_FRAMES */
    fv_settings *start, *result;
    fv_calibration report;
    fv_status status;
    fv_error problem;
    fv_thread *thread;
    atomic_int percent;
    atomic_bool finished, cancelled, gives_way;
};

static bool advance(void *user, int64_t done, int64_t total)
{
    calibration *c = user;
    const int percent = total > 0 ? (int)(10 * done / total) * 10 : 0;
    if (atomic_exchange(&c->percent, percent) != percent)
        mailbox_ring(c->document->mailbox);
    const double end = fv_seconds() + LONGEST_PAUSE_S;
    while (c->gives_way && !c->cancelled && fv_seconds() < end)
        fv_sleep(LONGEST_PAUSE_S / 25);
    return !c->cancelled;
}

static fv_status fit(calibration *c, fv_error *e)
{
    const document *d = c->document;
    FV_TRY(d->device->ops->enter(d->device, &(int){0}, e));
    if (!c->raw)
        return fv_calibrate_recording(d->recording, advance, c, &c->result, &c->report, e);
    return fv_calibrate(&d->shape, c->raw, 1, c->start, advance, c, &c->result, &c->report, e);
}

static void run(void *user)
{
    calibration *c = user;
    c->status = fit(c, &c->problem);
    c->finished = true;
    mailbox_ring(c->document->mailbox);
}

static fv_status copy_frame(calibration *c, document *d, int frame, fv_error *e)
{
    const void *raw;
    FV_TRY(document_raw(d, frame, &raw, e));
    c->raw = malloc(fv_frame_bytes(&d->shape));
    if (!c->raw)
        return fv_fail_memory(e);
    memcpy(c->raw, raw, fv_frame_bytes(&d->shape));
    return fv_settings_copy(d->settings, &c->start, e);
}

fv_status calibration_start(document *d, int frame, calibration **out, fv_error *e)
{
    calibration *c = calloc(1, sizeof *c);
    if (!c)
        return fv_fail_memory(e);
    c->document = d;
    fv_status status = frame == ALL_FRAMES ? FV_OK : copy_frame(c, d, frame, e);
    if (status == FV_OK)
        status = fv_thread_start(run, c, &c->thread, e);
    if (status == FV_OK)
        *out = c;
    else
        calibration_destroy(c);
    return status;
}

void calibration_destroy(calibration *c)
{
    if (!c)
        return;
    c->cancelled = true;
    fv_thread_join(c->thread);
    fv_settings_destroy(c->start);
    fv_settings_destroy(c->result);
    free(c->raw);
    free(c);
}

void calibration_give_way(calibration *c, bool gives_way)
{
    c->gives_way = gives_way;
}

int calibration_percent(const calibration *c)
{
    return c->percent;
}

bool calibration_finished(const calibration *c)
{
    return c->finished;
}

bool calibration_is_whole(const calibration *c)
{
    return !c->raw;
}

const fv_calibration *calibration_report(const calibration *c)
{
    return c->status == FV_OK ? &c->report : NULL;
}

fv_status calibration_apply(calibration *c, document *d, fv_calibration *report, fv_error *e)
{
    if (c->status != FV_OK)
        return fv_fail(e, c->status, "%s", c->problem.message);
    *report = c->report;
    if (report->verdict != FV_VERDICT_CALIBRATED && report->verdict != FV_VERDICT_AMBIGUOUS)
        return FV_OK;
    double value[SETTING_COUNT];
    memcpy(value, d->value, sizeof value);
    value[CONTROL_D2] = report->dispersion[0];
    value[CONTROL_D3] = report->dispersion[1];
    if (report->fitted_resampling) {
        fv_settings_destroy(d->tuning.calibrated);
        d->tuning.calibrated = c->result;
        c->result = NULL;
        value[CONTROL_RESAMPLING] = RESAMPLING_CALIBRATED;
    }
    return document_tune(d, value, e);
}
