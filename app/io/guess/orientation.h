#ifndef FV_IO_GUESS_ORIENTATION_H
#define FV_IO_GUESS_ORIENTATION_H

#include "fringeview.h"

/* Whether a frame in memory has the source's shape across its lines, and not along them. */
bool fv_frame_looks_transposed(const fv_shape *shape, const void *raw);

#endif
