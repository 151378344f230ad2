/* What the commands share: their description, their parsed arguments and the terminal. */
#ifndef FV_CLI_CLI_H
#define FV_CLI_CLI_H

#include "fringeview.h"

#define CLI_ALL_GROUPS                                                                             \
    (FV_GROUP_LAYOUT | FV_GROUP_RECON | FV_GROUP_SCAN | FV_GROUP_PHYSICAL | FV_GROUP_COMPUTE)

typedef struct cli_args cli_args;

typedef struct cli_command {
    const char *name;  /* "" for the viewer */
    const char *usage; /* what follows the name */
    const char *summary;
    unsigned groups;          /* the library's options that it takes; with any, --settings too */
    const fv_option *options; /* its own, up to a row with no key; may be NULL. `out` is also -o. */
    size_t min_files, max_files;
    fv_status (*run)(const cli_args *args, fv_error *e);
} cli_command;

/* One use of one of the command's own options, which win over the library's of the same key. */
typedef struct cli_value {
    const fv_option *option;
    const char *text;
    fv_numbers numbers;
} cli_value;

struct cli_args {
    const cli_command *command;
    const char **files;
    size_t file_count;
    fv_settings *settings; /* the flags over --settings; its notices go to standard error */
    cli_value *values;     /* in the order typed */
    size_t value_count;
    bool help;
};

const cli_command *cli_command_at(size_t index); /* NULL past the last one */

/* argv starts after the command's name. Destroy `out` whatever the status. */
fv_status cli_args_parse(const cli_command *command, int argc, char **argv, cli_args *out,
                         fv_error *e);
void cli_args_destroy(cli_args *args);

/* Every option of a command: its own, then --settings and --save-settings, then the library's. */
const fv_option *cli_option_at(const cli_command *command, size_t index); /* NULL past the last */

/* The last value of one of the command's own options, else its default, else NULL or 0. */
const char *cli_text(const cli_args *args, const char *key);
double cli_number(const cli_args *args, const char *key);

/* Opens the files, or with none the phantom, and obeys --save-settings. */
fv_status cli_open(const cli_args *args, fv_recording **out, fv_error *e);

/* Its two halves, for a command that saves other settings than the recording's. */
fv_status cli_open_only(const cli_args *args, fv_recording **out, fv_error *e);
fv_status cli_save_settings(const cli_args *args, const fv_recording *recording,
                            const fv_settings *settings, fv_error *e);

/* Fails if `path` is a file that the command reads, or cannot be written. */
fv_status cli_check_output(const cli_args *args, const fv_recording *recording, const char *path,
                           fv_error *e);

const char *cli_group_title(fv_option_group group);
void cli_print_help(const cli_command *command);
void cli_notice(void *unused, const char *message); /* an fv_notice_fn for standard error */

/* An fv_progress_fn that draws a bar on a terminal, and cancels after fv_interrupts_hold has
 * caught a signal. Start from {0}, and end with cli_progress_end. */
typedef struct cli_progress {
    double started_s, drawn_s;
} cli_progress;

bool cli_progress_step(void *progress, int64_t done, int64_t total);
void cli_progress_end(const cli_progress *progress);

/* JSON, through Jansson. cli_json_text mends invalid UTF-8, and cli_json_real gives null for what
 * is not finite. cli_json_write takes over `root`, which may be NULL after a failed json_pack, and
 * writes to standard output if `path` is NULL. */
struct json_t *cli_json_text(const char *text);
struct json_t *cli_json_real(double value);
fv_status cli_json_write(struct json_t *root, const char *path, fv_error *e);

#endif
