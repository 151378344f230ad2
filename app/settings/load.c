/* Reading a settings file. Its keys are the flags, in whatever section. */
#include "settings/file.h"
#include "settings/scope.h"
#include "settings/text_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct loader {
    const fv_ini *ini;
    fv_curve_reader *reader;
    fv_settings *into;
    bool listed; /* the background's numbers stand in the file */
} loader;

static void replace_all(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text = to;
}

/* --fft-size and fft_size are fft-size. */
static void tidy_key(char *key)
{
    const char *start = key + strspn(key, "-");
    memmove(key, start, strlen(start) + 1);
    replace_all(key, '_', '-');
}

/* Drops quotes, and a comment after #. A file may be named "scan #2", so in a path only "# " is. */
static char *tidy_value(char *value, bool may_be_path)
{
    char *close = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (close && strchr("#", close[1 + strspn(close + 1, " \t")])) {
        *close = '\0';
        return value + 1;
    }
    char *comment = strstr(value, may_be_path ? " # " : "#");
    if (comment)
        *comment = '\0';
    return fv_text_trim(value);
}

/* 0,5 can mean one thing only, and so can the list 4,5;-1,5. 76,000 stays, and is refused. */
static void tidy_decimal_commas(char *value, fv_option_kind kind)
{
    if (kind == FV_OPTION_LIST && strchr(value, ';')) {
        replace_all(value, ',', '.');
        replace_all(value, ';', ',');
    } else if (kind == FV_OPTION_REAL || kind == FV_OPTION_PAIR) {
        for (char *comma = value; (comma = strchr(comma, ',')); comma++)
            if (*value == '0' || strspn(comma + 1, "0123456789") != 3)
                *comma = '.';
    }
}

static fv_status set_listed_curve(const fv_ini *ini, fv_settings *s, const char *key, char *numbers,
                                  fv_error *e)
{
    fv_table table;
    char name[FV_PATH_MAX];
    FV_TRY(fv_table_parse(numbers, key, &table, e));
    snprintf(name, sizeof name, "%s in %s", key, ini->path);
    const fv_status status =
        fv_settings_set_named_curve(s, key, name, table.values, table.samples, e);
    free(table.values);
    return status;
}

/* A curve is one of its option's words, two wavelengths, its numbers, or a file. */
static fv_status set_curve(loader *l, const fv_option *option, char *value, fv_error *e)
{
    const bool numeric = value[strspn(value, "0123456789+-.,;:eE \t")] == '\0';
    if (!*value || fv_choice_index(option->value, value) >= 0)
        return fv_settings_put(l->into, option->key, value, l->reader, e);
    if (numeric && strchr(value, ':')) {
        tidy_decimal_commas(value, FV_OPTION_PAIR);
        return fv_settings_put(l->into, option->key, value, l->reader, e);
    }
    if (numeric && strpbrk(value, ",; \t")) {
        l->listed |= strcmp(option->key, "background") == 0;
        return set_listed_curve(l->ini, l->into, option->key, value, e);
    }
    char path[FV_PATH_MAX];
    const bool foreign = fv_ini_is_foreign(value);
    fv_ini_resolve(l->ini, foreign ? fv_ini_base_name(value) : value, path);
    if (foreign)
        fv_notice(l->into, "%s: %s is a path of another system, so %s is sought as %s",
                  l->ini->path, value, option->key, path);
    return fv_settings_put(l->into, option->key, path, l->reader, e);
}

static fv_status set_entry(loader *l, fv_ini_entry *entry, fv_error *e)
{
    const fv_option *option = fv_option_find(entry->key), *scoped = fv_scope_option(entry->key);
    if (!option && !scoped)
        return fv_fail_key(entry->key, e);
    if (fv_settings_given(l->into, entry->key))
        return fv_fail(e, FV_ERR_DATA, "'%s' is given a second time; keep one", entry->key);
    if (scoped && !fv_settings_given(l->into, scoped->key))
        return fv_fail(e, FV_ERR_DATA, "'%s' is given without '%s'; remove it", entry->key,
                       scoped->key);
    const fv_option_kind kind = option ? option->kind : FV_OPTION_TEXT;
    char *value = tidy_value(entry->value, kind == FV_OPTION_CURVE);
    if (kind == FV_OPTION_CURVE)
        return set_curve(l, option, value, e);
    tidy_decimal_commas(value, kind);
    return fv_settings_put(l->into, entry->key, value, NULL, e);
}

static bool is_version(const fv_ini_entry *entry)
{
    return strcmp(entry->key, "version") == 0;
}

static fv_status check_version(fv_ini_entry *entry, fv_error *e)
{
    char *end, *text = tidy_value(entry->value, false);
    const double version = fv_real_parse(text, &end);
    if (*end || !(version >= 1) || version != floor(version))
        return fv_fail(e, FV_ERR_DATA, "version is '%.40s'; expected 1 to %d", text,
                       FV_SETTINGS_VERSION);
    if (version > FV_SETTINGS_VERSION)
        return fv_fail(e, FV_ERR_DATA,
                       "the file has format version %.40s, which is newer than the version %d that "
                       "fringeview %s reads; update fringeview",
                       text, FV_SETTINGS_VERSION, fv_version());
    return FV_OK;
}

static fv_status convert(loader *l, fv_error *e)
{
    const fv_ini *ini = l->ini;
    const fv_settings *into = l->into;
    if (ini->count == 0 && ini->title_lines > 0)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it has no 'key = value' line; check that it is a settings file",
                       ini->path);
    if (ini->count == 0)
        fv_notice(into, "%s holds no settings", ini->path);
    if (ini->title_lines > 0)
        fv_notice(into, "%s: skipped %d line%s above the first key, as a title", ini->path,
                  ini->title_lines, ini->title_lines == 1 ? "" : "s");
    /* The version comes first, since a newer file has keys that are unknown here. */
    fv_ini_entry *end = ini->entries + ini->count;
    for (fv_ini_entry *entry = ini->entries; entry < end; entry++) {
        tidy_key(entry->key);
        if (is_version(entry))
            FV_TRY(fv_ini_blame(ini, entry, check_version(entry, e), e));
    }
    /* Scopes come last, since a new value has none. */
    for (int scopes = 0; scopes < 2; scopes++)
        for (fv_ini_entry *entry = ini->entries; entry < end; entry++)
            if (!is_version(entry) && (fv_scope_option(entry->key) != NULL) == scopes)
                FV_TRY(fv_ini_blame(ini, entry, set_entry(l, entry, e), e));
    return FV_OK;
}

fv_status fv_settings_read(fv_settings *s, const char *path, fv_curve_reader *reader, fv_error *e)
{
    if (!s || !path)
        return fv_fail(e, FV_ERR_ARG, "settings or path is NULL");
    fv_settings *loaded;
    fv_ini ini;
    FV_TRY(fv_settings_create_like(s, &loaded, e));
    fv_status status = fv_ini_read(path, &ini, e);
    loader l = {&ini, reader, loaded};
    if (status == FV_OK)
        status =
            fv_octproz_wrote(&ini) ? fv_octproz_convert(&ini, reader, loaded, e) : convert(&l, e);
    fv_settings_pin_file(loaded, l.listed);
    if (status == FV_OK)
        status = fv_settings_add_input(loaded, path, e);
    if (status == FV_OK)
        status = fv_settings_merge(s, loaded, e);
    fv_ini_destroy(&ini);
    fv_settings_destroy(loaded);
    return status;
}
