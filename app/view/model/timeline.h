/* With the beam parked: the values at one depth from line to line, and their spectrum. */
#ifndef FV_VIEW_MODEL_TIMELINE_H
#define FV_VIEW_MODEL_TIMELINE_H

#include "math/fourier.h"
#include "view/model/scan.h"

/* Start from {0}. */
typedef struct timeline {
    float *values;
    int count; /* 0 while there is none */

    /* Of a sinusoid at each frequency, from 0 to half the line rate. None where a value is NaN. */
    float *amplitudes;
    int frequencies, strongest; /* -1 if there is no peak */

    int depth; /* with the next, what it is up to date with */
    int64_t version;

    int lines; /* that there is room for */
    fv_fourier *fourier;
    float complex *padded;
} timeline;

void timeline_release(timeline *t);
fv_status timeline_update(timeline *t, scan *of, int depth, fv_error *e);

/* In Hz, or for an unknown `line_step_ms` in cycles a line. */
static inline double timeline_frequency(const timeline *t, double index, double line_step_ms)
{
    return index / (2 * t->frequencies) * (line_step_ms > 0 ? 1000 / line_step_ms : 1);
}

#endif
