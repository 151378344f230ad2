#include "cli/wildcards.h"

#include "core/error.h"
#include "core/names.h"
#include "core/platform.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LONG_FORM "\\\\?\\" /* of a path on Windows; its ? is no wildcard */

static fv_status add(cli_args *args, const char *path, fv_error *e)
{
    const size_t count = args->file_count, bytes = strlen(path) + 1;
    if ((count & (count - 1)) == 0) { /* it doubles when it is full */
        const char **files = realloc(args->files, (2 * count + 1) * sizeof *files);
        if (!files)
            return fv_fail_memory(e);
        args->files = files;
    }
    char *copy = malloc(bytes);
    if (!copy)
        return fv_fail_memory(e);
    args->files[args->file_count++] = memcpy(copy, path, bytes);
    return FV_OK;
}

static const char *next_character(const char *utf8)
{
    while ((*++utf8 & 0xC0) == 0x80)
        continue;
    return utf8;
}

static bool same_letter(char a, char b)
{
    const bool ignores_case = fv_path_is_separator('\\');
    return a == b || (ignores_case && tolower((unsigned char)a) == tolower((unsigned char)b));
}

/* Not by Windows' own search, for which *.tif also matches the short name of a .tiff. */
static bool matches(const char *pattern, const char *end, const char *name)
{
    const char *after_star = NULL, *retry = NULL;
    while (*name) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (pattern < end && (*pattern == '?' || same_letter(*pattern, *name))) {
            name = *pattern++ == '?' ? next_character(name) : name + 1;
        } else if (after_star) {
            pattern = after_star;
            name = retry = next_character(retry);
        } else {
            return false;
        }
    }
    return pattern + strspn(pattern, "*") >= end;
}

/* A path, with its first name that is a pattern. */
typedef struct search {
    cli_args *args;
    const char *path, *pattern, *rest;
} search;

static fv_status expand(cli_args *args, const char *path, size_t settled, fv_error *e);

static fv_status try_name(void *user, const char *name, fv_error *e)
{
    const search *s = user;
    if ((*name == '.' && *s->pattern != '.') || !matches(s->pattern, s->rest, name))
        return FV_OK;
    char path[FV_PATH_MAX];
    const int folder = (int)(s->pattern - s->path);
    if (snprintf(path, sizeof path, "%.*s%s%s", folder, s->path, name, s->rest) >= FV_PATH_MAX)
        return fv_fail(e, FV_ERR_FILE, "%s: its path is too long; use shorter names", name);
    return expand(s->args, path, (size_t)folder + strlen(name), e);
}

/* The first `settled` bytes are taken as they are. */
static fv_status expand(cli_args *args, const char *path, size_t settled, fv_error *e)
{
    const char *wild = strpbrk(path + settled, "*?");
    if (!wild)
        return fv_path_kind_of(path) == FV_PATH_MISSING ? FV_OK : add(args, path, e);
    char folder[FV_PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(wild - path), path);
    const size_t length = (size_t)(fv_path_name(folder) - folder);
    snprintf(folder + length, sizeof folder - length, ".");
    search s = {args, path, path + length, wild};
    while (*s.rest && !fv_path_is_separator(*s.rest))
        s.rest++;
    return fv_path_kind_of(folder) == FV_PATH_FOLDER ? fv_folder_visit(folder, try_name, &s, e)
                                                     : FV_OK;
}

fv_status cli_add_files(cli_args *args, const char *word, fv_error *e)
{
    const size_t first = args->file_count;
    if (strpbrk(word, "*?") && fv_path_kind_of(word) == FV_PATH_MISSING)
        FV_TRY(expand(args, word, fv_name_starts(word, LONG_FORM) ? strlen(LONG_FORM) : 0, e));
    if (args->file_count == first)
        return add(args, word, e);
    qsort(args->files + first, args->file_count - first, sizeof *args->files, fv_natural_order);
    return FV_OK;
}
