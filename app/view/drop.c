/* Files that are opened in the window: dropped on it, or picked from a dialog or a list. */
#include "view/viewer.h"

#include "core/names.h"
#include "view/model/memory.h"

#include <stdlib.h>
#include <string.h>

static fv_status show(viewer *v, const char *const *paths, size_t count,
                      const fv_settings *settings, bool same_recording, fv_error *e)
{
    fv_recording *recording;
    FV_TRY(count ? fv_recording_open(paths, count, settings, &recording, e)
                 : fv_phantom_open(settings, &recording, e));
    char **kept = paths_copy(paths, count);
    document *d;
    fv_status status = kept ? FV_OK : fv_fail_memory(e);
    const exporting *x = v->desk.exporting;
    if (x && fv_recording_check_output(recording, x->path, e) != FV_OK)
        status =
            fv_fail(e, FV_ERR_FILE, "%s: an export is about to replace it; wait for that", x->path);
    if (status == FV_OK)
        status = document_create(recording, NULL, &v->stage, &d, e);
    if (status != FV_OK) {
        fv_recording_destroy(recording);
        free(kept);
        return status;
    }
    free(v->dropped_paths);
    v->dropped_paths = kept;
    viewer_show_document(v, d, same_recording);
    v->dropped = recording;
    return FV_OK;
}

const char *const *desk_paths(const viewer *v, size_t *count)
{
    *count = v->dropped_paths ? paths_count(v->dropped_paths) : v->params.path_count;
    return v->dropped_paths ? (const char *const *)v->dropped_paths : v->params.paths;
}

fv_status viewer_reopen(viewer *v, const fv_settings *settings, fv_error *e)
{
    size_t count;
    const char *const *paths = desk_paths(v, &count);
    return show(v, paths, count, settings, true, e);
}

static fv_status apply_to_live(viewer *v, const fv_settings *settings, const char *path,
                               fv_error *e)
{
    const fv_option *o;
    for (size_t i = 0; (o = fv_option_at(i)); i++)
        if (o->group == FV_GROUP_LAYOUT &&
            strcmp(fv_settings_text(settings, o->key),
                   fv_settings_text(v->document->settings, o->key)) != 0)
            return fv_fail(e, FV_ERR_ARG,
                           "%s: its %s changes the frames, which live input cannot while it runs; "
                           "start again with --settings",
                           path, o->key);
    FV_TRY(document_adopt(v->document, settings, e));
    desk_end_calibration(v);
    viewer_take_display_settings(v, true);
    return FV_OK;
}

static bool is_of_recipe(const fv_option *o)
{
    if (o->group == FV_GROUP_LAYOUT)
        return fv_option_subject(o) == FV_SUBJECT_RECIPE && strcmp(o->key, "kclock") != 0;
    return o->group & (FV_GROUP_RECON | FV_GROUP_SCAN) && strcmp(o->key, "volume-frames") != 0;
}

/* A file that the viewer saved, which always has `volume`, leaves out what was off. So it replaces
 * the whole recipe, while another file changes only what it names. */
static fv_status make_way(fv_settings *settings, const char *path, fv_error *e)
{
    fv_settings *file;
    FV_TRY(fv_settings_create(&file, e));
    const bool whole =
        fv_settings_load(file, path, e) == FV_OK && fv_settings_given(file, "volume");
    fv_settings_destroy(file);
    const fv_option *o;
    for (size_t i = 0; whole && (o = fv_option_at(i)); i++)
        if (is_of_recipe(o))
            fv_settings_unset(settings, o->key);
    return FV_OK;
}

static fv_status apply_over(viewer *v, const fv_settings *base, const char *path, fv_error *e)
{
    fv_settings *settings;
    FV_TRY(fv_settings_copy(base, &settings, e));
    fv_status status = make_way(settings, path, e);
    if (status == FV_OK)
        status = fv_settings_load(settings, path, e);
    if (status == FV_OK)
        status =
            v->params.live ? apply_to_live(v, settings, path, e) : viewer_reopen(v, settings, e);
    fv_settings_destroy(settings);
    return status;
}

fv_status desk_restore(viewer *v, const char *path, fv_error *e)
{
    return apply_over(v, v->params.flags, path, e);
}

static fv_status apply_settings(viewer *v, const char *path, fv_error *e)
{
    const bool tuned = desk_is_tuned(v);
    FV_TRY(apply_over(v, v->document->settings, path, e));
    if (!tuned)
        desk_tuning_stands(v);
    mailbox_post(v->params.mailbox, TONE_GOOD, "applied the settings of %s", path);
    return FV_OK;
}

fv_status desk_open(viewer *v, const char *const *paths, size_t count, fv_error *e)
{
    if (count == 1 && fv_name_ends(paths[0], ".ini"))
        return apply_settings(v, paths[0], e);
    if (v->params.live)
        return fv_fail(e, FV_ERR_ARG, "%s: this window shows live input; open the file in another",
                       paths[0]);
    return show(v, paths, count, v->params.flags, false, e);
}

void viewer_drop(viewer *v, const char *const *paths, size_t count)
{
    fv_error e;
    if (v->document->errand.tending) {
        free(v->waiting_drop);
        v->waiting_drop = paths_copy(paths, count);
    } else if (desk_open(v, paths, count, &e) != FV_OK) {
        viewer_announce(v, TONE_ERROR, e.message);
    }
}

void viewer_open_waiting(viewer *v)
{
    char **paths = v->waiting_drop;
    v->waiting_drop = NULL;
    if (paths)
        viewer_drop(v, (const char *const *)paths, paths_count(paths));
    free(paths);
}
