/* Pictures that are saved, and the structure under a map. */
#ifndef FV_VIEW_FIGURES_H
#define FV_VIEW_FIGURES_H

#include "view/model/underlay.h"

typedef struct viewer viewer;
typedef struct turn turn;

/* Start from {0}. */
typedef struct figures {
    int most[2]; /* pixels across and down, of a view alone and of a turn; 0 for what suits */
    underlay underlay;
    bool underlay_was_on;
    span range_chosen; /* for the map, when the structure's last was */
    turn *turn;        /* while one is recorded */
    int turn_percent;  /* of that */
    state saved;       /* that the last view alone, or frame of a turn, was drawn from */
} figures;

fv_status viewer_screenshot(viewer *v, const char *path, fv_error *e);

/* For the end of a run: they compute what they need, and return when the file is written. */
fv_status viewer_write_view(viewer *v, int view, const char *path, fv_error *e);
fv_status viewer_write_turn(viewer *v, const char *path, fv_error *e);

fv_status figures_compute(viewer *v, fv_error *e); /* after the frame and the volume */
void figures_save(viewer *v);                      /* at the end of each update */
void figures_close(viewer *v);                     /* before the document is destroyed */

#endif
