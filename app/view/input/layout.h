/* Where everything is: a pure function of the window's size and of what is switched on. What is
 * off, or has no room, is an empty rectangle. */
#ifndef FV_VIEW_INPUT_LAYOUT_H
#define FV_VIEW_INPUT_LAYOUT_H

#include "view/input/buttons.h"
#include "view/input/controls.h"
#include "view/rect.h"

#define FONT_POINTS 12
#define SMALLEST_UNIT 0.75

/* The room around a view, in points. */
enum { AXIS_LEFT = 60, AXIS_BOTTOM = 38, COLORBAR = 84, SOLID_BARS = 23, SHEET_COLORBAR = 64 };

enum { PLOT_SPECTRUM, PLOT_FRINGE, PLOT_ASCAN, PLOT_COUNT };

typedef struct layout {
    double unit; /* pixels to a point */
    rect toolbar, readout, slider, counts, message, status;
    rect rooms[PANE_COUNT];     /* what a picture may fill; a title and axes lie around it */
    rect images[PANE_COUNT];    /* what it does fill, which is less in true aspect */
    rect scales[PANE_COUNT][2]; /* its axes, across and down */
    rect twin;                  /* the B-scan of the other settings, at its left */
    rect block;                 /* the 3D view */
    rect block_room;            /* the same with its scale bars */
    rect titles[VIEW_COUNT];
    rect colorbars[VIEW_COUNT];
    bool slim_colorbars;    /* with the unit on top, and no title */
    rect plots[PLOT_COUNT]; /* the cards, which hold the next three */
    rect plot_titles[PLOT_COUNT], plot_notes[PLOT_COUNT], curves[PLOT_COUNT];
    bool large_plots; /* with room for the titles of their axes */
    rect panel, histogram, scrollbar;
    int most_scrolled; /* for state.scrolled */
    rect headings[HEADING_COUNT], rows[CONTROL_COUNT], fields[CONTROL_COUNT];
    rect buttons[BUTTON_COUNT];
} layout;

layout layout_of(const state *s);

/* Scrolls the panel until the row shows, if it can. */
void layout_reveal(state *s, control c);

static inline int points(const layout *l, double count)
{
    return (int)lround(count * l->unit);
}

/* Between pixels of the framebuffer and pixels of the images, along a side of a pane. */
double layout_to_image(const layout *l, const state *s, pane p, int side, double on_screen);
double layout_to_screen(const layout *l, const state *s, pane p, int side, double in_image);

#endif
