/* The shells of Windows leave * and ? to the program. */
#ifndef FV_CLI_WILDCARDS_H
#define FV_CLI_WILDCARDS_H

#include "cli/cli.h"

/* Adds a copy of `word` to the files. If no file has that name but some match it as a pattern, it
 * adds those, in natural order. */
fv_status cli_add_files(cli_args *args, const char *word, fv_error *e);

#endif
