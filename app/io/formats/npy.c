/* NumPy's .npy, versions 1 to 3: a Python dictionary as text, then the array. */
#include "io/formats/array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_HEADER_BYTES 65536
#define MAX_RANK 32
#define CHUNK_BYTES (1 << 20)
#define SPACE " \t\r\n"

typedef struct npy {
    fv_file *file; /* only in Fortran order */
    int64_t offset;
    fv_element element;
    bool big_endian, fortran;
    int rank;
    int64_t sizes[MAX_RANK];
    int64_t frames, lines, values;
} npy;

/* What follows 'key': in the dictionary, or "". */
static const char *value_of(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    if (!at)
        return "";
    at += strlen(key);
    at += strspn(at, "'\"" SPACE);
    return *at == ':' ? at + 1 + strspn(at + 1, SPACE) : "";
}

static bool parse_sizes(const char *text, npy *n)
{
    if (*text++ != '(')
        return false;
    for (text += strspn(text, SPACE); *text != ')'; text += strspn(text, "L," SPACE)) {
        char *end;
        if (*text < '0' || *text > '9' || n->rank == MAX_RANK)
            return false;
        n->sizes[n->rank++] = strtoll(text, &end, 10);
        text = end;
    }
    return true;
}

static bool parse_dictionary(const char *text, npy *n)
{
    const char *type = value_of(text, "descr"), *order = value_of(text, "fortran_order");
    if (*type == '\'' || *type == '"') { /* else it is a record, which no sample type matches */
        n->big_endian = type[1] == '>';
        type += 1 + strspn(type + 1, "<>|=");
        n->element = (fv_element){*type, *type ? strtoul(type + 1, NULL, 10) : 0};
    }
    n->fortran = *order == 'T';
    return *type && (*order == 'T' || *order == 'F') && parse_sizes(value_of(text, "shape"), n);
}

static fv_status read_header(const fv_probe *p, npy *n, fv_error *e)
{
    const int version = p->head[6];
    if (version < 1 || version > 3)
        return fv_fail(e, FV_ERR_DATA, "%s: .npy version %d is not 1, 2 or 3; save it again",
                       p->path, version);
    uint32_t bytes = 0;
    const size_t length_bytes = version == 1 ? 2 : 4;
    memcpy(&bytes, p->head + 8, length_bytes);
    if (bytes > MAX_HEADER_BYTES)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: a header of %" PRIu32 " bytes is past the limit of %d; the file is "
                       "damaged, so save it again",
                       p->path, bytes, MAX_HEADER_BYTES);
    char *text = calloc(1, bytes + 1);
    if (!text)
        return fv_fail_memory(e);
    n->offset = 8 + (int64_t)length_bytes + bytes;
    fv_status status = fv_file_read(p->file, n->offset - bytes, text, bytes, e);
    if (status == FV_OK && !parse_dictionary(text, n))
        status = fv_fail(e, FV_ERR_DATA, "%s: its .npy header is damaged; save it again", p->path);
    free(text);
    return status;
}

/* In Fortran order, each sample has a plane of all lines, in which frames vary fastest. */
static fv_status gather_plane(const npy *n, int64_t sample, int64_t first, int64_t count,
                              char *chunk, char *into, fv_error *e)
{
    const int64_t bytes = (int64_t)n->element.bytes, plane = n->frames * n->lines;
    const int64_t room = CHUNK_BYTES / bytes, last = first + count - 1;
    int64_t chunk_first = 0, chunk_end = 0;
    /* By place in the frame, which is the order of the file. */
    for (int64_t place = 0; place < n->lines && place < count; place++) {
        for (int64_t line = first + place; line <= last; line += n->lines) {
            const int64_t at = line % n->lines * n->frames + line / n->lines;
            if (at < chunk_first || at >= chunk_end) {
                const int64_t wanted = count * n->frames < room ? count * n->frames : room;
                chunk_first = at;
                chunk_end = at + wanted < plane ? at + wanted : plane;
                FV_TRY(fv_file_read(n->file, n->offset + (sample * plane + at) * bytes, chunk,
                                    (size_t)((chunk_end - at) * bytes), e));
            }
            memcpy(into + ((line - first) * n->values + sample) * bytes,
                   chunk + (at - chunk_first) * bytes, (size_t)bytes);
        }
    }
    return FV_OK;
}

static fv_status fetch(void *state, int64_t first, int64_t count, void *into, fv_error *e)
{
    const npy *n = state;
    char *chunk = malloc(CHUNK_BYTES);
    fv_status status = chunk ? FV_OK : fv_fail_memory(e);
    for (int64_t sample = 0; sample < n->values && status == FV_OK; sample++)
        status = gather_plane(n, sample, first, count, chunk, into, e);
    free(chunk);
    if (status == FV_OK)
        fv_elements_decode(n->element, n->big_endian, into, (size_t)(count * n->values));
    return status;
}

static void destroy(void *state)
{
    npy *n = state;
    fv_file_close(n->file);
    free(n);
}

static fv_status open_fortran(fv_probe *p, const npy *header, fv_array *array, fv_source *out,
                              fv_error *e)
{
    const int64_t needed = array->lines * header->values * (int64_t)header->element.bytes;
    if (needed > p->size - header->offset)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: its header needs %" PRId64 " bytes of data, and the file has %" PRId64
                       "; it was cut off, so copy it again",
                       p->path, needed, p->size - header->offset);
    npy *n = malloc(sizeof *n);
    if (!n)
        return fv_fail_memory(e);
    *n = *header;
    n->file = p->file;
    p->file = NULL;
    array->concurrent = true;
    array->run_bytes = FV_LONG_RUN_BYTES;
    array->state = n;
    array->fetch = fetch;
    array->destroy = destroy;
    return fv_array_open(p, array, out, e);
}

fv_status fv_npy_open(fv_probe *p, fv_source *out, fv_error *e)
{
    out->info.format = "npy";
    npy n = {0};
    fv_array array = {0};
    FV_TRY(read_header(p, &n, e));
    FV_TRY(fv_array_layout(p, n.sizes, n.rank, n.element, &array, e));
    n.values = array.layout.values;
    n.lines = array.layout.lines;
    n.frames = array.lines / n.lines;
    if (n.fortran && array.lines > 1)
        return open_fortran(p, &n, &array, out, e);
    return fv_array_open_flat(p, &array, n.element, n.big_endian, n.offset, out, e);
}
