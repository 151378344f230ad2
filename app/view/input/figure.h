/* What the user asks of figures. */
#ifndef FV_VIEW_INPUT_FIGURE_H
#define FV_VIEW_INPUT_FIGURE_H

#include "view/input/binding.h"
#include "view/input/extent.h"
#include "view/rect.h"

enum { VIEW_3D = PANE_COUNT, VIEW_COUNT }; /* a view is a pane, or this */

#define VIEW_NAMES "bscan|section|enface|3d"

/* One view alone, with its axes and bars, in place of the window. */
typedef struct sheet {
    bool in_use;
    bool turns; /* so the 3D view needs room at any turn */
    int view;
    double unit; /* pixels to a point */
    rect picture;
} sheet;

typedef enum turn_format { TURN_NONE, TURN_MP4, TURN_GIF } turn_format;

typedef struct figure_state {
    bool underlay;     /* a map is drawn over the structure */
    bool enface_fixed; /* the en face view's range is the user's; else it follows the data */
    unsigned unsaved;  /* a bit for each view that is to be saved alone, once it is computed */
    turn_format turn;  /* from when it is asked for until it is recorded or cancelled */
    sheet sheet;       /* only in a copy of the state */
} figure_state;

extern const binding figure_keys[];

/* Whether the output is one that can lie over the structure. */
bool figure_shows_map(const state *s);

/* Stops a recording. False if there was none. */
bool figure_escape(state *s);

#endif
