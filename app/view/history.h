/* Undo and redo. A step holds the settings and the display, but not where the user is looking. */
#ifndef FV_VIEW_HISTORY_H
#define FV_VIEW_HISTORY_H

#include "view/model/tuning.h"

#define MOST_STEPS 256

/* The curves and the rest that the panel has no row for. Steps in a row share one. */
typedef struct shared_tuning {
    tuning tuning;
    fv_calibration verdict;
    int64_t opening; /* of the recording, which another layout opens again */
    int users;
} shared_tuning;

typedef struct history_step {
    shared_tuning *shared;
    bool chose_background;
    double value[CONTROL_COUNT];
    span levels, automatic_range;
    bool range_pending; /* so the next one from the data is no step of its own */
    unsigned switches;
    plot_size plots;
} history_step;

/* Start from {0}. */
typedef struct history {
    history_step steps[MOST_STEPS];
    int count, present;
    int64_t opening, openings;
    int64_t presses;               /* of keys, when the present step was made */
    bool other_tuning;             /* than the present step's */
    const fv_settings *calibrated; /* the document's when that was made; only compared */
} history;

void history_clear(history *h);

#endif
