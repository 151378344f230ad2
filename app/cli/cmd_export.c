#include "cli/cli.h"
#include "core/error.h"
#include "core/platform.h"

static fv_status run(const cli_args *args, fv_error *e)
{
    const char *path = cli_text(args, "out");
    if (!path)
        return fv_fail(e, FV_ERR_ARG, "export needs a file to write, as in -o image.npy");
    fv_interrupts_hold();
    fv_recording *recording;
    FV_TRY(cli_open(args, &recording, e));
    cli_progress progress = {0};
    const fv_status status = fv_export(recording, NULL, path, cli_progress_step, &progress, e);
    cli_progress_end(&progress);
    fv_recording_destroy(recording);
    return status;
}

static const fv_option options[] = {
    {"out", FV_OPTION_TEXT, "OUT", "the file to write: .npy, .tif, .png, .nii or .mat"},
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
