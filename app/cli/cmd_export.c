#include "cli/calibrate.h"
#include "cli/export.h"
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

fv_status cli_export_recording(const cli_args *args, fv_recording *recording,
                               const fv_settings *calibrated, const char *path, fv_error *e)
{
    const fv_settings *settings = calibrated ? calibrated : fv_recording_settings(recording);
    cli_progress progress = {0};
    const fv_status status = fv_export(recording, settings, path, cli_progress_step, &progress, e);
    cli_progress_end(&progress);
    FV_TRY(status);
    return cli_save_settings(args, recording, settings, e);
}

/* Without --each, all the files would be joined into one recording. */
static fv_status check_alone(const cli_args *args, fv_error *e)
{
    const char *const keys[] = {"skip-done", "json", "table"};
    for (size_t i = 0; i < FV_COUNT(keys); i++)
        if (cli_text(args, keys[i]))
            return fv_fail(e, FV_ERR_ARG, "--%s is for many recordings; give --each too", keys[i]);
    if (strstr(cli_text(args, "out"), "{name}"))
        cli_notice(NULL, "{name} stays as it is, and all files are the frames of one recording; to "
                         "export each alone, give --each");
    return FV_OK;
}

static fv_status run(const cli_args *args, fv_error *e)
{
    if (!cli_text(args, "out"))
        return fv_fail(e, FV_ERR_ARG, "export needs a file to write, as in -o image.npy");
    if (cli_number(args, "each"))
        return cli_export_each(args, e);
    FV_TRY(check_alone(args, e));
    fv_interrupts_hold();
    fv_recording *recording;
    FV_TRY(cli_open_only(args, &recording, e));
    fv_settings *calibrated = NULL;
    fv_status status = check_saving(args, recording, e);
    if (status == FV_OK && cli_number(args, "auto"))
        status = cli_auto_calibrate(recording, &calibrated, NULL, e);
    if (status == FV_OK)
        status = cli_export_recording(args, recording, calibrated, cli_text(args, "out"), e);
    fv_settings_destroy(calibrated);
    fv_recording_destroy(recording);
    return status;
}

static const fv_option options[] = {
    {"out", FV_OPTION_TEXT, "OUT", "the file to write: .npy, .tif, .png, .nii, .mat, .mp4 or .gif"},
    {"auto", FV_OPTION_FLAG, "", "first find resampling and dispersion from the data"},
    {"each", FV_OPTION_FLAG, "", "export each recording alone, to an OUT with {name} in it"},
    {"skip-done", FV_OPTION_FLAG, "", "with --each, skip those whose output is up to date"},
    {"json", FV_OPTION_FLAG, "", "with --each, print the table as JSON"},
    {"table", FV_OPTION_TEXT, "FILE", "with --each, also save the table as CSV"},
    {0},
};

const cli_command cli_export = {
    .name = "export",
    .usage = "FILE... -o OUT",
    .summary = "Reconstruct a recording into an array, pictures or a movie.",
    .groups = CLI_ALL_GROUPS | FV_GROUP_EXPORT | FV_GROUP_PICTURE,
    .options = options,
    .min_files = 1,
    .max_files = SIZE_MAX,
    .run = run,
};
