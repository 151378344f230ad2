/* The frame on screen with all of its depths, for marks that `--depth` leaves out of it. */
#ifndef FV_VIEW_MODEL_UNCROPPED_H
#define FV_VIEW_MODEL_UNCROPPED_H

#include "view/model/scan.h"

/* Start from {0}. */
typedef struct uncropped {
    fv_device *device;
    fv_recon *recon;
    int64_t settings_version;
    grid image; /* its rows are counted as the picture's, and it has that image's version */
} uncropped;

void uncropped_release(uncropped *u);

/* Settings that cannot do without the crop give a notice, and leave `image` behind. */
fv_status uncropped_update(uncropped *u, document *d, const scan *shown, fv_error *e);

#endif
