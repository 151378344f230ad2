/* An INI file as a list of entries. */
#ifndef FV_SETTINGS_INI_FILE_H
#define FV_SETTINGS_INI_FILE_H

#include "core/platform.h"

#define FV_MAX_INI_ENTRIES 4096
#define FV_MAX_INI_LINES 262144

typedef struct fv_ini_entry {
    char section[64], key[64]; /* in lower case */
    char *value;               /* with its indented lines, which spaces join */
    size_t length, capacity;
    int line;
} fv_ini_entry;

typedef struct fv_ini {
    const char *path;
    fv_ini_entry *entries;
    size_t count;
    int title_lines; /* above the first key or section, which were skipped */
} fv_ini;

/* Borrows `path`. Destroy `out` whatever the status. */
fv_status fv_ini_read(const char *path, fv_ini *out, fv_error *e);
void fv_ini_destroy(fv_ini *ini);

/* A path that the file names: one that is relative starts from the file's own folder. */
void fv_ini_resolve(const fv_ini *ini, const char *name, char out[FV_PATH_MAX]);

const char *fv_ini_base_name(const char *name); /* what follows the last slash of either kind */

/* Whether it is a full path of Windows on Linux, or one of Linux on Windows. */
bool fv_ini_is_foreign(const char *name);

/* Puts the file and the entry's line before the message of a failure. A wrong value in a file is
 * no wrong usage, so FV_ERR_ARG becomes FV_ERR_DATA. */
fv_status fv_ini_blame(const fv_ini *ini, const fv_ini_entry *entry, fv_status status, fv_error *e);

#endif
