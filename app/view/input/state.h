/* All that the user has chosen, as a plain struct that events change. Nothing in this folder
 * touches GL, CUDA or a file: what needs those is left in `requests` for the viewer. */
#ifndef FV_VIEW_INPUT_STATE_H
#define FV_VIEW_INPUT_STATE_H

#include "view/input/desk.h"
#include "view/input/figure.h"
#include "view/input/marks.h"

#include <stdint.h>

#define MOST_STAGE_ROWS 40
#define CONTROL_UNSET (-INFINITY) /* of an option with no default */

/* The rows of the side panel. Those before SETTING_COUNT are settings of the reconstruction. */
typedef enum control {
    CONTROL_BACKGROUND,
    CONTROL_RESAMPLING,
    CONTROL_INTERPOLATION,
    CONTROL_WINDOW,
    CONTROL_D2,
    CONTROL_D3,
    CONTROL_AVERAGE,
    CONTROL_OUTPUT,
    CONTROL_REPEATS,
    CONTROL_INDEX,
    CONTROL_STAGES, /* the first of those that the option table gives, which the panel has last */
    CONTROL_COLORMAP = CONTROL_STAGES + MOST_STAGE_ROWS,
    CONTROL_BLACK,
    CONTROL_WHITE,
    CONTROL_PIXELS,
    CONTROL_PROJECTION,
    CONTROL_SLAB_TOP,
    CONTROL_SLAB_END, /* excluded */
    CONTROL_RENDERING,
    CONTROL_OPACITY,
    CONTROL_ENFACE_BLACK, /* with the next, after the stages' rows */
    CONTROL_ENFACE_WHITE,
    CONTROL_COUNT,
    SETTING_COUNT = CONTROL_COLORMAP
} control;

typedef enum heading {
    HEADING_RECONSTRUCTION,
    HEADING_DISPLAY,
    HEADING_VOLUME,
    HEADING_STAGES,
    HEADING_COUNT
} heading;

enum {
    BACKGROUND_RECORDED,
    BACKGROUND_MEAN,
    BACKGROUND_ROLLING,
    BACKGROUND_NONE,
    BACKGROUND_FILE,
    BACKGROUND_MEDIAN
};
enum { RESAMPLING_NONE, RESAMPLING_GIVEN, RESAMPLING_CALIBRATED };
enum { PIXELS_SQUARE, PIXELS_SMOOTH };
enum { PROJECTION_MEAN, PROJECTION_MAXIMUM, PROJECTION_SURFACE, PROJECTION_THICKNESS };
enum { RENDERING_BLEND, RENDERING_MAXIMUM };

typedef enum plot_size { PLOTS_SMALL, PLOTS_LARGE, PLOTS_OFF, PLOT_SIZES } plot_size;

/* Of the settings in force with some that were kept. */
typedef enum comparison { COMPARE_OFF, COMPARE_DIVIDER, COMPARE_SIDES, COMPARISONS } comparison;

typedef enum request {
    REQUEST_AUTO_RANGE = 1 << 0,
    REQUEST_BACKGROUND = 1 << 1,
    REQUEST_CALIBRATE = 1 << 2,
    REQUEST_SAVE = 1 << 3,
    REQUEST_SCREENSHOT = 1 << 4,
    REQUEST_KEEP = 1 << 5 /* the settings in force, for the comparison */
} request;

typedef struct camera {
    double turn, tilt; /* in degrees; at a tilt of 90 it looks along the beam */
    double magnification;
} camera;

struct state {
    int width, height;
    double density; /* pixels to a point */
    extent extent;
    bool live;

    int cross[AXIS_COUNT]; /* the cross-hairs; cross[AXIS_FRAME] is the frame on screen */
    bool cross_placed;
    pane keyed;            /* the pane that the keys move the cross-hairs in, and pan */
    span zoom[AXIS_COUNT]; /* what is in sight, in every pane that shows the axis */
    span spectra_zoom;     /* the same for the samples of the raw plots */
    camera camera;
    marks marks;
    desk_state desk;
    figure_state figures;
    double slab_origin; /* the row that the slab is counted from, at the cursor; or NaN */

    double value[CONTROL_COUNT];    /* a number, or the index of a word */
    unsigned barred[CONTROL_COUNT]; /* bits of the words that cannot be chosen */
    span levels;                    /* the histogram's axis, which holds the range */
    bool folded[HEADING_COUNT];
    int scrolled; /* rows of the panel that are above its top */
    control focus;
    bool typing;
    char typed[16];

    double x, y;   /* the pointer */
    bool pointing; /* the pointer has moved since the keys last moved the cross-hairs */
    drag drag;
    tool tool;
    overlay overlay;
    plot_size plots;
    comparison compare;
    double divider; /* its place across the picture, from 0 to 1 */
    bool divider_held;
    bool playing, volume, figure, true_aspect, quit;
    bool for_file; /* it is drawn for a screenshot, where a figure has no button and no notice */
    unsigned requests;
    int travel;      /* steps to redo, or if negative to undo */
    int64_t presses; /* of keys */
    bool repeating;  /* the last of them is held */
};

state state_default(void);
void state_apply(state *s, const event *happened);

/* For another recording: forgets what belongs to the last one, and keeps how things are shown. */
void state_start_over(state *s, bool live);

/* Keeps the view on the same part of the sample, whose pixels are now these. */
void state_set_extent(state *s, const extent *fresh);

/* Changes only the number of frames, as live input does, and shows the newest. */
void state_follow(state *s, int frames, int newest);

/* All that the views can show along an axis: of frames, the volume of the one on screen. */
span state_whole(const state *s, axis a);

/* Takes the zoom along, once the frame on screen lies in another volume. */
void state_follow_volume(state *s);

/* Whether it was asked for, which it then no longer is. */
bool state_take_request(state *s, request wanted);

/* Sets the range, and a histogram's axis that leaves room around it. */
void state_set_range(state *s, span range);
span state_range(const state *s);
span state_enface_range(const state *s);
span state_slab(const state *s);
pane state_keyed_pane(const state *s);

/* What the read-out and the plots are of: the pixel under the pointer, else the cross-hairs. */
spot state_cursor(const state *s);

/* ---- For keys.c and pointer.c ---- */

void state_show_frame(state *s, double frame);
void state_turn(state *s, double turn, double tilt);

#endif
