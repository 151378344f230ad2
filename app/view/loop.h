/* The viewer's loop, for a user or a script. */
#ifndef FV_VIEW_LOOP_H
#define FV_VIEW_LOOP_H

#include "view/input/script.h"
#include "view/viewer.h"

/* Waits up to `timeout_s` for an event or for work, then updates and draws. */
fv_status loop_turn(viewer *v, double timeout_s, fv_error *e);

/* Turns until nothing is left to compute. */
fv_status loop_settle(viewer *v, fv_error *e);

typedef void mark_fn(void *user, const viewer *v);

/* Plays the script once there is a picture and --auto is done, with a turn after each event. Then
 * a window stays until it is closed, and a headless run until it has settled and its live input has
 * ended. An interrupt ends either. */
fv_status loop_run(viewer *v, script *keys, mark_fn *mark, void *user, fv_error *e);

#endif
