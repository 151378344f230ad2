/* The values that one flat view shows, read back from the device by the part. */
#ifndef FV_VIEW_MODEL_PLANE_H
#define FV_VIEW_MODEL_PLANE_H

#include "view/model/scan.h"

typedef struct plane {
    const grid *grid;
    fv_boxes boxes;      /* one for each of its values */
    const scan *through; /* its device and its scratch */
} plane;

bool plane_holds(const plane *p, const measure *m);

/* Copies evenly spread values of a box, at most SCAN_SCRATCH_COUNT, to the scratch. */
fv_status plane_fetch_box(const plane *p, const measure *box, size_t *count, fv_error *e);

/* A ruler has a point for each pixel along its longer side, which is the pixel nearest to it. */
int ruler_points(const measure *ruler);
spot ruler_point(const measure *ruler, int index);
fv_status plane_fetch_ruler(const plane *p, const measure *ruler, float *values, fv_error *e);

#endif
