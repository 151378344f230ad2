#include "cli/calibrate.h"
#include "cli/cli.h"
#include "core/error.h"
#include "core/platform.h"

#include <string.h>

/* Before the work, so that a refusal leaves no output behind. */
static fv_status check_saving(const cli_args *args, const fv_recording *recording, fv_error *e)
{
    const char *path = cli_text(args, "save-settings"), *out = cli_text(args, "out");
    if (!path)
        return FV_OK;
    if (strcmp(path, out) == 0 || fv_path_same(path, out))
        return fv_fail(e, FV_ERR_ARG, "%s: -o and --save-settings both name it; change one", path);
    return cli_check_output(args, recording, path, e);
}

static fv_status export_with(const cli_args *args, fv_recording *recording,
                             const fv_settings *settings, fv_error *e)
{
    cli_progress progress = {0};
    const fv_status status =
        fv_export(recording, settings, cli_text(args, "out"), cli_progress_step, &progress, e);
    cli_progress_end(&progress);
    FV_TRY(status);
    return cli_save_settings(args, recording, settings, e);
}

static fv_status run(const cli_args *args, fv_error *e)
{
    if (!cli_text(args, "out"))
        return fv_fail(e, FV_ERR_ARG, "export needs a file to write, as in -o image.npy");
    fv_interrupts_hold();
    fv_recording *recording;
    FV_TRY(cli_open_only(args, &recording, e));
    fv_settings *calibrated = NULL;
    fv_status status = check_saving(args, recording, e);
    if (status == FV_OK && cli_number(args, "auto"))
        status = cli_auto_calibrate(recording, &calibrated, NULL, e);
    if (status == FV_OK)
        status = export_with(args, recording,
                             calibrated ? calibrated : fv_recording_settings(recording), e);
    fv_settings_destroy(calibrated);
    fv_recording_destroy(recording);
    return status;
}

static const fv_option options[] = {
    {"out", FV_OPTION_TEXT, "OUT", "the file to write: .npy, .tif, .png, .nii or .mat"},
    {"auto", FV_OPTION_FLAG, "", "first find resampling and dispersion from the data"},
    {0},
};

const cli_command cli_export = {
    .name = "export",
    .usage = "FILE... -o OUT",
    .summary = "Reconstruct a recording into an array or pictures.",
    .groups = CLI_ALL_GROUPS | FV_GROUP_EXPORT,
    .options = options,
    .min_files = 1,
    .max_files = SIZE_MAX,
    .run = run,
};
