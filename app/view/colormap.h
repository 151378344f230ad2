/* The colour maps of data/colormaps.inc. */
#ifndef FV_VIEW_COLORMAP_H
#define FV_VIEW_COLORMAP_H

#include "fringeview.h"

#define COLORMAP_SIZE 256

typedef enum colormap {
#define COLORMAP(name, ...) COLORMAP_##name,
#include "data/colormaps.inc"
#undef COLORMAP
    COLORMAP_COUNT
} colormap;

const char *colormap_names(void); /* separated by | */

void colormap_fill(colormap map, uint8_t rgb[COLORMAP_SIZE][3]);

/* The one that suits what the pixels hold. */
colormap colormap_for(fv_output output);

#endif
