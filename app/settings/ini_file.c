#include "settings/ini_file.h"

#include "settings/settings.h"
#include "settings/text.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    fv_ini *ini;
    char *rest;
    int line;
    bool past_title;
    bool continues;       /* the line adds to the value above it */
    const char *overflow; /* the whole line, if it does not fit inih's buffer */
    fv_status status;
    fv_error *e;
} reader;

static void copy_lower(char *out, size_t size, const char *text, size_t length)
{
    size_t i = 0;
    for (; i < length && i + 1 < size; i++)
        out[i] = (char)tolower((unsigned char)text[i]);
    out[i] = '\0';
}

static fv_status fail_limit(const reader *r, int limit, const char *items)
{
    return fv_fail(r->e, FV_ERR_DATA,
                   "%s: it is past the limit of %d %s; check that it is a settings file",
                   r->ini->path, limit, items);
}

static bool is_title(const char *line)
{
    char word[64];
    copy_lower(word, sizeof word, line, strcspn(line, ":"));
    const char *key = fv_text_trim(word);
    return *line != '[' && !strchr(line, '=') && !fv_option_find(key) &&
           strcmp(key, "version") != 0;
}

/* A curve's rows are joined, so a comment after one would take those below with it. A semicolon
 * may also separate numbers, and a file may be named "2 #1". */
static void drop_row_comment(char *line)
{
    const bool bare = *line && strchr("0123456789+-.", *line);
    char *row = bare ? line : strpbrk(line, "=:");
    char *words = row ? row + 1 + strspn(row + 1, "0123456789+-.,;eE \t") : NULL;
    if (words && *words == '#' && (bare || words[1] == ' '))
        *words = '\0';
    for (char *at = row; bare && *words && at < words; at++)
        if (*at == ';' && strchr(" \t", at[-1]))
            *words = *at = '\0';
}

/* Hands inih one line. inih takes any indented line for more of the value above it, but people
 * indent keys too; so only a line that starts with a number is passed on as indented. */
static char *next_line(char *buffer, int size, void *user)
{
    reader *r = user;
    char *line = r->status == FV_OK ? fv_text_next_line(&r->rest) : NULL;
    if (!line)
        return NULL;
    if (++r->line > FV_MAX_INI_LINES) {
        r->status = fail_limit(r, FV_MAX_INI_LINES, "lines");
        return NULL;
    }
    for (char *at = line; (at = strstr(at, "\xC2\xA0"));) /* the no-break space of pasted text */
        memset(at, ' ', 2);
    line = fv_text_trim(line);
    const bool silent = strchr(";#", *line) != NULL;
    if (!silent && !r->past_title && is_title(line)) {
        r->ini->title_lines++;
        *line = '\0';
    } else if (!silent) {
        r->past_title = true;
    }
    drop_row_comment(line);
    r->continues = *line && strchr("0123456789+-.", *line) && !strchr(line, '=') && r->ini->count;
    r->overflow = strlen(line) + 4 > (size_t)size ? line : NULL;
    snprintf(buffer, (size_t)size - 2, "%s%s", r->continues ? " " : "", line);
    return buffer;
}

static fv_status add_entry(reader *r, const char *section, const char *key)
{
    fv_ini *ini = r->ini;
    if (ini->count == FV_MAX_INI_ENTRIES)
        return fail_limit(r, FV_MAX_INI_ENTRIES, "keys");
    fv_ini_entry *entry = &ini->entries[ini->count++];
    *entry = (fv_ini_entry){.line = r->line};
    copy_lower(entry->section, sizeof entry->section, section, strlen(section));
    copy_lower(entry->key, sizeof entry->key, key, strlen(key));
    return FV_OK;
}

static fv_status add_text(fv_ini_entry *entry, const char *text, fv_error *e)
{
    const size_t bytes = strlen(text) + 1, needed = entry->length + 1 + bytes;
    if (needed > entry->capacity) {
        char *value = realloc(entry->value, 2 * needed);
        if (!value)
            return fv_fail_memory(e);
        entry->value = value;
        entry->capacity = 2 * needed;
    }
    if (entry->length)
        entry->value[entry->length++] = ' ';
    memcpy(entry->value + entry->length, text, bytes);
    entry->length += bytes - 1;
    return FV_OK;
}

static const char *whole_value(const reader *r, const char *value)
{
    if (!r->overflow)
        return value;
    const char *mark = r->continues ? NULL : strpbrk(r->overflow, "=:");
    char *whole = (char *)(mark ? mark + 1 : r->overflow), *comment = strstr(whole, " ;");
    if (comment)
        *comment = '\0';
    return fv_text_trim(whole);
}

static int take_value(void *user, const char *section, const char *key, const char *value)
{
    reader *r = user;
    if (!r->continues)
        r->status = add_entry(r, section, key);
    if (r->status == FV_OK)
        r->status = add_text(&r->ini->entries[r->ini->count - 1], whole_value(r, value), r->e);
    return 1;
}

fv_status fv_ini_read(const char *path, fv_ini *out, fv_error *e)
{
    *out = (fv_ini){.path = path, .entries = malloc(FV_MAX_INI_ENTRIES * sizeof *out->entries)};
    if (!out->entries)
        return fv_fail_memory(e);
    char *text;
    FV_TRY(fv_text_read(path, &text, e));
    reader r = {.ini = out, .rest = text, .e = e};
    const int bad_line = ini_parse_stream(next_line, &r, take_value, &r);
    free(text);
    FV_TRY(r.status);
    if (bad_line != 0)
        return fv_fail(e, FV_ERR_DATA,
                       "%s, line %d: expected 'key = value' or '[section]'; correct it, or start "
                       "it with ; to make it a comment",
                       path, bad_line);
    return FV_OK;
}

void fv_ini_destroy(fv_ini *ini)
{
    for (size_t i = 0; i < ini->count; i++)
        free(ini->entries[i].value);
    free(ini->entries);
}

void fv_ini_resolve(const fv_ini *ini, const char *name, char out[FV_PATH_MAX])
{
    const int folder = fv_path_is_absolute(name) ? 0 : (int)(fv_path_name(ini->path) - ini->path);
    snprintf(out, FV_PATH_MAX, "%.*s%s", folder, ini->path, name);
    if (fv_path_is_separator('\\') || fv_path_kind_of(out) != FV_PATH_MISSING)
        return;
    for (char *at = out + folder; (at = strchr(at, '\\'));) /* written on Windows */
        *at = '/';
}

const char *fv_ini_base_name(const char *name)
{
    for (const char *at; (at = strpbrk(name, "/\\"));)
        name = at + 1;
    return name;
}

bool fv_ini_is_foreign(const char *name)
{
    const bool has_drive =
        isalpha((unsigned char)*name) && name[1] == ':' && strspn(name + 2, "/\\");
    if (!fv_path_is_separator('\\'))
        return has_drive || strncmp(name, "\\\\", 2) == 0;
    char folder[FV_PATH_MAX];
    fv_path_beside(name, "", folder);
    return name[0] == '/' && name[1] != '/' && fv_path_kind_of(folder) == FV_PATH_MISSING;
}

fv_status fv_ini_blame(const fv_ini *ini, const fv_ini_entry *entry, fv_status status, fv_error *e)
{
    if (status == FV_OK)
        return FV_OK;
    return fv_fail(e, status == FV_ERR_ARG ? FV_ERR_DATA : status, "%s, line %d: %s", ini->path,
                   entry->line, e ? e->message : "");
}
