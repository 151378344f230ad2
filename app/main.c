/* Picks the command, runs it, and turns its status into a message and an exit code. */
#include "cli/cli.h"
#include "core/error.h"
#include "core/platform.h"

#include <string.h>

/* The build lists one COMMAND(name) for each app/cli/cmd_NAME.c that it compiles. */
#define COMMAND(name) extern const cli_command name;
#include "commands.inc"
#undef COMMAND

#define COMMAND(name) &(name),
static const cli_command *const commands[] = {
#include "commands.inc"
};

const cli_command *cli_command_at(size_t index)
{
    return index < FV_COUNT(commands) ? commands[index] : NULL;
}

static const cli_command *find_command(const char *name)
{
    for (size_t i = 0; i < FV_COUNT(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static fv_status refuse_viewer(const cli_args *args, fv_error *e)
{
    (void)args;
    return fv_fail(e, FV_ERR_UNAVAILABLE,
                   "this build has no viewer; use a command from fringeview --help, or build with "
                   "-DFRINGEVIEW_VIEWER=ON");
}

static const cli_command no_viewer = {
    .name = "",
    .usage = "COMMAND ...",
    .summary = "Reconstruct raw OCT data. This build has no viewer.",
    .max_files = SIZE_MAX,
    .run = refuse_viewer,
};

/* A first word that is no file but nearly a command is a slip of the hand. */
static fv_status check_misspelt(const char *word, fv_error *e)
{
    if (word[0] == '-' || strpbrk(word, "./\\") || fv_path_kind_of(word) != FV_PATH_MISSING)
        return FV_OK;
    for (size_t i = 0; i < FV_COUNT(commands); i++)
        if (fv_key_distance(word, commands[i]->name) <= (int)strlen(commands[i]->name) / 3)
            return fv_fail(e, FV_ERR_ARG, "'%s' is no file and no command; did you mean '%s'?",
                           word, commands[i]->name);
    return FV_OK;
}

static fv_status run(int argc, char **argv, bool *has_window, fv_error *e)
{
    const char *first = argc > 0 && *argv[0] ? argv[0] : "-";
    if (strcmp(first, "--version") == 0) {
        printf("fringeview %s\n", fv_version());
        return FV_OK;
    }
    const cli_command *command = find_command(first);
    const int skip = command != NULL;
    if (!command) {
        FV_TRY(check_misspelt(first, e));
        command = find_command("") ? find_command("") : &no_viewer;
    }
    cli_args args;
    fv_status status = cli_args_parse(command, argc - skip, argv + skip, &args, e);
    *has_window = !*command->name && !args.help && cli_number(&args, "headless") == 0;
    if (*has_window)
        fv_console_leave();
    if (status == FV_OK && args.help)
        cli_print_help(command);
    else if (status == FV_OK)
        status = command->run(&args, e);
    cli_args_destroy(&args);
    return status;
}

int main(int argc, char **argv)
{
    fv_program_begin(&argc, &argv);
    fv_error e = {""};
    bool has_window = false;
    fv_status status = run(argc - 1, argv + 1, &has_window, &e);
    if (status == FV_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = fv_fail(&e, FV_ERR_FILE, "cannot write to standard output; check where it leads");
    if (status == FV_OK)
        return 0;
    cli_notice(NULL, e.message);
    if (has_window)
        fv_alert(e.message);
    return status == FV_ERR_ARG ? 2 : 1;
}
