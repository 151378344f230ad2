#ifndef FV_CORE_SHAPE_H
#define FV_CORE_SHAPE_H

#include "fringeview.h"

/* FV_ERR_ARG, naming the field, unless frames of this shape can be reconstructed. */
fv_status fv_shape_check(const fv_shape *shape, fv_error *e);

/* Exact for every type. `samples` needs the alignment of its type. */
void fv_samples_to_double(const void *samples, fv_type type, size_t count, double *out);

#endif
