/* The colour maps of data/colormaps.inc, which the viewer and exported pictures share. */
#ifndef FV_SETTINGS_COLORMAP_H
#define FV_SETTINGS_COLORMAP_H

#include "core/error.h"

#define FV_COLORMAP_SIZE 256

typedef enum fv_colormap {
#define COLORMAP(name, ...) FV_COLORMAP_##name,
#include "data/colormaps.inc"
#undef COLORMAP
    FV_COLORMAP_COUNT
} fv_colormap;

FV_FOR_PROGRAM const char *fv_colormap_names(void); /* separated by | */

FV_FOR_PROGRAM void fv_colormap_fill(fv_colormap map, uint8_t rgb[FV_COLORMAP_SIZE][3]);

/* The one that suits what the pixels hold. */
FV_FOR_PROGRAM fv_colormap fv_colormap_for(fv_output output);

#endif
