/* Several files as one source. */
#ifndef FV_IO_SERIES_H
#define FV_IO_SERIES_H

#include "io/paths.h"
#include "io/source.h"

/* Opens one file or more, in the order given. A damaged one becomes a frame that fails to read.
 * Other files that the readers use go to `inputs`. Clear `out` whatever the status.
 * Lifetime: `files` is borrowed for as long as the source lives. */
fv_status fv_series_open(const fv_paths *files, const fv_settings *settings, fv_paths *inputs,
                         fv_source *out, fv_error *e);

#endif
