/* HDF5, which MATLAB 7.3 is too. */
#include "io/formats/matlab/variables.h"

#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

typedef struct hdf5 {
    const char *path;
    hid_t file, dataset; /* 0 or less if not open */
    fv_variables variables;
    int visited;
    fv_layout layout;
} hdf5;

/* HDF5 prints its errors, unless the calling thread says otherwise. */
typedef struct printer {
    H5E_auto2_t print;
    void *user;
} printer;

static printer hush(void)
{
    printer before = {0};
    H5Eget_auto2(H5E_DEFAULT, &before.print, &before.user);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return before;
}

static void restore(printer before)
{
    H5Eset_auto2(H5E_DEFAULT, before.print, before.user);
}

static void destroy(void *state)
{
    hdf5 *h = state;
    const printer before = hush();
    H5Dclose(h->dataset);
    H5Fclose(h->file);
    restore(before);
    free(h);
}

/* ---- Reading ---- */

static hid_t memory_type(fv_type type)
{
    const hid_t types[] = {
        [FV_U8] = H5T_NATIVE_UINT8,   [FV_U16] = H5T_NATIVE_UINT16, [FV_I16] = H5T_NATIVE_INT16,
        [FV_U32] = H5T_NATIVE_UINT32, [FV_I32] = H5T_NATIVE_INT32,  [FV_F32] = H5T_NATIVE_FLOAT,
        [FV_F64] = H5T_NATIVE_DOUBLE,
    };
    return types[type];
}

/* Frames, lines and samples, of which the dataset may have only the last one or two. */
static bool read_box(const hdf5 *h, const hsize_t start[3], const hsize_t count[3], void *into)
{
    const int rank = h->variables.chosen.rank, lacking = 3 - rank;
    const bool whole = rank < 3 && h->layout.lines == 1; /* one line, as a row or a column */
    const hid_t stored = H5Dget_space(h->dataset);
    const hid_t wanted = H5Screate_simple(rank, count + lacking, NULL);
    const bool read =
        (whole || H5Sselect_hyperslab(stored, H5S_SELECT_SET, start + lacking, NULL,
                                      count + lacking, NULL) >= 0) &&
        H5Dread(h->dataset, memory_type(h->layout.type), wanted, stored, H5P_DEFAULT, into) >= 0;
    H5Sclose(wanted);
    H5Sclose(stored);
    return read;
}

/* Lines come as part of a frame, as whole frames, or as several of those. */
static bool read_lines(const hdf5 *h, hsize_t first, hsize_t count, char *into)
{
    const hsize_t height = (hsize_t)h->layout.lines, width = (hsize_t)h->layout.values;
    while (count > 0) {
        const hsize_t line = first % height, lines = count < height - line ? count : height - line;
        const hsize_t frames = lines == height ? count / lines : 1;
        if (!read_box(h, (hsize_t[]){first / height, line, 0}, (hsize_t[]){frames, lines, width},
                      into))
            return false;
        first += lines * frames;
        count -= lines * frames;
        into += frames * lines * width * fv_type_bytes(h->layout.type);
    }
    return true;
}

static fv_status fetch(void *state, int64_t first, int64_t count, void *into, fv_error *e)
{
    const hdf5 *h = state;
    const printer before = hush();
    const bool read = read_lines(h, (hsize_t)first, (hsize_t)count, into);
    restore(before);
    if (!read)
        return fv_fail(e, FV_ERR_FRAME,
                       "%s: the data of '%s' is damaged, or has a compression that HDF5 lacks "
                       "here; copy the file again, or save it with gzip",
                       h->path, h->variables.chosen.name);
    return FV_OK;
}

/* ---- Finding the variable ---- */

/* MATLAB stores text and truth values as whole numbers. */
static bool only_looks_numeric(hid_t dataset)
{
    char name[16] = "";
    const hid_t attribute = H5Aopen(dataset, "MATLAB_class", H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    if (H5Tget_class(type) == H5T_STRING && !H5Tis_variable_str(type) &&
        H5Tget_size(type) < sizeof name && H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, type, name);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return strcmp(name, "char") == 0 || strcmp(name, "logical") == 0;
}

static fv_element element_of(hid_t dataset)
{
    const hid_t type = H5Dget_type(dataset);
    const H5T_class_t kind = H5Tget_class(type);
    fv_element element = {.bytes = H5Tget_size(type)};
    if (kind == H5T_INTEGER && !only_looks_numeric(dataset))
        element.kind = H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i';
    else if (kind == H5T_FLOAT)
        element.kind = 'f';
    else if (kind == H5T_COMPOUND && H5Tget_nmembers(type) == 2)
        element.kind = 'c';
    H5Tclose(type);
    return element;
}

static bool offer(hdf5 *h, hid_t dataset, const char *name)
{
    _Static_assert(FV_MAX_RANK >= H5S_MAX_RANK, "any dataset's sizes fit");
    hsize_t sizes[FV_MAX_RANK];
    const hid_t space = H5Dget_space(dataset);
    fv_variable v = {.element = element_of(dataset),
                     .rank = H5Sget_simple_extent_dims(space, sizes, NULL)};
    H5Sclose(space);
    snprintf(v.name, sizeof v.name, "%s", name);
    for (int i = 0; i < v.rank; i++)
        v.sizes[i] = sizes[i] > INT64_MAX ? INT64_MAX : (int64_t)sizes[i];
    return v.element.kind && fv_variables_offer(&h->variables, &v);
}

/* MATLAB keeps the contents of cells and objects in groups whose names start with #. */
static herr_t visit(hid_t group, const char *name, const H5L_info_t *link, void *user)
{
    hdf5 *h = user;
    if (link->type != H5L_TYPE_HARD || *name == '#')
        return 0;
    const hid_t dataset = H5Dopen2(group, name, H5P_DEFAULT);
    if (dataset >= 0 && offer(h, dataset, name))
        h->dataset = dataset;
    else
        H5Dclose(dataset);
    return ++h->visited == FV_MAX_VARIABLES;
}

static fv_status open_variable(hdf5 *h, fv_array *array, fv_error *e)
{
    /* A lock would fail on many network drives, and keep the file's writer out. */
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    h->file = H5Fopen(h->path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (h->file < 0 || H5Lvisit(h->file, H5_INDEX_NAME, H5_ITER_INC, visit, h) < 0)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: this file is damaged, cut off or still being written; copy it again",
                       h->path);
    FV_TRY(fv_variables_settle(&h->variables, array, e));
    h->layout = array->layout;
    /* HDF5 inflates whole chunks, which may span several frames. */
    const hid_t creation = H5Dget_create_plist(h->dataset);
    array->run_bytes = H5Pget_layout(creation) == H5D_CHUNKED ? FV_RUN_BYTES : 0;
    H5Pclose(creation);
    return FV_OK;
}

fv_status fv_hdf5_open(fv_probe *p, fv_source *out, fv_error *e)
{
    out->info.format = p->head[0] == 0x89 ? "hdf5" : "matlab";
    hdf5 *h = malloc(sizeof *h);
    if (!h)
        return fv_fail_memory(e);
    *h = (hdf5){p->path, .variables = {p}};
    fv_array array = {.grows = true, .state = h, .fetch = fetch, .destroy = destroy};
    const printer before = hush();
    const fv_status status = open_variable(h, &array, e);
    restore(before);
    if (status == FV_OK)
        return fv_array_open(p, &array, out, e);
    destroy(h);
    return status;
}
