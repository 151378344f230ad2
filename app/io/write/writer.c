/* What all formats share: the files appear together or not at all, and none is an input. */
#include "io/paths.h"
#include "io/write/format.h"
#include "settings/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int format_index(const char *path)
{
    return fv_choice_index(".npy|.tif|.tiff|.png|.nii|.mat|.mp4|.gif", fv_path_ending(path));
}

fv_status fv_writer_check_ending(const char *path, fv_error *e)
{
    if (format_index(path) < 0)
        return fv_fail(e, FV_ERR_ARG,
                       "%s: its ending names no format; end it in .npy, .tif, .png, .nii or .mat, "
                       "or for a movie in .mp4 or .gif",
                       path);
    return FV_OK;
}

static fv_status pick_format(fv_writer *w, fv_error *e)
{
    const fv_format *formats[] = {&fv_format_npy,   &fv_format_tiff,
                                  &fv_format_tiff,  &fv_format_png,
                                  &fv_format_nifti, fv_format_mat(&w->image, w->announced),
                                  &fv_format_movie, &fv_format_movie};
    FV_TRY(fv_writer_check_ending(w->path, e));
    w->format = formats[format_index(w->path)];
    if (fv_scale_is(w->image.output, FV_SCALE_COMPLEX) && !w->format->holds_complex)
        return fv_fail(e, FV_ERR_ARG,
                       "%s: --output complex cannot go to %s; export it to .npy, .nii or .mat",
                       w->path, w->format->name);
    return FV_OK;
}

fv_status fv_writer_add_file(fv_writer *w, const char *path, fv_draft **out, fv_error *e)
{
    FV_TRY(fv_inputs_check(w->inputs, path, e));
    if ((w->file_count & (w->file_count + 1)) == 0) { /* room doubles at 1, 3, 7, ... files */
        fv_draft **files = realloc(w->files, (2 * w->file_count + 1) * sizeof(fv_draft *));
        if (!files)
            return fv_fail_memory(e);
        w->files = files;
    }
    FV_TRY(fv_draft_create(path, out, e));
    w->files[w->file_count++] = *out;
    return FV_OK;
}

/* ---- PATH.settings.ini ---- */

static void name_settings(const fv_writer *w, char path[FV_PATH_MAX])
{
    snprintf(path, FV_PATH_MAX, "%s" FV_EXPORT_RECORD_ENDING, w->path);
}

/* An export that is repeated from its own settings file leaves that file alone, which is right
 * only while the file still says what is in force. */
static fv_status check_kept_settings(const fv_writer *w, fv_error *e)
{
    char path[FV_PATH_MAX];
    name_settings(w, path);
    if (w->keeps_settings && !fv_settings_match_file(w->settings, path))
        return fv_fail(e, FV_ERR_FILE,
                       "%s: it is an input, which this export would replace with other settings; "
                       "export under another name, or give --settings a copy of it",
                       path);
    return FV_OK;
}

static fv_status add_settings_file(fv_writer *w, fv_error *e)
{
    if (w->keeps_settings)
        return FV_OK;
    char path[FV_PATH_MAX], comment[2 * FV_PATH_MAX];
    name_settings(w, path);
    const bool chose_range = !w->was_given_range && fv_settings_given(w->settings, "range");
    snprintf(comment, sizeof comment,
             "%s" FV_EXPORTED_FROM "%s.\nTo repeat that, give this file to --settings.%s",
             fv_path_name(w->path), fv_recording_info(w->from)->name,
             chose_range ? "\n" FV_RANGE_CHOSEN : "");
    fv_draft *file;
    FV_TRY(fv_writer_add_file(w, path, &file, e));
    return fv_settings_write(w->settings, file, comment, e);
}

/* ---- The writer ---- */

static fv_status start(fv_writer *w, const char *path, const fv_settings *settings, fv_error *e)
{
    if (strlen(path) + 32 > sizeof w->path)
        return fv_fail(e, FV_ERR_FILE, "%.200s...: the path is too long; use a shorter one", path);
    snprintf(w->path, sizeof w->path, "%s", path);
    FV_TRY(pick_format(w, e));
    FV_TRY(fv_settings_copy(settings, &w->settings, e));
    w->was_given_range = fv_settings_given(settings, "range");
    FV_TRY(fv_inputs_create(w->from, &w->inputs, e));
    FV_TRY(fv_inputs_check(w->inputs, path, e));
    char record[FV_PATH_MAX];
    name_settings(w, record);
    w->keeps_settings = fv_inputs_check(w->inputs, record, NULL) != FV_OK;
    FV_TRY(check_kept_settings(w, e));
    if (w->format->header_bytes) {
        const unsigned char blank[FV_MAX_HEADER_BYTES] = {0};
        fv_draft *file;
        FV_TRY(fv_writer_add_file(w, path, &file, e));
        FV_TRY(fv_draft_write(file, blank, w->format->header_bytes, e));
    }
    return w->format->start ? w->format->start(w, e) : FV_OK;
}

fv_status fv_writer_create(const char *path, const fv_image_info *image, int64_t images,
                           const fv_recording *from, const fv_settings *settings, fv_writer **out,
                           fv_error *e)
{
    fv_writer *w = *out = calloc(1, sizeof *w);
    if (!w)
        return fv_fail_memory(e);
    w->image = *image;
    w->announced = images;
    w->from = from;
    const fv_status status = start(w, path, settings, e);
    if (status != FV_OK) {
        fv_writer_destroy(w);
        *out = NULL;
    }
    return status;
}

fv_status fv_writer_append(fv_writer *w, const float *images, int64_t count, fv_error *e)
{
    if (count < 0 || count > w->announced - w->written)
        return fv_fail(e, FV_ERR_ARG, "%s: more images than the %" PRId64 " that were announced",
                       w->path, w->announced);
    if (!w->format->append) {
        FV_TRY(fv_draft_write(w->files[0], images, (size_t)count * w->image.bytes, e));
        w->written += count;
        return FV_OK;
    }
    for (int64_t i = 0; i < count; i++, w->written++)
        FV_TRY(w->format->append(w, images + (size_t)i * (w->image.bytes / sizeof *images), e));
    return FV_OK;
}

fv_status fv_writer_span(fv_writer *w, const float *images, int64_t count, fv_error *e)
{
    return w->painter ? fv_painter_span(w->painter, images, count, e) : FV_OK;
}

static fv_status write_header(const fv_writer *w, fv_error *e)
{
    unsigned char header[FV_MAX_HEADER_BYTES] = {0};
    w->format->fill_header(w, header);
    FILE *file = fv_stream_open(fv_draft_path(w->files[0]), "r+b");
    const bool put = file && fwrite(header, w->format->header_bytes, 1, file) == 1;
    if (!file || fclose(file) != 0 || !put)
        return fv_fail(e, FV_ERR_FILE, "%s: cannot write its header; check the disk", w->path);
    return FV_OK;
}

/* The earlier settings go first and the new ones come last, so that not even a kill in between
 * leaves an image beside another export's settings. */
static fv_status name_files(fv_writer *w, fv_error *e)
{
    FV_TRY(check_kept_settings(w, e));
    char record[FV_PATH_MAX];
    name_settings(w, record);
    if (!w->keeps_settings)
        fv_path_remove(record);
    if (w->format->commit)
        FV_TRY(w->format->commit(w, e));
    for (size_t i = 0; i < w->file_count; i++)
        FV_TRY(fv_draft_commit(w->files[i], e));
    return FV_OK;
}

fv_status fv_writer_commit(fv_writer *w, fv_error *e)
{
    if (w->written == 0)
        return fv_fail(e, FV_ERR_DATA, "%s: there is no image to write; check the recording",
                       w->path);
    if (w->format->finish)
        FV_TRY(w->format->finish(w, e));
    if (w->format->header_bytes)
        FV_TRY(write_header(w, e));
    FV_TRY(add_settings_file(w, e));
    /* Closing is the last step that a full disk can fail, so no file is named before it. */
    for (size_t i = 0; i < w->file_count; i++)
        FV_TRY(fv_draft_close(w->files[i], e));
    fv_turn *turn = fv_turn_take(w->path);
    const fv_status status = name_files(w, e);
    fv_turn_end(turn);
    if (status == FV_OK && w->format->committed)
        w->format->committed(w);
    if (status == FV_OK && w->painter)
        fv_painter_remark(w->painter, w->path);
    return status;
}

void fv_writer_destroy(fv_writer *w)
{
    if (!w)
        return;
    if (w->format && w->format->destroy)
        w->format->destroy(w);
    for (size_t i = 0; i < w->file_count; i++)
        fv_draft_destroy(w->files[i]);
    fv_painter_destroy(w->painter);
    fv_settings_destroy(w->settings);
    fv_inputs_destroy(w->inputs);
    free(w->files);
    free(w->scratch);
    free(w);
}
