/* libfringeview: calibration and the point-spread function. */
#ifndef FRINGEVIEW_CALIBRATE_H
#define FRINGEVIEW_CALIBRATE_H

#include "fringeview.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Self-calibration ------------------------------------------------------------------------ */

typedef enum fv_verdict {
    FV_VERDICT_CALIBRATED, /* sharper, and the data fixes all that was fitted */
    FV_VERDICT_AMBIGUOUS,  /* sharper, but the data cannot tell resampling from dispersion */
    FV_VERDICT_KEPT,       /* unchanged: nothing was sharper than what was given */
    FV_VERDICT_NO_SIGNAL   /* unchanged: there is nothing to sharpen */
} fv_verdict;

const char *fv_verdict_name(fv_verdict verdict); /* calibrated, ambiguous, kept or no-signal */

typedef struct fv_calibration {
    fv_verdict verdict;
    bool fitted_resampling; /* false if the given curve was kept and only dispersion was sought */
    fv_backend backend;     /* that scored the candidates */
    int fitted_lines, judged_lines;
    double sharpness_before, sharpness_after; /* on the judged lines, which were not fitted */
    double dispersion[2];                     /* d2 and d3 of the result, in radians */
    double bend_samples;        /* the resulting curve's largest distance from a straight line */
    double uncertainty_samples; /* how far the data lets a fitted curve move; else 0 */
    char summary[512];          /* the verdict and these figures, in sentences for the user */
} fv_calibration;

/* Finds the resampling and the dispersion that make `frames` frames in host memory sharpest. If
 * `settings` give a curve, it is kept and only the dispersion is sought. *out is a copy of
 * `settings` with the result, which the caller destroys; data that cannot be improved is no
 * failure, and gives an unchanged copy. `progress` may be NULL.
 * Threads: any. With CUDA it uses the thread's current device and a stream of its own. */
fv_status fv_calibrate(const fv_shape *shape, const void *raw, int64_t frames,
                       const fv_settings *settings, fv_progress_fn *progress, void *user,
                       fv_settings **out, fv_calibration *report, fv_error *e);

/* The same for a recording and its settings, on a few frames from all over it. */
fv_status fv_calibrate_recording(fv_recording *r, fv_progress_fn *progress, void *user,
                                 fv_settings **out, fv_calibration *report, fv_error *e);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
