/* The export pipeline. Each worker takes the next batch of images, has the engine make it and waits
 * until it is written, in order. So the workers' buffers, pinned for CUDA, form a ring in which
 * reading, upload, computing, download and writing all overlap. */
#include "core/platform.h"
#include "engine/recon.h"
#include "io/writer.h"
#include "stages/surfaces.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define CUDA_WORKERS 4
#define CUDA_BATCH_BYTES ((size_t)8 << 20) /* long enough for PCIe's full speed */
#define CPU_BATCH_BYTES ((size_t)1 << 20)  /* short enough for a core's cache */
#define RING_BYTES ((size_t)192 << 20)
#define INTERRUPTED "the export was interrupted, so nothing is written"

typedef struct batch {
    const struct export_job *of;
    int64_t index;
    int64_t images, bad; /* that were made, and that could not be */
    int64_t unseen[2];   /* its frames that are not yet in `signal` */
    fv_signal signal;
    fv_status status;
    fv_error error;
} batch;

typedef struct worker {
    fv_recon *recon;
    float *images;
    const batch *ready; /* to be written; under the lock */
} worker;

typedef struct export_job {
    fv_recording *recording;
    fv_settings *settings;
    fv_recon *lead; /* which says what there is to do, and computes nothing */
    fv_image_info image;
    fv_selection among;
    int64_t batch_images;
    worker *workers;
    int worker_count;
    bool working;
    fv_progress_fn *progress;
    void *user;

    /* Only the worker that is writing uses these: */
    fv_writer *writer;
    float *map; /* that rows are gathered in */
    batch total;

    fv_lock *lock;
    int64_t turn; /* the batch to write next */
    fv_status status;
    fv_error error;
} export_job;

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void add_signal(fv_signal *sum, const fv_signal *more)
{
    sum->junk_lines += more->junk_lines;
    sum->clipped_samples += more->clipped_samples;
    if (more->clipped_samples)
        sum->full_scale = more->full_scale;
}

static fv_status examine(void *user, int64_t frame, const void *raw, fv_error *e)
{
    batch *b = user;
    if (frame < b->unseen[0] || frame >= b->unseen[1])
        return FV_OK;
    b->unseen[0] = frame + 1;
    const fv_signal signal = fv_frame_signal(&fv_recording_info(b->of->recording)->shape, raw);
    add_signal(&b->signal, &signal);
    return frame == b->of->among.first_frame ? fv_recon_advise(b->of->lead, raw, e) : FV_OK;
}

/* Lets a slow stage be cancelled within its batch. Only a lone worker may call `progress` there. */
static bool is_still_wanted(void *user, int64_t done, int64_t total)
{
    const batch *b = user;
    const export_job *x = b->of;
    (void)done, (void)total; /* of one stage, and so they would go back at the next */
    return x->progress(x->user, b->index * x->batch_images, x->among.images);
}

static fv_status make_batch(const export_job *x, const worker *w, batch *made, fv_error *e)
{
    const int64_t first = made->index * x->batch_images, each = x->image.frames_per_image;
    const fv_demand d = {.among = x->among,
                         .first = first,
                         .images = lesser(x->batch_images, x->among.images - first),
                         .image = w->images,
                         .same_frames = true,
                         .seen = examine,
                         .progress = x->progress && x->worker_count == 1 ? is_still_wanted : NULL,
                         .user = made};
    made->unseen[0] = x->among.first_frame + first * each;
    made->unseen[1] = made->unseen[0] + d.images * each;
    const fv_status status = fv_recon_read(w->recon, x->recording, d, &made->images, &made->bad, e);
    if (status == FV_ERR_CANCELLED)
        return fv_fail(e, status, INTERRUPTED);
    if (status == FV_ERR_FRAME)
        return fv_fail(e, status, "%s. To export the other frames, give --skip-bad or --keep-bad",
                       e->message);
    return status;
}

static fv_status write_rows(export_job *x, const char *rows, int64_t count, fv_error *e)
{
    const int64_t height = x->among.volume_images;
    const int maps = x->image.depth;
    const size_t bytes = x->image.bytes / (size_t)maps;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = (x->total.images + i) % height;
        for (int map = 0; map < maps; map++, rows += bytes)
            memcpy((char *)x->map + (map * height + row) * bytes, rows, bytes);
        if (row < height - 1)
            continue;
        if (fv_maps_surfaces(x->settings))
            FV_TRY(fv_writer_span(x->writer, x->map, maps, e));
        FV_TRY(fv_writer_append(x->writer, x->map, maps, e));
    }
    return FV_OK;
}

/* A failure waits for its turn too, so the one reported is that of the earliest frame. */
static fv_status write_batch(export_job *x, const worker *w, fv_error *e)
{
    const batch *made = w->ready;
    if (made->status != FV_OK)
        return fv_fail(e, made->status, "%s", made->error.message);
    if (made->images)
        FV_TRY(x->map ? write_rows(x, (const char *)w->images, made->images, e)
                      : fv_writer_append(x->writer, w->images, made->images, e));
    x->total.images += made->images;
    x->total.bad += made->bad;
    add_signal(&x->total.signal, &made->signal);
    const int64_t done = lesser((made->index + 1) * x->batch_images, x->among.images);
    if (x->progress && !x->progress(x->user, done, x->among.images))
        return fv_fail(e, FV_ERR_CANCELLED, INTERRUPTED);
    return FV_OK;
}

static worker *next_to_write(const export_job *x)
{
    for (worker *w = x->workers; w < x->workers + x->worker_count; w++)
        if (w->ready && w->ready->index == x->turn)
            return w;
    return NULL;
}

/* With the lock held. It goes on with the batches of others, since waking their workers would leave
 * the file, which is the bottleneck, idle meanwhile. */
static void write_ready(export_job *x)
{
    for (worker *w; x->status == FV_OK && (w = next_to_write(x));) {
        fv_lock_release(x->lock);
        const fv_status status = write_batch(x, w, &x->error);
        fv_lock_take(x->lock);
        x->status = status;
        x->turn++;
        fv_lock_wake_all(x->lock);
    }
}

static void export_batch(void *user, int64_t index, int worker_index)
{
    export_job *x = user;
    worker *w = &x->workers[worker_index];
    fv_lock_take(x->lock);
    if (x->status == FV_OK) {
        fv_lock_release(x->lock);
        batch made = {x, index};
        made.status = make_batch(x, w, &made, &made.error);
        fv_lock_take(x->lock);
        w->ready = &made;
        if (x->turn == index)
            write_ready(x);
        while (x->status == FV_OK && x->turn <= index)
            fv_lock_wait(x->lock);
        w->ready = NULL;
    }
    fv_lock_release(x->lock);
}

/* The user has heard from the lead what planning has to say. */
static void relay(void *user, const char *message)
{
    const export_job *x = user;
    if (x->working)
        fv_notice(x->lead->chain->plan->settings, "%s", message);
}

static fv_status create_worker(export_job *x, worker *w, fv_error *e)
{
    FV_TRY(fv_recon_create(&fv_recording_info(x->recording)->shape, x->settings, &w->recon, e));
    return fv_buffer_create(fv_recon_backend(x->lead), (size_t)x->batch_images * x->image.bytes,
                            (void **)&w->images, e);
}

static fv_status share(fv_settings *s, const char *key, double total, int among, fv_error *e)
{
    return fv_settings_set_numbers(s, key, &(double){fmax(floor(total / among), 1)}, 1, e);
}

static fv_status create_workers(export_job *x, fv_error *e)
{
    const bool cuda = fv_recon_backend(x->lead) == FV_BACKEND_CUDA;
    const fv_shape *shape = &fv_recording_info(x->recording)->shape;
    const size_t raw_bytes = (size_t)x->image.frames_per_image * fv_frame_bytes(shape);
    const size_t each = raw_bytes > x->image.bytes ? raw_bytes : x->image.bytes;
    const size_t wanted = cuda ? CUDA_BATCH_BYTES : CPU_BATCH_BYTES;
    x->batch_images = lesser(x->among.images, (int64_t)((wanted + each - 1) / each));
    FV_TRY(fv_chain_cut(x->lead->chain, x->lead->transform, &(fv_demand){.among = x->among}, e));
    /* Further workers, and short batches, would each repeat what the stages do around them. */
    const bool alone = fv_looks_around(x->lead->chain);
    if (alone && x->lead->chain->cut > x->batch_images)
        x->batch_images = lesser(x->among.images, x->lead->chain->cut);
    /* The CPU's workspace is some four lines of complex floats for each of 16 lanes. */
    const size_t stage_bytes = x->lead->chain->least_bytes;
    const size_t worker_bytes = (size_t)x->batch_images * (raw_bytes + x->image.bytes) +
                                (size_t)x->image.fft_size * 512 + (cuda ? 0 : stage_bytes);
    const int64_t batches = (x->among.images + x->batch_images - 1) / x->batch_images;
    const int threads = fv_settings_threads(x->settings);
    int count = (int)lesser(lesser(alone  ? 1
                                   : cuda ? CUDA_WORKERS
                                          : threads,
                                   batches),
                            (int64_t)(RING_BYTES / worker_bytes) + 1);
    if (fv_settings_given(x->settings, "memory")) {
        const double mib = fv_settings_number(x->settings, "memory");
        count = (int)fmin(count, mib / fmax(ceil((double)stage_bytes / (1 << 20)), 1));
        FV_TRY(share(x->settings, "memory", mib, count, e));
    }
    FV_TRY(share(x->settings, "threads", threads, count, e));
    FV_TRY(fv_settings_set(x->settings, "backend", cuda ? "cuda" : "cpu", e));
    fv_settings_on_notice(x->settings, relay, x);
    x->workers = calloc((size_t)count, sizeof *x->workers);
    if (!x->workers)
        return fv_fail_memory(e);
    x->worker_count = count;
    for (worker *w = x->workers; w < x->workers + count; w++)
        FV_TRY(create_worker(x, w, e));
    return FV_OK;
}

/* A map has the volume's frames as its rows, and the next map is no neighbour in space. */
static fv_status create_writer(export_job *x, const fv_settings *settings, const char *path,
                               fv_error *e)
{
    fv_image_info written = x->image;
    int64_t count = x->among.images;
    if (x->among.as_maps) {
        const int64_t rows = x->among.volume_images;
        if (rows * written.lines > FV_MAX_FRAME_SAMPLES)
            return fv_fail(e, FV_ERR_DATA, "%s: a map has at most %d pixels; lower --volume-frames",
                           path, FV_MAX_FRAME_SAMPLES);
        written.depth = (int)rows;
        written.first_depth = written.fft_size = 0;
        written.bytes = (size_t)(rows * written.lines) * sizeof(float);
        written.depth_step_um = written.frame_step_um;
        written.frame_step_um = 0;
        count = count / rows * x->image.depth;
        x->map = malloc(written.bytes * (size_t)x->image.depth);
        if (!x->map)
            return fv_fail_memory(e);
    }
    return fv_writer_create(path, &written, count, x->recording, settings, &x->writer, e);
}

static void report_signal(const export_job *x, const fv_settings *settings)
{
    const fv_signal *signal = &x->total.signal;
    const char *name = fv_recording_info(x->recording)->name;
    if (signal->junk_lines)
        fv_notice(settings,
                  "%s: %" PRId64 " junk line%s (saturated, empty or not finite), left out of the "
                  "mean background; --crop-lines drops those at a frame's ends",
                  name, signal->junk_lines, signal->junk_lines == 1 ? "" : "s");
    if (signal->clipped_samples)
        fv_notice(settings,
                  "%s: %" PRId64 " clipped sample%s at %.0f, which can make ghost reflections; "
                  "lower the exposure or the reference power",
                  name, signal->clipped_samples, signal->clipped_samples == 1 ? "" : "s",
                  signal->full_scale);
}

static fv_status run(export_job *x, const fv_settings *settings, const char *path, fv_error *e)
{
    const fv_info *info = fv_recording_info(x->recording);
    if (fv_settings_int(settings, "skip-bad") && fv_settings_int(settings, "keep-bad"))
        return fv_fail(e, FV_ERR_ARG, "--skip-bad and --keep-bad exclude each other; keep one");
    FV_TRY(fv_settings_copy(settings, &x->settings, e));
    FV_TRY(fv_recon_create(&info->shape, settings, &x->lead, e));
    x->image = *fv_recon_image_info(x->lead);
    const fv_status status = fv_recon_select(x->lead, info->frames, &x->among, e);
    if (status != FV_OK)
        return fv_fail(e, status, "%s: %s", info->name, e->message);
    FV_TRY(create_writer(x, settings, path, e));
    FV_TRY(create_workers(x, e));
    FV_TRY(fv_lock_create(&x->lock, e));
    fv_pool *pool;
    FV_TRY(fv_pool_create(x->worker_count, &pool, e));
    x->working = true;
    fv_pool_run(pool, (x->among.images + x->batch_images - 1) / x->batch_images, export_batch, x);
    fv_pool_destroy(pool);
    if (x->status != FV_OK)
        return fv_fail(e, x->status, "%s", x->error.message);
    if (x->total.bad == x->among.images)
        return fv_fail(e, FV_ERR_DATA, "%s: every frame is bad; copy the recording again",
                       info->name);
    report_signal(x, settings);
    return fv_writer_commit(x->writer, e);
}

fv_status fv_export(fv_recording *r, const fv_settings *settings, const char *path,
                    fv_progress_fn *progress, void *user, fv_error *e)
{
    if (!r || !path)
        return fv_fail(e, FV_ERR_ARG, "the recording or the path is NULL");
    export_job x = {.recording = r, .among = {sizeof x.among}, .progress = progress, .user = user};
    fv_error cause = {""};
    const fv_status status = run(&x, settings ? settings : fv_recording_settings(r), path, &cause);
    for (worker *w = x.workers; w && w < x.workers + x.worker_count; w++) {
        fv_recon_destroy(w->recon);
        fv_buffer_destroy(fv_recon_backend(x.lead), w->images);
    }
    free(x.workers);
    free(x.map);
    fv_recon_destroy(x.lead);
    fv_writer_destroy(x.writer);
    fv_lock_destroy(x.lock);
    fv_settings_destroy(x.settings);
    return status == FV_OK ? FV_OK : fv_fail(e, status, "%s", cause.message);
}
