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

/* ---- Mirrors --------------------------------------------------------------------------------- */

/* These calls use each recording's settings. Where those name no background and the frames have no
 * background lines, a high-pass filter takes it off: the mean would erase a still mirror. */

typedef enum fv_sides { FV_SIDES_AUTO, FV_SIDES_SAME, FV_SIDES_OPPOSITE } fv_sides;

typedef struct fv_mirrors {
    fv_recording *recordings[2]; /* the second may be NULL */
    fv_sides sides;              /* of zero delay, on which the two stand */
    double distance_um;          /* between the two, in air; 0 if it is not known */
} fv_mirrors;

typedef struct fv_mirror_calibration {
    fv_verdict verdict; /* ambiguous with one mirror */
    fv_sides sides;     /* as given or chosen; auto with one mirror */
    /* In bins, for each mirror, each with the dispersion's sign for its side. */
    double depth[2], width_before[2], width_after[2];
    double dispersion[2]; /* d2 and d3, for the first mirror's side */
    double bend_samples;
    double depth_step_um; /* 0 without a distance */
    char summary[1024];
} fv_mirror_calibration;

/* Finds the resampling and the dispersion from the unwrapped phase of the mirrors' fringes. *out is
 * a copy of the first recording's settings with the result, which the caller destroys. */
fv_status fv_calibrate_mirrors(const fv_mirrors *mirrors, fv_settings **out,
                               fv_mirror_calibration *report, fv_error *e);

#define FV_MAX_PSFS 64
#define FV_PSF_POINTS 1024

/* A mirror's peak: each figure is the median over its lines. Lengths are in bins of an unpadded
 * FFT. The resampling is band-limited, so `interpolation` costs nothing here. */
typedef struct fv_psf {
    int lines;
    double depth;
    double width; /* in full, at half the peak's amplitude */
    double peak_db;
    double snr_db;                   /* the peak's power over the mean power of the noise */
    double side_lobe_db;             /* the highest lobe near the main one, against the peak */
    float profile_db[FV_PSF_POINTS]; /* one line, at even steps over all depths */
} fv_psf;

typedef struct fv_psfs {
    const char *background; /* recorded, mean, rolling, none, file or high-pass */
    int count;
    fv_psf at[FV_MAX_PSFS]; /* the shallowest first */
} fv_psfs;

/* Measures the highest peak of lines from all over the recording. A mirror that was moved between
 * lines or frames gives one entry for each depth. */
fv_status fv_psf_measure(fv_recording *r, fv_psfs *out, fv_error *e);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
