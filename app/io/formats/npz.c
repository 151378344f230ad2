/* NumPy's .npz: a zip with a .npy for each variable. */
#include "io/formats/npy.h"
#include "io/formats/unpacked.h"
#include "io/formats/variables.h"

#include <string.h>
#include <zip.h>

#define ENDING ".npy"

typedef struct member {
    const char *path;
    zip_t *zip;
    zip_stat_t about;
    zip_file_t *file;
} member;

bool fv_zip_is_npz(const fv_probe *p)
{
    enum { LENGTH_AT = 26, NAME_AT = 30 };
    const size_t end = NAME_AT + p->head[LENGTH_AT] + ((size_t)p->head[LENGTH_AT + 1] << 8);
    return fv_name_ends(p->path, ".npz") ||
           (end <= p->head_bytes &&
            memcmp(p->head + end - strlen(ENDING), ENDING, strlen(ENDING)) == 0);
}

static fv_status read_on(void *user, int64_t offset, void *into, size_t bytes, fv_error *e)
{
    (void)offset;
    const member *m = user;
    if (m->file && zip_fread(m->file, into, bytes) == (int64_t)bytes)
        return FV_OK;
    return fv_fail(e, FV_ERR_DATA, "%s: its member %s is damaged; copy the file again", m->path,
                   m->about.name);
}

static const char *why_unreadable(member *m, fv_tensor *t)
{
    m->file = zip_fopen_index(m->zip, m->about.index, 0);
    if (!m->file && zip_error_code_zip(zip_get_error(m->zip)) == ZIP_ER_COMPNOTSUPP)
        return "has a compression that libzip lacks here; save it with numpy.savez_compressed";
    const bool sound = fv_npy_describe(m->path, read_on, m, t, NULL) == FV_OK;
    if (m->file)
        zip_fclose(m->file);
    if (!sound)
        return "is damaged or encrypted; copy the file again";
    if (!t->element.kind || strchr("OV", t->element.kind))
        return "holds Python objects or records; save it as a plain array";
    return NULL;
}

static void offer(member *m, fv_variables *all)
{
    fv_variable v = {.stored_bytes = (int64_t)(m->about.comp_size & INT64_MAX)};
    snprintf(v.name, sizeof v.name, "%.*s", (int)(strlen(m->about.name) - strlen(ENDING)),
             m->about.name);
    fv_tensor t = {0};
    const char *why = why_unreadable(m, &t);
    v.element = t.element;
    v.column_major = t.column_major;
    fv_variable_extend(&v, t.sizes, t.rank, false);
    if (why)
        fv_variables_decline(all, &v, why, false);
    else if (strchr("uifc", t.element.kind))
        fv_variables_offer(all, &v, (fv_part){(int64_t)m->about.index});
}

static fv_status choose(const fv_probe *p, member *m, fv_error *e)
{
    fv_variables all = {p};
    for (int64_t i = 0; i < zip_get_num_entries(m->zip, 0) && fv_variables_visit(&all); i++)
        if (zip_stat_index(m->zip, (uint64_t)i, 0, &m->about) == 0 &&
            fv_name_ends(m->about.name, ENDING) && *fv_path_name(m->about.name) != '.')
            offer(m, &all);
    const fv_status status = fv_variables_settle(&all, &(fv_tensor){0}, e);
    if (status == FV_OK)
        zip_stat_index(m->zip, (uint64_t)all.parts->at, 0, &m->about);
    fv_variables_clear(&all);
    FV_TRY(status);
    const bool possible = m->about.comp_size < (uint64_t)p->size;
    return fv_check_expansion(p->path, (double)m->about.size,
                              possible ? (int64_t)m->about.comp_size : p->size, e);
}

static fv_status copy_member(member *m, char *room, fv_scratch *into, fv_error *e)
{
    for (uint64_t left = m->about.size, now; left > 0; left -= now) {
        now = left < FV_UNPACK_STEP_BYTES ? left : FV_UNPACK_STEP_BYTES;
        FV_TRY(read_on(m, 0, room, now, e));
        FV_TRY(fv_scratch_write(into, room, now, e));
    }
    /* libzip compares the CRC only when it is asked for a byte past the end. */
    if (!m->file || zip_fread(m->file, room, 1) != 0)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: its member %s is damaged, and fails its CRC; copy the file again",
                       m->path, m->about.name);
    return FV_OK;
}

static fv_status unpack(const fv_probe *p, void *user, char *room, fv_scratch *into, fv_error *e)
{
    (void)p;
    member *m = user;
    m->file = zip_fopen_index(m->zip, m->about.index, 0);
    const fv_status status = copy_member(m, room, into, e);
    if (m->file)
        zip_fclose(m->file);
    return status;
}

static zip_t *open_image(const void *image, int64_t bytes)
{
    zip_source_t *source = zip_source_buffer_create(image, (uint64_t)bytes, 0, NULL);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (!zip)
        zip_source_free(source);
    return zip;
}

fv_status fv_npz_open(fv_probe *p, fv_source *out, fv_error *e)
{
    char room[FV_PATH_MAX];
    const void *image = p->content != p->path ? fv_file_map(p->file) : NULL; /* from a .gz */
    member m = {p->path, image ? open_image(image, p->size)
                               : zip_open(fv_path_for_library(p->content, room), ZIP_RDONLY, NULL)};
    fv_status status =
        m.zip
            ? choose(p, &m, e)
            : fv_fail(e, FV_ERR_DATA, "%s: this zip is damaged or cut off; copy it again", p->path);
    if (status == FV_OK)
        status = fv_unpacked_open(p, unpack, &m, fv_npy_open, out, e);
    if (m.zip)
        zip_discard(m.zip);
    fv_file_unmap(image, p->size);
    out->info.format = "npz";
    return status;
}
