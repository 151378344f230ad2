/* The manual page, in roff, from the tables that the parser uses. */
#include "cli/cli.h"

#include <stdio.h>
#include <string.h>

/* Every line that holds such text starts with \&, so that a leading dot is no request. */
static void put_text(const char *text)
{
    for (; *text; text++)
        if (*text == '-' || *text == '\\')
            fputs(*text == '-' ? "\\-" : "\\e", stdout);
        else if (*text == '|')
            fputs("|\\:", stdout); /* a long choice may break here */
        else
            putchar(*text);
}

static void put_option(const fv_option *o)
{
    printf(".TP\n\\fB%s\\-\\-", strcmp(o->key, "out") == 0 ? "\\-o\\fR, \\fB" : "");
    put_text(o->key);
    fputs("\\fR \\fI", stdout);
    put_text(o->kind == FV_OPTION_FLAG ? "" : o->value);
    fputs("\\fR\n\\&", stdout);
    put_text(o->help);
    if (o->fallback && o->kind != FV_OPTION_FLAG) {
        fputs(" (default: ", stdout);
        put_text(o->fallback);
        putchar(')');
    }
    putchar('\n');
}

static void put_usage(const cli_command *c)
{
    printf("\\fBfringeview%s%s\\fR ", *c->name ? " " : "", c->name);
    put_text(c->usage);
    puts("\n.br");
}

static void put_command(const cli_command *c)
{
    printf(".SS %s\n", *c->name ? c->name : "The viewer");
    put_usage(c);
    fputs(".PP\n\\&", stdout);
    put_text(c->summary);
    putchar('\n');
    const char *lead = ".br\nIt also takes the options under: ";
    for (unsigned group = 1; group <= c->groups; group <<= 1)
        if (c->groups & group) {
            printf("%s%s", lead, cli_group_title(group));
            lead = ", ";
        }
    if (c->groups)
        puts(".");
    const fv_option *o;
    for (size_t i = 0; (o = cli_option_at(c, i)); i++)
        if (o != fv_option_find(o->key))
            put_option(o);
}

static void for_each_command(void (*put)(const cli_command *))
{
    const cli_command *c;
    for (int named = 0; named <= 1; named++) /* the viewer first */
        for (size_t i = 0; (c = cli_command_at(i)); i++)
            if (named == (*c->name != 0))
                put(c);
}

static void put_example(const char *purpose, const char *command)
{
    printf(".TP\n%s\n\\fB", purpose);
    put_text(command);
    puts("\\fR");
}

static void put_examples(void)
{
    puts(".SH EXAMPLES");
    put_example("View a recording; the arrow keys step, and H lists all keys:",
                "fringeview scan.oct");
    put_example("Name the layout of a file that has no header:",
                "fringeview scan.raw --samples 2048 --lines 512 --type u16");
    put_example("Find an instrument's resampling and dispersion:",
                "fringeview calibrate scan.raw -o instrument.ini");
    put_example("Reconstruct with them:",
                "fringeview export scan.raw --settings instrument.ini -o scan.tif");
    put_example("View and record what an acquisition program writes:",
                "acquire | fringeview - --samples 1024 --lines 512 --record session.raw");
}

static void put_shared_options(void)
{
    puts(".SH OPTIONS\n"
         "Each of these is also a key of a settings file and a keyword in Python.\n"
         "\\fB\\-\\-no\\-\\fIflag\\fR turns a flag off.");
    const fv_option *o;
    for (unsigned group = 1; group <= FV_GROUP_VIEWS; group *= 2) {
        printf(".SS %s\n", cli_group_title(group));
        for (size_t i = 0; (o = fv_option_at(i)); i++)
            if (o->group == group)
                put_option(o);
    }
}

static fv_status run(const cli_args *args, fv_error *e)
{
    (void)args;
    (void)e;
    printf(".TH FRINGEVIEW 1 \"\" \"fringeview %s\"\n.nh\n.ad l\n.SH NAME\n"
           "fringeview \\- view and reconstruct raw optical coherence tomography data\n"
           ".SH SYNOPSIS\n",
           fv_version());
    for_each_command(put_usage);
    puts("\\fBfringeview \\-\\-version\\fR\n"
         ".SH DESCRIPTION\n"
         "A line is one spectrum, a frame is a B-scan of such lines, and a recording is a series\n"
         "of frames. Everything counts from 0. Several files, or a folder, are one recording.\n"
         "An NVIDIA GPU computes if there is one, and otherwise the CPU.\n"
         ".SH COMMANDS");
    for_each_command(put_command);
    put_shared_options();
    put_examples();
    puts(".SH EXIT STATUS\n"
         "0 when done, 1 after a failure, 2 after wrong usage.\n"
         ".SH FILES\n.TP\n\\fIFILE\\fB.fringeview.ini\\fR\n"
         "Settings that are used whenever \\fIFILE\\fR is opened. Flags override them.\n"
         ".SH SEE ALSO\n"
         "The full manual is installed in \\fIshare/doc/fringeview/docs\\fR.");
    return FV_OK;
}

const cli_command cli_manual = {
    .name = "manual",
    .usage = "",
    .summary = "Print the manual page, to be read with man -l.",
    .run = run,
};
