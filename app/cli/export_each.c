/* export --each: one recording after another, and a table of how each fared. */
#include "cli/calibrate.h"
#include "cli/export.h"
#include "core/names.h"
#include "core/platform.h"
#include "device/device.h"
#include "io/study.h"
#include "text/csv.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum result { INTERRUPTED, EXPORTED, SKIPPED, FAILED, RESULT_COUNT } result;
static const char *const result_names[] = {"interrupted", "exported", "skipped", "failed"};

typedef struct row {
    fv_study_item item;
    result result;
    int64_t frames; /* 0 if it was not opened */
    fv_shape shape;
    bool guessed;
    const char *verdict; /* of --auto, or NULL */
    double seconds;
    char *cause; /* of a failure, or NULL */
} row;

typedef struct table {
    row *rows;
    size_t count, counts[RESULT_COUNT];
} table;

/* ---- The work ---- */

/* Once for all recordings, so that the CPU's notice or CUDA's failure comes once. CUDA's context
 * then lasts as long as the process. */
static fv_status settle_backend(fv_settings *settings, fv_error *e)
{
    if (strcmp(fv_settings_text(settings, "backend"), "cpu") == 0)
        return FV_OK;
    fv_device *card;
    const fv_status status = fv_device_create(FV_BACKEND_CUDA, 1, &card, e);
    fv_device_destroy(card);
    if (status == FV_OK || strcmp(fv_settings_text(settings, "backend"), "auto") != 0 ||
        strcmp(fv_settings_text(settings, "fft"), "auto") != 0)
        return status;
    fv_describe(e, "using the CPU. %s", e->message);
    cli_notice(NULL, e->message);
    return fv_settings_set(settings, "backend", "cpu", e);
}

static fv_status make_folder_of(const char *path, fv_error *e)
{
    char folder[FV_PATH_MAX];
    fv_path_beside(path, "", folder);
    return *folder ? fv_folder_make(folder, e) : FV_OK;
}

static fv_status calibrate(fv_recording *recording, row *r, fv_settings **out, fv_error *e)
{
    fv_calibration report;
    FV_TRY(cli_auto_calibrate(recording, out, &report, e));
    r->verdict = fv_verdict_name(report.verdict);
    const bool unchanged =
        report.verdict == FV_VERDICT_KEPT || report.verdict == FV_VERDICT_NO_SIGNAL;
    if (unchanged && r->item.done == FV_DONE_UNCALIBRATED)
        r->result = SKIPPED;
    return FV_OK;
}

static fv_status export_one(const cli_args *args, row *r, fv_error *e)
{
    cli_args one = *args;
    one.files = &r->item.recording;
    one.file_count = 1;
    fv_recording *recording;
    FV_TRY(cli_open_only(&one, &recording, e));
    const fv_info *info = fv_recording_info(recording);
    r->frames = info->frames;
    r->shape = info->shape;
    r->guessed = info->guessed != 0;
    fv_settings *calibrated = NULL;
    fv_status status = make_folder_of(r->item.output, e);
    if (status == FV_OK && cli_number(args, "auto"))
        status = calibrate(recording, r, &calibrated, e);
    if (status == FV_OK && r->result != SKIPPED)
        status = cli_export_recording(&one, recording, calibrated, r->item.output, e);
    fv_settings_destroy(calibrated);
    fv_recording_destroy(recording);
    return status;
}

/* Notices that name no file stand under their recording's line. */
static void work_on(const cli_args *args, const table *t, row *r)
{
    fv_error e;
    fv_describe(&e, "[%zu/%zu] %s", (size_t)(r - t->rows) + 1, t->count, r->item.recording);
    cli_notice(NULL, e.message);
    const double started_s = fv_seconds();
    r->result = EXPORTED;
    const fv_status status = export_one(args, r, &e);
    r->seconds = fv_seconds() - started_s;
    if (status != FV_OK)
        r->result = status == FV_ERR_CANCELLED ? INTERRUPTED : FAILED;
    if (r->result != FAILED)
        return;
    cli_notice(NULL, e.message);
    const size_t bytes = strlen(e.message) + 1;
    if ((r->cause = malloc(bytes)))
        memcpy(r->cause, e.message, bytes);
}

/* ---- The table ---- */

static void print_table(const table *t)
{
    int width = (int)strlen("Recording");
    for (const row *r = t->rows; r < t->rows + t->count; r++)
        if ((int)strlen(r->item.recording) > width)
            width = (int)strlen(r->item.recording);
    printf("%-11s  %-*s  %-24s  %7s  Output\n", "Result", width, "Recording",
           "Frames x lines x samples", "Seconds");
    for (const row *r = t->rows; r < t->rows + t->count; r++) {
        char layout[64] = "", seconds[32] = "";
        if (r->frames)
            snprintf(layout, sizeof layout, "%" PRId64 " x %d x %d%s", r->frames, r->shape.lines,
                     r->shape.samples, r->guessed ? " guessed" : "");
        if (r->result == EXPORTED)
            snprintf(seconds, sizeof seconds, "%.2f", r->seconds);
        printf("%-11s  %-*s  %-24s  %7s  %s", result_names[r->result], width, r->item.recording,
               layout, seconds,
               r->cause                   ? r->cause
               : r->result == INTERRUPTED ? ""
                                          : r->item.output);
        if (r->verdict && r->result == EXPORTED)
            printf(" (--auto: %s)", r->verdict);
        putchar('\n');
    }
    printf("%zu exported, %zu skipped, %zu failed", t->counts[EXPORTED], t->counts[SKIPPED],
           t->counts[FAILED]);
    if (t->counts[INTERRUPTED])
        printf(", %zu interrupted", t->counts[INTERRUPTED]);
    putchar('\n');
}

static json_t *json_of(const row *r)
{
    json_t *layout =
        !r->frames ? NULL
                   : json_pack("{s:I, s:i, s:i, s:b}", "frames", (json_int_t)r->frames, "lines",
                               r->shape.lines, "samples", r->shape.samples, "guessed", r->guessed);
    return json_pack("{s:o, s:o, s:s, s:o?, s:s?, s:f, s:o?}", "recording",
                     cli_json_text(r->item.recording), "output", cli_json_text(r->item.output),
                     "result", result_names[r->result], "layout", layout, "verdict", r->verdict,
                     "seconds", r->seconds, "cause", r->cause ? cli_json_text(r->cause) : NULL);
}

static fv_status print_json(const table *t, fv_error *e)
{
    json_t *rows = json_array(), *root = json_pack("{s:o}", "recordings", rows);
    for (size_t i = 0; root && i < t->count; i++)
        json_array_append_new(rows, json_of(&t->rows[i]));
    for (result r = 0; r < RESULT_COUNT; r++)
        json_object_set_new(root, result_names[r], json_integer((json_int_t)t->counts[r]));
    return cli_json_write(root, NULL, e);
}

static fv_status save_table(const table *t, const char *path, fv_error *e)
{
    csv c = {0};
    csv_heading(&c, "recording,output,result,frames,lines,samples,guessed,verdict,seconds,cause");
    for (const row *r = t->rows; r < t->rows + t->count; r++) {
        csv_text(&c, r->item.recording);
        csv_text(&c, r->item.output);
        csv_text(&c, result_names[r->result]);
        const double layout[] = {(double)r->frames, r->shape.lines, r->shape.samples, r->guessed};
        for (size_t i = 0; i < FV_COUNT(layout); i++)
            csv_number(&c, r->frames ? layout[i] : NAN);
        csv_text(&c, r->verdict ? r->verdict : "");
        csv_number(&c, round(1000 * r->seconds) / 1000);
        csv_text(&c, r->cause ? r->cause : "");
        csv_end_row(&c);
    }
    const fv_status status = csv_save(&c, path, e);
    csv_release(&c);
    return status;
}

static fv_status report(const cli_args *args, const table *t, fv_error *e)
{
    if (cli_number(args, "json"))
        FV_TRY(print_json(t, e));
    else
        print_table(t);
    fflush(stdout); /* before the last message, where both go to one file */
    if (cli_text(args, "table"))
        FV_TRY(save_table(t, cli_text(args, "table"), e));
    if (t->counts[INTERRUPTED])
        return fv_fail(e, FV_ERR_CANCELLED,
                       "the export was interrupted; to go on, repeat it with --skip-done");
    if (t->counts[FAILED])
        return fv_fail(e, FV_ERR_DATA,
                       "%zu of %zu recordings failed; mend them, and repeat it with --skip-done",
                       t->counts[FAILED], t->count);
    return FV_OK;
}

/* ---- The command ---- */

/* So that a night's work does not end with nowhere to put its table. */
static fv_status try_table(const char *path, fv_error *e)
{
    if (!fv_name_ends(path, ".csv"))
        return fv_fail(e, FV_ERR_ARG, "%s: --table writes CSV; end its name in .csv", path);
    FV_TRY(make_folder_of(path, e));
    fv_draft *trial;
    FV_TRY(fv_draft_create(path, &trial, e));
    fv_draft_destroy(trial);
    return FV_OK;
}

static fv_status run_study(const cli_args *args, const fv_study *study, fv_error *e)
{
    fv_interrupts_hold(); /* until here nothing was written, so Ctrl-C could end it at once */
    FV_TRY(settle_backend(args->settings, e));
    if (cli_text(args, "table"))
        FV_TRY(try_table(cli_text(args, "table"), e));
    table t = {calloc(fv_study_count(study), sizeof(row)), fv_study_count(study)};
    if (!t.rows)
        return fv_fail_memory(e);
    for (size_t i = 0; i < t.count; i++) {
        row *r = &t.rows[i];
        r->item = fv_study_at(study, i);
        if (r->item.done == FV_DONE)
            r->result = SKIPPED;
        else if (!fv_interrupted(0))
            work_on(args, &t, r);
        t.counts[r->result]++;
    }
    const fv_status status = report(args, &t, e);
    for (size_t i = 0; i < t.count; i++)
        free(t.rows[i].cause);
    free(t.rows);
    return status;
}

fv_status cli_export_each(const cli_args *args, fv_error *e)
{
    if (cli_text(args, "save-settings"))
        return fv_fail(
            e, FV_ERR_ARG,
            "--save-settings is for one recording; with --each, every output has its own "
            "settings file beside it");
    const fv_study_params params = {args->files,
                                    args->file_count,
                                    cli_text(args, "out"),
                                    cli_text(args, "table"),
                                    args->settings,
                                    cli_number(args, "skip-done") != 0,
                                    cli_number(args, "auto") != 0};
    fv_study *study;
    FV_TRY(fv_study_create(&params, &study, e));
    const fv_status status = run_study(args, study, e);
    fv_study_destroy(study);
    return status;
}
