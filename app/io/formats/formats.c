/* Which reader a file gets. */
#include "io/formats/formats.h"

#include "settings/settings.h"

#include <string.h>

#define MAGIC(text) text, sizeof(text) - 1

static const struct {
    const char *magic;
    size_t bytes;
    fv_reader_fn *open;
} readers[] = {
    {MAGIC("SD01RAW"), fv_spectral_radar_open},
    {MAGIC("\x93NUMPY"), fv_npy_open},
};

static fv_reader_fn *reader_for(const fv_probe *p)
{
    if (fv_settings_number(p->settings, "header") > 0)
        return fv_raw_open;
    for (size_t i = 0; i < FV_COUNT(readers); i++)
        if (memcmp(p->head, readers[i].magic, readers[i].bytes) == 0)
            return readers[i].open;
    return fv_raw_open;
}

bool fv_path_holds_images(const char *path)
{
    char record[FV_PATH_MAX];
    return fv_name_ends(path, "_processed.raw") ||
           fv_path_sibling(path, 0, FV_EXPORT_RECORD_ENDING, record);
}

bool fv_thorlabs_header_in(const char *folder, char out[FV_PATH_MAX])
{
    return fv_path_sibling(folder, 0, "/Header.xml", out);
}

static fv_status open_probed(fv_probe *p, fv_source *out, fv_error *e)
{
    p->size = fv_file_size(p->file);
    if (p->size == 0)
        return fv_fail(e, FV_ERR_DATA, "%s: the file is empty; record or copy it again", p->path);
    p->head_bytes = p->size < FV_HEAD_BYTES ? (size_t)p->size : FV_HEAD_BYTES;
    FV_TRY(fv_file_read(p->file, 0, p->head, p->head_bytes, e));
    FV_TRY(fv_settings_create_like(p->settings, &out->known, e));
    return reader_for(p)(p, out, e);
}

fv_status fv_format_open(const fv_request *request, fv_source *out, fv_error *e)
{
    fv_error unheard;
    fv_probe p = {.request = *request, .path = request->path, .settings = request->settings};
    *out = (fv_source){.info.name = p.path};
    FV_TRY(fv_file_open(p.path, &p.file, e));
    const fv_status status = open_probed(&p, out, e ? e : &unheard);
    fv_file_close(p.file);
    return status == FV_ERR_FRAME ? FV_ERR_DATA : status;
}
