/* MATLAB 5 to 7: tagged elements, each of which may be deflated. They are walked here because matio
 * checks no checksum, reads past a file's end, and inflates from the start for every frame. */
#include "io/formats/matlab/inflater.h"
#include "io/formats/matlab/variables.h"

#include <stdlib.h>
#include <string.h>

#define HEADER_BYTES 128
#define MAX_NESTING 8
#define MAX_NAME_BYTES 63
#define CHECKED_AT_ONCE_BYTES (32 << 20) /* a longer stream is checked at its last frame */

enum { TYPE_MATRIX = 14, TYPE_DEFLATED = 15 };
enum { CLASS_STRUCT = 2, FIRST_NUMERIC_CLASS = 6, LAST_NUMERIC_CLASS = 15 };
enum { CLASS_BITS = 0xFF, LOGICAL_BIT = 0x200, COMPLEX_BIT = 0x800 };

/* ---- Finding the variable ---- */

typedef struct tag {
    uint32_t type, bytes;
    int64_t data, end; /* offsets */
} tag;

/* Where the chosen variable's numbers are. */
typedef struct place {
    fv_inflater *inflater; /* NULL if they lie flat in the file */
    int64_t deflated_bytes;
    tag numbers;
} place;

/* Keeps the first failure, after which reads give zeros. */
typedef struct walk {
    fv_variables variables;
    bool big_endian, damaged;
    int visited;
    place here, chosen;
} walk;

static void read_bytes(walk *w, int64_t at, void *into, size_t bytes)
{
    if (!w->damaged)
        w->damaged = w->here.inflater
                         ? !fv_inflater_read(w->here.inflater, at, into, bytes)
                         : fv_file_read(w->variables.probe->file, at, into, bytes, NULL) != FV_OK;
    if (w->damaged)
        memset(into, 0, bytes);
}

static uint32_t word_at(walk *w, int64_t at)
{
    uint32_t word;
    read_bytes(w, at, &word, sizeof word);
    return w->big_endian ? __builtin_bswap32(word) : word;
}

/* Up to four bytes of data fit within the tag. All but deflated data is padded to eight. */
static tag tag_at(walk *w, int64_t at)
{
    const uint32_t type = word_at(w, at);
    if (type >> 16)
        return (tag){type & 0xFFFF, type >> 16, at + 4, at + 8};
    const int64_t bytes = word_at(w, at + 4);
    const int64_t padded = type == TYPE_DEFLATED ? bytes : (bytes + 7) / 8 * 8;
    return (tag){type, (uint32_t)bytes, at + 8, at + 8 + padded};
}

static void read_name(walk *w, int64_t at, uint32_t bytes, char out[MAX_NAME_BYTES + 1])
{
    memset(out, 0, MAX_NAME_BYTES + 1);
    read_bytes(w, at, out, bytes < MAX_NAME_BYTES ? bytes : MAX_NAME_BYTES);
}

/* MATLAB stores whole doubles in the smallest type that holds them, and so we read them as that. */
static void offer(walk *w, fv_variable *v, uint32_t flags, tag numbers)
{
    static const fv_element elements[] = {
        [1] = {'i', 1}, [2] = {'u', 1}, [3] = {'i', 2}, [4] = {'u', 2},  [5] = {'i', 4},
        [6] = {'u', 4}, [7] = {'f', 4}, [9] = {'f', 8}, [12] = {'i', 8}, [13] = {'u', 8},
    };
    v->element = elements[numbers.type < FV_COUNT(elements) ? numbers.type : 0];
    if (flags & COMPLEX_BIT)
        v->element.kind = 'c';
    if (!w->damaged && fv_variables_offer(&w->variables, v))
        w->chosen = (place){w->here.inflater, w->here.deflated_bytes, numbers};
}

static void visit(walk *w, tag matrix, const char *path, int depth);

static void visit_fields(walk *w, int64_t at, const char *path, int depth)
{
    const tag width = tag_at(w, at);
    const uint32_t name_bytes = word_at(w, width.data);
    const tag names = tag_at(w, width.end);
    const size_t count = name_bytes ? names.bytes / name_bytes : 0;
    /* All names first, since going back in a deflated stream is slow. */
    char(*fields)[MAX_NAME_BYTES + 1] =
        count && count <= FV_MAX_VARIABLES ? calloc(count, sizeof *fields) : NULL;
    for (size_t i = 0; fields && i < count; i++)
        read_name(w, names.data + (int64_t)(i * name_bytes), name_bytes, fields[i]);
    tag field = names;
    for (size_t i = 0; fields && i < count && w->visited < FV_MAX_VARIABLES; i++) {
        char field_path[sizeof w->variables.chosen.name + sizeof *fields];
        snprintf(field_path, sizeof field_path, "%s.%s", path, fields[i]);
        field = tag_at(w, field.end);
        visit(w, field, field_path, depth + 1);
    }
    free(fields);
}

/* `path` is NULL for a variable, which holds its own name. */
static void visit(walk *w, tag matrix, const char *path, int depth)
{
    w->visited++;
    if (matrix.type != TYPE_MATRIX || matrix.bytes == 0)
        return;
    const tag flags_tag = tag_at(w, matrix.data);
    const uint32_t flags = word_at(w, flags_tag.data), kind = flags & CLASS_BITS;
    const bool numeric = kind >= FIRST_NUMERIC_CLASS && kind <= LAST_NUMERIC_CLASS;
    if (kind != CLASS_STRUCT && (!numeric || flags & LOGICAL_BIT))
        return;
    const tag sizes = tag_at(w, flags_tag.end);
    fv_variable v = {.rank = sizes.bytes / 4 < FV_MAX_RANK ? (int)sizes.bytes / 4 : FV_MAX_RANK};
    bool single = true;
    for (int i = 0; i < v.rank; i++) {
        v.sizes[v.rank - 1 - i] = word_at(w, sizes.data + 4 * (int64_t)i);
        single &= v.sizes[v.rank - 1 - i] == 1;
    }
    const tag name = tag_at(w, sizes.end);
    if (path)
        snprintf(v.name, sizeof v.name, "%s", path);
    else
        read_name(w, name.data, name.bytes, v.name);
    if (numeric)
        offer(w, &v, flags, tag_at(w, name.end));
    else if (single && depth < MAX_NESTING)
        visit_fields(w, name.end, v.name, depth);
}

static fv_status visit_all(walk *w, fv_error *e)
{
    const fv_probe *p = w->variables.probe;
    for (tag t = {.end = HEADER_BYTES};
         t.end + 8 <= p->size && !w->damaged && w->visited < FV_MAX_VARIABLES;) {
        t = tag_at(w, t.end);
        if (t.type == TYPE_DEFLATED) {
            w->here = (place){fv_inflater_create(p->file, t.data, t.end), t.bytes};
            if (!w->here.inflater)
                return fv_fail_memory(e);
        }
        visit(w, w->here.inflater ? tag_at(w, 0) : t, NULL, 0);
        if (w->here.inflater != w->chosen.inflater)
            fv_inflater_destroy(w->here.inflater);
        w->here = (place){0};
        w->damaged |= t.data + t.bytes > p->size;
    }
    return FV_OK;
}

static fv_status find_variable(walk *w, fv_array *array, fv_error *e)
{
    const fv_probe *p = w->variables.probe;
    const uint8_t *version = p->head + HEADER_BYTES - 4;
    w->big_endian = memcmp(version, "\1\0MI", 4) == 0;
    w->damaged = !w->big_endian && memcmp(version, "\0\1IM", 4) != 0;
    FV_TRY(visit_all(w, e));
    if (!w->damaged) {
        FV_TRY(fv_variables_settle(&w->variables, array, e));
        const int64_t bytes = (int64_t)w->variables.chosen.element.bytes;
        if (array->lines * array->layout.values * bytes == w->chosen.numbers.bytes)
            return FV_OK;
    }
    return fv_fail(e, FV_ERR_DATA, "%s: this MATLAB file is damaged or cut off; copy it again",
                   p->path);
}

/* ---- Reading deflated numbers ---- */

typedef struct deflated {
    const char *path;
    fv_file *file;
    place place;
    fv_element element;
    int64_t line_bytes;
    bool big_endian;
} deflated;

static void destroy(void *state)
{
    deflated *d = state;
    fv_inflater_destroy(d->place.inflater);
    fv_file_close(d->file);
    free(d);
}

static fv_status fetch(void *state, int64_t first, int64_t count, void *into, fv_error *e)
{
    const deflated *d = state;
    const place *at = &d->place;
    const size_t bytes = (size_t)(count * d->line_bytes);
    const bool check = at->deflated_bytes <= CHECKED_AT_ONCE_BYTES ||
                       (first + count) * d->line_bytes == at->numbers.bytes;
    if (!fv_inflater_read(at->inflater, at->numbers.data + first * d->line_bytes, into, bytes) ||
        (check && !fv_inflater_check(at->inflater)))
        return fv_fail(e, FV_ERR_FRAME,
                       "%s: its compressed data is damaged, so any of its frames may be wrong; "
                       "copy the file again",
                       d->path);
    fv_elements_decode(d->element, d->big_endian, into, bytes / d->element.bytes);
    return FV_OK;
}

fv_status fv_mat5_open(fv_probe *p, fv_source *out, fv_error *e)
{
    out->info.format = "matlab";
    walk w = {.variables = {p}};
    fv_array array = {.run_bytes = FV_RUN_BYTES, .grows = true, .fetch = fetch, .destroy = destroy};
    const fv_status status = find_variable(&w, &array, e);
    const fv_element element = w.variables.chosen.element;
    if (status == FV_OK && !w.chosen.inflater)
        return fv_array_open_flat(p, &array, element, w.big_endian, w.chosen.numbers.data, out, e);
    deflated *d = array.state = status == FV_OK ? malloc(sizeof *d) : NULL;
    if (!d) {
        fv_inflater_destroy(w.chosen.inflater);
        return status == FV_OK ? fv_fail_memory(e) : status;
    }
    const int64_t line_bytes = array.layout.values * (int64_t)element.bytes;
    *d = (deflated){p->path, p->file, w.chosen, element, line_bytes, w.big_endian};
    p->file = NULL;
    return fv_array_open(p, &array, out, e);
}
