/* Help, notices and the progress bar. */
#include "cli/cli.h"
#include "core/platform.h"

#include <inttypes.h>
#include <string.h>

const char *cli_group_title(fv_option_group group)
{
    switch (group) {
    case FV_GROUP_LAYOUT:
        return "Raw layout";
    case FV_GROUP_RECON:
        return "Reconstruction";
    case FV_GROUP_SCAN:
        return "Image";
    case FV_GROUP_PHYSICAL:
        return "Physical units";
    case FV_GROUP_EXPORT:
        return "Export";
    case FV_GROUP_COMPUTE:
        return "Computing";
    case FV_GROUP_PICTURE:
        return "Pictures";
    case FV_GROUP_VIEWS:
        return "Views";
    }
    return "Options";
}

static void print_option(const fv_option *o)
{
    enum { COLUMN = 30 };
    const int width = printf("  %s--%s %s", strcmp(o->key, "out") == 0 ? "-o, " : "", o->key,
                             o->kind == FV_OPTION_FLAG ? "" : o->value);
    if (width >= COLUMN)
        putchar('\n');
    printf("%*s%s", width >= COLUMN ? COLUMN : COLUMN - width, "", o->help);
    if (o->fallback && o->kind != FV_OPTION_FLAG)
        printf(" (%s)", o->fallback);
    putchar('\n');
}

void cli_print_help(const cli_command *command)
{
    printf("Usage: fringeview %s%s%s\n\n%s\n", command->name, *command->name ? " " : "",
           command->usage, command->summary);
    const cli_command *other;
    if (!*command->name) {
        puts("\nCommands, each with its own --help:");
        for (size_t i = 0; (other = cli_command_at(i)); i++)
            if (*other->name)
                printf("  %-12s%s\n", other->name, other->summary);
    }
    const fv_option *o;
    for (unsigned group = 0; group <= command->groups; group = group ? 2 * group : 1)
        for (size_t i = 0, printed = 0; (o = cli_option_at(command, i)); i++)
            if (o->group == group) {
                if (!printed++)
                    printf("\n%s:\n", cli_group_title(group));
                print_option(o);
            }
}

void cli_notice(void *unused, const char *message)
{
    (void)unused;
    /* On a terminal, first wipe a progress bar off the line. */
    fprintf(stderr, "%sfringeview: %s\n", fv_is_terminal(stderr) ? "\r\033[K" : "", message);
}

bool cli_progress_step(void *progress, int64_t done, int64_t total)
{
    enum { WIDTH = 30 };
    cli_progress *p = progress;
    const double now = fv_seconds();
    if (p->started_s == 0)
        p->started_s = now;
    if (now - p->drawn_s >= 0.1 && total > 0 && fv_is_terminal(stderr)) {
        char bar[WIDTH + 1] = {0};
        for (int i = 0; i < WIDTH; i++)
            bar[i] = i * total < done * WIDTH ? '#' : '.';
        fprintf(stderr, "\r\033[K[%s] %" PRId64 " of %" PRId64, bar, done, total);
        if (done > 0 && now - p->started_s > 1)
            fprintf(stderr, ", %.0f s left",
                    (now - p->started_s) * (double)(total - done) / (double)done);
        p->drawn_s = now;
    }
    return !fv_interrupted(0);
}

void cli_progress_end(const cli_progress *progress)
{
    if (progress->drawn_s > 0)
        fputs("\r\033[K", stderr);
}
