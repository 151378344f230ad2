#include "calibrate/keep.h"
#include "cli/calibrate.h"
#include "core/error.h"
#include "core/platform.h"
#include "fringeview.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct outcome {
    fv_settings *settings;
    json_t *json;
    char summary[1024]; /* a line for each sentence */
} outcome;

static json_t *describe(fv_verdict verdict, const char *summary, const double dispersion[2],
                        double bend, outcome *o)
{
    snprintf(o->summary, sizeof o->summary, "%s", summary);
    for (char *stop = o->summary; (stop = strstr(stop, ". "));)
        *++stop = '\n';
    return json_pack("{ss ss s[ff] sf}", "verdict", fv_verdict_name(verdict), "summary", summary,
                     "dispersion", dispersion[0], dispersion[1], "bend_samples", bend);
}

static fv_status from_sample(fv_recording *recording, outcome *o, fv_error *e)
{
    fv_calibration r;
    cli_progress progress = {0};
    const fv_status status =
        fv_calibrate_recording(recording, cli_progress_step, &progress, &o->settings, &r, e);
    cli_progress_end(&progress);
    FV_TRY(status);
    o->json = describe(r.verdict, r.summary, r.dispersion, r.bend_samples, o);
    json_object_update_new(
        o->json,
        json_pack("{sb so so so si si ss}", "fitted_resampling", r.fitted_resampling,
                  "uncertainty_samples", cli_json_real(r.uncertainty_samples), "sharpness_before",
                  cli_json_real(r.sharpness_before), "sharpness_after",
                  cli_json_real(r.sharpness_after), "fitted_lines", r.fitted_lines, "judged_lines",
                  r.judged_lines, "backend", r.backend == FV_BACKEND_CUDA ? "cuda" : "cpu"));
    return FV_OK;
}

static json_t *describe_mirrors(const cli_args *args, const fv_series *series)
{
    json_t *each = json_array();
    const fv_series_mirror *m;
    for (size_t i = 0; (m = fv_series_mirror_at(series, i)); i++)
        json_array_append_new(
            each, json_pack("{so sf so sf ss}", "file", cli_json_text(args->files[m->recording]),
                            "depth_px", m->depth, "width_before_px", cli_json_real(m->width_before),
                            "width_after_px", m->width_after, "side",
                            m->opposite ? "opposite" : "given"));
    return each;
}

static fv_status from_mirrors(const cli_args *args, fv_recording *const *recordings, outcome *o,
                              fv_error *e)
{
    const fv_series_params params = {sizeof params, recordings, args->file_count,
                                     (fv_sides)fmin(cli_number(args, "sides"), FV_SIDES_OPPOSITE),
                                     cli_number(args, "distance")};
    fv_series *series;
    FV_TRY(fv_series_create(&params, &series, e));
    const fv_series_report *r = fv_series_result(series);
    const char *const sides[] = {NULL, "same", r->mirrors > 2 ? "mixed" : "opposite"};
    o->json = describe(r->verdict, r->summary, r->dispersion, r->bend_samples, o);
    json_object_update_new(o->json,
                           json_pack("{ss? so? so}", "sides", sides[r->sides], "depth_step_um",
                                     r->depth_step_um > 0 ? json_real(r->depth_step_um) : NULL,
                                     "mirrors", describe_mirrors(args, series)));
    const fv_status status = fv_settings_copy(fv_series_settings(series), &o->settings, e);
    fv_series_destroy(series);
    return status;
}

static fv_status save(const cli_args *args, const fv_recording *recording, const outcome *o,
                      const char *path, fv_error *e)
{
    const bool background = cli_text(args, "background")
                                ? cli_number(args, "mirror") == 0
                                : fv_settings_given(args->settings, "background");
    FV_TRY(fv_calibration_keep(o->settings, recording, args->settings, background,
                               cli_text(args, "distance") != NULL, e));
    return fv_settings_save_given(o->settings, path, o->summary, e);
}

static fv_status calibrate(const cli_args *args, fv_recording **recordings, outcome *o, fv_error *e)
{
    const bool mirror = cli_number(args, "mirror") != 0;
    const char *path = cli_text(args, "out");
    for (size_t i = 0; i < (mirror ? args->file_count : 1); i++) {
        FV_TRY(cli_open_with_background(args, i, mirror ? 1 : args->file_count, &recordings[i], e));
        if (path)
            FV_TRY(cli_check_output(args, recordings[i], path, e));
    }
    FV_TRY(mirror ? from_mirrors(args, recordings, o, e) : from_sample(recordings[0], o, e));
    FV_TRY(cli_save_settings(args, recordings[0], o->settings, e));
    if (path)
        FV_TRY(save(args, recordings[0], o, path, e));
    else if (!cli_text(args, "save-settings"))
        cli_notice(NULL, "nothing is saved; to keep the result, add -o FILE.ini");
    if (cli_number(args, "json") != 0)
        return cli_json_write(json_incref(o->json), NULL, e);
    puts(o->summary);
    return FV_OK;
}

static fv_status run(const cli_args *args, fv_error *e)
{
    const bool mirror = cli_number(args, "mirror") != 0;
    if (!mirror && (cli_text(args, "distance") || cli_number(args, "sides") != 0))
        return fv_fail(e, FV_ERR_ARG, "--distance and --sides describe mirrors; add --mirror");
    fv_interrupts_hold();
    fv_recording **recordings = (fv_recording **)calloc(args->file_count, sizeof(fv_recording *));
    if (!recordings)
        return fv_fail_memory(e);
    outcome o = {0};
    const fv_status status = calibrate(args, recordings, &o, e);
    for (size_t i = 0; i < args->file_count; i++)
        fv_recording_destroy(recordings[i]);
    free((void *)recordings);
    fv_settings_destroy(o.settings);
    json_decref(o.json);
    return status;
}

/* clang-format off */
static const fv_option options[] = {
    {"out", FV_OPTION_TEXT, "FILE.ini", "the settings file to write"},
    {"json", FV_OPTION_FLAG, "", "print JSON"},
    {"mirror", FV_OPTION_FLAG, "", "the files are of a mirror, at any depths: use their phase"},
    {"sides", FV_OPTION_CHOICE, "auto|same|opposite|mixed",
     "the sides of zero delay on which the mirrors stand", 0, 0, "auto"},
    {"distance", FV_OPTION_REAL, "UM",
     "between the outermost mirrors, in air; it gives the depth step", 1e-3, 1e9},
    {"background", FV_OPTION_TEXT, "recorded|mean|rolling|none|median|FILE",
     "what to subtract; with --mirror, once or once for each"},
    {0},
};
/* clang-format on */

const cli_command cli_calibrate = {
    .name = "calibrate",
    .usage = "FILE... -o S.ini | --mirror FILE... -o S.ini",
    .summary = "Find the resampling and the dispersion, from any layered sample or from mirrors.",
    .groups = CLI_ALL_GROUPS,
    .options = options,
    .min_files = 1,
    .max_files = SIZE_MAX,
    .run = run,
};
