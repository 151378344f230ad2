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
    double ms; /* across lines that are moments, which have no distance */
} distance;

distance measure_ruler(const measure *ruler, const extent *of);

/* Of the finite ones among a box's values. */
typedef struct statistics {
    size_t count;
    double mean, deviation; /* as they are shown; around the circle, for angles that wrap */
    double intensity_db;    /* of their mean intensity */
} statistics;

statistics measure_values(const float *values, size_t count, fv_output output);

/* How many intensities are averaged in a pixel; 0 if that is not the same for all. */
int measure_looks(const document *d);

/* The mean intensity of noise, in dB. A `guess` near it saves time, and changes nothing. */
double measure_noise(const float *values, size_t count, fv_output output, int looks, double guess);

#endif
