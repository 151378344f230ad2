#include "io/formats/array.h"

#include "settings/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define KEPT_BYTES (128 << 20)
#define MAX_ELEMENTS ((int64_t)1 << 56) /* so that a count of bytes cannot overflow */

static const struct {
    fv_element element;
    fv_type type;
    bool native;
} elements[] = {
    {{'u', 1}, FV_U8, true},   {{'u', 2}, FV_U16, true},  {{'i', 2}, FV_I16, true},
    {{'u', 4}, FV_U32, true},  {{'i', 4}, FV_I32, true},  {{'f', 4}, FV_F32, true},
    {{'f', 8}, FV_F64, true},  {{'i', 1}, FV_I16, false}, {{'i', 8}, FV_F64, false},
    {{'u', 8}, FV_F64, false},
};

static size_t row_of(fv_element element)
{
    size_t i = 0;
    while (i < FV_COUNT(elements) &&
           (elements[i].element.kind != element.kind || elements[i].element.bytes != element.bytes))
        i++;
    return i;
}

fv_status fv_element_type(fv_element element, const char *path, fv_type *out, fv_error *e)
{
    if (element.kind == 'c')
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it holds complex numbers, as finished images do, and no spectra; open "
                       "the raw recording",
                       path);
    if (row_of(element) == FV_COUNT(elements))
        return fv_fail(e, FV_ERR_DATA,
                       "%s: its sample type cannot hold spectra; save whole numbers of 8 to 64 "
                       "bits, float32 or float64",
                       path);
    *out = elements[row_of(element)].type;
    return FV_OK;
}

bool fv_element_is_native(fv_element element)
{
    return row_of(element) < FV_COUNT(elements) && elements[row_of(element)].native;
}

void fv_elements_widen(fv_element element, void *values, size_t count)
{
    if (fv_element_is_native(element))
        return;
    char *bytes = values;
    for (size_t i = count; i-- > 0;) {
        if (element.bytes == 1) {
            const int16_t wide = (int16_t)(((uint8_t)bytes[i] ^ 128) - 128);
            memcpy(bytes + i * sizeof wide, &wide, sizeof wide);
        } else {
            int64_t whole;
            memcpy(&whole, bytes + i * sizeof whole, sizeof whole);
            const double real = element.kind == 'u' ? (double)(uint64_t)whole : (double)whole;
            memcpy(bytes + i * sizeof real, &real, sizeof real);
        }
    }
}

fv_status fv_array_layout(const fv_probe *p, const int64_t *sizes, int rank, fv_element element,
                          fv_array *out, fv_error *e)
{
    FV_TRY(fv_element_type(element, p->path, &out->layout.type, e));
    double total = 1;
    for (int i = 0; i < rank; i++)
        total *= (double)sizes[i];
    if (rank < 1 || rank > 3)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: the array has %d dimensions; save 1 to 3: samples, lines and frames",
                       p->path, rank);
    if (total < 1)
        return fv_fail(e, FV_ERR_DATA, "%s: the array is empty; save the spectra again", p->path);
    if (total > (double)MAX_ELEMENTS)
        return fv_fail(e, FV_ERR_DATA, "%s: %.3g values are past the limits; the header is damaged",
                       p->path, total);
    if (rank == 2 && sizes[1] == 1)
        rank = 1;
    out->layout.values = sizes[rank - 1];
    out->layout.lines = rank > 1 ? sizes[rank - 2] : 1;
    out->lines = out->layout.lines * (rank > 2 ? sizes[0] : 1);
    return FV_OK;
}

typedef struct framer {
    fv_array array;
    int64_t line_bytes, offset, stride, frame_bytes;
    char *kept; /* the run of lines that was fetched last */
    int64_t kept_first, kept_count;
} framer;

static void destroy(void *state)
{
    framer *f = state;
    f->array.destroy(f->array.state);
    free(f->kept);
    free(f);
}

/* Fetches a run that holds these lines. Runs that must be reached from the file's start double in
 * length, so the first frame comes at once and a pass over all of them stays cheap. */
static fv_status keep(framer *f, int64_t first, int64_t count, fv_error *e)
{
    const fv_array *a = &f->array;
    int64_t run = a->cost == FV_FETCH_CHEAP ? 0 : KEPT_BYTES / f->line_bytes;
    if (a->cost == FV_FETCH_FROM_START && first < run)
        run = first;
    run = run > count ? run / count * count : count;
    if (first < f->kept_first && run > count) /* stepping backwards */
        first = first + count > run ? first + count - run : 0;
    run = run < a->lines - first ? run : a->lines - first;
    f->kept_count = 0;
    free(f->kept);
    f->kept = malloc((size_t)(run * f->line_bytes));
    if (!f->kept)
        return fv_fail_memory(e);
    fv_status status = a->fetch(a->state, first, run, f->kept, e);
    f->kept_first = first;
    f->kept_count = status == FV_OK ? run : 0;
    return status;
}

static fv_status read_frame(void *state, int64_t frame, void *raw, fv_error *e)
{
    framer *f = state;
    const int64_t start = f->offset + frame * f->stride, first = start / f->line_bytes;
    const int64_t count = (start + f->frame_bytes - 1) / f->line_bytes + 1 - first;
    const bool whole_lines = count * f->line_bytes == f->frame_bytes;
    const bool kept = first >= f->kept_first && first + count <= f->kept_first + f->kept_count;
    if (!kept && whole_lines &&
        (f->array.cost == FV_FETCH_CHEAP || f->frame_bytes > KEPT_BYTES / 2))
        return f->array.fetch(f->array.state, first, count, raw, e);
    if (!kept && keep(f, first, count, e) != FV_OK) {
        /* The damage may lie past this frame, so from now on each is fetched alone. */
        f->array.cost = FV_FETCH_CHEAP;
        FV_TRY(keep(f, first, count, e));
    }
    memcpy(raw, f->kept + (start - f->kept_first * f->line_bytes), (size_t)f->frame_bytes);
    return FV_OK;
}

fv_status fv_array_open(const fv_probe *p, const fv_array *array, fv_source *out, fv_error *e)
{
    framer *f = calloc(1, sizeof *f);
    if (!f) {
        array->destroy(array->state);
        return fv_fail_memory(e);
    }
    f->array = *array;
    out->state = f;
    out->read = read_frame;
    out->destroy = destroy;

    const fv_layout layout = fv_header_layout(p, &array->layout);
    f->line_bytes = fv_stored_bytes(array->layout.type, array->layout.values);
    if (array->layout.values > FV_MAX_FRAME_SAMPLES)
        return fv_layout_shape(&array->layout, p->settings, p->path, &out->info.shape, e);
    FV_TRY(fv_source_frame(p, &layout, array->lines * f->line_bytes, out, e));
    f->frame_bytes = (int64_t)fv_stored_frame_bytes(&out->info.shape);
    f->offset = layout.frame_header;
    f->stride = f->offset + f->frame_bytes;
    return FV_OK;
}
