#include "io/live/recorder.h"

#include "core/platform.h"
#include "io/paths.h"
#include "settings/settings.h"

#include <stdlib.h>
#include <string.h>

struct fv_recorder {
    fv_draft *data;
    fv_settings *settings;
    bool begun;
    char sidecar[FV_PATH_MAX + 32];
};

static fv_status check_path(const char *path, const char *sidecar, fv_error *e)
{
    const char *dot = strrchr(fv_path_name(path), '.');
    if (dot && fv_choice_index("npy|mat|tif|tiff|nii|png|oct|txt|csv|ini", dot + 1) >= 0)
        return fv_fail(e, FV_ERR_ARG,
                       "%s: --record writes raw frames and no %s file; end the name in .raw, and "
                       "convert it later with export",
                       path, dot);
    const char *taken = fv_path_kind_of(path) != FV_PATH_MISSING      ? path
                        : fv_path_kind_of(sidecar) != FV_PATH_MISSING ? sidecar
                                                                      : NULL;
    if (taken)
        return fv_fail(e, FV_ERR_FILE,
                       "%s: it exists, and --record replaces nothing; remove it or choose another "
                       "name",
                       taken);
    return FV_OK;
}

fv_status fv_recorder_create(const char *path, const fv_settings *settings, fv_recorder **out,
                             fv_error *e)
{
    *out = NULL;
    fv_recorder *r = calloc(1, sizeof *r);
    if (!r)
        return fv_fail_memory(e);
    snprintf(r->sidecar, sizeof r->sidecar, "%s" FV_SIDECAR_ENDING, path);
    fv_status status = check_path(path, r->sidecar, e);
    if (status == FV_OK)
        status = fv_settings_copy(settings, &r->settings, e);
    if (status == FV_OK)
        status = fv_draft_create(path, &r->data, e);
    if (status != FV_OK) {
        fv_recorder_destroy(r);
        return status;
    }
    fv_settings_unset(r->settings, "header"); /* the inlet has skipped it */
    *out = r;
    return FV_OK;
}

fv_status fv_recorder_append(fv_recorder *r, const void *frame, size_t bytes, fv_error *e)
{
    FV_TRY(fv_draft_write(r->data, frame, bytes, e));
    if (r->begun)
        return FV_OK;
    r->begun = true;
    FV_TRY(fv_settings_save(r->settings, r->sidecar,
                            "The layout and settings of the live recording beside this file.", e));
    return fv_draft_commit(r->data, e);
}

fv_status fv_recorder_finish(fv_recorder *r, fv_error *e)
{
    if (!r->begun)
        fv_notice(r->settings, "no frame came, so nothing is recorded");
    return fv_draft_close(r->data, e);
}

void fv_recorder_destroy(fv_recorder *r)
{
    if (!r)
        return;
    fv_draft_destroy(r->data);
    fv_settings_destroy(r->settings);
    free(r);
}
