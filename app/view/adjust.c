/* Changes to the settings: from the panel, from a frame taken as background, from calibration. */
#include "view/viewer.h"

#include "view/colormap.h"
#include "view/input/controls.h"

#include <string.h>

/* A refused word is barred for now, so that stepping through the words can get past it. */
static void refuse_settings(viewer *v, const char *why)
{
    state *s = &v->state;
    for (control c = 0; c < SETTING_COUNT; c++)
        if (s->value[c] != v->document->value[c] && control_has_words(c))
            s->barred[c] |= 1u << (int)s->value[c];
    memcpy(s->value, v->document->value, sizeof v->document->value);
    viewer_announce(v, TONE_ERROR, why);
}

static void apply_settings(viewer *v)
{
    state *s = &v->state;
    const fv_output before = v->document->image.output;
    bool changed = false;
    for (control c = 0; c < SETTING_COUNT; c++)
        changed = changed || s->value[c] != v->document->value[c];
    if (!changed)
        return;
    fv_error e;
    if (document_tune(v->document, s->value, &e) != FV_OK) {
        refuse_settings(v, e.message);
        return;
    }
    viewer_follow_document(v);
    const fv_output now = v->document->image.output;
    if (now != before)
        s->requests |= REQUEST_AUTO_RANGE;
    if (colormap_for(now) != colormap_for(before))
        s->value[CONTROL_COLORMAP] = colormap_for(now);
}

static void take_background(viewer *v)
{
    fv_error e;
    if (document_take_background(v->document, v->state.cross[AXIS_FRAME], &e) != FV_OK) {
        viewer_announce(v, TONE_ERROR, e.message);
        return;
    }
    viewer_follow_document(v);
    mailbox_post(v->params.mailbox, TONE_GOOD, "the mean of frame %lld is now the background",
                 (long long)viewer_frame(v));
}

void viewer_adjust(viewer *v)
{
    apply_settings(v);
    if (state_take_request(&v->state, REQUEST_BACKGROUND))
        take_background(v);
}

void viewer_renew_range(viewer *v)
{
    const span range = state_range(&v->state);
    if (range.from == v->automatic_range.from && range.to == v->automatic_range.to)
        v->state.requests |= REQUEST_AUTO_RANGE;
}

static void finish_calibration(viewer *v)
{
    fv_error e;
    if (calibration_apply(v->calibration, v->document, &v->verdict, &e) == FV_OK)
        viewer_announce(v, v->verdict.verdict == FV_VERDICT_CALIBRATED ? TONE_GOOD : TONE_WARNING,
                        v->verdict.summary);
    else
        viewer_announce(v, TONE_ERROR, e.message);
    calibration_destroy(v->calibration);
    v->calibration = NULL;
    viewer_follow_document(v);
    viewer_renew_range(v);
}

void viewer_calibrate(viewer *v)
{
    fv_error e;
    if (document_frames(v->document) && state_take_request(&v->state, REQUEST_CALIBRATE) &&
        !v->calibration &&
        calibration_start(v->document, v->state.cross[AXIS_FRAME], &v->calibration, &e) != FV_OK)
        viewer_announce(v, TONE_ERROR, e.message);
    if (v->calibration && calibration_finished(v->calibration))
        finish_calibration(v);
    if (!v->calibration)
        return;
    const int percent = calibration_percent(v->calibration);
    v->stale = v->stale || percent != v->calibrated_percent;
    v->calibrated_percent = percent;
    v->busy = true;
}
