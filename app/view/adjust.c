/* Changes to the settings: from the panel, and from a frame taken as background; and their
 * comparison. */
#include "view/viewer.h"

#include "settings/colormap.h"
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
    if (now != before) {
        s->requests |= REQUEST_AUTO_RANGE;
        s->figures.enface_fixed = false;
    }
    if (fv_colormap_for(now) != fv_colormap_for(before))
        s->value[CONTROL_COLORMAP] = fv_colormap_for(now);
}

static void take_background(viewer *v)
{
    fv_error e;
    if (document_take_background(v->document, v->state.cross[AXIS_FRAME], &e) != FV_OK) {
        viewer_announce(v, TONE_ERROR, e.message);
        return;
    }
    viewer_follow_document(v);
    v->history.other_tuning = true;
    mailbox_post(v->params.mailbox, TONE_GOOD, "the mean of frame %lld is now the background",
                 (long long)viewer_frame(v));
}

void viewer_adjust(viewer *v)
{
    apply_settings(v);
    if (state_take_request(&v->state, REQUEST_BACKGROUND))
        take_background(v);
}

void viewer_end_comparison(viewer *v)
{
    kept_release(&v->kept);
    v->state.compare = COMPARE_OFF;
    if (v->document)
        v->document->other_group = 0;
}

fv_status viewer_compare(viewer *v, fv_error *e)
{
    state *s = &v->state;
    const bool keep = state_take_request(s, REQUEST_KEEP);
    s->compare = keep && s->compare == COMPARE_OFF ? COMPARE_DIVIDER : s->compare;
    fv_error problem;
    fv_status status = FV_OK;
    if (s->compare != COMPARE_OFF && (keep || !v->kept.recon))
        status = kept_take(&v->kept, v->document, &problem);
    if (s->compare != COMPARE_OFF && status == FV_OK && v->stale)
        status = kept_update(&v->kept, v->document, &v->stage.pixels, s, v->cursor, &problem);
    if (status == FV_ERR_CANCELLED || status == FV_ERR_DEVICE)
        return fv_fail(e, status, "%s", problem.message);
    if (status != FV_OK)
        viewer_announce(v, TONE_ERROR, problem.message);
    if (status != FV_OK || (s->compare == COMPARE_OFF && v->kept.recon))
        viewer_end_comparison(v);
    return FV_OK;
}

void viewer_renew_range(viewer *v)
{
    const span range = state_range(&v->state);
    if (range.from == v->automatic_range.from && range.to == v->automatic_range.to)
        v->state.requests |= REQUEST_AUTO_RANGE;
}
