/* Live input as the viewer's command line and report see it. */
#ifndef FV_CLI_LIVE_H
#define FV_CLI_LIVE_H

#include "cli/cli.h"
#include "fringeview.h"

/* Starts the input that `-` or --listen names, and obeys --record and --save-settings. With
 * neither, *out is NULL. `wake` and `user` are those of fv_live_params. */
fv_status cli_live_open(const cli_args *args, void (*wake)(void *), void *user, fv_live **out,
                        fv_error *e);

/* Adds the counts to the report. */
void cli_live_report(fv_live *live, struct json_t *report);

#endif
