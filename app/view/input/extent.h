/* The images' pixels, and the views of them. */
#ifndef FV_VIEW_INPUT_EXTENT_H
#define FV_VIEW_INPUT_EXTENT_H

#include "math/axis.h"

#include <stdbool.h>

/* The flat views. Each shows two axes, and cuts or projects the third. */
typedef enum pane { PANE_BSCAN, PANE_SECTION, PANE_ENFACE, PANE_COUNT } pane;
enum { ACROSS, DOWN, THROUGH };
axis pane_axis(pane p, int side);
extern const char *const pane_names[PANE_COUNT]; /* in reports and tables */

/* Pixels of the images along each axis, and their spacing, which is 0 where it is not known. */
typedef struct extent {
    int size[AXIS_COUNT];
    double step_um[AXIS_COUNT];
    int samples;         /* of the spectra that they are made from */
    int volume_frames;   /* if the frames are a series of volumes; else 0 */
    double line_step_ms; /* if the lines are moments and not places; else 0 */
    int surfaces, slab_surface;
    bool slab_follows; /* that surface, so its ends are counted from there */

    /* Pixel i starts at origin + i x pitch, which no setting changes: in cycles a sample along the
     * depth, and else in recorded lines and frames. */
    double origin[AXIS_COUNT], pitch[AXIS_COUNT];
    int first_depth, all_depths; /* the bin of row 0, and the bins before `--depth` */
} extent;

/* One pixel of the images, seen in a pane. */
typedef struct spot {
    pane pane;
    int at[AXIS_COUNT];
} spot;

#endif
