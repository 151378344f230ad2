/* Draws off screen, and gives the pixels. */
#ifndef FV_VIEW_DRAW_PLATE_H
#define FV_VIEW_DRAW_PLATE_H

#include "view/draw/painter.h"

/* Start from {0}. It serves for one size. */
typedef struct plate {
    target target;
    uint8_t *rgb; /* top row first */
} plate;

fv_status plate_expose(plate *p, painter *with, const sight *v, const state *shown, fv_error *e);
void plate_release(plate *p);

#endif
