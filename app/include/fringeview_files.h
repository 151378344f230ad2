/* More calls for settings files. */
#ifndef FRINGEVIEW_FILES_H
#define FRINGEVIEW_FILES_H

#include "fringeview.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* fv_settings_save without the defaults: for a file, such as a calibration, that must leave the
 * other settings of a recording as they are. */
fv_status fv_settings_save_given(const fv_settings *s, const char *path, const char *comment,
                                 fv_error *e);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
