/* Settings files, and numbered names for all that a key saves. */
#include "view/viewer.h"

#include "core/platform.h"

#include <string.h>

#define MOST_NUMBERED_FILES 99999

fv_status viewer_save_settings(viewer *v, const char *path, fv_error *e)
{
    fv_settings *settings;
    FV_TRY(viewer_settings(v, &settings, e));
    const char *verdict = v->desk.verdict.summary;
    const fv_status status = fv_settings_save(settings, path, *verdict ? verdict : NULL, e);
    fv_settings_destroy(settings);
    if (status == FV_OK)
        desk_saved(v);
    return status;
}

fv_status viewer_free_name(const viewer *v, const char *ending, char path[FV_PATH_MAX], fv_error *e)
{
    const char *name = v->state.live ? "live" : v->document->name;
    int length = (int)fmin((double)strcspn(name, "./"), 200);
    if (length == 0)
        length = (int)strlen(name = "fringeview");
    for (int number = 1; number <= MOST_NUMBERED_FILES; number++) {
        snprintf(path, FV_PATH_MAX, "%.*s-%03d.%s", length, name, number, ending);
        if (fv_path_kind_of(path) == FV_PATH_MISSING)
            return FV_OK;
    }
    return fv_fail(e, FV_ERR_FILE, "%s: every number is taken; move some of these files", path);
}

void viewer_save_numbered(viewer *v, const char *ending, save_fn *save, const char *remark)
{
    fv_error e;
    char path[FV_PATH_MAX], absolute[FV_PATH_MAX];
    if (viewer_free_name(v, ending, path, &e) == FV_OK && save(v, path, &e) == FV_OK)
        mailbox_post(v->params.mailbox, TONE_GOOD, "saved %s%s",
                     fv_path_absolute(path, absolute) ? absolute : path, remark);
    else
        viewer_announce(v, TONE_ERROR, e.message);
}

void viewer_save_requested(viewer *v)
{
    figures_save(v);
    measuring_save(v);
    if (state_take_request(&v->state, REQUEST_SAVE))
        viewer_save_numbered(v, "ini", viewer_save_settings,
                             "; use it with --settings, or drop it on the window");
}
