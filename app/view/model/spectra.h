/* The raw side of the frame on screen: one line's way to the FFT, and the state of the signal. */
#ifndef FV_VIEW_MODEL_SPECTRA_H
#define FV_VIEW_MODEL_SPECTRA_H

#include "view/model/scan.h"

/* Start from {0}. */
typedef struct spectra {
    fv_trace trace;
    int samples;  /* 0 while there is no trace */
    int raw_line; /* that was traced */
    int clipped;  /* samples of that line */
    fv_signal signal;

    int line; /* with the next two, what it is up to date with */
    int64_t version, origin;
    int advised_for; /* 1 + the background that the library was last asked about */
} spectra;

void spectra_release(spectra *s);
bool spectra_stale(const spectra *s, const scan *of);

/* Reads the whole raw frame on the host, so it takes longer than the picture does on a GPU. */
fv_status spectra_update(spectra *s, document *d, const scan *of, fv_error *e);

#endif
