/* PNG pictures: any pixels, and an export's images, one file each. */
#include "fringeview.h"
#include "io/write/format.h"

#include <inttypes.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SIDE 1000000 /* libpng's own limit */

static fv_status write_pixels(fv_draft *file, const char *path, const uint8_t *pixels, int width,
                              int height, int channels, fv_error *e)
{
    if (!pixels || width < 1 || height < 1 || width > MAX_SIDE || height > MAX_SIDE ||
        (channels != 1 && channels != 3))
        return fv_fail(e, FV_ERR_ARG,
                       "%s: a PNG cannot have %d x %d pixels of %d channels; expected 1 to %d a "
                       "side, and 1 or 3 channels",
                       path, width, height, channels, MAX_SIDE);
    png_image picture = {.version = PNG_IMAGE_VERSION,
                         .width = (png_uint_32)width,
                         .height = (png_uint_32)height,
                         .format = channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB,
                         .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(picture);
    void *encoded = malloc(bytes);
    if (!encoded)
        return fv_fail_memory(e);
    const fv_status status =
        png_image_write_to_memory(&picture, encoded, &bytes, 0, pixels, 0, NULL)
            ? fv_draft_write(file, encoded, bytes, e)
            : fv_fail(e, FV_ERR_FILE, "%s: libpng failed: %s", path, picture.message);
    free(encoded);
    return status;
}

fv_status fv_png_write(const char *path, const uint8_t *pixels, int width, int height, int channels,
                       fv_error *e)
{
    fv_draft *file;
    FV_TRY(fv_draft_create(path, &file, e));
    fv_status status = write_pixels(file, path, pixels, width, height, channels, e);
    if (status == FV_OK)
        status = fv_draft_commit(file, e);
    fv_draft_destroy(file);
    return status;
}

/* With as many digits as keep the names in order. */
void fv_name_picture(const char *path, int64_t index, int64_t count, char out[FV_PATH_MAX])
{
    const char *ending = fv_path_ending(path);
    const int digits = snprintf(NULL, 0, "%04" PRId64, count - 1);
    snprintf(out, FV_PATH_MAX, "%.*s_%0*" PRId64 "%s", (int)(ending - path), path, digits, index,
             ending);
}

static fv_status start(fv_writer *w, fv_error *e)
{
    return fv_painter_create(w->path, &w->image, w->settings, false, &w->painter, e);
}

static fv_status append(fv_writer *w, const float *image, fv_error *e)
{
    FV_TRY(fv_painter_paint(w->painter, image, e));
    const fv_pixels p = fv_painter_pixels(w->painter);
    char numbered[FV_PATH_MAX];
    fv_name_picture(w->path, w->written, w->announced, numbered);
    const char *path = w->announced == 1 ? w->path : numbered;
    fv_draft *file;
    FV_TRY(fv_writer_add_file(w, path, &file, e));
    FV_TRY(write_pixels(file, path, p.at, p.width, p.height, p.channels, e));
    return fv_draft_close(file, e);
}

/* Pictures of another export to this name, which the settings file no longer describes. */
static void name_leftovers(const fv_writer *w)
{
    char next[FV_PATH_MAX];
    fv_name_picture(w->path, w->announced > 1 ? w->written : 0, w->announced, next);
    if (fv_path_kind_of(next) != FV_PATH_MISSING)
        fv_notice(w->settings, "%s and any pictures after it are not part of this export", next);
    if (w->announced > 1 && fv_path_kind_of(w->path) != FV_PATH_MISSING)
        fv_notice(w->settings, "%s is not part of this export", w->path);
}

const fv_format fv_format_png = {
    .name = "PNG", .start = start, .append = append, .committed = name_leftovers};
