#include "view/viewer.h"

#include "view/input/controls.h"

#include <stdlib.h>
#include <string.h>

static const int switches[] = {FIELD(true_aspect), FIELD(figure), FIELD(volume),
                               FIELD(figures.underlay), FIELD(figures.enface_fixed)};

static bool *switch_at(state *s, size_t index)
{
    return (bool *)((char *)s + switches[index]);
}

static void let_go(history_step *step)
{
    if (--step->shared->users == 0) {
        tuning_release(&step->shared->tuning);
        free(step->shared);
    }
}

static void cut_to(history *h, int count)
{
    while (h->count > count)
        let_go(&h->steps[--h->count]);
}

void history_clear(history *h)
{
    cut_to(h, 0);
    h->present = 0;
}

/* ---- Recording ---- */

static bool has_automatic_range(const history_step *step)
{
    return step->value[CONTROL_BLACK] == step->automatic_range.from &&
           step->value[CONTROL_WHITE] == step->automatic_range.to;
}

static history_step step_of(viewer *v)
{
    state *s = &v->state;
    history_step now = {NULL, v->document->tuning.chose_background, .levels = s->levels,
                        v->automatic_range, .plots = s->plots};
    memcpy(now.value, s->value, sizeof now.value);
    memcpy(now.value, v->document->value, sizeof v->document->value);
    if (!s->figures.enface_fixed) {
        now.value[CONTROL_ENFACE_BLACK] = 0;
        now.value[CONTROL_ENFACE_WHITE] = 1;
    }
    now.range_pending =
        s->requests & REQUEST_AUTO_RANGE || (v->range_from_blank && has_automatic_range(&now));
    for (size_t i = 0; i < FV_COUNT(switches); i++)
        now.switches |= (unsigned)*switch_at(s, i) << i;
    return now;
}

/* CONTROL_COUNT if no row differs. */
static control first_change(const history_step *from, const history_step *to)
{
    const bool range_came = from->range_pending && has_automatic_range(to);
    control c = 0;
    while (c < CONTROL_COUNT && (from->value[c] == to->value[c] ||
                                 (range_came && (c == CONTROL_BLACK || c == CONTROL_WHITE))))
        c++;
    return c;
}

static shared_tuning *share_tuning(const viewer *v)
{
    shared_tuning *shared = malloc(sizeof *shared);
    if (!shared)
        return NULL;
    *shared = (shared_tuning){.verdict = v->desk.verdict, v->history.opening};
    if (tuning_copy(&v->document->tuning, &shared->tuning, NULL) == FV_OK)
        return shared;
    tuning_release(&shared->tuning);
    free(shared);
    return NULL;
}

static void push(history *h, const history_step *step)
{
    cut_to(h, h->present + 1);
    if (h->count == MOST_STEPS) {
        let_go(h->steps);
        memmove(h->steps, h->steps + 1, (size_t)--h->count * sizeof *h->steps);
    }
    h->steps[h->present = h->count++] = *step;
}

/* A drag is one step, and so is a key that is held. */
void viewer_record(viewer *v)
{
    history *h = &v->history;
    const state *s = &v->state;
    if (h->count && s->drag.grip != GRIP_NONE)
        return;
    history_step now = step_of(v), *present = &h->steps[h->present];
    const bool other_tuning =
        !h->count || h->other_tuning || h->calibrated != v->document->tuning.calibrated;
    const bool changed = other_tuning || first_change(present, &now) < CONTROL_COUNT ||
                         now.switches != present->switches || now.plots != present->plots;
    const bool other_verdict =
        changed && !other_tuning &&
        strcmp(present->shared->verdict.summary, v->desk.verdict.summary) != 0;
    now.shared = other_tuning || other_verdict ? share_tuning(v) : present->shared;
    if (!now.shared) { /* no step can be trusted with one missing */
        history_clear(h);
        return;
    }
    now.shared->users++;
    h->other_tuning = false;
    h->calibrated = v->document->tuning.calibrated;
    const bool held = s->repeating && s->presses == h->presses;
    if (h->count && (!changed || (held && !other_tuning))) {
        let_go(present);
        *present = now;
    } else {
        push(h, &now);
        h->presses = s->presses;
    }
}

/* ---- Going back and forth ---- */

static fv_status restore_settings(viewer *v, const history_step *step, fv_error *e)
{
    history *h = &v->history;
    tuning then = step->shared->tuning;
    then.chose_background = step->chose_background;
    if (step->shared->opening != h->opening)
        FV_TRY(viewer_reopen(v, then.given, e));
    h->opening = step->shared->opening;
    bool same = step->shared == h->steps[h->present].shared;
    for (control c = 0; c < SETTING_COUNT; c++)
        same = same && step->value[c] == v->document->value[c];
    if (!same)
        FV_TRY(document_restore(v->document, &then, step->value, e));
    h->other_tuning = false;
    h->calibrated = v->document->tuning.calibrated;
    return FV_OK;
}

static void restore_display(viewer *v, const history_step *step)
{
    state *s = &v->state;
    viewer_follow_document(v);
    memcpy(s->value, step->value, sizeof s->value);
    for (size_t i = 0; i < FV_COUNT(switches); i++)
        *switch_at(s, i) = step->switches >> i & 1;
    s->plots = step->plots;
    s->levels = step->levels;
    s->tool = s->tool == TOOL_SLAB && !s->volume ? TOOL_CURSOR : s->tool;
    s->requests &= ~(unsigned)REQUEST_AUTO_RANGE;
    s->requests |= step->range_pending ? REQUEST_AUTO_RANGE : 0;
    s->desk.up[BANNER_CALIBRATED] = false;
    v->automatic_range = step->automatic_range;
    v->range_from_blank = false;
    v->desk.verdict = step->shared->verdict;
}

/* Its row may be out of sight. */
static void tell_change(viewer *v, const history_step *from, const history_step *to)
{
    const control c = first_change(from, to);
    if (c >= SETTING_COUNT)
        return;
    char label[CONTROL_TEXT_SIZE], value[CONTROL_TEXT_SIZE];
    control_label(c, label);
    control_text(c, to->value[c], value);
    mailbox_post(v->params.mailbox, TONE_PLAIN, "%s: %s is %s again",
                 to < from ? "undone" : "redone", label, value);
}

void viewer_travel(viewer *v)
{
    history *h = &v->history;
    const int steps = v->state.travel;
    if (!steps)
        return;
    v->state.travel = 0;
    v->state.drag.grip = GRIP_NONE;
    viewer_adjust(v);
    viewer_record(v);
    const int goal = larger(smaller(h->present + steps, h->count - 1), 0);
    fv_error e;
    if (goal == h->present) {
        if (!v->state.repeating)
            mailbox_post(v->params.mailbox, TONE_PLAIN, "there is nothing to %s",
                         steps < 0 ? "undo" : "redo");
    } else if (restore_settings(v, &h->steps[goal], &e) != FV_OK) {
        viewer_announce(v, TONE_ERROR, e.message);
    } else {
        restore_display(v, &h->steps[goal]);
        tell_change(v, &h->steps[h->present], &h->steps[goal]);
        h->present = goal;
    }
}
