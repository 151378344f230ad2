#include "cli/calibrate.h"
#include "cli/psf.h"
#include "core/error.h"
#include "core/platform.h"
#include "fringeview.h"

#include <math.h>
#include <string.h>

static fv_status add_rows(const cli_args *args, size_t file, fv_recording *r, fv_roll_off *t,
                          fv_error *e)
{
    if (cli_text(args, "out"))
        FV_TRY(cli_check_output(args, r, cli_text(args, "out"), e));
    FV_TRY(fv_roll_off_add(t, r, args->files[file], e));
    return file ? FV_OK : cli_save_settings(args, r, fv_recording_settings(r), e);
}

static fv_status measure(const cli_args *args, fv_roll_off *t, fv_error *e)
{
    size_t file = 0;
    do {
        fv_recording *r;
        FV_TRY(cli_open_with_background(args, file, 1, &r, e));
        const fv_status status = add_rows(args, file, r, t, e);
        fv_recording_destroy(r);
        FV_TRY(status);
    } while (++file < args->file_count);
    fv_roll_off_fit(t);
    if (cli_text(args, "out"))
        FV_TRY(psf_plot(t, cli_text(args, "out"), e));
    if (cli_number(args, "json") != 0)
        return psf_print_json(t, e);
    psf_print(t);
    return FV_OK;
}

static fv_status run(const cli_args *args, fv_error *e)
{
    const char *path = cli_text(args, "out"), *ending = path ? fv_path_ending(path) : NULL;
    if (ending && strcmp(ending, ".png") != 0 && strcmp(ending, ".PNG") != 0)
        return fv_fail(e, FV_ERR_ARG, "%s: the plot is a PNG; end its name in .png", path);
    fv_roll_off table = {.attenuator_db =
                             cli_text(args, "attenuator") ? cli_number(args, "attenuator") : NAN};
    const fv_status status = measure(args, &table, e);
    fv_roll_off_clear(&table);
    return status;
}

/* clang-format off */
static const fv_option options[] = {
    {"out", FV_OPTION_TEXT, "PLOT.png", "draw the peaks and their roll-off"},
    {"json", FV_OPTION_FLAG, "", "print JSON"},
    {"background", FV_OPTION_TEXT, "recorded|mean|rolling|none|FILE",
     "once, or once for each file; by default recorded, else a high-pass filter"},
    {"attenuator", FV_OPTION_REAL, "DB",
     "the loss before the mirror, there and back; it gives the sensitivity", 0, 200},
    {0},
};
/* clang-format on */

const cli_command cli_psf = {
    .name = "psf",
    .usage = "FILE...",
    .summary = "Measure a mirror's peak and, from several depths, the roll-off.",
    .groups = FV_GROUP_LAYOUT | FV_GROUP_RECON | FV_GROUP_PHYSICAL,
    .options = options,
    .min_files = 1,
    .max_files = SIZE_MAX,
    .run = run,
};
