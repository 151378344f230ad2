/* A GL context with nothing on the screen. */
#ifndef FV_VIEW_GL_OFFSCREEN_H
#define FV_VIEW_GL_OFFSCREEN_H

#include "fringeview.h"

typedef struct offscreen offscreen;

/* Leaves it current on this thread. Gives *out even when it fails, to be destroyed. */
fv_status offscreen_create(bool prefer_cuda, offscreen **out, fv_error *e);
void offscreen_destroy(offscreen *o); /* accepts NULL */

#endif
