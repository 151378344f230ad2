/* What a view's colours mean. Its picture and its colour bar are both drawn from this. */
#ifndef FV_VIEW_DRAW_LEGEND_H
#define FV_VIEW_DRAW_LEGEND_H

#include "settings/colormap.h"
#include "view/draw/sight.h"

/* How a map lies on the structure. */
typedef enum cover {
    COVER_NONE,
    COVER_FADING, /* flow: the structure shows where the map is near 0 */
    COVER_SHADED  /* a property of all tissue: the structure gives its brightness */
} cover;

typedef struct legend {
    span range;
    double period; /* after which the values come round again; else 0 */
    fv_colormap colormap;
    cover cover;
    const char *quantity, *unit;
    const char *projection; /* "" unless the values are projected */
} legend;

legend legend_of(const sight *v, const state *s, int view);

/* The colours of all views, in texture unit 1. A view has two rows: its colours over black
 * structure, and over white. Start from {0}. */
typedef struct palette {
    GLuint texture;
    struct dye {
        int colormap, cover, zero;
    } dyes[VIEW_COUNT];
} palette;

void palette_use(palette *p, const legend legends[VIEW_COUNT]);

static inline int palette_row(int view)
{
    return 2 * view;
}

#endif
