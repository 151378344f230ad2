/* The viewer, headless: from a key to glFinish, and from a process's start to its first picture. */
#include "cli/bench/bench.h"
#include "core/error.h"

#if FV_HAVE_VIEWER

#include "core/platform.h"
#include "fringeview.h"
#include "view/loop.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define MOST_RUNS 1000
#define TOLERANCE 1e-3 /* the RMS difference from the CPU's dB, relative to their RMS */

typedef enum size_class { QUICK, ON_CPU, ON_GPU, SIZE_CLASSES } size_class;

typedef struct load {
    int samples, lines, frames, runs;
} load;

typedef struct trial {
    const char *name, *work;
    bool volume;
    int key, back; /* they take turns, frames - 1 presses each */
    load loads[SIZE_CLASSES];
} trial;

static const trial trials[] = {
    {.name = "view.step",
     .work = "a step to the next frame (on a GPU its two raw plots follow untimed)",
     .key = KEY_RIGHT,
     .back = KEY_LEFT,
     .loads = {{256, 64, 4, 3}, {1024, 1024, 32, 31}, {1024, 1024, 32, MOST_RUNS}}},
    {.name = "view.volume",
     .work = "a change of dispersion, with the whole volume and all views",
     .volume = true,
     .key = 'D',
     .back = WITH_SHIFT | 'D',
     .loads = {{256, 64, 4, 1}, {1024, 512, 32, 3}, {1024, 512, 256, 100}}},
};

/* What a trial holds. */
typedef struct rig {
    fv_settings *settings;
    viewer_params params;
    viewer *viewer;
    fv_recon *reference;
    void *raw;
    float *expected, *texels;
} rig;

static fv_status set_up(rig *r, const bench *b, const load *size, fv_error *e)
{
    FV_TRY(fv_settings_copy(b->settings, &r->settings, e));
    FV_TRY(fv_settings_set_numbers(r->settings, "samples", &(double){size->samples}, 1, e));
    FV_TRY(fv_settings_set_numbers(r->settings, "lines", &(double){size->lines}, 1, e));
    FV_TRY(fv_settings_set(r->settings, "background", "mean", e));
    r->params =
        (viewer_params){.flags = r->settings, .headless = true, .width = 1280, .height = 800};
    FV_TRY(fv_phantom_create(&(fv_phantom){size->frames}, r->settings, &r->params.recording, e));
    FV_TRY(mailbox_create(NULL, &r->params.mailbox, e));
    FV_TRY(viewer_create(&r->params, &r->viewer, e));
    return loop_turn(r->viewer, 0, e);
}

static void tear_down(rig *r)
{
    free(r->raw);
    free(r->expected);
    free(r->texels);
    fv_recon_destroy(r->reference);
    viewer_destroy(r->viewer);
    mailbox_destroy(r->params.mailbox);
    fv_recording_destroy(r->params.recording);
    fv_settings_destroy(r->settings);
}

/* Gives the time to glFinish. What the viewer computes after that is waited for, but not timed. */
static fv_status press(viewer *v, int key, double *ms, fv_error *e)
{
    const double start = fv_seconds();
    viewer_handle(v, &(event){EVENT_KEY, key});
    FV_TRY(loop_turn(v, 0, e));
    if (v->state.volume && !volume_complete(&v->volume))
        FV_TRY(loop_settle(v, e));
    *ms = (fv_seconds() - start) * 1e3;
    return loop_settle(v, e);
}

static fv_status compute_expected(rig *r, int frame, fv_error *e)
{
    const document *d = r->viewer->document;
    r->raw = malloc(fv_frame_bytes(&d->shape));
    r->expected = malloc(d->image.bytes);
    if (!r->raw || !r->expected)
        return fv_fail_memory(e);
    FV_TRY(fv_settings_merge(r->settings, d->settings, e));
    FV_TRY(fv_settings_set(r->settings, "backend", "cpu", e));
    fv_settings_unset(r->settings, "fft");
    FV_TRY(fv_recon_create(&d->shape, r->settings, &r->reference, e));
    FV_TRY(fv_recording_read(d->recording, frame, 1, r->raw, e));
    return fv_recon_process(r->reference,
                            &(fv_job){r->raw, r->expected, 1, .order = FV_ORDER_LINES}, e);
}

/* The B-scan's texture against the CPU, or with the volume the section's last frame. */
static fv_status check(rig *r, fv_error *e)
{
    const viewer *v = r->viewer;
    const state *s = &v->state;
    const picture *shown = s->volume ? &v->volume.section : &v->scan.picture;
    const int frame = s->volume ? s->extent.size[AXIS_FRAME] - 1 : s->cross[AXIS_FRAME];
    const size_t depth = (size_t)shown->sides[0],
                 count = s->volume ? depth : depth * shown->sides[1];
    FV_TRY(compute_expected(r, frame, e));
    r->texels = malloc(depth * (size_t)shown->sides[1] * sizeof(float));
    if (!r->texels)
        return fv_fail_memory(e);
    glBindTexture(GL_TEXTURE_2D, shown->texture);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RED, GL_FLOAT, r->texels);
    FV_TRY(gl_check("read a texture", e));
    const float *got = r->texels + (s->volume ? frame * depth : 0);
    const float *want = r->expected + (s->volume ? s->cross[AXIS_LINE] * depth : 0);
    double miss = 0, energy = 0;
    for (size_t i = 0; i < count; i++) {
        miss += pow((double)got[i] - want[i], 2);
        energy += pow(want[i], 2);
    }
    if (sqrt(miss / energy) <= TOLERANCE && v->stage.pixels.registrations <= 1)
        return FV_OK;
    return fv_fail(e, FV_ERR_DEVICE,
                   "the viewer's picture is wrong: it differs by %g from the CPU's",
                   sqrt(miss / energy));
}

static void report(bench *b, const trial *t, const load *size, const viewer *v, double *ms)
{
    char counted[320];
    snprintf(counted, sizeof counted,
             "%s; %d samples x %d lines x %d frames, mean background, 1280 x 800, key to glFinish, "
             "registrations: %d",
             t->work, size->samples, size->lines, size->frames, v->stage.pixels.registrations);
    bench_figure figure = {t->name, counted, "ms"};
    bench_summarise(&figure, ms, size->runs);
    bench_report(b, &figure);
}

static fv_status measure_keys(bench *b, const trial *t, const load *size, rig *r, fv_error *e)
{
    double ms[MOST_RUNS];
    FV_TRY(set_up(r, b, size, e));
    viewer *v = r->viewer;
    if (t->volume)
        FV_TRY(press(v, 'V', ms, e));
    if (t->volume && fv_volume_reduced(&v->volume.ring))
        return fv_fail(e, FV_ERR_MEMORY, "the volume does not fit in memory; use --quick");
    for (int i = 0; i < (t->volume ? 1 : size->frames - 1); i++) /* which loads every frame */
        FV_TRY(press(v, t->key, ms, e));
    FV_TRY(check(r, e));
    for (int i = 0; i < size->runs; i++)
        FV_TRY(press(v, i / (size->frames - 1) % 2 ? t->key : t->back, &ms[i], e));
    report(b, t, size, v, ms);
    return FV_OK;
}

static fv_status run_trial(bench *b, const trial *t, const load *size, fv_error *e)
{
    rig r = {0};
    const fv_status status = measure_keys(b, t, size, &r, e);
    tear_down(&r);
    return status;
}

/* ---- A step with one stage on, and the volume's views open ---- */

static const char *const stages[][2] = {
    {"fixed-pattern", "true"}, {"flatten", "true"},   {"register", "true"},     {"despeckle", "1"},
    {"refocus", "100"},        {"output", "doppler"}, {"output", "attenuation"}};

/* The B-scan's texture against an engine of its own, on the same frames. */
static fv_status check_stage(rig *r, fv_error *e)
{
    document *d = r->viewer->document;
    fv_recon_destroy(r->reference);
    FV_TRY(fv_recon_create_on(d->device, &d->shape, d->settings, &r->reference, e));
    fv_demand demand = document_demand(d);
    demand.first = r->viewer->state.cross[AXIS_FRAME];
    demand.images = 1;
    demand.image = r->expected;
    demand.image_on_device = false;
    FV_TRY(fv_recon_demand(r->reference, &demand, e));
    glBindTexture(GL_TEXTURE_2D, r->viewer->scan.picture.texture);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RED, GL_FLOAT, r->texels);
    const size_t count = d->image.bytes / sizeof(float);
    size_t unlike = 0; /* the two transforms may fall on either side of a threshold */
    for (size_t i = 0; i < count; i++)
        unlike += isnan(r->expected[i]) ? !isnan(r->texels[i])
                                        : !(fabsf(r->texels[i] - r->expected[i]) <= 0.05F);
    if (unlike <= count / 100)
        return gl_check("read a texture", e);
    return fv_fail(e, FV_ERR_DEVICE, "the viewer's picture is wrong in %zu pixels", unlike);
}

static fv_status measure_stage(bench *b, rig *r, const load *size, const char *const key[2],
                               const fv_settings *plain, fv_error *e)
{
    viewer *v = r->viewer;
    double ms[MOST_RUNS];
    FV_TRY(fv_settings_merge(r->settings, plain, e));
    FV_TRY(fv_settings_set(r->settings, key[0], key[1], e));
    FV_TRY(document_adopt(v->document, r->settings, e));
    fv_settings_unset(r->settings, key[0]);
    viewer_take_display_settings(v, true);
    FV_TRY(press(v, KEY_HOME, ms, e));
    FV_TRY(press(v, KEY_RIGHT, ms, e));
    FV_TRY(check_stage(r, e));
    for (int i = 0; i < size->runs; i++)
        FV_TRY(press(v, KEY_RIGHT, &ms[i], e));
    char name[64], work[128];
    snprintf(name, sizeof name, "view.step.%s", key[strcmp(key[0], "output") == 0]);
    snprintf(work, sizeof work, "a step with %s = %s, once the volume is computed", key[0], key[1]);
    report(b, &(trial){name, work}, size, v, ms);
    return FV_OK;
}

static fv_status measure_stages(bench *b, const load *size, rig *r, fv_error *e)
{
    FV_TRY(set_up(r, b, size, e));
    const document *d = r->viewer->document;
    r->expected = malloc(d->image.bytes);
    r->texels = malloc(d->image.bytes);
    if (!r->expected || !r->texels)
        return fv_fail_memory(e);
    FV_TRY(press(r->viewer, 'V', &(double){0}, e));
    for (size_t i = 0; i < FV_COUNT(stages); i++)
        FV_TRY(measure_stage(b, r, size, stages[i], fv_recording_settings(d->recording), e));
    return FV_OK;
}

static fv_status run_stages(bench *b, size_class size, fv_error *e)
{
    static const load loads[SIZE_CLASSES] = {
        {256, 64, 4, 1}, {1024, 512, 8, 5}, {1024, 512, 256, 100}};
    rig r = {0};
    const fv_status status = measure_stages(b, &loads[size], &r, e);
    tear_down(&r);
    return status;
}

/* ---- The start ---- */

static fv_status time_start(const bench *b, const char *path, double *seconds, fv_error *e)
{
    char program[FV_PATH_MAX];
    if (!fv_program_path(program))
        return fv_fail(e, FV_ERR_FILE, "cannot find this program's own file");
    const char *const argv[] = {program,     "--headless",
                                "--report",  path,
                                "--backend", b->backend == FV_BACKEND_CUDA ? "cuda" : "cpu",
                                NULL};
    const double start = fv_seconds();
    json_t *written = fv_program_run(argv) == 0 ? bench_read_json(path) : NULL;
    *seconds = json_number_value(json_object_get(written, "first_picture_clock_s")) - start;
    json_decref(written);
    fv_path_remove(path);
    return *seconds > 0 ? FV_OK : fv_fail(e, FV_ERR_DEVICE, "the viewer drew no picture");
}

static fv_status measure_start(bench *b, fv_error *e)
{
    char folder[FV_PATH_MAX], path[FV_PATH_MAX];
    FV_TRY(fv_temporary_folder(folder, e));
    snprintf(path, sizeof path, "%s/report.json", folder);
    double seconds[5];
    const int runs = b->quick ? 1 : (int)FV_COUNT(seconds);
    fv_status status = FV_OK;
    for (int i = 0; i < runs && status == FV_OK; i++)
        status = time_start(b, path, &seconds[i], e);
    fv_path_remove(folder);
    FV_TRY(status);
    bench_figure figure = {"view.start", "a new process to glFinish of the phantom's first frame",
                           "s"};
    bench_summarise(&figure, seconds, runs);
    bench_report(b, &figure);
    return FV_OK;
}

fv_status bench_view(bench *b, fv_error *e)
{
    const size_class size = b->quick ? QUICK : b->backend == FV_BACKEND_CUDA ? ON_GPU : ON_CPU;
    for (size_t i = 0; i < FV_COUNT(trials); i++)
        FV_TRY(run_trial(b, &trials[i], &trials[i].loads[size], e));
    FV_TRY(run_stages(b, size, e));
    return measure_start(b, e);
}

#else

fv_status bench_view(bench *b, fv_error *e)
{
    (void)b;
    return fv_fail(e, FV_ERR_UNAVAILABLE, "this build has no viewer");
}

#endif
