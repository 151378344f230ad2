/* Live volumes: this process sends through a ring, and a headless viewer draws all views. */
#include "cli/bench/live.h"
#include "core/error.h"
#include "fringeview.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#define SOURCE_FRAMES 33    /* so that a place's frame differs from one volume to the next */
#define FILLING_FRAMES 1600 /* are not timed: a ring takes them faster than the viewer does */
#define SPOTS 8
#define TOLERANCE_DB 0.02

typedef struct trial {
    const rig *rig;
    fv_recording *source;
    fv_shape shape;     /* a volume has as many frames as a frame has lines */
    double asked_per_s; /* by a sender that never waits; 0 is one that waits and sets no pace */
    int64_t frames;     /* after the volume that warms the viewer up */
    fv_process *viewer;
    double first_s, last_s;
    int64_t first_frames; /* that were sent by first_s */

    double per_s, lost, draws;
} trial;

static int spot_line(const trial *t, int spot)
{
    return (3 * spot + 1) % SPOTS * t->shape.lines / SPOTS;
}

static int spot_place(const trial *t, int spot)
{
    return spot * (t->shape.lines - 1) / (SPOTS - 1);
}

static fv_status start_viewer(trial *t, fv_error *e)
{
    char volume[32], keys[64 * (SPOTS + 2)];
    const int side = t->shape.lines;
    snprintf(volume, sizeof volume, "%d", side);
    int length =
        snprintf(keys, sizeof keys, "V received:%d settle mark received:%" PRId64 " settle", side,
                 side + t->frames);
    for (int spot = 0; spot < SPOTS; spot++)
        length += snprintf(keys + length, sizeof keys - (size_t)length, " enface:%d,%d mark",
                           spot_line(t, spot), spot_place(t, spot));
    snprintf(keys + length, sizeof keys - (size_t)length, " Escape");
    const char *const more[] = {"--volume-frames", volume, "--keys", keys, NULL};
    return rig_start_viewer(t->rig, more, &t->viewer, e);
}

static bool note_time(void *user, int64_t done, int64_t total)
{
    trial *t = user;
    const double now_s = fv_seconds();
    const bool looks = floor(10 * now_s) != floor(10 * t->last_s);
    t->last_s = now_s;
    if (done > FILLING_FRAMES && t->first_frames == 0) {
        t->first_frames = done;
        t->first_s = now_s;
    }
    return !looks || done == total || (fv_process_running(t->viewer) && !fv_interrupted(0));
}

static fv_status send(trial *t, int64_t frames, double per_s, int64_t *dropped, fv_error *e)
{
    const fv_send_params params = {NULL, per_s * t->shape.lines * t->shape.lines, frames};
    fv_sender *sender;
    FV_TRY(fv_sender_create(t->rig->endpoint, fv_frame_bytes(&t->shape), per_s == 0, &sender, e));
    t->first_frames = 0;
    const fv_status status = fv_sender_play(sender, t->source, &params, note_time, t, e);
    *dropped = fv_sender_dropped(sender);
    fv_sender_destroy(sender);
    return status;
}

static fv_status stream(trial *t, int64_t *dropped, fv_error *e)
{
    FV_TRY(start_viewer(t, e));
    fv_status status = send(t, t->shape.lines, 0, dropped, e);
    if (status == FV_OK) {
        fv_sleep(t->rig->bench->quick ? 1 : VIEWER_START_S);
        status = send(t, t->frames, t->asked_per_s, dropped, e);
    }
    while (status == FV_OK && !*dropped && fv_process_running(t->viewer) && !fv_interrupted(0.01))
        continue;
    fv_process_interrupt(t->viewer);
    if (fv_process_wait(t->viewer) != 0)
        return fv_fail(e, FV_ERR_UNAVAILABLE, "the live viewer failed; its message is above");
    return fv_interrupted(0) ? fv_fail(e, FV_ERR_CANCELLED, "stopped") : status;
}

/* The mean of a line of the last frame that was sent to the spot's place, by the CPU. */
static fv_status check_spot(const trial *t, fv_recon *r, int spot, double shown, fv_error *e)
{
    const fv_image_info *info = fv_recon_image_info(r);
    char *memory = malloc(info->bytes + fv_frame_bytes(&t->shape));
    if (!memory)
        return fv_fail_memory(e);
    const fv_job job = {memory + info->bytes, (float *)memory, 1, .order = FV_ORDER_LINES};
    const int64_t frame = t->frames - t->shape.lines + spot_place(t, spot);
    fv_status status =
        fv_recording_read(t->source, frame % SOURCE_FRAMES, 1, memory + info->bytes, e);
    if (status == FV_OK)
        status = fv_recon_process(r, &job, e);
    double mean = 0;
    for (int depth = 0; depth < info->depth && status == FV_OK; depth++)
        mean += job.image[spot_line(t, spot) * info->depth + depth] / (double)info->depth;
    free(memory);
    if (status == FV_OK && !(fabs(shown - mean) <= TOLERANCE_DB))
        return fv_fail(e, FV_ERR_DATA, "the live en face view reads %.3f dB; expected %.3f", shown,
                       mean);
    return status;
}

static fv_status check_marks(const trial *t, const json_t *marks, fv_error *e)
{
    fv_recon *r;
    FV_TRY(fv_recon_create(&t->shape, fv_recording_settings(t->source), &r, e));
    fv_status status = FV_OK;
    for (int spot = 0; spot < SPOTS && status == FV_OK; spot++)
        status = check_spot(
            t, r, spot, rig_number(json_array_get(marks, 1 + (size_t)spot), "cursor", "value"), e);
    fv_recon_destroy(r);
    return status;
}

static double growth(const json_t *marks, const char *key)
{
    return json_number_value(json_object_get(json_array_get(marks, 1), key)) -
           json_number_value(json_object_get(json_array_get(marks, 0), key));
}

/* A trial that drops frames ends where it is, so it has its counts and no marks. */
static fv_status run(trial *t, double per_s, double volumes, fv_error *e)
{
    const int side = t->shape.lines;
    t->asked_per_s = per_s;
    t->frames = (int64_t)volumes * side;
    int64_t dropped = 0;
    FV_TRY(stream(t, &dropped, e));
    json_t *report = bench_read_json(t->rig->paths[REPORT]);
    const json_t *marks = json_object_get(report, "marks");
    t->per_s = (double)(t->frames - t->first_frames - dropped) / side / (t->last_s - t->first_s);
    t->lost = (double)(side + t->frames) - rig_number(report, "live", "received") +
              rig_number(report, "volume", "lost");
    t->draws = dropped ? NAN : growth(marks, "draws") / fmax(growth(marks, "frame") / side, 1);
    if (!dropped && !t->rig->bench->quick) /* those that came before the volume was open */
        t->lost += (double)t->frames - growth(marks, "frame");
    const fv_status status = dropped ? FV_OK : check_marks(t, marks, e);
    json_decref(report);
    return status;
}

static fv_status measure_paced(trial *t, int per_s, fv_error *e)
{
    const double seconds = t->rig->bench->quick ? 2 : 30;
    FV_TRY(run(t, per_s, per_s * seconds, e));
    char name[64], counted[128];
    snprintf(name, sizeof name, "live.volumes.%d.rate", per_s);
    snprintf(counted, sizeof counted, "sent, of %d offered for %g s by a sender that never waits",
             per_s, seconds);
    rig_report(t->rig, name, "volumes/s", t->per_s, counted);
    snprintf(name, sizeof name, "live.volumes.%d.lost", per_s);
    rig_report(t->rig, name, "frames", t->lost, "dropped by it, or not put into their volume");
    snprintf(name, sizeof name, "live.volumes.%d.draws", per_s);
    if (!isnan(t->draws))
        rig_report(t->rig, name, "per volume", t->draws, "of all views");
    return FV_OK;
}

static fv_status measure(trial *t, fv_error *e)
{
    const bench *b = t->rig->bench;
    FV_TRY(run(t, 0, b->backend == FV_BACKEND_CPU ? 15 : b->quick ? 200 : 1000, e));
    if (!(t->lost == 0 && t->draws >= 1))
        return fv_fail(e, FV_ERR_DATA, "the live volumes lost %g frames, and had %g draws each",
                       t->lost, t->draws);
    char counted[160];
    snprintf(counted, sizeof counted,
             "of %d x %d lines of %d u16 through a ring, from a sender that waits, with all views "
             "drawn for each",
             t->shape.lines, t->shape.lines, t->shape.samples);
    rig_report(t->rig, "live.volumes", "volumes/s", t->per_s, counted);
    const double reached = b->quick && b->backend == FV_BACKEND_CPU ? 0 : t->per_s;
    if (reached > 30)
        FV_TRY(measure_paced(t, 30, e));
    return reached > 100 ? measure_paced(t, 100, e) : FV_OK;
}

fv_status rig_measure_volumes(rig *r, fv_error *e)
{
    const bool small = r->bench->quick && r->bench->backend == FV_BACKEND_CPU;
    FV_TRY(rig_write_source(r, small ? 128 : 1024, small ? 160 : 320, SOURCE_FRAMES, e));
    snprintf(r->endpoint, sizeof r->endpoint, "shm:%.40s", fv_path_name(r->folder));
    trial t = {r};
    fv_settings *settings;
    FV_TRY(fv_settings_create(&settings, e));
    fv_status status = fv_settings_set(settings, "backend", "cpu", e);
    if (status == FV_OK)
        status = fv_recording_open(&(const char *){r->paths[SOURCE]}, 1, settings, &t.source, e);
    if (status == FV_OK) {
        t.shape = fv_recording_info(t.source)->shape;
        status = measure(&t, e);
    }
    fv_recording_destroy(t.source);
    fv_settings_destroy(settings);
    return status;
}
