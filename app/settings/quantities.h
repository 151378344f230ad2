/* What a pixel can hold. Nothing else tells the outputs apart. */
#ifndef FV_SETTINGS_QUANTITIES_H
#define FV_SETTINGS_QUANTITIES_H

#include "fringeview.h"

/* It decides how a range is chosen, and what can be measured. */
typedef enum fv_scale {
    FV_SCALE_DECIBELS,
    FV_SCALE_AMPLITUDE,
    FV_SCALE_COMPLEX,
    FV_SCALE_SIGNED,  /* around 0 */
    FV_SCALE_POSITIVE /* from 0 up */
} fv_scale;

typedef struct fv_quantity {
    const char *word;  /* after --output */
    const char *title; /* on an axis */
    const char *unit;  /* unless its stage knows a better one */
    fv_scale scale;
    const char *colormap;
    double most; /* the end of its range; 0 to find that from the data */
} fv_quantity;

/* In the order of fv_output. */
/* clang-format off */
#define FV_QUANTITIES(row)                                                                         \
    row("db", "Signal", "dB", FV_SCALE_DECIBELS, "grey")                                           \
    row("amplitude", "Amplitude", "", FV_SCALE_AMPLITUDE, "grey")                                  \
    row("complex", "Amplitude", "", FV_SCALE_COMPLEX, "grey")                                      \
    row("doppler", "Doppler", "rad", FV_SCALE_SIGNED, "flow")                                      \
    row("angio", "Decorrelation", "", FV_SCALE_POSITIVE, "ember")                                  \
    row("phase", "Phase", "rad", FV_SCALE_SIGNED, "flow")                                          \
    row("displacement", "Displacement", "nm", FV_SCALE_SIGNED, "flow")                             \
    row("attenuation", "Attenuation", "1/mm", FV_SCALE_POSITIVE, "ember")                          \
    row("variance", "Variance", "dB^2", FV_SCALE_POSITIVE, "ember")                                \
    row("strain", "Strain", "", FV_SCALE_SIGNED, "flow")                                           \
    row("retardance", "Retardance", "deg", FV_SCALE_POSITIVE, "ocean", 90)                         \
    row("axis", "Optic axis", "deg", FV_SCALE_SIGNED, "wheel", 90)                                 \
    row("dopu", "DOPU", "", FV_SCALE_POSITIVE, "ember", 1)
/* clang-format on */

#define FV_QUANTITY_WORD(word, ...) "|" word
#define FV_QUANTITY_WORDS (&(FV_QUANTITIES(FV_QUANTITY_WORD))[1])
#define FV_QUANTITY_ONE(...) 0,
enum { FV_QUANTITY_COUNT = sizeof((char[]){FV_QUANTITIES(FV_QUANTITY_ONE)}) };

static inline const fv_quantity *fv_quantity_of(fv_output output)
{
#define FV_QUANTITY_ROW(...) {__VA_ARGS__},
    static const fv_quantity rows[] = {FV_QUANTITIES(FV_QUANTITY_ROW)};
    return &rows[(size_t)output < FV_QUANTITY_COUNT ? output : FV_OUTPUT_AMPLITUDE];
}

static inline bool fv_scale_is(fv_output output, fv_scale scale)
{
    return fv_quantity_of(output)->scale == scale;
}

/* After which its values come round again, so that they have no plain mean; else 0. */
static inline double fv_period_of(fv_output output)
{
    return output == FV_OUTPUT_AXIS ? 180 : output == FV_OUTPUT_PHASE ? 6.283185307179586 : 0;
}

/* Whether an image is made of all the repeats at a place. */
static inline bool fv_compares_repeats(fv_output output)
{
    return output == FV_OUTPUT_ANGIO || output == FV_OUTPUT_VARIANCE || output == FV_OUTPUT_STRAIN;
}

static inline bool fv_is_polarisation(fv_output output)
{
    return output >= FV_OUTPUT_RETARDANCE && output <= FV_OUTPUT_DOPU;
}

/* Whether it is meant for a parked beam, so that its columns are times. */
static inline bool fv_is_over_time(fv_output output)
{
    return output == FV_OUTPUT_PHASE || output == FV_OUTPUT_DISPLACEMENT;
}

#endif
