/* Lists of paths, and which files the names on a command line stand for. */
#ifndef FV_IO_PATHS_H
#define FV_IO_PATHS_H

#include "core/names.h"
#include "core/platform.h"

#define FV_SIDECAR_ENDING ".fringeview.ini"
#define FV_EXPORT_RECORD_ENDING ".settings.ini"

/* Start from {0}. */
typedef struct fv_paths {
    char **at;
    size_t count, room;
} fv_paths;

fv_status fv_paths_add(fv_paths *list, const char *path, fv_error *e); /* copies it */
void fv_paths_clear(fv_paths *list);

/* Adds the files that `named` stand for, in natural order. A folder stands for its frames, unless
 * it is a recording of its own. Notices go to `settings`. */
fv_status fv_paths_expand(fv_paths *list, const char *const *named, size_t count,
                          const fv_settings *settings, fv_error *e);

/* Whether a file of this name is settings, or what systems and instruments leave beside frames. */
bool fv_is_companion(const char *name);

int64_t fv_path_bytes(const char *path); /* a file's size; 0 if it cannot be opened */

/* fv_file_read, on a file that is opened for this call alone. */
fv_status fv_path_read(const char *path, int64_t offset, void *into, size_t bytes, fv_error *e);

/* Whether `path`, less its last `drop` bytes and with `ending`, is a file; `out` gets that name. */
bool fv_path_sibling(const char *path, size_t drop, const char *ending, char out[FV_PATH_MAX]);

#endif
