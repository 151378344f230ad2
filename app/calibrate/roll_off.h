/* The peaks of mirrors from any number of recordings, and how they fall with depth. The program and
 * the Python package report it. A figure that is not known is NaN. */
#ifndef FV_CALIBRATE_ROLL_OFF_H
#define FV_CALIBRATE_ROLL_OFF_H

#include "core/error.h"

typedef struct fv_roll_off_row {
    const char *file;
    fv_peak peak;
    double depth_um, width_um;
    double roll_off_db; /* against the shallowest peak */
    double phase_stability_nm;
    double sensitivity_db;
} fv_roll_off_row;

/* Start with attenuator_db, and zeros for the rest. */
typedef struct fv_roll_off {
    double attenuator_db;
    fv_roll_off_row *rows;
    size_t count;
    int samples;
    char window[128];
    double refractive_index;
    double um_per_px;                /* in the medium */
    double db_per_px, db_per_mm;     /* of a straight fit to the peaks */
    double down_6db_px, down_6db_um; /* where they have first fallen by 6 dB */
} fv_roll_off;

/* Adds a row for each depth of r's mirror. Lifetime: the rows borrow `file`, which is r's name. */
FV_FOR_PROGRAM fv_status fv_roll_off_add(fv_roll_off *t, fv_recording *r, const char *file,
                                         fv_error *e);

/* Once there are rows: puts the shallowest first, and finds the figures that compare them. */
FV_FOR_PROGRAM void fv_roll_off_fit(fv_roll_off *t);

FV_FOR_PROGRAM void fv_roll_off_clear(fv_roll_off *t);

#endif
