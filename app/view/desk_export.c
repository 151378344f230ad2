/* Export from the window: what is on screen, in full. */
#include "view/viewer.h"

#include "view/draw/legend.h"

/* The word of `enface` for the map that the keys are in, or NULL if they are in another view. */
static const char *keyed_map(const state *s)
{
    static const char *const maps[] = {"mean", "max", "surface", "thickness"};
    return state_keyed_pane(s) == PANE_ENFACE ? maps[(int)s->value[CONTROL_PROJECTION]] : NULL;
}

static fv_status choose_map(const viewer *v, fv_settings *settings, fv_error *e)
{
    const state *s = &v->state;
    const span slab = state_slab(s);
    const int first = s->extent.slab_follows ? 0 : v->document->image.first_depth;
    FV_TRY(fv_settings_set(settings, "enface", keyed_map(s), e));
    if (s->value[CONTROL_PROJECTION] >= PROJECTION_SURFACE)
        return FV_OK;
    return fv_settings_set_numbers(settings, "slab", (double[]){first + slab.from, first + slab.to},
                                   2, e);
}

/* Where the viewer has no range yet, the export chooses one. With no spacing, pixels are square. */
static fv_status choose_look(const viewer *v, pane shown, fv_settings *settings, fv_error *e)
{
    const state *s = &v->state;
    const sight seen = viewer_sight(v);
    const legend l = legend_of(&seen, s, (int)shown);
    const double *step = s->extent.step_um;
    const bool spaced = step[pane_axis(shown, ACROSS)] > 0 && step[pane_axis(shown, DOWN)] > 0;
    const bool ranged = shown == PANE_ENFACE
                            ? s->figures.enface_fixed || volume_complete(&v->volume)
                            : !(s->requests & REQUEST_AUTO_RANGE);
    FV_TRY(fv_settings_set_numbers(settings, "colormap", &(double){l.colormap}, 1, e));
    if (s->true_aspect && spaced)
        FV_TRY(fv_settings_set(settings, "true-aspect", "true", e));
    if (!ranged)
        return FV_OK;
    return fv_settings_set_numbers(settings, "range", (double[]){l.range.from, l.range.to}, 2, e);
}

/* As on screen, every frame is there, and a bad one keeps its place. */
static fv_status choose(const viewer *v, fv_settings *settings, fv_error *e)
{
    static const char *const chosen[] = {"enface", "slab", "range", "true-aspect"};
    const fv_option *o;
    for (size_t i = 0; (o = fv_option_at(i)); i++)
        if (o->group & (FV_GROUP_VIEWS | FV_GROUP_EXPORT))
            fv_settings_unset(settings, o->key);
    for (size_t i = 0; i < FV_COUNT(chosen); i++)
        fv_settings_unset(settings, chosen[i]);
    FV_TRY(fv_settings_set(settings, "keep-bad", "true", e));
    if (keyed_map(&v->state))
        FV_TRY(choose_map(v, settings, e));
    return choose_look(v, keyed_map(&v->state) ? PANE_ENFACE : PANE_BSCAN, settings, e);
}

fv_status desk_check_export(const viewer *v, fv_error *e)
{
    if (v->params.live)
        return fv_fail(
            e, FV_ERR_ARG,
            "live input cannot be exported; keep it with --record, and export that file");
    if (v->desk.exporting)
        return fv_fail(e, FV_ERR_ARG,
                       "%s is still being exported; wait, or cancel that with Escape",
                       v->desk.exporting->path);
    return FV_OK;
}

fv_status desk_export(viewer *v, const char *path, fv_error *e)
{
    FV_TRY(desk_check_export(v, e));
    fv_settings *settings;
    FV_TRY(fv_settings_copy(v->document->settings, &settings, e));
    fv_status status = choose(v, settings, e);
    if (status == FV_OK)
        status = exporting_start(v->document, settings, path, &v->desk.exporting, e);
    fv_settings_destroy(settings);
    FV_TRY(status);
    v->desk.exported_percent = 0;
    v->state.desk.up[BANNER_EXPORT] = v->stale = v->busy = true;
    return FV_OK;
}

/* It suggests a name beside the recording, such as scan-db.tif or scan-thickness.tif. */
fv_status desk_ask_for_export(viewer *v, fv_error *e)
{
    static const fv_dialog_filter filters[] = {
        {"All formats", "*.tif *.tiff *.npy *.nii *.mat *.png *.mp4 *.gif"},
        {"Values", "*.tif *.tiff *.npy *.nii *.mat"},
        {"Pictures and movies", "*.png *.mp4 *.gif"},
    };
    const char *map = keyed_map(&v->state), *name = v->document->name;
    const char *beside = v->desk.paths ? v->desk.paths[0] : "";
    char title[128], path[FV_PATH_MAX];
    snprintf(title, sizeof title, "Export the %s as .tif, .npy, .nii, .mat, .png, .mp4 or .gif",
             map ? "en face map" : "frames");
    snprintf(path, sizeof path, "%.*s%.*s-%s.tif", (int)(fv_path_name(beside) - beside), beside,
             (int)(fv_path_ending(name) - name), name,
             map ? map : fv_settings_text(v->document->settings, "output"));
    return fv_dialog_start(&(fv_dialog_request){true, title, path, filters, FV_COUNT(filters)},
                           &v->desk.dialog, e);
}

static void tell_end(viewer *v, const exporting *x)
{
    desk *d = &v->desk;
    d->unwritten = x->problem;
    d->exports += x->status == FV_OK;
    if (x->status == FV_OK) {
        mailbox_post(v->params.mailbox, x->remarks ? TONE_WARNING : TONE_GOOD, "exported %s%s",
                     x->path, x->remarks ? "; see the notices before this one" : "");
    } else if (x->status == FV_ERR_CANCELLED) {
        fv_describe(&d->unwritten, "%s: the export was cancelled, so nothing is written", x->path);
        mailbox_post(v->params.mailbox, TONE_WARNING, "%s", d->unwritten.message);
    } else {
        viewer_announce(v, TONE_ERROR, x->problem.message);
    }
}

void desk_follow_export(viewer *v)
{
    exporting *x = v->desk.exporting;
    if (!x)
        return;
    if (!v->state.desk.up[BANNER_EXPORT])
        x->cancelled = true;
    if (!x->finished) {
        v->stale = v->stale || x->percent != v->desk.exported_percent;
        v->desk.exported_percent = x->percent;
        v->busy = true;
        return;
    }
    tell_end(v, x);
    exporting_destroy(x);
    v->desk.exporting = NULL;
    v->state.desk.up[BANNER_EXPORT] = false;
    v->stale = true;
}
