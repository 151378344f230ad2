/* Bash completion, from the tables that the parser uses. */
#include "cli/cli.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* In a value such as none|FILE, the words in lower case are typed as they stand. */
static void put_words(const char *value)
{
    while (*value) {
        const int length = (int)strcspn(value, "|");
        if (islower((unsigned char)*value))
            printf(" %.*s", length, value);
        value += length + (value[length] == '|');
    }
}

static void put_value(const fv_option *o)
{
    const bool is_out = strcmp(o->key, "out") == 0;
    const bool names_file = is_out || strstr(o->value, "FILE") || strstr(o->value, "OUT");
    printf("        --%s%s) words='", o->key, is_out ? " | -o" : "");
    put_words(o->value);
    printf("' files=%s ;;\n", names_file ? "yes" : "");
}

static void put_command(const cli_command *c)
{
    const fv_option *o;
    printf("    %s)\n        flags='--help%s", *c->name ? c->name : "*",
           *c->name ? "" : " --version");
    for (size_t i = 0; (o = cli_option_at(c, i)); i++)
        printf(" --%s", o->key);
    puts("'\n        case $before in");
    for (size_t i = 0; (o = cli_option_at(c, i)); i++)
        if (o->kind != FV_OPTION_FLAG)
            put_value(o);
    puts("        esac\n        ;;");
}

static fv_status run(const cli_args *args, fv_error *e)
{
    (void)args;
    (void)e;
    fputs("# shellcheck shell=bash\n"
          "_fringeview() {\n"
          "    local word=$2 before=$3 flags='' words='' files=yes\n"
          "    # Bash splits --key=value at the sign.\n"
          "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    ((COMP_CWORD == 1)) && words='",
          stdout);
    const cli_command *c, *viewer = NULL;
    for (size_t i = 0; (c = cli_command_at(i)); i++)
        printf(" %s", c->name);
    puts("'\n    case ${COMP_WORDS[1]} in");
    for (size_t i = 0; (c = cli_command_at(i)); i++)
        if (*c->name)
            put_command(c);
        else
            viewer = c;
    put_command(viewer ? viewer : &(cli_command){.name = ""});
    puts("    esac\n"
         "    [[ $word == -* ]] && words=$flags files=\n"
         "    [[ $files ]] && compopt -o filenames 2>/dev/null\n"
         "    mapfile -t COMPREPLY < <(\n"
         "        compgen -W \"$words\" -- \"$word\"\n"
         "        [[ $files ]] && compgen -f -- \"$word\"\n"
         "    )\n"
         "}\n"
         "complete -F _fringeview fringeview");
    return FV_OK;
}

const cli_command cli_completion = {
    .name = "completion",
    .usage = "",
    .summary = "Print the script that completes commands and flags in bash.",
    .run = run,
};
