#include "view/viewer.h"

#include <stdlib.h>

#define DIALOG_POLL_S 0.05

fv_status desk_start(viewer *v, fv_error *e)
{
    const viewer_params *p = &v->params;
    desk_shown(v, false);
    v->desk.due = v->desk.due && !p->desk.calibrate;
    if (p->desk.calibrate && p->live)
        v->state.requests |= REQUEST_CALIBRATE;
    else if (p->desk.calibrate)
        FV_TRY(calibration_start(v->document, ALL_FRAMES, &v->desk.calibration, e));
    return FV_OK;
}

void desk_shown(viewer *v, bool same_recording)
{
    if (same_recording)
        return;
    if (v->desk.dialog_exports) /* it was for the last recording */
        v->state.desk.up[BANNER_DIALOG] = false;
    desk_remember(v);
    desk_plan_calibration(v);
}

/* It starts in the folder of the recording. */
static fv_status ask_to_open(viewer *v, fv_error *e)
{
    static const fv_dialog_filter filters[] = {{"All files", "*"}, {"Settings", "*.ini"}};
    char folder[FV_PATH_MAX] = "";
    if (v->desk.paths)
        fv_path_beside(v->desk.paths[0], "", folder);
    const fv_dialog_request asked = {false, "Open a recording or settings", *folder ? folder : NULL,
                                     filters, FV_COUNT(filters)};
    return fv_dialog_start(&asked, &v->desk.dialog, e);
}

static fv_status start_dialog(viewer *v, bool exports, fv_error *e)
{
    if (exports)
        FV_TRY(desk_check_export(v, e));
    if (!v->params.desk.dialogs)
        return fv_fail(e, FV_ERR_UNAVAILABLE,
                       "with no window there is no dialog; put %s:FILE in --keys",
                       exports ? "export" : "open");
    FV_TRY(exports ? desk_ask_for_export(v, e) : ask_to_open(v, e));
    v->desk.dialog_exports = exports;
    v->state.desk.up[BANNER_DIALOG] = v->stale = true;
    return FV_OK;
}

static fv_status obey(viewer *v, const fv_dialog *answered, fv_error *e)
{
    size_t count = 0;
    while (fv_dialog_path(answered, count))
        count++;
    if (!count)
        return FV_OK;
    if (v->desk.dialog_exports)
        return desk_export(v, fv_dialog_path(answered, 0), e);
    const char **paths = calloc(count, sizeof *paths);
    if (!paths)
        return fv_fail_memory(e);
    for (size_t i = 0; i < count; i++)
        paths[i] = fv_dialog_path(answered, i);
    viewer_drop(v, paths, count);
    free(paths);
    return FV_OK;
}

static fv_status follow_dialog(viewer *v, fv_error *e)
{
    const bool wanted = v->state.desk.up[BANNER_DIALOG];
    bool closed = true;
    fv_status status = wanted ? fv_dialog_poll(v->desk.dialog, &closed, e) : FV_OK;
    if (status == FV_OK && !closed) {
        viewer_due_at(v, fv_seconds() + DIALOG_POLL_S);
        return FV_OK;
    }
    v->state.desk.up[BANNER_DIALOG] = false;
    v->stale = true;
    if (status == FV_OK && wanted)
        status = obey(v, v->desk.dialog, e);
    fv_dialog_destroy(v->desk.dialog);
    v->desk.dialog = NULL;
    return status;
}

void desk_tend(viewer *v)
{
    fv_error e;
    const bool opens = desk_asked(&v->state, DESK_OPEN);
    const bool exports = desk_asked(&v->state, DESK_EXPORT);
    if (v->desk.dialog && follow_dialog(v, &e) != FV_OK)
        viewer_announce(v, TONE_ERROR, e.message);
    if ((opens || exports) && !v->desk.dialog && start_dialog(v, exports, &e) != FV_OK)
        viewer_announce(v, TONE_ERROR, e.message);
    desk_follow_export(v);
    desk_tend_memory(v);
}

void desk_update(viewer *v)
{
    fv_error e;
    if (desk_asked(&v->state, DESK_RESTORE_TUNING)) {
        if (desk_restore(v, v->desk.tuning_path, &e) == FV_OK)
            mailbox_post(v->params.mailbox, TONE_GOOD, "the tuning is back; S saves it");
        else
            viewer_announce(v, TONE_ERROR, e.message);
    }
    desk_tend(v);
    desk_calibrate(v);
}

void desk_close(viewer *v)
{
    exporting *x = v->desk.exporting;
    desk_end_calibration(v);
    desk_keep_tuning(v);
    if (x && x->recording == v->dropped) {
        x->owns_recording = true;
        v->dropped = NULL;
    }
}

void desk_release(viewer *v)
{
    fv_dialog_destroy(v->desk.dialog);
    if (v->desk.exporting)
        exporting_stop(v->desk.exporting);
    desk_follow_export(v); /* which tells of its end */
    desk_release_recent(v);
    free(v->desk.paths);
}
