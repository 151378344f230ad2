/* The simulated retina: what each line meets on its way down. */
#ifndef FV_PHANTOM_RETINA_H
#define FV_PHANTOM_RETINA_H

#include "phantom/vessels.h"

#define FV_RANGE_UM 1024.0 /* from zero delay to the last depth, as optical path */

typedef struct fv_column {
    int depth;
    float *power;    /* that each depth scatters back; 1 for the pigment layer */
    uint8_t *labels; /* fv_phantom_label */
} fv_column;

/* Fills the column at x, y, in millimetres. `vessels` are its artery and its vein. */
void fv_retina_column(double x, double y, const fv_crossing vessels[2], const fv_column *out);

#endif
