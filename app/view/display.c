/* Between the display's settings and the state. */
#include "view/viewer.h"

#include "settings/colormap.h"
#include "view/input/controls.h"
#include "view/input/zoom.h"

#include <string.h>

typedef struct twin {
    const char *key;
    int place;
} twin;

static const twin rows[] = {{"colormap", CONTROL_COLORMAP},
                            {"pixels", CONTROL_PIXELS},
                            {"projection", CONTROL_PROJECTION},
                            {"rendering", CONTROL_RENDERING},
                            {"opacity", CONTROL_OPACITY}};

static const twin switches[] = {{"true-aspect", FIELD(true_aspect)},
                                {"figure", FIELD(figure)},
                                {"volume", FIELD(volume)},
                                {"underlay", FIELD(figures.underlay)}};

static const char *const zoom_keys[AXIS_COUNT] = {"zoom-depths", "zoom-lines", "zoom-frames"};

/* What a view has if nobody chose. */
static state usual_for(const document *d)
{
    state usual = state_default();
    usual.value[CONTROL_COLORMAP] = fv_colormap_for(d->image.output);
    usual.plots = d->image.lines == 1 ? PLOTS_LARGE : PLOTS_SMALL; /* one makes a poor picture */
    return usual;
}

static bool switch_of(const state *s, const twin *t)
{
    return *(const bool *)((const char *)s + t->place);
}

/* ---- Into the state ---- */

static void take_choices(state *s, const fv_settings *given, const state *otherwise)
{
    for (const twin *t = rows; t < rows + FV_COUNT(rows); t++)
        s->value[t->place] = fv_settings_given(given, t->key) ? fv_settings_number(given, t->key)
                                                              : otherwise->value[t->place];
    for (const twin *t = switches; t < switches + FV_COUNT(switches); t++)
        *((bool *)((char *)s + t->place)) = fv_settings_given(given, t->key)
                                                ? fv_settings_number(given, t->key) != 0
                                                : switch_of(otherwise, t);
    s->plots = fv_settings_given(given, "plots") ? (plot_size)fv_settings_number(given, "plots")
                                                 : otherwise->plots;
    s->camera = otherwise->camera;
    const fv_numbers seen = fv_settings_numbers(given, "camera");
    if (seen.count) {
        s->camera = (camera){0, 0, seen.count > 2 ? clamp(seen.at[2], 0.5, 8) : 1};
        state_turn(s, seen.at[0], seen.at[1]);
    }
    s->tool = s->tool == TOOL_SLAB && !s->volume ? TOOL_CURSOR : s->tool;
}

static void take_projection(viewer *v, const fv_settings *given)
{
    double *projection = &v->state.value[CONTROL_PROJECTION];
    if (fv_settings_given(given, "enface"))
        *projection = fv_settings_number(given, "enface");
    if (!(v->state.barred[CONTROL_PROJECTION] >> (int)*projection & 1))
        return;
    mailbox_post(v->params.mailbox, TONE_WARNING,
                 "--projection %s needs --surfaces %d, so the en face view shows the mean",
                 fv_settings_text(given, "projection"), (int)*projection - PROJECTION_SURFACE + 1);
    *projection = PROJECTION_MEAN;
}

static void take_slab(viewer *v, const fv_settings *given)
{
    state *s = &v->state;
    const document *d = v->document;
    const fv_numbers slab = fv_settings_numbers(given, "slab");
    if (!slab.count)
        return;
    if (s->extent.slab_follows) {
        s->value[CONTROL_SLAB_TOP] = slab.at[0];
        control_set(s, CONTROL_SLAB_END, slab.at[1]);
        return;
    }
    const int first = d->image.first_depth, end = first + d->image.depth;
    const span wanted = {slab.at[0] != 0 ? slab.at[0] : first,
                         isfinite(slab.at[1]) ? slab.at[1] : end};
    if (wanted.from < first || wanted.to > end || wanted.from >= wanted.to) {
        mailbox_post(v->params.mailbox, TONE_WARNING,
                     "--slab is %s, but the image's depths are %d:%d, so it is not used",
                     fv_settings_text(given, "slab"), first, end);
        return;
    }
    s->value[CONTROL_SLAB_TOP] = wanted.from - first;
    s->value[CONTROL_SLAB_END] = wanted.to - first;
}

/* They may have been saved with a larger recording, so they keep within this one. */
static void take_places(state *s, const fv_settings *given)
{
    const int origin[AXIS_COUNT] = {s->extent.first_depth};
    const fv_numbers cursor = fv_settings_numbers(given, "cursor");
    for (int i = s->live; i < cursor.count; i++) {
        const axis a = AXIS_FRAME - i;
        s->cross[a] = pixel_at(cursor.at[i] - origin[a], s->extent.size[a]);
    }
    s->cross_placed |= cursor.count > 1;
    state_follow_volume(s);
    for (axis a = 0; a < AXIS_COUNT; a++) {
        const fv_numbers ends = fv_settings_numbers(given, zoom_keys[a]);
        const span whole = state_whole(s, a);
        const span part = {fmax(ends.at[0] - origin[a], whole.from),
                           fmin(ends.at[1] - origin[a], whole.to)};
        if (ends.count && span_length(part) >= 1)
            s->zoom[a] = part;
    }
}

static void take_ranges(state *s, const fv_settings *given)
{
    const fv_numbers range = fv_settings_numbers(given, "range");
    const fv_numbers enface = fv_settings_numbers(given, "enface-range");
    s->requests &= ~(unsigned)REQUEST_AUTO_RANGE;
    if (range.count)
        state_set_range(s, (span){range.at[0], range.at[1]});
    else
        s->requests |= REQUEST_AUTO_RANGE;
    s->figures.enface_fixed = enface.count;
    if (enface.count) {
        s->value[CONTROL_ENFACE_BLACK] = enface.at[0];
        s->value[CONTROL_ENFACE_WHITE] = enface.at[1];
    }
}

void viewer_take_display_settings(viewer *v, bool same_recording)
{
    state *s = &v->state;
    const document *d = v->document;
    const fv_settings *given = d->adopted;
    const state usual = usual_for(d);
    if (s->value[CONTROL_COLORMAP] == fv_colormap_for((fv_output)s->value[CONTROL_OUTPUT]))
        s->value[CONTROL_COLORMAP] = usual.value[CONTROL_COLORMAP];
    viewer_follow_document(v);
    /* The viewer saves this key always, and the others where they are not as usual. */
    const bool whole = same_recording && fv_settings_given(given, "volume");
    if (whole || !same_recording) {
        s->cross[AXIS_DEPTH] = d->image.depth / 2;
        s->cross[AXIS_LINE] = d->image.lines / 2;
        s->cross_placed = false;
        s->plots = usual.plots == PLOTS_LARGE ? usual.plots : s->plots;
    }
    if (whole) {
        zoom_reset(s);
        state_show_frame(s, s->live ? s->cross[AXIS_FRAME] : 0);
        s->playing = s->live;
        s->value[CONTROL_SLAB_TOP] = 0;
        control_set(s, CONTROL_SLAB_END, INFINITY);
    }
    take_choices(s, given, whole ? &usual : s);
    take_projection(v, given);
    take_slab(v, given);
    take_places(s, given);
    take_ranges(s, given);
    v->history.other_tuning = true;
}

/* ---- Out of it ---- */

static fv_status put_number(fv_settings *to, const char *key, double value, fv_error *e)
{
    return fv_settings_set_numbers(to, key, &value, 1, e);
}

static fv_status put_span(fv_settings *to, const char *key, span s, double origin, fv_error *e)
{
    return fv_settings_set_numbers(to, key, (double[]){origin + s.from, origin + s.to}, 2, e);
}

static fv_status put_choices(const state *s, const state *usual, fv_settings *to, fv_error *e)
{
    for (const twin *t = rows; t < rows + FV_COUNT(rows); t++)
        if (s->value[t->place] != usual->value[t->place])
            FV_TRY(put_number(to, t->key, s->value[t->place], e));
    for (const twin *t = switches; t < switches + FV_COUNT(switches); t++)
        if (switch_of(s, t) || t->place == FIELD(volume))
            FV_TRY(put_number(to, t->key, switch_of(s, t), e));
    if (s->plots != usual->plots)
        FV_TRY(put_number(to, "plots", s->plots, e));
    const camera *c = &s->camera, *u = &usual->camera;
    if (c->turn == u->turn && c->tilt == u->tilt && c->magnification == u->magnification)
        return FV_OK;
    return fv_settings_set_numbers(to, "camera", (double[]){c->turn, c->tilt, c->magnification}, 3,
                                   e);
}

static fv_status put_places(const state *s, fv_settings *to, fv_error *e)
{
    const int first = s->extent.first_depth;
    const double cursor[] = {s->live ? 0 : s->cross[AXIS_FRAME], s->cross[AXIS_LINE],
                             first + s->cross[AXIS_DEPTH]};
    if (cursor[0] != 0 || s->cross_placed)
        FV_TRY(fv_settings_set_numbers(to, "cursor", cursor, s->cross_placed ? 3 : 1, e));
    for (axis a = 0; a < AXIS_COUNT; a++)
        if (zoomed_in(s, a))
            FV_TRY(put_span(to, zoom_keys[a], s->zoom[a], a == AXIS_DEPTH ? first : 0, e));
    if (s->extent.slab_follows)
        return put_span(to, "slab", state_slab(s), 0, e);
    return span_length(state_slab(s)) < s->extent.size[AXIS_DEPTH]
               ? put_span(to, "slab", state_slab(s), first, e)
               : FV_OK;
}

static fv_status put_display(const viewer *v, fv_settings *to, fv_error *e)
{
    const state *s = &v->state, usual = usual_for(v->document);
    FV_TRY(put_choices(s, &usual, to, e));
    FV_TRY(put_places(s, to, e));
    if (s->figures.enface_fixed)
        FV_TRY(put_span(to, "enface-range", state_enface_range(s), 0, e));
    return s->requests & REQUEST_AUTO_RANGE ? FV_OK : put_span(to, "range", state_range(s), 0, e);
}

fv_status viewer_settings(const viewer *v, fv_settings **out, fv_error *e)
{
    FV_TRY(fv_settings_copy(v->document->settings, out, e));
    const fv_status status = put_display(v, *out, e);
    if (status != FV_OK)
        fv_settings_destroy(*out);
    return status;
}
