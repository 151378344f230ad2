/* Between the side panel's values and the library's settings. */
#ifndef FV_VIEW_MODEL_TUNING_H
#define FV_VIEW_MODEL_TUNING_H

#include "fringeview.h"
#include "view/input/state.h"

/* What the panel chooses from. Start from {0}. */
typedef struct tuning {
    fv_settings *given;      /* the recording's, with the stored background if there is one */
    fv_settings *calibrated; /* those that hold a fitted curve, or NULL */
    bool chose_background;   /* else the library does, since the right one depends on the output */
} tuning;

fv_status tuning_copy(const tuning *t, tuning *out, fv_error *e); /* release it, also on failure */
void tuning_release(tuning *t);

/* The panel's values for these settings. `background` is that of fv_recon_background. */
void tuning_read(const fv_settings *settings, const char *background, double value[SETTING_COUNT]);

double tuning_background(const char *background);

/* The words that this recording has nothing for. */
void tuning_bar(const tuning *t, const fv_shape *shape, unsigned barred[CONTROL_COUNT]);

/* New settings with the panel's values. */
fv_status tuning_write(const tuning *t, const double value[SETTING_COUNT], fv_settings **out,
                       fv_error *e);

#endif
