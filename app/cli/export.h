/* What `export` shares with `export --each`. */
#ifndef FV_CLI_EXPORT_H
#define FV_CLI_EXPORT_H

#include "cli/cli.h"

/* With a progress bar, and then --save-settings. `calibrated` is NULL for the recording's own. */
fv_status cli_export_recording(const cli_args *args, fv_recording *recording,
                               const fv_settings *calibrated, const char *path, fv_error *e);

fv_status cli_export_each(const cli_args *args, fv_error *e);

#endif
