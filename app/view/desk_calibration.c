/* Calibration: when a key or --auto asks for it, and by itself for a recording that has none. */
#include "view/viewer.h"

#include "core/names.h"
#include "settings/settings.h"

#define BANNER_S 12 /* for one that asks nothing */

/* Whether the recording, a flag or a settings file has said how to reconstruct it. */
static bool is_decided(const fv_settings *s)
{
    static const char *const keys[] = {"resample",    "resample-poly", "chirp",
                                       "wavelengths", "kclock",        "dispersion"};
    bool decided = false;
    for (size_t i = 0; i < FV_COUNT(keys); i++)
        decided = decided || fv_settings_given(s, keys[i]);
    const char *input;
    for (size_t i = 0; (input = fv_settings_input(s, i)); i++)
        decided = decided || fv_name_ends(input, ".ini");
    return decided;
}

void desk_plan_calibration(viewer *v)
{
    v->desk.due = v->params.desk.sharpen && !v->params.live &&
                  !is_decided(fv_recording_settings(v->document->recording));
    v->desk.draws_before = v->draws;
    viewer_due_at(v, 0);
}

void desk_set_idle(viewer *v, bool idle)
{
    if (v->desk.calibration && v->desk.unasked)
        calibration_give_way(v->desk.calibration, !idle);
}

static void withdraw(viewer *v)
{
    desk *d = &v->desk;
    calibration_destroy(d->calibration);
    calibration_destroy(d->offered);
    d->calibration = d->offered = NULL;
    d->due = d->unasked = false;
    v->state.desk.up[BANNER_AMBIGUOUS] = v->state.desk.up[BANNER_CALIBRATED] = false;
    v->stale = true;
}

void desk_end_calibration(viewer *v)
{
    withdraw(v);
    v->desk.verdict = (fv_calibration){0};
}

static fv_status enforce(viewer *v, calibration *c, fv_error *e)
{
    const fv_status status = calibration_apply(c, v->document, &v->desk.verdict, e);
    viewer_follow_document(v);
    viewer_renew_range(v);
    return status;
}

/* What the program did by itself it would do again, so that is no tuning to be offered. */
static fv_status enforce_untuned(viewer *v, calibration *c, fv_error *e)
{
    const bool tuned = desk_is_tuned(v);
    FV_TRY(enforce(v, c, e));
    if (!tuned)
        desk_tuning_stands(v);
    return FV_OK;
}

static fv_status finish_asked(viewer *v, calibration *c, fv_error *e)
{
    FV_TRY(calibration_is_whole(c) ? enforce_untuned(v, c, e) : enforce(v, c, e));
    const fv_calibration *verdict = &v->desk.verdict;
    viewer_announce(v, verdict->verdict == FV_VERDICT_CALIBRATED ? TONE_GOOD : TONE_WARNING,
                    verdict->summary);
    return FV_OK;
}

/* Whether the user has set what a calibration sets, or is about to. */
static bool user_came_first(const state *s)
{
    const bool at_work = (s->typing || s->drag.grip == GRIP_FIELD) &&
                         (s->focus == CONTROL_D2 || s->focus == CONTROL_D3);
    return at_work || s->value[CONTROL_D2] != 0 || s->value[CONTROL_D3] != 0;
}

/* Nobody asked, so nothing is said unless there is a result. */
static fv_status finish_unasked(viewer *v, fv_error *e)
{
    desk *d = &v->desk;
    const fv_calibration *found = calibration_report(d->calibration);
    if (!found || found->verdict > FV_VERDICT_AMBIGUOUS) {
        d->verdict = found ? *found : d->verdict;
        return FV_OK;
    }
    if (found->verdict == FV_VERDICT_AMBIGUOUS || user_came_first(&v->state)) {
        mailbox_post(v->params.mailbox, TONE_WARNING,
                     "A calibration is on offer: Enter uses it. %s", found->summary);
        v->state.desk.up[BANNER_AMBIGUOUS] = true;
        d->offered = d->calibration;
        d->calibration = NULL;
        return FV_OK;
    }
    FV_TRY(enforce_untuned(v, d->calibration, e));
    mailbox_post(v->params.mailbox, TONE_GOOD,
                 "Calibrated from the data: S keeps it, and Ctrl+Z undoes it. %s", found->summary);
    v->state.desk.up[BANNER_CALIBRATED] = true;
    d->banner_until_s = fv_seconds() + BANNER_S;
    return FV_OK;
}

static fv_status finish(viewer *v, fv_error *e)
{
    desk *d = &v->desk;
    const fv_status status = d->unasked ? finish_unasked(v, e) : finish_asked(v, d->calibration, e);
    calibration_destroy(d->calibration);
    d->calibration = NULL;
    d->unasked = false;
    v->stale = true;
    return status;
}

static fv_status answer_offer(viewer *v, fv_error *e)
{
    const bool taken = desk_asked(&v->state, DESK_TAKE_CALIBRATION);
    if (!v->desk.offered || v->state.desk.up[BANNER_AMBIGUOUS])
        return FV_OK;
    const fv_status status = taken ? enforce(v, v->desk.offered, e) : FV_OK;
    if (taken && status == FV_OK)
        mailbox_post(v->params.mailbox, TONE_GOOD,
                     "The calibration is in force: S keeps it, and Ctrl+Z undoes it.");
    withdraw(v);
    return status;
}

static fv_status start(viewer *v, fv_error *e)
{
    desk *d = &v->desk;
    if (document_frames(v->document) && state_take_request(&v->state, REQUEST_CALIBRATE) &&
        (!d->calibration || d->unasked)) {
        withdraw(v);
        return calibration_start(v->document, v->state.cross[AXIS_FRAME], &d->calibration, e);
    }
    if (d->due && v->draws == d->draws_before)
        viewer_due_at(v, fv_seconds() + TEXT_REFRESH_S);
    if (!d->due || v->draws == d->draws_before)
        return FV_OK;
    d->due = false;
    d->unasked = v->stale = true;
    return calibration_start(v->document, ALL_FRAMES, &d->calibration, e);
}

static fv_status follow(viewer *v, fv_error *e)
{
    desk *d = &v->desk;
    FV_TRY(answer_offer(v, e));
    FV_TRY(start(v, e));
    if (!d->calibration)
        return FV_OK;
    if (calibration_finished(d->calibration))
        return finish(v, e);
    const int percent = calibration_percent(d->calibration);
    v->stale = v->stale || percent != d->calibrated_percent;
    v->busy = v->busy || !d->unasked;
    d->calibrated_percent = percent;
    return FV_OK;
}

void desk_calibrate(viewer *v)
{
    fv_error e;
    if (follow(v, &e) != FV_OK)
        viewer_announce(v, TONE_ERROR, e.message);
    bool *up = &v->state.desk.up[BANNER_CALIBRATED];
    if (*up && fv_seconds() > v->desk.banner_until_s) {
        *up = false;
        v->stale = true;
    }
}
