/* A file that libtiff has open, with its complaints kept and not printed. */
#ifndef FV_IO_FORMATS_TIFF_HANDLE_H
#define FV_IO_FORMATS_TIFF_HANDLE_H

#include "core/platform.h"

#include <tiffio.h>

typedef struct fv_tiff_handle {
    TIFF *file;
    char problem[256]; /* libtiff's last */
    fv_file *source;
    uint64_t at;
} fv_tiff_handle;

/* Leaves `file` NULL on failure. Lifetime: libtiff borrows `h` until TIFFClose. */
void fv_tiff_handle_open(fv_tiff_handle *h, const char *path);

/* Name the handle before this thread calls libtiff with it, and NULL afterwards. */
void fv_tiff_listen(fv_tiff_handle *h);

/* As TIFFReadDirectory. */
bool fv_tiff_next_page(fv_tiff_handle *h);

#endif
