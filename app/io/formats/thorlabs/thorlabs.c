/* Thorlabs ThorImage .oct: which lines of which members make each frame. */
#include "io/formats/array.h"
#include "io/formats/thorlabs/facts.h"
#include "settings/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct part {
    fv_thorlabs_entry entry;
    fv_member *member; /* NULL if it is missing */
    int64_t first_frame;
} part;

typedef struct thorlabs {
    const char *path;
    fv_members *members;
    part *parts; /* by number */
    size_t count;
    fv_thorlabs_entry model; /* the first with a scan region */
    fv_element element;
    size_t line_bytes;
    char *shared_background; /* NULL if each frame has its own lines, or none */
    int64_t background_lines;
} thorlabs;

static void destroy(void *state)
{
    thorlabs *t = state;
    fv_members_destroy(t->members);
    free(t->parts);
    free(t->shared_background);
    free(t);
}

static int64_t length_of(const int64_t region[2])
{
    return region[1] - region[0];
}

/* ---- Reading ---- */

static bool is_like_model(const thorlabs *t, const fv_thorlabs_entry *entry)
{
    return entry->samples == t->model.samples && entry->sample_bytes == t->model.sample_bytes &&
           entry->real == t->model.real;
}

static fv_status check_member(const thorlabs *t, const part *p, bool fits, int64_t end, fv_error *e)
{
    const char *remedy = "copy the file again";
    if (!p->member)
        return fv_fail(e, FV_ERR_FRAME, "%s: Spectral%" PRId64 ".data is missing; %s", t->path,
                       p->entry.number, remedy);
    if (!fits || !is_like_model(t, &p->entry))
        return fv_fail(e, FV_ERR_FRAME,
                       "%s: Header.xml gives %s another size than the first frame; %s", t->path,
                       p->member->name, remedy);
    if (p->member->bytes < end)
        return fv_fail(e, FV_ERR_FRAME,
                       "%s: %s is short, with %" PRId64 " of %" PRId64 " bytes; %s", t->path,
                       p->member->name, p->member->bytes, end, remedy);
    return FV_OK;
}

/* Reads two regions of the stored frame at `offset` into one run of lines, in one pass. */
static fv_status read_regions(const thorlabs *t, const part *p, int64_t offset,
                              const int64_t first[2], const int64_t second[2], char *into,
                              fv_error *e)
{
    const size_t first_bytes = (size_t)length_of(first) * t->line_bytes;
    const size_t second_bytes = (size_t)length_of(second) * t->line_bytes;
    if (first_bytes == 0 || first[1] == second[0])
        return fv_members_read(t->members, p->member,
                               offset + second[0] * (int64_t)t->line_bytes - (int64_t)first_bytes,
                               into, first_bytes + second_bytes, e);
    const size_t bytes = (size_t)p->entry.lines * t->line_bytes;
    char *stored = malloc(bytes);
    if (!stored)
        return fv_fail_memory(e);
    const fv_status status = fv_members_read(t->members, p->member, offset, stored, bytes, e);
    if (status == FV_OK) {
        memcpy(into, stored + (size_t)first[0] * t->line_bytes, first_bytes);
        memcpy(into + first_bytes, stored + (size_t)second[0] * t->line_bytes, second_bytes);
    }
    free(stored);
    return status;
}

static const part *part_of(const thorlabs *t, int64_t frame)
{
    size_t low = 0, high = t->count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(t->parts[middle].first_frame <= frame ? &low : &high) = middle;
    }
    return &t->parts[low];
}

static fv_status read_frame(const thorlabs *t, int64_t frame, char *into, fv_error *e)
{
    static const int64_t none[2] = {0, 0};
    const part *p = part_of(t, frame);
    const fv_thorlabs_entry *entry = &p->entry;
    const int64_t bytes = entry->lines * (int64_t)t->line_bytes;
    const int64_t offset = (frame - p->first_frame) * bytes;
    const bool fits = length_of(entry->scan) == length_of(t->model.scan) &&
                      (t->shared_background || length_of(entry->background) == t->background_lines);
    FV_TRY(check_member(t, p, fits, offset + bytes, e));
    if (!t->shared_background)
        return read_regions(t, p, offset, entry->background, entry->scan, into, e);
    const size_t shared_bytes = (size_t)t->background_lines * t->line_bytes;
    memcpy(into, t->shared_background, shared_bytes);
    return read_regions(t, p, offset, none, entry->scan, into + shared_bytes, e);
}

static fv_status fetch(void *state, int64_t first, int64_t count, void *into, fv_error *e)
{
    const thorlabs *t = state;
    const size_t bytes = (size_t)(t->background_lines + length_of(t->model.scan)) * t->line_bytes;
    for (int64_t i = 0; i < count; i++)
        FV_TRY(read_frame(t, first + i, (char *)into + (size_t)i * bytes, e));
    fv_elements_decode(t->element, false, into, (size_t)count * bytes / t->element.bytes);
    return FV_OK;
}

/* ---- Which members are frames ---- */

static fv_status fail_no_spectra(const thorlabs *t, fv_error *e)
{
    return fv_fail(e, FV_ERR_DATA,
                   "%s: it holds %s spectra; tell ThorImage to save raw data, and record again",
                   t->path,
                   fv_members_find(t->members, "Intensity.data")
                       ? "only finished images (Intensity.data) and no raw"
                       : "no scan of raw");
}

/* Fills in what an entry leaves out, and checks the rest. */
static fv_status complete_entry(const thorlabs *t, fv_thorlabs_entry *entry, bool scans,
                                fv_error *e)
{
    int64_t *background = entry->background, *scan = entry->scan;
    entry->sample_bytes = entry->sample_bytes >= 0 ? entry->sample_bytes : entry->real ? 4 : 2;
    background[0] = background[0] < 0 ? 0 : background[0];
    background[1] = background[1] < 0 ? background[0] : background[1];
    if (scan[0] < 0 && scan[1] < 0)
        scan[0] = scans ? background[1] : entry->lines;
    scan[0] = scan[0] < 0 ? background[1] : scan[0];
    scan[1] = scan[1] < 0 ? entry->lines : scan[1];
    if (entry->samples < 1 || entry->lines < 1 || length_of(background) < 0 ||
        length_of(scan) < 0 || background[1] > entry->lines || scan[1] > entry->lines)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: Header.xml gives Spectral%" PRId64
                       ".data no SizeZ or SizeX, or regions "
                       "outside its lines; mend it, or copy the file again",
                       t->path, entry->number);
    if ((double)entry->samples * (double)entry->lines > FV_MAX_FRAME_SAMPLES)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: a frame of %" PRId64 " lines of %" PRId64 " samples is past the limit "
                       "of %d samples in all; check Header.xml",
                       t->path, entry->lines, entry->samples, FV_MAX_FRAME_SAMPLES);
    return FV_OK;
}

static int by_number(const void *a, const void *b)
{
    const int64_t x = ((const part *)a)->entry.number, y = ((const part *)b)->entry.number;
    return (x > y) - (x < y);
}

static fv_status list_entries(thorlabs *t, const fv_thorlabs_header *h, fv_error *e)
{
    bool any_scan = false;
    for (size_t i = 0; i < h->count; i++) {
        t->parts[t->count++].entry = h->entries[i];
        any_scan |= h->entries[i].scan[1] >= 0;
    }
    qsort(t->parts, t->count, sizeof *t->parts, by_number);
    for (size_t i = 0; i < t->count; i++) {
        fv_thorlabs_entry *entry = &t->parts[i].entry;
        FV_TRY(complete_entry(t, entry, i > 0 || !any_scan, e));
        if (i > 0 && entry->number == t->parts[i - 1].entry.number)
            return fv_fail(e, FV_ERR_DATA,
                           "%s: Header.xml lists Spectral%" PRId64 ".data twice; keep one", t->path,
                           entry->number);
        if (t->model.lines == 0 && length_of(entry->scan) > 0)
            t->model = *entry;
    }
    return t->model.lines ? FV_OK : fail_no_spectra(t, e);
}

/* Pairs entries and members. A member that the header does not list is like the rest. */
static fv_status list_parts(thorlabs *t, const fv_thorlabs_header *h, fv_error *e)
{
    size_t members = 0, found = 0;
    while (fv_members_at(t->members, members))
        members++;
    t->parts = calloc(h->count + members + 1, sizeof *t->parts);
    if (!t->parts)
        return fv_fail_memory(e);
    FV_TRY(list_entries(t, h, e));
    for (size_t i = 0; i < members; i++) {
        part unlisted = {t->model, fv_members_at(t->members, i)};
        unlisted.entry.number = fv_thorlabs_frame_number(unlisted.member->name);
        if (unlisted.entry.number < 0)
            continue;
        part *listed = bsearch(&unlisted, t->parts, h->count, sizeof *t->parts, by_number);
        if (listed)
            listed->member = unlisted.member;
        else
            t->parts[t->count++] = unlisted;
        found++;
    }
    qsort(t->parts, t->count, sizeof *t->parts, by_number);
    return found ? FV_OK : fail_no_spectra(t, e);
}

/* A first member with no scan region is the background of all frames, and no frame itself. */
static fv_status take_shared_background(thorlabs *t, fv_error *e)
{
    const part first = t->parts[0];
    t->background_lines = length_of(t->model.background);
    if (length_of(first.entry.scan) > 0)
        return FV_OK;
    memmove(t->parts, t->parts + 1, --t->count * sizeof *t->parts);
    const int64_t all[2] = {0, first.entry.lines};
    const int64_t *region = length_of(first.entry.background) ? first.entry.background : all;
    const int64_t line_bytes = (int64_t)t->line_bytes;
    t->background_lines = length_of(region);
    FV_TRY(check_member(t, &first, true, region[1] * line_bytes, e));
    const size_t bytes = (size_t)(t->background_lines * line_bytes);
    t->shared_background = malloc(bytes);
    if (!t->shared_background)
        return fv_fail_memory(e);
    return fv_members_read(t->members, first.member, region[0] * line_bytes, t->shared_background,
                           bytes, e);
}

/* A member holds as many frames as its size says, and a missing one as many as the one before. */
static int64_t count_frames(const fv_probe *probe, thorlabs *t, fv_array *array)
{
    int64_t total = 0, frames = 1, gap = -1;
    for (part *p = t->parts; p < t->parts + t->count && total <= FV_MAX_FRAMES; p++) {
        const int64_t bytes = p->entry.lines * (int64_t)t->line_bytes;
        if (p->member)
            frames = p->member->bytes ? (p->member->bytes - 1) / bytes + 1 : 1;
        if (p->member && p->member->deflated && frames > 1)
            array->run_bytes = FV_LONG_RUN_BYTES;
        if (gap < 0 && p > t->parts && p->entry.number != p[-1].entry.number + 1)
            gap = p[-1].entry.number + 1;
        p->first_frame = total;
        total += frames;
    }
    if (gap >= 0)
        fv_notice(probe->settings,
                  "%s: Spectral%" PRId64 ".data is neither listed nor there; the frames are "
                  "counted without it",
                  t->path, gap);
    return total;
}

/* ---- Opening ---- */

static fv_status read_header(thorlabs *t, fv_thorlabs_header *out, fv_error *e)
{
    fv_member *member = fv_members_find(t->members, "Header.xml");
    if (!member)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it is a zip without the Header.xml of a Thorlabs .oct; unpack it, and "
                       "open what it holds",
                       t->path);
    if (member->bytes > FV_THORLABS_MAX_HEADER_BYTES)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: its Header.xml of %" PRId64 " bytes is past the limit of %d MiB; it is "
                       "damaged, so copy the file again",
                       t->path, member->bytes, FV_THORLABS_MAX_HEADER_BYTES >> 20);
    const size_t bytes = (size_t)member->bytes;
    char *xml = malloc(bytes + 1);
    if (!xml)
        return fv_fail_memory(e);
    fv_status status = fv_members_read(t->members, member, 0, xml, bytes, e);
    if (status == FV_OK)
        status = fv_thorlabs_header_parse(xml, bytes, t->path, out, e);
    free(xml);
    return status;
}

static fv_status describe(const fv_probe *p, thorlabs *t, const fv_thorlabs_header *h,
                          fv_array *array, fv_settings *known, fv_error *e)
{
    FV_TRY(list_parts(t, h, e));
    if (h->more_regions && !p->request.follower)
        fv_notice(p->settings, "%s: its frames have several scan regions; only the first is read",
                  t->path);
    const char *kind = t->model.real ? "f" : h->is_signed ? "i" : "u";
    t->element = (fv_element){*kind, (size_t)t->model.sample_bytes};
    fv_layout *layout = &array->layout;
    FV_TRY(fv_element_type(t->element, t->path, &layout->type, e));
    t->line_bytes = (size_t)t->model.samples * t->element.bytes;
    FV_TRY(take_shared_background(t, e));
    layout->values = t->model.samples;
    layout->lines = length_of(t->model.scan);
    layout->background_lines = t->background_lines;
    const int64_t frames = count_frames(p, t, array);
    array->lines = frames * (layout->background_lines + layout->lines);
    FV_TRY(fv_thorlabs_know_curves(p, t->members, h, layout, known, e));
    return fv_thorlabs_know_numbers(h, known, e);
}

fv_status fv_thorlabs_open(fv_probe *p, fv_source *out, fv_error *e)
{
    out->info.format = "thorlabs-oct";
    thorlabs *t = calloc(1, sizeof *t);
    if (!t)
        return fv_fail_memory(e);
    t->path = p->path;
    fv_thorlabs_header header = {0};
    fv_array array = {.whole_frames = true,
                      .concurrent = true,
                      .grows = true,
                      .state = t,
                      .fetch = fetch,
                      .destroy = destroy};
    fv_status status = fv_members_open(p, &t->members, e);
    if (status == FV_OK)
        status = read_header(t, &header, e);
    if (status == FV_OK)
        status = describe(p, t, &header, &array, out->known, e);
    free(header.entries);
    if (status == FV_OK)
        return fv_array_open(p, &array, out, e);
    destroy(t);
    return status;
}
