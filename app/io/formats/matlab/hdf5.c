/* HDF5, which MATLAB 7.3 is too. The library may not be thread-safe, and while it has a file open
 * it shows the old contents to whoever opens that again. So each use holds the process's lock, and
 * opens and closes the file. */
#include "io/formats/matlab/hdf5_walk.h"

#include "core/platform.h"
#include "io/formats/reorder.h"

#include <stdlib.h>
#include <string.h>

#define OPENING_BYTES (2 << 20) /* that are worth opening the file for */

typedef struct hdf5 {
    const char *path;
    char content[FV_PATH_MAX];
    const void *image; /* of an unpacked file, which HDF5 cannot open by a name */
    int64_t image_bytes;
    fv_variable variable;
    fv_part *parts;
    int64_t part_values;
    fv_type type;
} hdf5;

static void destroy(void *state)
{
    hdf5 *h = state;
    fv_file_unmap(h->image, h->image_bytes);
    free(h->parts);
    free(h);
}

/* With these, each of HDF5's copies of the image is the image itself. */
static void *same_image(size_t bytes, H5FD_file_image_op_t op, void *image)
{
    (void)bytes, (void)op;
    return image;
}

static void *copy_nothing(void *to, const void *from, size_t bytes, H5FD_file_image_op_t op,
                          void *image)
{
    (void)from, (void)bytes, (void)op, (void)image;
    return to;
}

static herr_t keep_image(void *copy, H5FD_file_image_op_t op, void *image)
{
    (void)copy, (void)op, (void)image;
    return 0;
}

static void *same_user(void *image)
{
    return image;
}

static herr_t keep_user(void *image)
{
    (void)image;
    return 0;
}

static void lend_image(const hdf5 *h, hid_t access)
{
    H5FD_file_image_callbacks_t calls = {same_image, copy_nothing,    NULL, keep_image, same_user,
                                         keep_user,  (void *)h->image};
    H5Pset_fapl_core(access, OPENING_BYTES, false);
    H5Pset_file_image_callbacks(access, &calls);
    H5Pset_file_image(access, (void *)h->image, (size_t)h->image_bytes);
}

/* HDF5 prints its errors, unless the calling thread says otherwise. */
typedef struct use {
    hid_t file, links; /* `links` opens other files as this one was */
    H5E_auto2_t print;
    void *user;
} use;

static use begin(const hdf5 *h)
{
    use u = {0};
    fv_process_lock_take();
    H5Eget_auto2(H5E_DEFAULT, &u.print, &u.user);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* A lock would fail on many network drives, and keep the file's writer out. */
    H5Pset_file_locking(access, false, true);
    u.links = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_elink_fapl(u.links, access);
    if (h->image)
        lend_image(h, access);
    u.file = H5Fopen(h->content, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    return u;
}

static void end(const use *u)
{
    H5Pclose(u->links);
    H5Fclose(u->file);
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, u->print, u->user);
    fv_process_lock_release();
}

static hid_t open_part(const hdf5 *h, const use *u, int64_t index)
{
    const hobj_ref_t reference = (hobj_ref_t)h->parts[index].at;
    return reference == FV_HDF5_BY_NAME
               ? H5Oopen(u->file, h->variable.name, u->links)
               : H5Rdereference2(u->file, H5P_DEFAULT, H5R_OBJECT, &reference);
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

static bool read_boxes(const hdf5 *h, hid_t dataset, int rank, const int64_t *sizes, int64_t first,
                       int64_t count, char *into)
{
    const hid_t stored = H5Dget_space(dataset);
    bool read = true;
    for (int64_t done = 0, now; read && done < count; done += now) {
        int64_t start[FV_MAX_RANK], sides[FV_MAX_RANK];
        now = fv_box_at(rank, sizes, first + done, count - done, start, sides);
        hsize_t box[2][FV_MAX_RANK];
        for (int i = 0; i < rank; i++) {
            box[0][i] = (hsize_t)start[i];
            box[1][i] = (hsize_t)sides[i];
        }
        const hid_t wanted = H5Screate_simple(rank, box[1], NULL);
        read = H5Sselect_hyperslab(stored, H5S_SELECT_SET, box[0], NULL, box[1], NULL) >= 0 &&
               H5Dread(dataset, memory_type(h->type), wanted, stored, H5P_DEFAULT,
                       into + (size_t)done * fv_type_bytes(h->type)) >= 0;
        H5Sclose(wanted);
    }
    H5Sclose(stored);
    return read;
}

static bool is_as_it_was(const hdf5 *h, hid_t dataset, int rank, const int64_t *sizes)
{
    const fv_variable *v = &h->variable;
    int at = v->outer;
    for (int i = 0; i < rank; i++) {
        if (at < v->rank && sizes[i] == v->sizes[at])
            at++;
        else if (sizes[i] != 1)
            return false;
    }
    const fv_element element = fv_hdf5_element(dataset);
    return at == v->rank && element.kind == v->element.kind && element.bytes == v->element.bytes;
}

static fv_status read_part(const hdf5 *h, hid_t dataset, int64_t first, int64_t count, char *into,
                           fv_error *e)
{
    int64_t sizes[FV_MAX_RANK];
    const int rank = fv_hdf5_sizes(dataset, sizes);
    if (!is_as_it_was(h, dataset, rank, sizes))
        return fv_fail(e, FV_ERR_FRAME, "%s: it has changed or is gone; open the recording again",
                       h->path);
    if (!read_boxes(h, dataset, rank, sizes, first, count, into))
        return fv_fail(e, FV_ERR_FRAME, "%s: the data of '%s' is damaged; copy the file again",
                       h->path, h->variable.name);
    return FV_OK;
}

static fv_status read_values(void *state, int64_t first, int64_t count, void *into, fv_error *e)
{
    const hdf5 *h = state;
    const use u = begin(h);
    fv_status status = FV_OK;
    for (int64_t at = first, now; at < first + count && status == FV_OK; at += now) {
        const int64_t left = h->part_values - at % h->part_values;
        now = first + count - at < left ? first + count - at : left;
        const hid_t dataset = open_part(h, &u, at / h->part_values);
        status = read_part(h, dataset, at % h->part_values, now,
                           (char *)into + (size_t)(at - first) * fv_type_bytes(h->type), e);
        H5Oclose(dataset);
    }
    end(&u);
    return status;
}

/* ---- Opening ---- */

static fv_status check_filters(const hdf5 *h, hid_t creation, fv_error *e)
{
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[64] = "";
        const H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, &(size_t){0}, NULL,
                                                   sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return fv_fail(e, FV_ERR_DATA,
                           "%s: '%s' has the compression '%s' (filter %d), which HDF5 lacks here; "
                           "save it with gzip, or put that filter's plug-in in HDF5_PLUGIN_PATH",
                           h->path, h->variable.name, name, filter);
    }
    return FV_OK;
}

/* HDF5 inflates whole chunks, which may span several frames. */
static fv_status look_at_storage(const hdf5 *h, fv_tensor *t, fv_error *e)
{
    const use u = begin(h);
    const hid_t dataset = open_part(h, &u, 0), creation = H5Dget_create_plist(dataset);
    t->run_bytes = H5Pget_layout(creation) == H5D_CHUNKED ? FV_RUN_BYTES : OPENING_BYTES;
    t->costly = H5Pget_nfilters(creation) > 0;
    const fv_status status = check_filters(h, creation, e);
    H5Pclose(creation);
    H5Oclose(dataset);
    end(&u);
    return status;
}

static fv_status find_variable(hdf5 *h, bool matlab, fv_variables *all, fv_tensor *t, fv_error *e)
{
    const use u = begin(h);
    const bool walked = u.file >= 0 && fv_hdf5_walk(u.file, u.links, matlab, all);
    end(&u);
    if (!walked)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: this file is damaged, cut off or still being written; copy it again",
                       h->path);
    FV_TRY(fv_variables_settle(all, t, e));
    h->variable = all->chosen;
    h->parts = all->parts;
    all->parts = NULL;
    h->part_values = fv_tensor_values(t, 0) / all->part_count;
    h->type = t->type;
    return look_at_storage(h, t, e);
}

fv_status fv_hdf5_open(fv_probe *p, fv_source *out, fv_error *e)
{
    const bool matlab = fv_name_starts((const char *)p->head, "MATLAB");
    out->info.format = matlab ? "matlab" : "hdf5";
    hdf5 *h = malloc(sizeof *h);
    if (!h)
        return fv_fail_memory(e);
    char absolute[FV_PATH_MAX], room[FV_PATH_MAX];
    const char *name =
        fv_path_for_library(fv_path_absolute(p->path, absolute) ? absolute : p->path, room);
    const bool unpacked = p->content != p->path;
    *h = (hdf5){p->path, .image = unpacked ? fv_file_map(p->file) : NULL, .image_bytes = p->size};
    /* An image must have a name that no file has. */
    snprintf(h->content, sizeof h->content, "%s%s", name, unpacked ? "/unpacked" : "");
    if (unpacked && !h->image) {
        destroy(h);
        return fv_fail_memory(e);
    }
    fv_variables all = {p};
    fv_tensor t = {.state = h, .read = read_values, .destroy = destroy};
    const fv_status status = find_variable(h, matlab, &all, &t, e);
    fv_variables_clear(&all);
    if (status == FV_OK)
        return fv_tensor_open(p, &t, out, e);
    destroy(h);
    return status;
}
