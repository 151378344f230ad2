/* A movie of one turn of the 3D view, made a frame at a time. */
#ifndef FV_VIEW_TURN_H
#define FV_VIEW_TURN_H

#include "view/viewer.h"

#define TURN_FRAMES 120

/* It becomes v->figures.turn. Stop it whatever the status, and however it ends. */
fv_status turn_start(viewer *v, const char *path, fv_error *e);
void turn_stop(viewer *v); /* which leaves no file, unless it was done */

/* Adds a frame or a part of one, or after the last gives the file its name. */
fv_status turn_advance(viewer *v, bool *done, fv_error *e);

const char *turn_path(const turn *t);

#endif
