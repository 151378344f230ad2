/* What the commands that calibrate or measure mirrors share. */
#ifndef FV_CLI_CALIBRATE_H
#define FV_CLI_CALIBRATE_H

#include "cli/cli.h"
#include "fringeview.h"

/* For --auto: self-calibrates with a progress bar, and prints the verdict as a notice. The caller
 * destroys *out. `report` may be NULL. */
fv_status cli_auto_calibrate(fv_recording *r, fv_settings **out, fv_calibration *report,
                             fv_error *e);

/* Opens `count` files from `first` on, for a command with a --background of its own, which is given
 * once for all files or once for each. */
fv_status cli_open_with_background(const cli_args *args, size_t first, size_t count,
                                   fv_recording **out, fv_error *e);

#endif
