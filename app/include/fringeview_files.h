/* More calls for settings files and pictures. */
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

/* How many rows at the top of an image to keep from fv_auto_range. What is left of the background
 * lies there, and can outshine any sample. */
int fv_dc_rows(const fv_image_info *image);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
