#include "view/model/scan.h"

#include "core/platform.h"
#include "engine/volume.h"
#include "settings/quantities.h"
#include "stages/surfaces.h"

#include <string.h>

#define LONGEST_TEXTURE_SIDE 8192
#define SAMPLED_LINES 64

typedef struct work {
    scan *scan;
    document *document;
    fv_recon *recon;
    fv_demand demand;
    ready_frame computed;
} work;

scan scan_empty(void)
{
    return (scan){.picture = {.flat = AXIS_FRAME}, .origin = -1, .missing = true};
}

static void release_image(scan *s)
{
    if (!s->device)
        return;
    s->device->ops->release(s->image.values);
    fv_buffer_destroy(s->device->backend, s->sample);
    s->image.values = s->sample = s->ascan = s->scratch = NULL;
}

void scan_release(scan *s)
{
    release_image(s);
    if (s->picture.texture)
        picture_release(&s->picture);
    *s = scan_empty();
}

static size_t surface_bytes(const document *d)
{
    const int count = fv_recon_surfaces(d->recon);
    return count ? (size_t)(count + 1) * (size_t)d->image.lines * sizeof(float) : 0;
}

static fv_status fit_image(scan *s, const document *d, fv_error *e)
{
    const grid wanted = {NULL, {d->image.depth, d->image.lines, 1}, {1, 1, 1}, 1, s->image.version};
    if (s->sample && memcmp(wanted.size, s->image.size, sizeof wanted.size) == 0)
        return FV_OK;
    release_image(s);
    s->missing = true;
    s->device = d->device;
    s->texture_limit = (int)fmin(gl_integer(GL_MAX_TEXTURE_SIZE), LONGEST_TEXTURE_SIDE);
    s->image = wanted;
    void *values, *host;
    FV_TRY(s->device->ops->allocate(grid_bytes(&wanted), &values, e));
    s->image.values = values;
    const size_t depths = (FV_MOST_SURFACES + 1) * (size_t)d->image.lines;
    const size_t count =
        SCAN_SAMPLE_COUNT + SCAN_SCRATCH_COUNT + (size_t)d->image.depth + 2 * depths;
    FV_TRY(fv_buffer_create(s->device->backend, count * sizeof(float), &host, e));
    s->sample = host;
    s->scratch = s->sample + SCAN_SAMPLE_COUNT;
    s->ascan = s->scratch + SCAN_SCRATCH_COUNT;
    s->surfaces = s->ascan + d->image.depth;
    s->new_surfaces = s->surfaces + depths;
    return FV_OK;
}

static fv_status queue_ascan(scan *s, fv_error *e)
{
    fv_boxes line = grid_boxes(&s->image);
    boxes_cover(&line, AXIS_LINE, s->line, s->line + 1, 1);
    return s->device->ops->reduce(s->device, &line, s->image.values, s->ascan, e);
}

static fv_status queue_readouts(scan *s, fv_error *e)
{
    fv_boxes b = grid_boxes(&s->image);
    const int lines =
        boxes_spread(&b, AXIS_LINE, (span){0, s->image.size[AXIS_LINE]}, SAMPLED_LINES);
    s->sample_count = lines * boxes_spread(&b, AXIS_DEPTH, (span){0, s->image.size[AXIS_DEPTH]},
                                           SCAN_SAMPLE_COUNT / lines);
    FV_TRY(s->device->ops->reduce(s->device, &b, s->image.values, s->sample, e));
    return queue_ascan(s, e);
}

/* The buffer belongs to GL once it is unmapped, so read-outs need a copy of their own. */
static fv_status reconstruct(void *user, float *pixels, fv_error *e)
{
    work *w = user;
    scan *s = w->scan;
    w->demand.image = pixels;
    w->demand.on_screen = true;
    FV_TRY(fv_recon_demand(w->recon, &w->demand, e));
    s->fft = fv_recon_fft(w->recon);
    if (pixels != s->image.values)
        FV_TRY(s->device->ops->copy(s->device, s->image.values, pixels, grid_bytes(&s->image), e));
    return queue_readouts(s, e);
}

/* Into the image and not the pixel buffer, which GL needs meanwhile. */
static fv_status reconstruct_aside(void *user, fv_error *e)
{
    work *w = user;
    scan *s = w->scan;
    w->demand.image = s->image.values;
    w->demand.on_screen = true;
    if (w->computed.surfaces)
        FV_TRY(s->device->ops->copy(s->device, s->new_surfaces, w->computed.surfaces,
                                    surface_bytes(w->document), e));
    if (w->computed.image)
        FV_TRY(s->device->ops->copy(s->device, s->image.values, w->computed.image,
                                    grid_bytes(&s->image), e));
    else
        FV_TRY(fv_recon_demand(w->recon, &w->demand, e));
    return s->device->ops->wait(s->device, e);
}

static fv_status reconstruct_slowly(work *w, fv_error *e)
{
    FV_TRY(document_work(w->document, reconstruct_aside, w, e));
    w->scan->fft = fv_recon_fft(w->recon);
    return queue_readouts(w->scan, e);
}

static bool fits_in_one_trip(const scan *s)
{
    return grid_bytes(&s->image) <= PIXEL_BUFFER_BYTES &&
           s->image.size[AXIS_DEPTH] <= s->texture_limit &&
           s->image.size[AXIS_LINE] <= s->texture_limit;
}

outline scan_outline(const scan *s)
{
    const int lines = s->image.size[AXIS_LINE];
    return (outline){s->surfaces, s->missing ? 0 : s->surface_count, lines, lines, 1, 0, 1};
}

void scan_mark_bad(scan *s, int frame, int frames)
{
    s->bad[(int)lround((double)frame / fmax(frames - 1, 1) * (SCAN_MARKS - 1))] = true;
}

static fv_status note_missing(scan *s, const document *d)
{
    if (!d->live) {
        scan_mark_bad(s, s->frame, document_frames(d));
        mailbox_post(d->mailbox, TONE_WARNING, "%s", s->problem.message);
    }
    return FV_OK;
}

static fv_status make_image(scan *s, document *d, pixel_buffer *pixels, ready_frame computed,
                            fv_error *e)
{
    work w = {s, d, scan_recon(s, d), document_demand(d), computed};
    w.demand.first = document_image(d, s->frame);
    w.demand.images = 1;
    w.demand.surfaces = s->new_surfaces;
    FV_TRY(document_check_image(d, w.demand.first, e));
    if (!d->live) /* so that the time leaves out the wait for the disk */
        FV_TRY(w.demand.supply->get(w.demand.supply, document_origin(d, s->frame),
                                    d->image.frames_per_image, &(int){d->image.frames_per_image},
                                    &(const void *){0}, e));
    const double start = fv_seconds();
    FV_TRY(fv_recon_looks_around(w.recon) ? reconstruct_slowly(&w, e)
           : pixels->shared && fits_in_one_trip(s)
               ? picture_fill(&s->picture, pixels, &s->image, reconstruct, &w, e)
               : reconstruct(&w, s->image.values, e));
    FV_TRY(s->device->ops->wait(s->device, e));
    s->seconds = fv_seconds() - start;
    s->surface_count = fv_recon_surfaces(d->recon);
    memcpy(s->surfaces, s->new_surfaces, surface_bytes(d));
    return FV_OK;
}

static fv_status compute_frame(scan *s, document *d, pixel_buffer *pixels, ready_frame computed,
                               fv_error *e)
{
    FV_TRY(fit_image(s, d, e));
    s->image.version++;
    fv_error problem;
    const fv_status status = make_image(s, d, pixels, computed, &problem);
    s->missing = status != FV_OK;
    if (s->missing)
        s->problem = problem;
    if (status == FV_ERR_CANCELLED) {
        s->settings_version = 0;
        *s->problem.message = '\0';
    }
    if (status == FV_ERR_FRAME)
        return note_missing(s, d);
    return s->missing ? fv_fail(e, status, "%s", problem.message) : FV_OK;
}

/* Along an axis that is too long for a texture, it holds what is in sight, reduced to fit. */
static fv_status update_picture(scan *s, fv_output output, pixel_buffer *pixels, const state *view,
                                fv_error *e)
{
    fv_boxes b = grid_boxes(&s->image);
    for (axis a = AXIS_DEPTH; a <= AXIS_LINE; a++) {
        const int from = (int)view->zoom[a].from, to = (int)ceil(view->zoom[a].to);
        if (s->image.size[a] > s->texture_limit)
            boxes_cover(&b, a, from, to, parts_in(to - from, s->texture_limit));
    }
    if (fv_period_of(output) > 0)
        boxes_pick(&b);
    return picture_update(&s->picture, pixels, &s->image, &b, e);
}

fv_status scan_update(scan *s, document *d, pixel_buffer *pixels, const state *view, int line,
                      ready_frame computed, fv_error *e)
{
    const int frame = view->cross[AXIS_FRAME];
    const int64_t origin = document_frames(d) ? document_origin(d, frame) : -1;
    const bool other_line = line != s->line;
    s->frame = frame;
    s->line = line;
    if (origin != s->origin || d->version != s->settings_version) {
        s->origin = origin;
        s->settings_version = d->version;
        FV_TRY(compute_frame(s, d, pixels, computed, e));
    } else if (other_line && !s->missing) {
        FV_TRY(queue_ascan(s, e));
        FV_TRY(s->device->ops->wait(s->device, e));
    }
    const fv_output output = fv_recon_image_info(scan_recon(s, d))->output;
    return s->missing ? FV_OK : update_picture(s, output, pixels, view, e);
}

fv_status scan_fetch(scan *s, span depths, span lines, size_t *count, fv_error *e)
{
    fv_boxes b = grid_boxes(&s->image);
    const int depth_count = boxes_spread(&b, AXIS_DEPTH, depths, SCAN_SCRATCH_COUNT);
    boxes_spread(&b, AXIS_LINE, lines, SCAN_SCRATCH_COUNT / depth_count);
    *count = fv_boxes_count(&b);
    FV_TRY(s->device->ops->reduce(s->device, &b, s->image.values, s->scratch, e));
    return s->device->ops->wait(s->device, e);
}

fv_status scan_choose_range(scan *s, const fv_image_info *image, span *range, bool *blank,
                            fv_error *e)
{
    const int *size = s->image.size;
    size_t count;
    FV_TRY(scan_fetch(s, (span){fv_dc_rows(image), size[AXIS_DEPTH]}, (span){0, size[AXIS_LINE]},
                      &count, e));
    double ends[2];
    fv_auto_range(s->scratch, count, image->output, ends);
    *range = (span){ends[0], ends[1]};
    *blank = true;
    for (size_t i = 1; i < count && *blank; i++)
        *blank = !islessgreater(s->scratch[i], s->scratch[0]);
    return FV_OK;
}
