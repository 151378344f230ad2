/* Exported images, in the format that the path's ending picks. */
#ifndef FV_IO_WRITER_H
#define FV_IO_WRITER_H

#include "core/platform.h"

/* The first line of PATH.settings.ini has this, the recording's path and a full stop. */
#define FV_EXPORTED_FROM " was exported from "
/* A later line has this, if the file's range was not among the settings that were given. */
#define FV_RANGE_CHOSEN "The range was chosen from the images."

typedef struct fv_writer fv_writer;

/* FV_ERR_ARG unless the ending names a format. */
fv_status fv_writer_check_ending(const char *path, fv_error *e);

/* The name of one of `count` PNG pictures that go to `path`: scan_0000.png and on. */
void fv_name_picture(const char *path, int64_t index, int64_t count, char out[FV_PATH_MAX]);

/* Prepares to write up to `images` images that were made from `from` with `settings`. Refuses an
 * unknown ending (FV_ERR_ARG), an output that the format cannot hold, and a path that is an input.
 * Lifetime: `from` and `settings` are borrowed until the writer is destroyed. */
fv_status fv_writer_create(const char *path, const fv_image_info *image, int64_t images,
                           const fv_recording *from, const fv_settings *settings, fv_writer **out,
                           fv_error *e);

/* Images in FV_ORDER_ROWS. Fewer in all than were announced is fine: bad frames get skipped. */
fv_status fv_writer_append(fv_writer *w, const float *images, int64_t count, fv_error *e);

/* Has a format of pictures span the least and the greatest value of these images, unless it
 * has a range already. */
fv_status fv_writer_span(fv_writer *w, const float *images, int64_t count, fv_error *e);

/* Makes the output and PATH.settings.ini appear. Without it, destroy leaves nothing behind. */
fv_status fv_writer_commit(fv_writer *w, fv_error *e);
void fv_writer_destroy(fv_writer *w);

#endif
