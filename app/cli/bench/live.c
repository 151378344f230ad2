/* Live input from end to end: a sender process, loopback, and a headless viewer process. */
#include "cli/bench/live.h"

#include "core/error.h"
#include "fringeview.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#define SIDE 1024 /* samples in a line, and lines in a frame */
#define SOURCE_FRAMES 8
#define GOAL_LINES_PER_S 1e6
#define GOAL_LATENCY_MS 10

typedef struct trial {
    double asked_lines_per_s; /* 0 for no limit */
    int64_t frames;
    bool record;

    double received, shown, lines_per_s, median_ms, p99_ms;
} trial;

static fv_status find_free_port(rig *r, fv_error *e)
{
    fv_settings *settings;
    fv_live *live = NULL;
    FV_TRY(fv_settings_create(&settings, e));
    fv_status status = fv_settings_load(settings, r->paths[SOURCE_SETTINGS], e);
    if (status == FV_OK)
        status = fv_live_create(&(fv_live_params){.endpoint = "0"}, settings, &live, e);
    if (status == FV_OK)
        snprintf(r->endpoint, sizeof r->endpoint, "%s", fv_live_endpoint(live));
    fv_live_destroy(live);
    fv_settings_destroy(settings);
    return status;
}

double rig_number(const json_t *object, const char *part, const char *key)
{
    const json_t *value = json_object_get(json_object_get(object, part), key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static fv_status read_report(const rig *r, trial *t, fv_error *e)
{
    json_t *report = bench_read_json(r->paths[REPORT]);
    const json_t *live = json_object_get(report, "live");
    t->received = rig_number(report, "live", "received");
    t->shown = rig_number(report, "live", "shown");
    t->lines_per_s = rig_number(report, "live", "lines_per_s");
    t->median_ms = rig_number(live, "latency_ms", "median");
    t->p99_ms = rig_number(live, "latency_ms", "p99");
    json_decref(report);
    return t->received > 0 ? FV_OK : fv_fail(e, FV_ERR_DATA, "the viewer received no live frame");
}

fv_status rig_start_viewer(const rig *r, const char *const *more, fv_process **out, fv_error *e)
{
    const char *backend = r->bench->backend == FV_BACKEND_CUDA ? "cuda" : "cpu";
    /* clang-format off */
    const char *argv[12 + 4 + 1] = {
        r->program, "--headless", "--backend", backend,
        "--fft", fv_settings_text(r->bench->settings, "fft"),
        "--settings", r->paths[SOURCE_SETTINGS], "--listen", r->endpoint,
        "--report", r->paths[REPORT]};
    /* clang-format on */
    for (size_t i = 0; more[i]; i++)
        argv[12 + i] = more[i];
    return fv_process_start(argv, out, e);
}

static fv_status start_sender(const rig *r, const trial *t, fv_process **out, fv_error *e)
{
    char rate[32], count[32];
    fv_real_format(t->asked_lines_per_s, rate);
    fv_real_format((double)t->frames, count);
    const char *const argv[] = {r->program, "send", r->paths[SOURCE], "--to", r->endpoint,
                                "--rate",   rate,   "--count",        count,  NULL};
    return fv_process_start(argv, out, e);
}

static fv_status run_trial(const rig *r, trial *t, fv_error *e)
{
    fv_process *viewer, *sender = NULL;
    const char *const more[] = {t->record ? "--record" : NULL, r->paths[RECORDED], NULL};
    FV_TRY(rig_start_viewer(r, more, &viewer, e));
    fv_sleep(r->bench->quick || t->record ? 0 : VIEWER_START_S);
    const fv_status status = start_sender(r, t, &sender, e);
    while (sender && fv_process_running(sender) && fv_process_running(viewer) &&
           !fv_interrupted(0.05))
        continue;
    if (sender)
        fv_process_interrupt(sender);
    fv_process_interrupt(viewer);
    const int sent = fv_process_wait(sender), viewed = fv_process_wait(viewer);
    FV_TRY(status);
    if (fv_interrupted(0))
        return fv_fail(e, FV_ERR_CANCELLED, "stopped");
    if (sent != 0 || viewed != 0)
        return fv_fail(e, FV_ERR_UNAVAILABLE, "the live %s failed; its message is above",
                       viewed ? "viewer" : "sender");
    return read_report(r, t, e);
}

static fv_status run_for(const rig *r, double lines_per_s, double seconds, trial *t, fv_error *e)
{
    *t = (trial){lines_per_s, (int64_t)fmax(ceil(lines_per_s * seconds / SIDE), 2)};
    return run_trial(r, t, e);
}

static bool same_bytes(const char *a, const char *b)
{
    FILE *files[] = {fv_stream_open(a, "rb"), fv_stream_open(b, "rb")};
    bool same = files[0] && files[1];
    for (size_t got = 1; same && got > 0;) {
        char blocks[2][16384];
        got = fread(blocks[0], 1, sizeof *blocks, files[0]);
        same = fread(blocks[1], 1, sizeof *blocks, files[1]) == got &&
               memcmp(blocks[0], blocks[1], got) == 0;
    }
    for (size_t i = 0; i < FV_COUNT(files); i++)
        if (files[i])
            fclose(files[i]);
    return same;
}

static fv_status check(const rig *r, fv_error *e)
{
    FV_TRY(run_trial(r, &(trial){.frames = SOURCE_FRAMES, .record = true}, e));
    if (!same_bytes(r->paths[SOURCE], r->paths[RECORDED]))
        return fv_fail(e, FV_ERR_DATA, "the live recording differs from what was sent");
    return FV_OK;
}

void rig_report(const rig *r, const char *name, const char *unit, double value, const char *counted)
{
    bench_report(r->bench, &(bench_figure){name, counted, unit, value, value, value});
}

static fv_status measure_goal(const rig *r, fv_error *e)
{
    const double seconds = r->bench->quick ? 0.05 : 30;
    trial t;
    FV_TRY(run_for(r, GOAL_LINES_PER_S, seconds, &t, e));
    char counted[160];
    snprintf(counted, sizeof counted,
             "received over loopback, of 1 M lines/s offered for %g s in frames of %d x %d u16",
             seconds, SIDE, SIDE);
    rig_report(r, "live.rate", "M lines/s", t.lines_per_s / 1e6, counted);
    rig_report(r, "live.lost", "frames", (double)t.frames - t.received, "sent and not received");
    rig_report(r, "live.shown", "%", 100 * t.shown / t.received,
               "of the frames received, those drawn");
    rig_report(r, "live.latency.median", "ms", t.median_ms, "from a frame's arrival to glFinish");
    rig_report(r, "live.latency.p99", "ms", t.p99_ms, "the same, at the 99th percentile");
    return FV_OK;
}

/* A slow receiver makes the sender wait, so a rate that is too high shows as one not reached. */
static bool holds(const trial *t)
{
    return t->received == (double)t->frames && t->lines_per_s >= 0.99 * t->asked_lines_per_s &&
           t->p99_ms <= GOAL_LATENCY_MS;
}

static fv_status measure_highest(const rig *r, fv_error *e)
{
    const bool quick = r->bench->quick;
    trial flood = {.frames = quick ? 16 : 4096}, t = {0};
    FV_TRY(run_trial(r, &flood, e));
    rig_report(r, "live.unpaced", "M lines/s", flood.lines_per_s / 1e6,
               "received from a sender that sets no pace");
    double highest = 0;
    for (int percent = 95; percent >= 50 && highest == 0 && !quick; percent -= 15) {
        FV_TRY(run_for(r, flood.lines_per_s * percent / 100, 5, &t, e));
        highest = holds(&t) ? t.asked_lines_per_s : 0;
    }
    if (!quick)
        rig_report(
            r, "live.highest", "M lines/s", highest / 1e6,
            "the first of 95, 80, 65 and 50% of that to hold for 5 s, with none lost and 10 ms "
            "at the 99th percentile; else 0");
    return FV_OK;
}

fv_status rig_write_source(const rig *r, int samples, int lines, int frames, fv_error *e)
{
    char counts[3][32];
    fv_real_format(samples, counts[0]);
    fv_real_format(lines, counts[1]);
    fv_real_format(frames, counts[2]);
    /* clang-format off */
    const char *const phantom[] = {
        r->program, "phantom", "-o", r->paths[SOURCE], "--samples", counts[0],
        "--lines", counts[1], "--frames", counts[2], NULL};
    /* clang-format on */
    if (fv_program_run(phantom) != 0)
        return fv_fail(e, FV_ERR_FILE, "%s: cannot write the frames to send", r->paths[SOURCE]);
    return FV_OK;
}

static fv_status measure(rig *r, fv_error *e)
{
    FV_TRY(rig_write_source(r, SIDE, SIDE, SOURCE_FRAMES, e));
    FV_TRY(find_free_port(r, e));
    FV_TRY(check(r, e));
    FV_TRY(measure_goal(r, e));
    FV_TRY(measure_highest(r, e));
    fv_path_remove(r->paths[SOURCE]);
    fv_path_remove(r->paths[SOURCE_SETTINGS]);
    return rig_measure_volumes(r, e);
}

fv_status bench_live(bench *b, fv_error *e)
{
    static const char *const names[FILES] = {"sent.raw", "sent.raw.fringeview.ini", "recorded.raw",
                                             "recorded.raw.fringeview.ini", "report.json"};
    rig r = {.bench = b};
    if (!fv_program_path(r.program))
        return fv_fail(e, FV_ERR_UNAVAILABLE, "cannot find this program's own file");
    fv_interrupts_hold(); /* so that the two processes are ended, and the files removed */
    FV_TRY(fv_temporary_folder(r.folder, e));
    for (int i = 0; i < FILES; i++)
        snprintf(r.paths[i], sizeof r.paths[i], "%s/%s", r.folder, names[i]);
    const fv_status status = measure(&r, e);
    for (int i = 0; i < FILES; i++)
        fv_path_remove(r.paths[i]);
    fv_path_remove(r.folder);
    return status;
}
