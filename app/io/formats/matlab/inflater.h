/* Reading anywhere in a zlib stream. It keeps the decoder's state at intervals, so going back costs
 * one interval and not all that comes before. */
#ifndef FV_IO_FORMATS_MATLAB_INFLATER_H
#define FV_IO_FORMATS_MATLAB_INFLATER_H

#include "core/platform.h"

typedef struct fv_inflater fv_inflater;

/* Of the stream between these offsets. NULL if memory is short. Lifetime: borrows `file`. */
fv_inflater *fv_inflater_create(const fv_file *file, int64_t start, int64_t end);
void fv_inflater_destroy(fv_inflater *z);

/* False if the stream is damaged, or ends before those bytes. */
bool fv_inflater_read(fv_inflater *z, int64_t offset, void *into, size_t bytes);

/* Whether the checksum at the stream's end holds. The first call inflates all that is left. */
bool fv_inflater_check(fv_inflater *z);

#endif
