/* The recording that a command line names. */
#include "cli/cli.h"
#include "core/error.h"
#include "core/platform.h"

#include <string.h>

fv_status cli_check_output(const cli_args *args, const fv_recording *recording, const char *path,
                           fv_error *e)
{
    for (size_t i = 0; i < args->value_count; i++)
        if (strcmp(args->values[i].option->key, "settings") == 0 &&
            fv_path_same(args->values[i].text, path))
            return fv_fail(e, FV_ERR_FILE,
                           "%s: it is the --settings file, and inputs are never written; choose "
                           "another name",
                           path);
    FV_TRY(fv_recording_check_output(recording, path, e));
    fv_draft *trial;
    FV_TRY(fv_draft_create(path, &trial, e));
    fv_draft_destroy(trial);
    return FV_OK;
}

fv_status cli_open_only(const cli_args *args, fv_recording **out, fv_error *e)
{
    for (size_t i = 0; i < args->file_count; i++)
        if (strcmp(args->files[i], "-") == 0)
            return fv_fail(
                e, FV_ERR_ARG,
                "only the viewer reads a pipe, and with no other file; make a file of it "
                "with fringeview - --headless --record OUT");
    return args->file_count
               ? fv_recording_open(args->files, args->file_count, args->settings, out, e)
               : fv_phantom_open(args->settings, out, e);
}

fv_status cli_save_settings(const cli_args *args, const fv_recording *recording,
                            const fv_settings *settings, fv_error *e)
{
    const char *path = cli_text(args, "save-settings");
    if (!path)
        return FV_OK;
    FV_TRY(cli_check_output(args, recording, path, e));
    return fv_settings_save(settings, path, NULL, e);
}

fv_status cli_open(const cli_args *args, fv_recording **out, fv_error *e)
{
    FV_TRY(cli_open_only(args, out, e));
    const fv_status status = cli_save_settings(args, *out, fv_recording_settings(*out), e);
    if (status != FV_OK) {
        fv_recording_destroy(*out);
        *out = NULL;
    }
    return status;
}
