/* Where the cards lie, for the pointer and for drawing. */
#ifndef FV_VIEW_INPUT_DESK_LAYOUT_H
#define FV_VIEW_INPUT_DESK_LAYOUT_H

#include "view/input/layout.h"

/* In points. */
enum { CARD_ROW = 17, CARD_MARGIN = 14, CARD_WIDTH = 720 };

#define MOST_HELP_ROWS 160

/* A card of this size in pixels, or as much as fits: in the middle of the window, or if `low`, at
 * its foot, clear of the picture and of the banner. */
rect card_place(const state *s, const layout *l, int width, int height, bool low);

typedef struct banner_layout {
    rect card, text, choices[MOST_CHOICES];
} banner_layout;

banner_layout banner_layout_of(const state *s, const layout *l);

typedef struct recent_layout {
    rect card, title, rows[MOST_RECENT], hint;
} recent_layout;

recent_layout recent_layout_of(const state *s, const layout *l);

typedef struct help_layout {
    rect card, notes;
    rect rows[MOST_HELP_ROWS]; /* of keys_help; empty on other pages */
    int page, pages;
} help_layout;

#define HELP_NOTES 2 /* rows */

help_layout help_layout_of(const state *s, const layout *l);

#endif
