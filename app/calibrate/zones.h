/* Whether a fitted curve rests on more than one band of depths. */
#ifndef FV_CALIBRATE_ZONES_H
#define FV_CALIBRATE_ZONES_H

#include "calibrate/pick.h"

/* How far, in samples, a curve may move. */
typedef struct fv_doubts {
    double without_a_zone; /* when any one zone of depths is left out */
    double by_extent;      /* and blur none of the depths that the sample covers */
} fv_doubts;

fv_status fv_doubt_by_zones(const fv_picked *picked, const fv_tables *tables, fv_doubts *out,
                            fv_error *e);

#endif
