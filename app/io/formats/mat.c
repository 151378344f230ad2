/* MATLAB 5 and 7.3, through matio: one variable of samples x lines x frames. */
#include "io/formats/array.h"
#include "io/samples.h"
#include "settings/settings.h"

#include <inttypes.h>
#include <limits.h>
#include <matio.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_BYTES 128
#define MAX_VARIABLES 4096
#define MAX_DEFLATE_RATIO 1032
#define CHUNKED_RUN_BYTES (32 << 20) /* HDF5 inflates whole chunks, which span several frames */

typedef struct mat {
    const char *path;
    mat_t *file;
    matvar_t *variable;
    fv_element element;
    int64_t values, lines; /* of a line and of a frame */
} mat;

static void destroy(void *state)
{
    mat *m = state;
    Mat_VarFree(m->variable);
    if (m->file)
        Mat_Close(m->file);
    free(m);
}

static fv_element element_of(const matvar_t *v)
{
    static const fv_element elements[] = {
        [MAT_C_DOUBLE] = {'f', 8}, [MAT_C_SINGLE] = {'f', 4}, [MAT_C_INT8] = {'i', 1},
        [MAT_C_UINT8] = {'u', 1},  [MAT_C_INT16] = {'i', 2},  [MAT_C_UINT16] = {'u', 2},
        [MAT_C_INT32] = {'i', 4},  [MAT_C_UINT32] = {'u', 4}, [MAT_C_INT64] = {'i', 8},
        [MAT_C_UINT64] = {'u', 8},
    };
    fv_element element = {0};
    if ((size_t)v->class_type < FV_COUNT(elements) && !v->isLogical)
        element = elements[v->class_type];
    if (element.kind && v->isComplex)
        element.kind = 'c';
    return element;
}

/* Scalars and short vectors are parameters, and cannot be spectra. */
static bool could_be_spectra(const matvar_t *v)
{
    double count = 1;
    for (int i = 0; v->dims && i < v->rank; i++)
        count *= (double)v->dims[i];
    return v->name && element_of(v).kind && count >= FV_MIN_SAMPLES;
}

typedef struct catalogue {
    char text[1024];
    int arrays;
} catalogue;

static void append(catalogue *c, const char *before, const char *text)
{
    const size_t used = strlen(c->text);
    snprintf(c->text + used, sizeof c->text - used, "%s%s", before, text);
}

static void list_variable(catalogue *c, const matvar_t *v)
{
    append(c, c->arrays++ ? ", " : "", v->name);
    for (int i = 0; i < v->rank && i < 8; i++) {
        char size[24];
        snprintf(size, sizeof size, "%zu", v->dims[i]);
        append(c, i ? " x " : " (", size);
    }
    append(c, "", ")");
}

static fv_status choose_variable(mat *m, const char *wanted, fv_error *e)
{
    catalogue c = {"", 0};
    matvar_t *v;
    for (int i = 0; i < MAX_VARIABLES && (v = Mat_VarReadNextInfo(m->file)); i++) {
        if (could_be_spectra(v))
            list_variable(&c, v);
        if (could_be_spectra(v) && !m->variable && (!*wanted || strcmp(v->name, wanted) == 0))
            m->variable = v;
        else
            Mat_VarFree(v);
    }
    if (c.arrays == 0)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it has no numeric array of %d values or more; save the spectra as a "
                       "variable of their own, outside any struct or cell",
                       m->path, FV_MIN_SAMPLES);
    if (!m->variable)
        return fv_fail(e, FV_ERR_DATA, "%s: it has no numeric array '%.200s'; choose among %s",
                       m->path, wanted, c.text);
    if (!*wanted && c.arrays > 1)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it has %d numeric arrays; choose one with --variable NAME, or for a "
                       "curve with FILE:NAME: %s",
                       m->path, c.arrays, c.text);
    return FV_OK;
}

/* matio reads past the end of a version 5 file without a word, so the sizes are checked here. */
static fv_status check_whole(const fv_probe *p, fv_error *e)
{
    int64_t at = HEADER_BYTES;
    for (int i = 0; i < MAX_VARIABLES && at + 8 <= p->size; i++) {
        uint32_t tag[2];
        FV_TRY(fv_file_read(p->file, at, tag, sizeof tag, e));
        if (p->head[HEADER_BYTES - 2] == 'M')
            fv_samples_swap(tag, sizeof *tag, 2);
        at += (int64_t)sizeof tag + tag[1];
    }
    if (at > p->size)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: its variables need %" PRId64 " bytes, and the file has %" PRId64
                       "; it was cut off, so copy it again",
                       p->path, at, p->size);
    return FV_OK;
}

static bool is_hdf5(const mat *m)
{
    return Mat_GetVersion(m->file) == MAT_FT_MAT73;
}

/* A slab is a box, so lines come as part of a frame, as whole frames, or as several of those. */
static bool read_slabs(const mat *m, int64_t first, int64_t count, char *into)
{
    while (count > 0) {
        const int64_t line = first % m->lines;
        const int64_t lines = count < m->lines - line ? count : m->lines - line;
        const int64_t frames = lines == m->lines ? count / lines : 1;
        int start[] = {0, (int)line, (int)(first / m->lines)}, stride[] = {1, 1, 1};
        int edge[] = {(int)m->values, (int)lines, (int)frames};
        if (m->variable->dims[0] == 1) { /* a row that is one line */
            edge[0] = 1;
            edge[1] = (int)m->values;
        }
        if (Mat_VarReadData(m->file, m->variable, into, start, stride, edge) != 0)
            return false;
        first += lines * frames;
        count -= lines * frames;
        into += (size_t)(lines * frames * m->values) * m->element.bytes;
    }
    return true;
}

static fv_status fetch(void *state, int64_t first, int64_t count, void *into, fv_error *e)
{
    static const char unread[16] = "not yet read\xFE\xFF\xFD";
    const mat *m = state;
    const size_t values = (size_t)(count * m->values), bytes = values * m->element.bytes;
    /* matio does not report a stream that ends early, but it leaves the end unwritten. */
    const size_t mark_bytes = bytes < sizeof unread ? bytes : sizeof unread;
    const char *mark = memcpy((char *)into + bytes - mark_bytes, unread, mark_bytes);
    const bool read = is_hdf5(m)
                          ? read_slabs(m, first, count, into)
                          : Mat_VarReadDataLinear(m->file, m->variable, into,
                                                  (int)(first * m->values), 1, (int)values) == 0;
    if (!read || memcmp(mark, unread, mark_bytes) == 0)
        return fv_fail(e, FV_ERR_FRAME, "%s: the data of '%s' is damaged; copy the file again",
                       m->path, m->variable->name);
    fv_elements_widen(m->element, into, values);
    return FV_OK;
}

static fv_status describe(const fv_probe *p, mat *m, fv_array *array, fv_error *e)
{
    const matvar_t *v = m->variable;
    int64_t sizes[3] = {0};
    for (int i = 0; i < v->rank && v->rank <= 3; i++)
        sizes[v->rank - 1 - i] = v->dims[i] > INT_MAX ? INT64_MAX : (int64_t)v->dims[i];
    m->element = element_of(v);
    FV_TRY(fv_array_layout(p, sizes, v->rank, m->element, array, e));
    m->values = array->layout.values;
    m->lines = array->layout.lines;
    const bool deflated = v->compression != MAT_COMPRESSION_NONE;
    const int64_t count = array->lines * m->values;
    if (!is_hdf5(m) && (count > INT_MAX || count > p->size * (deflated ? MAX_DEFLATE_RATIO : 1)))
        return fv_fail(e, FV_ERR_DATA,
                       "%s: '%s' claims %" PRId64 " values, past the limit of what the file can "
                       "hold; it is damaged, so save it again",
                       p->path, v->name, count);
    array->run_bytes = is_hdf5(m) ? CHUNKED_RUN_BYTES : deflated ? FV_LONG_RUN_BYTES : 0;
    return FV_OK;
}

static fv_status open_variable(const fv_probe *p, mat *m, fv_array *array, fv_error *e)
{
    m->path = p->path;
    m->file = Mat_Open(p->path, MAT_ACC_RDONLY);
    if (!m->file || Mat_GetVersion(m->file) == MAT_FT_MAT4)
        return fv_fail(e, FV_ERR_DATA, "%s: this MATLAB file is damaged or cut off; copy it again",
                       p->path);
    if (!is_hdf5(m))
        FV_TRY(check_whole(p, e));
    FV_TRY(choose_variable(m, fv_settings_text(p->settings, "variable"), e));
    return describe(p, m, array, e);
}

fv_status fv_mat_open(fv_probe *p, fv_source *out, fv_error *e)
{
    out->info.format = "matlab";
    mat *m = calloc(1, sizeof *m);
    if (!m)
        return fv_fail_memory(e);
    fv_array array = {.grows = true, .state = m, .fetch = fetch, .destroy = destroy};
    const fv_status status = open_variable(p, m, &array, e);
    if (status == FV_OK)
        return fv_array_open(p, &array, out, e);
    destroy(m);
    return status;
}
