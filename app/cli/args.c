/* The command line to a cli_args. */
#include "cli/cli.h"
#include "cli/wildcards.h"
#include "core/error.h"
#include "core/platform.h"

#include <stdlib.h>
#include <string.h>

static const fv_option file_options[] = {
    {"settings", FV_OPTION_TEXT, "FILE", "read settings, ours or OCTproZ's; flags override them"},
    {"save-settings", FV_OPTION_TEXT, "FILE", "write every setting in force, curves included"},
};

static const fv_option *own_option(const cli_command *command, const char *key)
{
    for (const fv_option *o = command->options; o && o->key; o++)
        if (strcmp(o->key, key) == 0)
            return o;
    return NULL;
}

const fv_option *cli_option_at(const cli_command *command, size_t index)
{
    const fv_option *o;
    for (o = command->options; o && o->key; o++)
        if (index-- == 0)
            return o;
    for (size_t i = 0; command->groups && i < FV_COUNT(file_options); i++)
        if (index-- == 0)
            return &file_options[i];
    for (size_t i = 0; (o = fv_option_at(i)); i++)
        if ((o->group & command->groups) && !own_option(command, o->key) && index-- == 0)
            return o;
    return NULL;
}

static const fv_option *find_option(const cli_command *command, const char *key)
{
    const fv_option *o;
    for (size_t i = 0; (o = cli_option_at(command, i)); i++)
        if (strcmp(o->key, key) == 0)
            break;
    return o;
}

static fv_status fail_unknown(const cli_command *command, const char *flag, const char *key,
                              fv_error *e)
{
    const fv_option *nearest = NULL, *o;
    int best = 3;
    for (size_t i = 0; (o = cli_option_at(command, i)); i++) {
        const int distance = fv_key_distance(key, o->key);
        if (distance < best) {
            best = distance;
            nearest = o;
        }
    }
    if (nearest)
        return fv_fail(e, FV_ERR_ARG, "unknown option %s; did you mean --%s?", flag, nearest->key);
    return fv_fail(e, FV_ERR_ARG, "unknown option %s; see fringeview %s%s--help", flag,
                   command->name, *command->name ? " " : "");
}

/* Takes --key VALUE, --key=VALUE, and for a flag --key or --no-key. Steps *at past what it used. */
static fv_status take_option(cli_args *args, int argc, char **argv, int *at, fv_error *e)
{
    const char *flag = argv[*at],
               *name = strcmp(flag, "-o") == 0 ? "out" : flag + strspn(flag, "-");
    const char *text = strchr(name, '=');
    char key[64];
    snprintf(key, sizeof key, "%.*s", (int)strcspn(name, "="), name);
    const fv_option *option = find_option(args->command, key);
    if (text) {
        text++;
    } else if (!option && strncmp(key, "no-", 3) == 0) {
        option = find_option(args->command, key + 3);
        option = option && option->kind == FV_OPTION_FLAG ? option : NULL;
        text = "false";
    }
    if (!option)
        return fail_unknown(args->command, flag, key, e);
    if (!text && option->kind == FV_OPTION_FLAG)
        text = "true";
    if (!text && (*at + 1 == argc || strncmp(argv[*at + 1], "--", 2) == 0))
        return fv_fail(e, FV_ERR_ARG, "%s needs a value: %s", flag, option->value);
    if (!text)
        text = argv[++*at];

    if (option == fv_option_find(option->key))
        return fv_settings_set(args->settings, option->key, text, e);
    cli_value *v = &args->values[args->value_count++];
    *v = (cli_value){.option = option, .text = text};
    /* An empty script of keys is a script too. */
    return !*text && strcmp(option->key, "keys") == 0
               ? FV_OK
               : fv_option_parse(option, text, &v->numbers, e);
}

/* Puts the settings files, in the order typed, under the flags. */
static fv_status load_settings(cli_args *args, fv_error *e)
{
    fv_settings *merged;
    FV_TRY(fv_settings_create(&merged, e));
    fv_settings_on_notice(merged, cli_notice, NULL);
    fv_status status = FV_OK;
    for (size_t i = 0; i < args->value_count && status == FV_OK; i++)
        if (args->values[i].option == &file_options[0])
            status = fv_settings_load(merged, args->values[i].text, e);
    if (status == FV_OK)
        status = fv_settings_merge(merged, args->settings, e);
    fv_settings_destroy(args->settings);
    args->settings = merged;
    return status;
}

static fv_status check_file_count(const cli_args *args, fv_error *e)
{
    const cli_command *c = args->command;
    if (args->file_count < c->min_files)
        return fv_fail(e, FV_ERR_ARG, "no file is named; usage: fringeview %s %s", c->name,
                       c->usage);
    if (args->file_count > c->max_files)
        return fv_fail(e, FV_ERR_ARG, "unexpected argument '%s'; usage: fringeview %s %s",
                       args->files[c->max_files], c->name, c->usage);
    return FV_OK;
}

fv_status cli_args_parse(const cli_command *command, int argc, char **argv, cli_args *out,
                         fv_error *e)
{
    *out = (cli_args){.command = command, .values = calloc((size_t)argc + 1, sizeof *out->values)};
    if (!out->values)
        return fv_fail_memory(e);
    FV_TRY(fv_settings_create(&out->settings, e));
    fv_settings_on_notice(out->settings, cli_notice, NULL);
    bool only_files = false;
    for (int i = 0; i < argc; i++) {
        const char *word = argv[i];
        if (only_files || word[0] != '-' || word[1] == '\0') {
            FV_TRY(cli_add_files(out, word, e));
        } else if (strcmp(word, "--") == 0) {
            only_files = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            out->help = true;
            return FV_OK;
        } else {
            FV_TRY(take_option(out, argc, argv, &i, e));
        }
    }
    FV_TRY(check_file_count(out, e));
    return load_settings(out, e);
}

void cli_args_destroy(cli_args *args)
{
    fv_settings_destroy(args->settings);
    for (size_t i = 0; i < args->file_count; i++)
        free((char *)args->files[i]);
    free(args->files);
    free(args->values);
}

const char *cli_text(const cli_args *args, const char *key)
{
    for (size_t i = args->value_count; i-- > 0;)
        if (strcmp(args->values[i].option->key, key) == 0)
            return args->values[i].text;
    const fv_option *option = own_option(args->command, key);
    return option ? option->fallback : NULL;
}

double cli_number(const cli_args *args, const char *key)
{
    const fv_option *option = own_option(args->command, key);
    const char *text = cli_text(args, key);
    fv_numbers numbers = {0};
    if (option && text)
        fv_option_parse(option, text, &numbers, NULL);
    return numbers.at[0];
}
