/* Settings files, beyond the public calls. */
#ifndef FV_SETTINGS_FILE_H
#define FV_SETTINGS_FILE_H

#include "core/platform.h"
#include "settings/ini_file.h"

/* Raise it when a file that we write would mean something else to an older release. */
#define FV_SETTINGS_VERSION 1

/* fv_settings_save, into a file that the caller commits. */
fv_status fv_settings_write(const fv_settings *s, fv_draft *file, const char *comment, fv_error *e);

/* Whether loading the file puts in force just what saving s would. */
bool fv_settings_match_file(const fv_settings *s, const char *path);

/* Whether the file is OCTproZ's, and its settings as ours. */
bool fv_octproz_wrote(const fv_ini *ini);
fv_status fv_octproz_convert(const fv_ini *ini, fv_settings *into, fv_error *e);

#endif
