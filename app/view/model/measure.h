/* The numbers that are read off the screen. NaN stands for one that does not apply. */
#ifndef FV_VIEW_MODEL_MEASURE_H
#define FV_VIEW_MODEL_MEASURE_H

#include "view/model/scan.h"

typedef struct peak {
    int depth;
    double value;
    double width; /* in pixels, at half its amplitude */
} peak;

/* The highest peak of an A-scan among `depths`, leaving out the background's rows at the top,
 * unless those are most of the depths. */
peak measure_peak(const float *ascan, const fv_image_info *image, span depths);

typedef struct distance {
    double pixels, um;
} distance;

distance measure_ruler(const measure *ruler, const extent *of);

/* The pixels between the corners of a box, both included. */
span measure_span(const measure *box, axis a);

/* Start from {0}. */
typedef struct box_figures {
    double mean, deviation; /* of the values as they are shown */
    double snr_db;          /* the mean intensity over that of the noise */
    measure box;            /* with the next, what it is up to date with */
    int64_t version;
} box_figures;

fv_status measure_box(box_figures *f, scan *s, const measure *box, fv_output output, fv_error *e);

#endif
