/* libfringeview: simulated samples with known answers. */
#ifndef FRINGEVIEW_PHANTOM_H
#define FRINGEVIEW_PHANTOM_H

#include "fringeview.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* What a pixel of the retina is. */
typedef enum fv_phantom_label {
    FV_PHANTOM_CLEAR,   /* nothing there, or too deep for the light */
    FV_PHANTOM_TISSUE,  /* still */
    FV_PHANTOM_PIGMENT, /* still: the brightest layer, FV_PHANTOM_PIGMENT_UM thick */
    FV_PHANTOM_ARTERY,  /* its phase grows by FV_PHANTOM_ARTERY_RAD from a line to the next */
    FV_PHANTOM_VEIN
} fv_phantom_label;

#define FV_PHANTOM_PIGMENT_UM 40.0
#define FV_PHANTOM_ARTERY_RAD 1.0
#define FV_PHANTOM_VEIN_RAD (-0.6)
#define FV_PHANTOM_MAX_MIRRORS 4

/* All zero is the sample of fv_phantom_open. */
typedef struct fv_phantom {
    int64_t places; /* across the sample, each of `repeats` frames; 0 for 128 */
    int mirrors;    /* with any, the sample is these still mirrors and not the retina */
    double mirror_depths[FV_PHANTOM_MAX_MIRRORS]; /* in bins; negative beyond zero delay */
    double motion; /* a repeat lies up to this many bins from its place's first frame */
    bool ideal;    /* an instrument with no chirp and no dispersion */
    uint32_t seed; /* of speckle, noise and motion */
} fv_phantom;

/* Of `settings`, samples, lines and repeats shape the simulation. */
fv_status fv_phantom_create(const fv_phantom *phantom, const fv_settings *settings,
                            fv_recording **out, fv_error *e);

/* Writes the spectra to `path`, as .npy if it ends so and else as headerless u16, and the settings
 * that reconstruct them to PATH.fringeview.ini. Unless NULL, `labels_path` gets the
 * fv_phantom_label of each pixel, as a u8 .npy of shape (places, depth, lines). */
fv_status fv_phantom_write(const fv_phantom *phantom, const fv_settings *settings, const char *path,
                           const char *labels_path, fv_progress_fn *progress, void *user,
                           fv_error *e);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
