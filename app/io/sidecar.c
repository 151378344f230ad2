#include "io/sidecar.h"

#include "fringeview.h"
#include "settings/scope.h"
#include "settings/settings.h"

#include <math.h>
#include <string.h>

#define SAME_SPACING 1e-4 /* relative; below it, only the rounding differs */

fv_status fv_sidecar_load(const char *name, const fv_paths *files, fv_settings *into, fv_error *e)
{
    char path[FV_PATH_MAX];
    if (!fv_path_sibling(name, strlen(name) - fv_path_trimmed(name), FV_SIDECAR_ENDING, path) &&
        !fv_path_sibling(files->at[0], 0, FV_SIDECAR_ENDING, path))
        return FV_OK;
    fv_notice(into, "using the settings in %s", path);
    return fv_settings_load(into, path, e);
}

static bool agree(const fv_option *option, const fv_settings *own, const fv_settings *used)
{
    const double a = fv_settings_number(own, option->key),
                 b = fv_settings_number(used, option->key);
    return option->kind == FV_OPTION_REAL ? fabs(a - b) <= SAME_SPACING * a
                                          : fv_settings_same_value(own, used, option->key);
}

static const char *shown(const fv_settings *s, const char *key)
{
    return *fv_settings_text(s, key) ? fv_settings_text(s, key) : "none";
}

/* A key that is left out says nothing, unless no header could give it either. */
static bool speaks_of(const fv_option *option, const fv_settings *own)
{
    if (fv_scope_is_weak(fv_settings_stated_scope(own, option->key)))
        return false;
    return fv_settings_given(own, option->key) ||
           fv_choice_index("shift|channels|transpose", option->key) >= 0;
}

fv_status fv_file_compare(const char *path, const fv_settings *own, const fv_settings *used,
                          const fv_settings *given, fv_settings *told, fv_error *e)
{
    const fv_option *option;
    for (size_t i = 0; (option = fv_option_at(i)); i++) {
        const char *key = option->key;
        const bool resamples = fv_option_resamples(option);
        if (!speaks_of(option, own) || fv_settings_given(given, key) ||
            (resamples ? fv_settings_resampling(given) || fv_settings_resampling(told)
                       : fv_settings_given(told, key)) ||
            agree(option, own, used))
            continue;
        if (option->group == FV_GROUP_LAYOUT)
            return fv_fail(e, FV_ERR_DATA,
                           "%s: its %s is %s, but the files are read with %s; name only the files "
                           "of one recording, or settle it with --%s",
                           path, key, shown(own, key), shown(used, key), key);
        if (fv_option_subject(option) > FV_SUBJECT_SCAN)
            continue;
        if (option->kind == FV_OPTION_CURVE)
            fv_notice(used,
                      "%s has another %s than the one that serves all frames; open it alone "
                      "to use its own",
                      path, key);
        else
            fv_notice(used,
                      "%s has a %s of %s, but %s serves all frames; open it alone to use its "
                      "own, or give --%s",
                      path, key, shown(own, key), shown(used, key), key);
        FV_TRY(fv_settings_copy_value(told, own, key, e));
    }
    return FV_OK;
}

/* The layout in force, also where a header has given it. */
static fv_status state_layout(const fv_source *source, fv_settings *s, fv_error *e)
{
    const fv_shape *shape = &source->info.shape;
    const int samples = shape->samples / fv_settings_int(s, "channels");
    const struct {
        const char *key;
        double value;
    } sizes[] = {{"samples", samples},
                 {"lines", shape->lines},
                 {"background-lines", shape->background_lines},
                 {"type", shape->type},
                 {"big-endian", source->big_endian}};
    for (size_t i = 0; i < FV_COUNT(sizes); i++)
        FV_TRY(fv_settings_set_numbers(s, sizes[i].key, &sizes[i].value, 1, e));
    return FV_OK;
}

static fv_status compare_sidecar(const char *path, const fv_settings *used,
                                 const fv_settings *given, fv_settings *told, fv_error *e)
{
    fv_settings *own;
    FV_TRY(fv_settings_create(&own, e));
    fv_status status = fv_settings_load(own, path, e);
    if (status == FV_OK)
        status = fv_file_compare(path, own, used, given, told, e);
    fv_settings_destroy(own);
    return status;
}

static bool is_loaded(const fv_settings *s, const char *path)
{
    const char *input;
    for (size_t i = 0; (input = fv_settings_input(s, i)); i++)
        if (strcmp(input, path) == 0)
            return true;
    return false;
}

fv_status fv_sidecars_compare(const fv_paths *files, const fv_source *source,
                              const fv_settings *used, const fv_settings *given, fv_paths *inputs,
                              fv_error *e)
{
    fv_settings *stated = NULL, *told = NULL;
    fv_status status = fv_settings_copy(used, &stated, e);
    if (status == FV_OK)
        status = state_layout(source, stated, e);
    if (status == FV_OK)
        status = fv_settings_create(&told, e);
    for (size_t i = 0; status == FV_OK && i < files->count; i++) {
        char path[FV_PATH_MAX];
        if (!fv_path_sibling(files->at[i], 0, FV_SIDECAR_ENDING, path) || is_loaded(used, path))
            continue;
        status = compare_sidecar(path, stated, given, told, e);
        if (status == FV_OK)
            status = fv_paths_add(inputs, path, e);
    }
    fv_settings_destroy(stated);
    fv_settings_destroy(told);
    return status;
}
