/* The figures that are read off the pictures. NaN stands for one that does not apply. */
#ifndef FV_VIEW_MEASURING_H
#define FV_VIEW_MEASURING_H

#include "view/model/measure.h"
#include "view/model/uncropped.h"

typedef struct viewer viewer;

/* What was read: while it stays the same, so do the values. */
typedef struct mark_source {
    const float *values; /* NULL if there are none */
    int64_t version, settings_version;
    fv_boxes boxes;
    measure where;
} mark_source;

typedef struct mark_reading {
    mark_source of;
    statistics figures; /* of a box */
    bool has_gaps;
    const char *note; /* why its figures are missing, or need care; or NULL */
} mark_reading;

/* The values along a ruler. */
typedef struct ruler_profile {
    mark_source of;
    float *values;
    int count;
    size_t room;
    const char *note;
} ruler_profile;

/* Start from {0}. */
typedef struct measuring {
    mark_reading readings[MARK_SLOTS];
    double noise_db;
    ruler_profile profile; /* of marks_profiled */
    uncropped uncropped;
} measuring;

fv_status measuring_read(viewer *v, fv_error *e); /* whenever the screen is behind */
void measuring_save(viewer *v);                   /* at the end of each update */
void measuring_close(viewer *v);                  /* before the document is destroyed */

fv_status measuring_read_profile(viewer *v, int ruler, ruler_profile *p, fv_error *e);

bool measuring_maps_surfaces(const state *s, pane p); /* so that its values are depths */
double measuring_snr_db(const measuring *m, int number);

/* The length that a profile is plotted along, in the best unit that it has. */
double measuring_profile_length(const ruler_profile *p, const extent *of, const char **unit);

#endif
