#include "cli/calibrate.h"

#include "core/error.h"

#include <string.h>

fv_status cli_auto_calibrate(fv_recording *r, fv_settings **out, fv_calibration *report,
                             fv_error *e)
{
    fv_calibration own;
    report = report ? report : &own;
    cli_progress progress = {0};
    const fv_status status =
        fv_calibrate_recording(r, cli_progress_step, &progress, out, report, e);
    cli_progress_end(&progress);
    if (status == FV_OK)
        cli_notice(NULL, report->summary);
    return status;
}

static fv_status find_background(const cli_args *args, size_t first, size_t count, const char **out,
                                 fv_error *e)
{
    size_t given = 0;
    for (size_t i = 0; i < args->value_count; i++)
        if (strcmp(args->values[i].option->key, "background") == 0 && given++ <= first)
            *out = args->values[i].text;
    const size_t recordings = args->file_count / count;
    if (given > 1 && given != recordings)
        return fv_fail(e, FV_ERR_ARG,
                       "--background is given %zu times for %zu recording%s; give it once, or once "
                       "for each mirror",
                       given, recordings, recordings > 1 ? "s" : "");
    return FV_OK;
}

fv_status cli_open_with_background(const cli_args *args, size_t first, size_t count,
                                   fv_recording **out, fv_error *e)
{
    const char *background = NULL;
    FV_TRY(find_background(args, first, count, &background, e));
    cli_args part = *args;
    part.files += first;
    part.file_count = count;
    FV_TRY(fv_settings_copy(args->settings, &part.settings, e));
    fv_status status =
        background ? fv_settings_set(part.settings, "background", background, e) : FV_OK;
    if (status == FV_OK)
        status = cli_open_only(&part, out, e);
    fv_settings_destroy(part.settings);
    return status;
}
