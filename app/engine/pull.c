/* Runs a chain. Each link pulls from the one before just the frames that it needs, and the first
 * from the supply. A frame is named by the first recorded frame that it is made of. */
#include "engine/chain.h"

#include "core/platform.h"
#include "io/packed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PROGRESS_S 0.05

typedef struct puller {
    fv_chain *chain;
    fv_transform *transform;
    fv_device *device;
    const fv_demand *demand;
    int64_t volume[2]; /* the recorded frames of the one in hand */
    bool surveying;
    int64_t needed[2]; /* the recorded frames that must not be bad; others are then NaN */
    double told_s;
    int64_t done; /* images of the demand */
} puller;

static fv_status make(puller *p, fv_link *l, fv_block *block, fv_error *e);

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Now and then, so that a slow callback costs little. */
static fv_status tell(puller *p, int64_t done, int64_t total, fv_error *e)
{
    const fv_demand *d = p->demand;
    if (!d->progress || fv_seconds() < p->told_s + PROGRESS_S)
        return FV_OK;
    if (!d->progress(d->user, done, total))
        return fv_fail(e, FV_ERR_CANCELLED, "the reconstruction was interrupted");
    p->told_s = fv_seconds();
    return FV_OK;
}

static fv_status heed(void *user, fv_error *e)
{
    puller *p = user;
    return tell(p, p->done, p->demand->images, e);
}

static fv_block block_of(const fv_link *l, int64_t frame, int count, float *values)
{
    return (fv_block){values,        count, l->form.lines, l->form.first_depth,
                      l->form.depth, frame, .mirrored = -1};
}

static float *past(const fv_link *l, float *values, int64_t frames)
{
    return values + (size_t)frames * (fv_bytes_of(&l->form) / sizeof *values);
}

/* Of a frame as the transform gets it. */
static size_t raw_bytes(const puller *p)
{
    const fv_supply *s = p->demand->supply;
    return s->get_packed ? fv_recording_packed_bytes(s->recording)
                         : fv_frame_bytes(&p->chain->plan->shape);
}

static bool is_watched(const puller *p)
{
    const fv_demand *d = p->demand;
    return d->seen && !p->surveying && !(d->seen_enough && *d->seen_enough);
}

static fv_status show_raw(const puller *p, int64_t frame, int frames, const char *raw, fv_error *e)
{
    const fv_demand *d = p->demand;
    void *unpacked = NULL;
    if (is_watched(p) && d->supply->get_packed &&
        !(unpacked = malloc(fv_frame_bytes(&p->chain->plan->shape))))
        return fv_fail_memory(e);
    fv_status status = FV_OK;
    for (int i = 0; status == FV_OK && is_watched(p) && i < frames; i++, raw += raw_bytes(p)) {
        if (unpacked)
            status = fv_recording_unpack(d->supply->recording, raw, unpacked, e);
        if (status == FV_OK)
            status = d->seen(d->user, frame + i, unpacked ? unpacked : raw, e);
    }
    free(unpacked);
    return status;
}

/* A box with no values in it gives NaN. */
static fv_status blank(const puller *p, const fv_link *l, float *out, fv_error *e)
{
    fv_boxes b = grid_boxes(&(grid){
        .size = {l->form.depth * fv_floats_of(&l->form), l->form.lines, 1}, .frames_filled = 1});
    b.axis[AXIS_FRAME].extent = 0;
    return p->device->ops->reduce(p->device, &b, out, out, e);
}

/* Gets the pass's frames. A bad group that is not needed comes alone, and with no `raw`. */
static fv_status get_raw(const puller *p, int group, fv_pass *pass, fv_error *e)
{
    fv_supply *supply = p->demand->supply;
    fv_get_fn *get = supply->get_packed ? supply->get_packed : supply->get;
    const int64_t first = pass->fold.first_frame;
    for (int asked = pass->frames;; asked = asked / group / 2 * group) {
        pass->frames = asked;
        const fv_status status = get(supply, first, group, &pass->frames, &pass->raw, e);
        if (status != FV_ERR_FRAME || (first >= p->needed[0] && first + asked <= p->needed[1]))
            return status;
        if (asked == group) {
            pass->frames = group;
            pass->raw = NULL;
            return FV_OK;
        }
    }
}

static fv_status transform(puller *p, const fv_link *l, int64_t frame, int count, bool in_rows,
                           float *out, fv_error *e)
{
    fv_supply *supply = p->demand->supply;
    const int group = l->form.frames_per_image;
    const size_t frame_bytes = raw_bytes(p);
    const size_t copy_bytes = fv_chain_part_bytes(p->chain, p->device, true);
    const int64_t most = supply->on_device ? count : fv_fitting(copy_bytes, group * frame_bytes);
    fv_pass pass = {.type = supply->get_packed ? fv_recording_info(supply->recording)->stored_type
                                               : p->chain->plan->shape.type,
                    .fold = l->fold,
                    .on_screen = p->demand->on_screen,
                    .part_bytes = fv_chain_part_bytes(p->chain, p->device, false)};
    pass.fold.in_rows = in_rows;
    for (int done = 0; done < count; done += pass.frames / group) {
        pass.fold.first_frame = frame + (int64_t)done * group;
        pass.frames = (int)least(count - done, most) * group;
        pass.out = past(l, out, done);
        FV_TRY(get_raw(p, group, &pass, e));
        if (!pass.raw) {
            FV_TRY(blank(p, l, pass.out, e));
            continue;
        }
        const void *on_host = supply->on_device ? supply->on_host : pass.raw;
        if (on_host)
            FV_TRY(show_raw(p, pass.fold.first_frame, pass.frames, on_host, e));
        if (!supply->on_device)
            FV_TRY(p->device->ops->fetch(p->device, pass.raw, pass.frames * frame_bytes, &pass.raw,
                                         e));
        FV_TRY(p->transform->ops->run(p->transform, &pass, e));
    }
    return FV_OK;
}

static fv_status pull(puller *p, fv_link *l, int64_t frame, int count, fv_block *out, fv_error *e);

static fv_status start_work(puller *p, fv_link *l, int64_t frame, int count, fv_work *w,
                            fv_error *e)
{
    const int size = l[-1].form.frames_per_image;
    *w = (fv_work){p->device,
                   .place = (int)((frame - p->volume[0]) / size),
                   .among = (int)((p->volume[1] - p->volume[0]) / size),
                   .kept = l->store->kept.memory,
                   .noted = l->store->noted.memory,
                   .fresh = !l->ran,
                   .heed = heed,
                   .puller = p};
    FV_TRY(pull(p, l - 1, frame, count, &w->in, e));
    if (l->needs.sees_complex && (p->surveying || !l->needs.surveys_volume)) {
        fv_link *source = l - 1;
        while (source->form.output != FV_OUTPUT_COMPLEX)
            source--;
        w->complex_in = w->in;
        if (source < l - 1)
            FV_TRY(pull(p, source, frame, count * (size / source->form.frames_per_image),
                        &w->complex_in, e));
    }
    FV_TRY(fv_device_reserve(p->device, &l->store->scratch, count * l->needs.scratch_bytes, e));
    w->scratch = l->store->scratch.memory;
    return l->needs.second_channel ? fv_chain_pull_second(p->chain, p->demand, w, e) : FV_OK;
}

/* A view has no `values` of its own. */
static fv_status run(puller *p, fv_link *l, int64_t frame, int count, float *values, fv_block *out,
                     fv_error *e)
{
    const int size = l[-1].form.frames_per_image, own = count * l->needs.group;
    const int before = l->needs.halo ? (int)least(l->needs.halo, (frame - p->volume[0]) / size) : 0;
    const int after =
        l->needs.halo ? (int)least(l->needs.halo, (p->volume[1] - frame) / size - own) : 0;
    fv_work w;
    FV_TRY(start_work(p, l, frame - (int64_t)before * size, before + own + after, &w, e));
    w.before = before;
    w.out = l->needs.is_view ? w.in : block_of(l, frame, count, values);
    w.out.surfaces = w.in.surfaces;
    FV_TRY(l->stage->run(l->state, &w, e));
    l->ran = true;
    *out = w.out;
    return FV_OK;
}

static fv_status hold_volume(puller *p, fv_link *l, int64_t frame, int count, fv_block *out,
                             fv_error *e)
{
    const int size = l->form.frames_per_image, whole = (int)((p->volume[1] - p->volume[0]) / size);
    fv_buffer *values = &l->store->values;
    if (memcmp(l->held, p->volume, sizeof l->held) != 0) {
        l->held[1] = 0;
        FV_TRY(fv_device_reserve(p->device, values, whole * fv_bytes_of(&l->form), e));
        FV_TRY(run(p, l, p->volume[0], whole, values->memory, out, e));
        memcpy(l->held, p->volume, sizeof l->held);
    }
    *out = block_of(l, frame, count, past(l, values->memory, (frame - p->volume[0]) / size));
    return FV_OK;
}

/* The block stays until the link's next. */
static fv_status pull(puller *p, fv_link *l, int64_t frame, int count, fv_block *out, fv_error *e)
{
    if (l->needs.is_view)
        return run(p, l, frame, count, NULL, out, e);
    if (l->needs.whole_volume)
        return hold_volume(p, l, frame, count, out, e);
    FV_TRY(fv_device_reserve(p->device, &l->store->values, count * fv_bytes_of(&l->form), e));
    *out = block_of(l, frame, count, l->store->values.memory);
    return make(p, l, out, e);
}

/* A CPU is quicker if what the transform makes is still in its caches when the stage reads it. */
static int64_t cached_cut(const puller *p, const fv_link *l)
{
    if (p->device->backend != FV_BACKEND_CPU || !l->needs.surveys_volume || !l[-1].folded ||
        l->needs.by_frames || l->form.surfaces)
        return l->cut;
    return least(l->cut, fv_fitting(fv_chain_part_bytes(p->chain, p->device, false),
                                    l->needs.group * fv_bytes_of(&l[-1].form)));
}

/* Fills the block's values, and notes on it what the stage leaves pending. */
static fv_status make(puller *p, fv_link *l, fv_block *block, fv_error *e)
{
    const int64_t frame = block->first_frame;
    const int count = block->frames;
    float *out = block->values;
    fv_block made = *block;
    if (l->folded)
        return transform(p, l, frame, count, false, out, e);
    if (l->needs.whole_volume) {
        FV_TRY(hold_volume(p, l, frame, count, &made, e));
        return p->device->ops->copy(p->device, out, made.values, count * fv_bytes_of(&l->form), e);
    }
    const int64_t cut = l->needs.halo ? l->cut : cached_cut(p, l);
    for (int64_t done = 0; done < count; done += cut)
        FV_TRY(run(p, l, frame + done * l->form.frames_per_image, (int)least(cut, count - done),
                   past(l, out, done), &made, e));
    block->mirrored = made.mirrored;
    block->places = made.places;
    block->surfaces = made.surfaces; /* the links that have them are never cut further */
    return FV_OK;
}

/* ---- Surveys ---- */

static bool is_at_hand(const fv_supply *s, const int64_t frames[2])
{
    return frames[0] >= s->first && frames[0] < frames[1] && frames[1] <= s->end;
}

static fv_status find_other_frames(const puller *p, const char *key, int64_t frames[2], fv_error *e)
{
    const fv_supply *s = p->demand->supply;
    const fv_settings *settings = p->chain->plan->settings;
    const int64_t count = frames[1] - frames[0];
    if (s->kind != FV_SUPPLY_LIVE)
        return fv_fail(e, FV_ERR_DATA,
                       "--%s is %s, but the frames are %" PRId64 ":%" PRId64
                       "; choose a span within them",
                       key, fv_settings_text(settings, key), s->first, s->end);
    if (frames[1] > s->end || count < 1 || count > s->end - s->first)
        return fv_fail(e, FV_ERR_FRAME, "waiting for the frames of --%s", key);
    frames[0] = s->first;
    frames[1] = s->first + count;
    fv_notice(settings,
              "the frames of --%s have gone by, so %" PRId64 ":%" PRId64 " take their place", key,
              frames[0], frames[1]);
    return FV_OK;
}

/* Shows the stage the recorded frames of p->volume. Its cut holds for them too. */
static fv_status survey(puller *p, fv_link *l, fv_error *e)
{
    const int size = l[-1].form.frames_per_image;
    const int64_t count = (p->volume[1] - p->volume[0]) / size;
    const int64_t cut = cached_cut(p, l) * l->needs.group;
    fv_status status = FV_OK;
    fv_work w = {.again = true};
    p->surveying = true;
    for (int round = 0; w.again && status == FV_OK; round++)
        for (int64_t done = 0; done < count && status == FV_OK; done += cut) {
            status =
                start_work(p, l, p->volume[0] + done * size, (int)least(cut, count - done), &w, e);
            w.round = round;
            status = status == FV_OK ? l->stage->survey(l->state, &w, e) : status;
            status = status == FV_OK ? tell(p, done, count, e) : status;
        }
    p->surveying = false;
    return status;
}

static fv_status survey_volume(puller *p, fv_link *l, fv_error *e)
{
    if (memcmp(l->noted, p->volume, sizeof l->noted) == 0)
        return FV_OK;
    const int64_t count = (p->volume[1] - p->volume[0]) / l[-1].form.frames_per_image;
    l->noted[1] = 0;
    FV_TRY(fv_device_reserve(p->device, &l->store->noted, count * l->needs.noted_bytes, e));
    FV_TRY(survey(p, l, e));
    memcpy(l->noted, p->volume, sizeof l->noted);
    return FV_OK;
}

static fv_status survey_span(puller *p, fv_link *l, fv_error *e)
{
    const fv_demand *d = p->demand;
    const char *key = l->needs.survey;
    const fv_numbers named = fv_settings_numbers(p->chain->plan->settings, key);
    int64_t frames[2] = {(int64_t)named.at[0],
                         isfinite(named.at[1]) ? (int64_t)named.at[1] : d->supply->end};
    const bool at_hand = is_at_hand(d->supply, frames);
    if (l->surveyed && (d->same_frames || (d->supply->kind != FV_SUPPLY_WHOLE && !at_hand)))
        return FV_OK;
    l->surveyed = false;
    if (!at_hand)
        FV_TRY(find_other_frames(p, key, frames, e));
    memcpy(p->volume, frames, sizeof frames);
    const fv_status status = survey(p, l, e);
    l->surveyed = status == FV_OK;
    if (status == FV_ERR_FRAME)
        return fv_fail(e, FV_ERR_DATA, "%s. Give --%s other frames", e ? e->message : "", key);
    return status;
}

/* ---- Images ---- */

static fv_status give_surfaces(const puller *p, const fv_block *made, fv_error *e)
{
    const fv_demand *d = p->demand;
    if (!d->surfaces || !made->surfaces.count)
        return FV_OK;
    const size_t each = (size_t)(made->surfaces.count + 1) * (size_t)made->lines;
    const int64_t image =
        (made->first_frame - d->among.first_frame) / p->chain->image.frames_per_image - d->first;
    return p->device->ops->copy(p->device, d->surfaces + image * each, made->surfaces.depths,
                                made->frames * each * sizeof(float), e);
}

static fv_status make_images(puller *p, int64_t frame, int count, float *out, fv_error *e)
{
    fv_link *l = p->chain->last;
    const fv_form *f = &l->form;
    const bool turned = p->demand->order == FV_ORDER_ROWS && f->depth > 1;
    fv_fold in_rows = l->fold;
    in_rows.in_rows = true;
    if (turned && l->folded && p->transform->ops->folds(p->transform, &in_rows))
        return transform(p, l, frame, count, true, out, e);
    fv_block made = block_of(l, frame, count, out);
    const bool direct =
        !turned && !l->needs.is_view && (uintptr_t)out % (fv_floats_of(f) * sizeof *out) == 0;
    FV_TRY(direct ? make(p, l, &made, e) : pull(p, l, frame, count, &made, e));
    FV_TRY(give_surfaces(p, &made, e));
    if (direct)
        return FV_OK;
    if (!turned)
        return p->device->ops->copy(p->device, out, made.values, count * fv_bytes_of(f), e);
    return p->device->ops->transpose(p->device, made.values, count, f->lines, f->depth,
                                     fv_floats_of(f), out, e);
}

static fv_status deliver(puller *p, int64_t frame, int count, float *image, fv_error *e)
{
    if (p->demand->image_on_device)
        return make_images(p, frame, count, image, e);
    const size_t bytes = count * p->chain->image.bytes;
    void *out;
    FV_TRY(p->device->ops->stand_in(p->device, image, bytes, &out, e));
    FV_TRY(make_images(p, frame, count, out, e));
    return p->device->ops->deliver(p->device, image, bytes, e);
}

static fv_status prepare(puller *p, fv_error *e)
{
    fv_chain *c = p->chain;
    for (fv_link *l = c->links; l <= c->last; l++) {
        FV_TRY(fv_device_reserve(p->device, &l->store->kept, l->needs.kept_bytes, e));
        if (!p->demand->same_frames)
            l->held[1] = l->noted[1] = 0;
    }
    FV_TRY(fv_chain_equalize(c, p->transform, p->demand, e));
    FV_TRY(fv_chain_cut(c, p->transform, p->demand, e));
    for (fv_link *l = c->links; l <= c->last; l++)
        if (l->needs.survey)
            FV_TRY(survey_span(p, l, e));
    return FV_OK;
}

fv_status fv_chain_pull(fv_chain *c, fv_transform *t, const fv_demand *d, fv_error *e)
{
    puller p = {
        c, t, t->device, d, .needed = {0, INT64_MAX}, .told_s = d->progress ? fv_seconds() : 0};
    const bool by_volume = fv_looks_around(c); /* so a cut must end with its volume */
    FV_TRY(prepare(&p, e));
    const int64_t size = c->image.frames_per_image, origin = d->among.first_frame;
    const fv_settings *s = c->plan->settings;
    if (d->supply->kind == FV_SUPPLY_WHOLE &&
        (fv_settings_int(s, "keep-bad") || fv_settings_int(s, "skip-bad"))) {
        p.needed[0] = origin + d->first * size;
        p.needed[1] = p.needed[0] + d->images * size;
    }
    for (int64_t done = 0, count; done < d->images; done += count) {
        const int64_t image = d->first + done, start = image - image % d->among.volume_images;
        const int64_t end = least(start + d->among.volume_images, d->among.images);
        p.volume[0] = origin + start * size;
        p.volume[1] = origin + end * size;
        count = least(least(c->cut, d->images - done), by_volume ? end - image : INT64_MAX);
        for (fv_link *l = c->links; l <= c->last; l++)
            if (l->needs.surveys_volume)
                FV_TRY(survey_volume(&p, l, e));
        FV_TRY(deliver(&p, origin + image * size, (int)count, past(c->last, d->image, done), e));
        p.done = done + count;
        FV_TRY(heed(&p, e));
    }
    return FV_OK;
}
