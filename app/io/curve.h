#ifndef FV_IO_CURVE_H
#define FV_IO_CURVE_H

#include "fringeview.h"

/* Reads the file that `name` gives, as FILE or FILE:VARIABLE, into the curve option `key` of s, and
 * notes the file as an input. A background may be many lines, of which it takes the mean. */
fv_status fv_curve_load(fv_settings *s, const char *key, const char *name, fv_error *e);

#endif
