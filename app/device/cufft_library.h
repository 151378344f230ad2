/* Where cuFFT is. It is loaded when first needed, so that a build with CUDA still starts on a
 * machine without it. */
#ifndef FV_DEVICE_CUFFT_LIBRARY_H
#define FV_DEVICE_CUFFT_LIBRARY_H

#include "core/error.h"
#include "core/platform.h"

typedef struct fv_cufft_library {
    void *handle;       /* for fv_library_find */
    const char *origin; /* "from the toolkit", and so on */
    char path[FV_PATH_MAX];
    int version[3];
} fv_cufft_library;

/* Needs no driver. FV_ERR_UNAVAILABLE says how to get it. */
FV_FOR_PROGRAM fv_status fv_cufft_load(fv_cufft_library *out, fv_error *e);

#endif
