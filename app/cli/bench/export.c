/* The speed of `export` as a whole process, beside dd and beside NumPy. */
#include "cli/bench/workload.h"
#include "core/error.h"
#include "core/platform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLES 1024
#define FRAME_BYTES ((size_t)WORKLOAD_LINES * SAMPLES * 2) /* raw, and in dB too */
#define RUNS 3

static const char numpy_script[] = {
#include "numpy_baseline.inc"
    0};

typedef enum file { INPUT, SETTINGS, OUTPUT, OUTPUT_SETTINGS, FILES } file;

typedef struct trial {
    bench *b;
    char folder[FV_PATH_MAX], program[FV_PATH_MAX], paths[FILES][FV_PATH_MAX];
    void *frame;        /* room for WORKLOAD_REPEATS */
    const char *output; /* as --output takes it */
    int frames;         /* in the input */
    double startup_s;   /* taken off each run */
} trial;

/* The runs of one command. */
typedef struct runs {
    double seconds[RUNS], memory_mib[RUNS];
} runs;

/* The first `distinct` of t->frame, over and over. */
static fv_status write_input(trial *t, int distinct, fv_error *e)
{
    fv_settings *settings;
    fv_status status = workload_settings(SAMPLES, &settings, e);
    if (status == FV_OK)
        status = fv_settings_save(settings, t->paths[SETTINGS], NULL, e);
    fv_settings_destroy(settings);
    FV_TRY(status);

    fv_draft *draft;
    FV_TRY(fv_draft_create(t->paths[INPUT], &draft, e));
    for (int frame = 0; frame < t->frames && status == FV_OK; frame += distinct)
        status = fv_draft_write(draft, t->frame, distinct * FRAME_BYTES, e);
    if (status == FV_OK)
        status = fv_draft_commit(draft, e);
    fv_draft_destroy(draft);
    return status;
}

/* The output must be an .npy of the images of `frames`. The last is left in t->frame, and in dB it
 * must show the mirrors. */
static fv_status check_output(const trial *t, int frames, fv_error *e)
{
    frames /= strcmp(t->output, "angio") == 0 ? WORKLOAD_REPEATS : 1;
    fv_file *f;
    FV_TRY(fv_file_open(t->paths[OUTPUT], &f, e));
    const int64_t size = fv_file_size(f), frame_bytes = (int64_t)FRAME_BYTES;
    const fv_status status =
        size / frame_bytes == frames
            ? fv_file_read(f, size - frame_bytes, t->frame, FRAME_BYTES, e)
            : fv_fail(e, FV_ERR_DATA, "%s: it does not hold %d frames", t->paths[OUTPUT], frames);
    fv_file_close(f);
    FV_TRY(status);
    if (strcmp(t->output, "db") != 0)
        return FV_OK;
    return workload_check(SAMPLES, SAMPLES, t->frame, FV_ORDER_ROWS, e);
}

/* FV_ERR_UNAVAILABLE if the command fails. With 0 frames, its output is not checked. */
static fv_status run_command(const trial *t, const char *const *argv, int frames, runs *out,
                             fv_error *e)
{
    for (int run = 0; run < RUNS; run++) {
        fv_path_remove(t->paths[OUTPUT]);
        const double start = fv_seconds();
        fv_process *process;
        size_t peak = 0;
        if (fv_process_start(argv, &process, e) != FV_OK)
            return FV_ERR_UNAVAILABLE;
        for (; fv_process_running(process); fv_sleep(0.002)) {
            const size_t now = fv_process_memory_bytes(process);
            peak = now > peak ? now : peak;
        }
        if (fv_process_wait(process) != 0 || fv_interrupted(0))
            return fv_fail(e, fv_interrupted(0) ? FV_ERR_CANCELLED : FV_ERR_UNAVAILABLE,
                           "%s did not finish", argv[0]);
        out->seconds[run] = fv_seconds() - start;
        out->memory_mib[run] = (double)peak / (1 << 20);
        if (frames)
            FV_TRY(check_output(t, frames, e));
    }
    return FV_OK;
}

static fv_status run_export(const trial *t, const char *backend, int threads, int frames, runs *out,
                            fv_error *e)
{
    char span[32], count[32];
    snprintf(span, sizeof span, "--frames=0:%d", frames);
    snprintf(count, sizeof count, "--threads=%d", threads);
    const char *const argv[] = {t->program,
                                "export",
                                t->paths[INPUT],
                                "-o",
                                t->paths[OUTPUT],
                                "--settings",
                                t->paths[SETTINGS],
                                "--samples=1024",
                                "--lines=512",
                                "--output",
                                t->output,
                                strcmp(t->output, "angio") == 0 ? "--repeats=4" : "--repeats=1",
                                "--backend",
                                backend,
                                span,
                                count,
                                NULL};
    return run_command(t, argv, frames, out, e);
}

static double report(const trial *t, const char *name, const char *baseline, const char *counted,
                     const char *unit, double *values)
{
    bench_figure figure = {.name = name, .counted = counted, .unit = unit, .baseline = baseline};
    bench_summarise(&figure, values, RUNS);
    bench_report(t->b, &figure);
    return figure.median;
}

static void report_rate(const trial *t, const char *name, const char *baseline, const char *what,
                        int frames, const runs *r)
{
    char counted[200];
    snprintf(counted, sizeof counted, "%d MiB of 1024 samples in the page cache; %s", frames, what);
    double rates[RUNS];
    for (int run = 0; run < RUNS; run++)
        rates[run] = frames * WORKLOAD_LINES * 1e-6 / (r->seconds[run] - t->startup_s);
    report(t, name, baseline, counted, "million lines/s", rates);
}

static fv_status against_dd(trial *t, fv_error *e)
{
    const char *backend = t->b->backend == FV_BACKEND_CUDA ? "cuda" : "cpu";
    const int threads = bench_threads(t->b);
    char from[FV_PATH_MAX + 8], to[FV_PATH_MAX + 8];
    snprintf(from, sizeof from, "if=%s", t->paths[INPUT]);
    snprintf(to, sizeof to, "of=%s", t->paths[OUTPUT]);
    runs dd, one, tenth, all;
    const fv_status copied =
        run_command(t, (const char *[]){"dd", from, to, "bs=16M", "status=none", NULL}, 0, &dd, e);
    if (copied != FV_ERR_UNAVAILABLE)
        FV_TRY(copied);
    FV_TRY(run_export(t, backend, threads, t->frames, &all, e));
    FV_TRY(run_export(t, backend, threads, t->frames / 10, &tenth, e));
    FV_TRY(run_export(t, backend, threads, 1, &one, e));

    if (copied == FV_OK)
        report_rate(t, "export.dd", NULL, "a copy by dd bs=16M", t->frames, &dd);
    else
        cli_notice(NULL, "export.dd is left out: it needs the program dd");
    t->startup_s = report(t, "export.startup", NULL, "the export of one frame", "s", one.seconds);
    report_rate(t, "export.npy", copied == FV_OK ? "export.dd" : NULL,
                "export to .npy, less export.startup", t->frames, &all);
    t->startup_s = 0;
    report(t, "export.time.tenth", NULL, "whole process, a tenth of the frames", "s",
           tenth.seconds);
    report(t, "export.time.all", "export.time.tenth", "whole process", "s", all.seconds);
    report(t, "export.memory.tenth", NULL, "peak resident memory, a tenth of the frames", "MiB",
           tenth.memory_mib);
    report(t, "export.memory.all", "export.memory.tenth", "peak resident memory", "MiB",
           all.memory_mib);
    return FV_OK;
}

/* Sets *ran to whether this machine can. */
static fv_status time_numpy(const trial *t, const char *name, int frames, bool *ran, fv_error *e)
{
    char count[16];
    snprintf(count, sizeof count, "%d", frames);
    const char *const argv[] = {"python3",        "-c",  numpy_script, t->paths[INPUT],
                                t->paths[OUTPUT], count, t->output,    NULL};
    runs r;
    const fv_status status = run_command(t, argv, frames, &r, e);
    *ran = status == FV_OK;
    if (*ran)
        report_rate(t, name, NULL, "float32 NumPy and SciPy, whole process", frames, &r);
    return status == FV_ERR_UNAVAILABLE ? FV_OK : status;
}

static fv_status against_numpy(const trial *t, fv_error *e)
{
    const int frames = t->frames / 10, most = bench_threads(t->b);
    bool ran;
    runs r;
    FV_TRY(time_numpy(t, "export.numpy", frames, &ran, e));
    if (!ran)
        cli_notice(NULL, "export.numpy is left out: it needs python3 with NumPy and SciPy");
    for (int threads = 1; threads <= most;
         threads = threads < 2 || threads == most ? threads + 1 : most) {
        char name[32];
        snprintf(name, sizeof name, "export.threads.%d", threads);
        FV_TRY(run_export(t, "cpu", threads, frames, &r, e));
        report_rate(t, name, threads == 1 ? "export.numpy" : "export.threads.1",
                    "export on the CPU, whole process", frames, &r);
    }
    return FV_OK;
}

/* NumPy's image is the check of ours, so without NumPy nothing is timed. */
static fv_status flow_against_numpy(trial *t, const char *output, fv_error *e)
{
    char name[32], baseline[32];
    snprintf(name, sizeof name, "export.%s", output);
    snprintf(baseline, sizeof baseline, "export.%s.numpy", output);
    t->output = output;
    bool ran;
    FV_TRY(time_numpy(t, baseline, t->frames, &ran, e));
    if (!ran)
        return FV_OK;
    const float *want = memcpy((char *)t->frame + FRAME_BYTES, t->frame, FRAME_BYTES);
    runs r;
    FV_TRY(run_export(t, "cpu", 1, t->frames, &r, e));
    if (!workload_flows_agree(t->frame, want, FRAME_BYTES / sizeof *want))
        return fv_fail(e, FV_ERR_DATA, "the result is wrong: %s is not NumPy's; please report it",
                       output);
    report_rate(t, name, baseline, "export on one CPU thread, whole process", t->frames, &r);
    return FV_OK;
}

static fv_status measure(trial *t, fv_error *e)
{
    if (!t->frame)
        return fv_fail_memory(e);
    if (!fv_program_path(t->program))
        return fv_fail(e, FV_ERR_FILE, "cannot find this program's own file, to start it again");
    workload_fill(SAMPLES, t->frame, 1);
    FV_TRY(write_input(t, 1, e));
    FV_TRY(against_dd(t, e));
    FV_TRY(against_numpy(t, e));
    t->frames = t->b->quick ? WORKLOAD_REPEATS : 200;
    FV_TRY(workload_fill_layers(SAMPLES, t->frame, e));
    FV_TRY(write_input(t, WORKLOAD_REPEATS, e));
    FV_TRY(flow_against_numpy(t, "doppler", e));
    return flow_against_numpy(t, "angio", e);
}

fv_status bench_export(bench *b, fv_error *e)
{
    static const char *const names[FILES] = {"in.raw", "in.ini", "out.npy", "out.npy.settings.ini"};
    trial t = {.b = b, .output = "db", .frames = b->quick ? 20 : 4096};
    fv_interrupts_hold();
    FV_TRY(fv_temporary_folder(t.folder, e));
    for (int i = 0; i < FILES; i++)
        snprintf(t.paths[i], sizeof t.paths[i], "%s/%s", t.folder, names[i]);
    t.frame = malloc(WORKLOAD_REPEATS * FRAME_BYTES);
    const fv_status status = measure(&t, e);
    for (int i = 0; i < FILES; i++)
        fv_path_remove(t.paths[i]);
    fv_path_remove(t.folder);
    free(t.frame);
    return status;
}
