/* The viewer's flags for pictures and movies: --screenshot, --screenshot-view, --view-size, --turn.
 */
#ifndef FV_CLI_VIEW_FIGURES_H
#define FV_CLI_VIEW_FIGURES_H

#include "cli/cli.h"
#include "view/viewer.h"

/* Before the run. `most` is for figures.most. */
fv_status view_figures_check(const cli_args *args, int most[2], fv_error *e);

fv_status view_figures_write(const cli_args *args, viewer *v, fv_error *e); /* at its end */

#endif
