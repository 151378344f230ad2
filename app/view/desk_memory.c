/* The list of recent recordings, and tuning that outlasts the run although it was not saved. */
#include "view/viewer.h"

#include "view/model/memory.h"

#include <stdlib.h>
#include <string.h>

#define LOOK_S 3 /* so much tuning is lost if the program is killed */

/* ---- Tuning ---- */

/* Of the panel's rows and the curves. Levels that were chosen from the data are nobody's tuning. */
static uint64_t fingerprint(const viewer *v)
{
    const state *s = &v->state;
    double value[CONTROL_COUNT];
    for (control c = 0; c < CONTROL_COUNT; c++)
        value[c] = (c < SETTING_COUNT ? v->document->value : s->value)[c] + 0.0; /* not -0 */
    if (s->requests & REQUEST_AUTO_RANGE || (value[CONTROL_BLACK] == v->automatic_range.from &&
                                             value[CONTROL_WHITE] == v->automatic_range.to))
        value[CONTROL_BLACK] = value[CONTROL_WHITE] = 0;
    if (!s->figures.enface_fixed)
        value[CONTROL_ENFACE_BLACK] = value[CONTROL_ENFACE_WHITE] = 0;
    uint64_t hash = memory_hash(MEMORY_HASH_START, value, sizeof value);
    const fv_option *o;
    for (size_t i = 0, count; (o = fv_option_at(i)); i++) {
        const double *curve = fv_settings_curve(v->document->settings, o->key, &count);
        hash = curve ? memory_hash(hash, curve, count * sizeof *curve) : hash;
    }
    return hash;
}

bool desk_is_tuned(const viewer *v)
{
    return fingerprint(v) != v->desk.saved;
}

void desk_tuning_stands(viewer *v)
{
    v->desk.saved = fingerprint(v);
}

static void forget_tuning(viewer *v)
{
    if (*v->desk.tuning_path)
        fv_path_remove(v->desk.tuning_path);
    v->desk.kept = 0;
    v->state.desk.up[BANNER_TUNING] = false;
}

void desk_saved(viewer *v)
{
    desk_tuning_stands(v);
    forget_tuning(v);
}

static fv_status write_tuning(const viewer *v, fv_error *e)
{
    fv_settings *settings;
    char comment[FV_PATH_MAX + 64];
    snprintf(comment, sizeof comment, "Tuning that was not saved, of %s", v->desk.paths[0]);
    FV_TRY(viewer_settings(v, &settings, e));
    const fv_status status =
        memory_keep_tuning(v->params.desk.state_folder, v->desk.tuning_path, settings, comment, e);
    fv_settings_destroy(settings);
    return status;
}

void desk_keep_tuning(viewer *v)
{
    desk *d = &v->desk;
    const uint64_t now = *d->tuning_path ? fingerprint(v) : d->kept;
    if (now == d->kept || (now == d->saved && !d->kept))
        return;
    fv_error e;
    d->kept = now;
    if (now == d->saved)
        forget_tuning(v);
    else if (write_tuning(v, &e) != FV_OK)
        mailbox_post(v->params.mailbox, TONE_WARNING,
                     "the tuning cannot be kept for the next time, so save it with S. %s",
                     e.message);
}

void desk_remember(viewer *v)
{
    desk *d = &v->desk;
    const char *folder = v->params.desk.state_folder;
    size_t count;
    const char *const *paths = desk_paths(v, &count);
    free(d->paths);
    d->paths = v->params.live ? NULL : paths_absolute(paths, count);
    d->tuning_path[0] = '\0';
    forget_tuning(v);
    desk_tuning_stands(v);
    if (!d->paths || !folder)
        return;
    memory_note(folder, d->paths, NULL); /* the list says so if it has nothing */
    memory_tuning_path(folder, d->paths, d->tuning_path);
    v->state.desk.up[BANNER_TUNING] = fv_path_kind_of(d->tuning_path) == FV_PATH_FILE;
    if (v->state.desk.up[BANNER_TUNING])
        mailbox_notice(v->params.mailbox,
                       "this recording has tuning that was not saved; Enter restores it");
}

/* ---- Recent recordings ---- */

void desk_release_recent(viewer *v)
{
    for (recent_entry *r = v->desk.recent; r < v->desk.recent + MOST_RECENT; r++) {
        free(r->paths);
        *r = (recent_entry){0};
    }
}

static void list_recent(viewer *v)
{
    const char *folder = v->params.desk.state_folder;
    desk_state *s = &v->state.desk;
    char **lists[MOST_RECENT];
    desk_release_recent(v);
    s->recent_count = folder ? memory_recent(folder, lists, MOST_RECENT) : 0;
    for (int i = 0; i < s->recent_count; i++)
        v->desk.recent[i] =
            (recent_entry){lists[i], fv_path_kind_of(lists[i][0]) == FV_PATH_MISSING};
    s->recent_at = larger(smaller(s->recent_at, s->recent_count - 1), 0);
    v->stale = true;
}

/* The first is usually the one that is open, so Enter goes back to the one before it. */
static void show_recent(viewer *v)
{
    desk_state *s = &v->state.desk;
    list_recent(v);
    s->recent_at = s->recent_count > 1 && v->desk.paths &&
                   strcmp(v->desk.recent[0].paths[0], v->desk.paths[0]) == 0;
    v->state.overlay = OVERLAY_RECENT;
}

void desk_tend_memory(viewer *v)
{
    state *s = &v->state;
    char *const *picked = v->desk.recent[s->desk.recent_at].paths;
    if (desk_asked(s, DESK_OPEN_RECENT) && picked)
        viewer_drop(v, (const char *const *)picked, paths_count(picked));
    if (desk_asked(s, DESK_FORGET_RECENT) && picked) {
        memory_forget(v->params.desk.state_folder, picked);
        list_recent(v);
    }
    if (desk_asked(s, DESK_LIST_RECENT))
        show_recent(v);
    if (desk_asked(s, DESK_FORGET_TUNING))
        forget_tuning(v);
    /* What is on offer stays as it is for now. */
    if (fv_seconds() < v->desk.look_s || s->desk.up[BANNER_TUNING] ||
        s->desk.requests & DESK_RESTORE_TUNING)
        return;
    v->desk.look_s = fv_seconds() + LOOK_S;
    desk_keep_tuning(v);
}
