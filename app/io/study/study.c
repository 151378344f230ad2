/* A study's life, and the names of its outputs. */
#include "io/study/parts.h"
#include "io/writer.h"

#include <stdlib.h>
#include <string.h>

#define NAME "{name}"
#define FOLDER "{folder}"

static bool starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static fv_status check_pattern(const char *pattern, fv_error *e)
{
    if (!strstr(pattern, NAME) && !strstr(pattern, FOLDER))
        return fv_fail(e, FV_ERR_ARG,
                       "%s: with --each, the output needs " NAME " or " FOLDER
                       " in it, as in -o \"out/" NAME ".tif\"",
                       pattern);
    return fv_writer_check_ending(pattern, e);
}

/* The last name of the path's first `length` bytes: as typed, unless that is none, . or .. */
static void find_last_name(const char *path, size_t length, char out[FV_PATH_MAX])
{
    char typed[FV_PATH_MAX], whole[FV_PATH_MAX];
    snprintf(typed, sizeof typed, "%.*s", (int)length, path);
    typed[fv_path_trimmed(typed)] = '\0';
    const char *name = fv_path_name(typed);
    if (!name[strspn(name, ".")] && fv_path_absolute(*typed ? typed : ".", whole))
        name = fv_path_name(whole);
    snprintf(out, FV_PATH_MAX, "%s", name);
}

static void drop_ending(char *name)
{
    const char *ending = fv_path_ending(name);
    if (ending > name)
        name[ending - name] = '\0';
}

static fv_status add_output(fv_study *s, const char *pattern, const char *recording, fv_error *e)
{
    char name[FV_PATH_MAX], folder[FV_PATH_MAX], output[FV_PATH_MAX];
    find_last_name(recording, strlen(recording), name);
    find_last_name(recording, (size_t)(fv_path_name(recording) - recording), folder);
    if (fv_path_kind_of(recording) != FV_PATH_FOLDER) {
        if (fv_name_ends(name, ".gz"))
            drop_ending(name);
        drop_ending(name);
    }
    size_t used = 0;
    for (const char *at = pattern; *at;) {
        const char *field = starts(at, NAME) ? name : starts(at, FOLDER) ? folder : NULL;
        const size_t length = field ? strlen(field) : 1;
        if (used + length + sizeof FV_EXPORT_RECORD_ENDING > sizeof output)
            return fv_fail(e, FV_ERR_ARG, "%.200s: its output's path is too long; shorten -o",
                           recording);
        memcpy(output + used, field ? field : at, length);
        used += length;
        at += field ? strlen(field == name ? NAME : FOLDER) : 1;
    }
    output[used] = '\0';
    return fv_paths_add(&s->outputs, output, e);
}

static fv_status plan(fv_study *s, const fv_study_params *p, fv_error *e)
{
    FV_TRY(check_pattern(p->pattern, e));
    FV_TRY(fv_settings_copy(p->settings, &s->quiet, e));
    fv_settings_on_notice(s->quiet, NULL, NULL);
    FV_TRY(fv_study_find(s, p, e));
    s->done = calloc(s->recordings.count, sizeof *s->done);
    if (!s->done)
        return fv_fail_memory(e);
    for (size_t i = 0; i < s->recordings.count; i++) {
        FV_TRY(add_output(s, p->pattern, s->recordings.at[i], e));
        s->done[i] = p->skip_done ? fv_study_done(s, p, i) : FV_NOT_DONE;
    }
    return fv_study_check_names(s, p, e);
}

fv_status fv_study_create(const fv_study_params *params, fv_study **out, fv_error *e)
{
    *out = calloc(1, sizeof **out);
    const fv_status status = *out ? plan(*out, params, e) : fv_fail_memory(e);
    if (status != FV_OK) {
        fv_study_destroy(*out);
        *out = NULL;
    }
    return status;
}

void fv_study_destroy(fv_study *s)
{
    if (!s)
        return;
    fv_paths_clear(&s->recordings);
    fv_paths_clear(&s->outputs);
    fv_settings_destroy(s->quiet);
    free(s->done);
    free(s);
}

size_t fv_study_count(const fv_study *s)
{
    return s->recordings.count;
}

fv_study_item fv_study_at(const fv_study *s, size_t index)
{
    return (fv_study_item){s->recordings.at[index], s->outputs.at[index], s->done[index]};
}
