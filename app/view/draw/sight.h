/* All that is drawn beside the state. It is borrowed for one drawing. */
#ifndef FV_VIEW_DRAW_SIGHT_H
#define FV_VIEW_DRAW_SIGHT_H

#include "view/desk.h"
#include "view/figures.h"
#include "view/measuring.h"
#include "view/model/kept.h"
#include "view/model/spectra.h"
#include "view/model/timeline.h"
#include "view/model/volume.h"

typedef struct sight {
    const char *name;
    fv_shape shape;
    const fv_image_info *image;
    int64_t frame; /* its number for the user */
    int frames;

    const scan *scan;
    const spectra *spectra;
    const timeline *timeline;
    const volume *volume;
    spot cursor;
    double cursor_value;
    peak peak;
    const kept_view *kept;
    const measuring *measuring;
    const figures *figures;
    const desk *desk;

    fv_live_counts counts;
    int64_t unsent;
    mailbox *mailbox;
    fv_backend backend;
    bool shared;            /* CUDA writes straight into the pixel buffer */
    int calibrated_percent; /* -1 unless a calibration runs */
    bool computing;         /* what is drawn is behind */
    int computed_percent;   /* -1 if that is not known */
} sight;

#endif
