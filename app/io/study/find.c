/* Which recordings the names on a command line stand for, when each is exported alone. */
#include "io/formats/formats.h"
#include "io/study/parts.h"

#include <stdlib.h>
#include <string.h>

#define MOST_TRIES 4
#define DIGITS "0123456789"
#define ENDINGS ".raw|.bin|.dat|.oct|.npy|.npz|.mat|.h5|.hdf5|.tif|.tiff|.gz"

typedef struct search {
    fv_study *study;
    const fv_study_params *params;
    const char *folder; /* that is being listed */
    size_t left_out;
    char example[FV_PATH_MAX];
} search;

static void leave_out(search *s, const char *path)
{
    if (s->left_out++ == 0)
        snprintf(s->example, sizeof s->example, "%s", path);
}

/* A curve or a background that the settings were read from. */
static bool serves_settings(const search *s, const char *path)
{
    const char *input;
    for (size_t i = 0; (input = fv_settings_input(s->params->settings, i)); i++)
        if (fv_path_same(input, path))
            return true;
    return false;
}

/* A numbered picture has no settings file of its own name. */
static bool is_export(const char *path)
{
    return fv_path_holds_images(path) ||
           (fv_name_ends(path, ".png") && fv_path_kind_of(path) == FV_PATH_FILE);
}

static bool differ_in_numbers_alone(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, DIGITS);
        b += strspn(b, DIGITS);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static bool are_numbered_frames(const search *s, const fv_paths *files)
{
    for (size_t i = 1; i < files->count; i++)
        if (!differ_in_numbers_alone(files->at[0], files->at[i]))
            return false;
    fv_recording *first = NULL; /* that is not damaged */
    for (size_t i = 0; !first && files->count > 1 && i < files->count && i < MOST_TRIES; i++)
        first = fv_study_open(s->study, files->at[i]);
    const bool one_each = first && fv_recording_info(first)->frames == 1;
    fv_recording_destroy(first);
    return one_each;
}

/* `files` are those that the folder would be opened with. Numbered files of one frame each may as
 * well be a study of single B-scans, and that is what they are if there is nothing else. */
static bool is_one_recording(const search *s, const char *folder, const fv_paths *files, bool alone)
{
    char path[FV_PATH_MAX];
    if (files->count == 0 || is_export(files->at[0]))
        return false;
    if (fv_thorlabs_header_in(folder, path) || fv_wasatch_names(files->at[0]) ||
        fv_path_sibling(folder, 0, FV_SIDECAR_ENDING, path))
        return true;
    if (alone || !are_numbered_frames(s, files))
        return false;
    fv_notice(
        s->params->settings,
        "%s: its %zu numbered files are taken as the frames of one recording; to export each, "
        "name them",
        folder, files->count);
    return true;
}

/* The files of its main kind; none if it cannot be read. */
static fv_paths list_frames(const search *s, const char *folder)
{
    fv_paths files = {0};
    fv_paths_expand(&files, &folder, 1, s->study->quiet, NULL);
    return files;
}

static bool is_recording_within(const search *s, const char *path)
{
    if (fv_path_kind_of(path) != FV_PATH_FOLDER)
        return fv_choice_index(ENDINGS, fv_path_ending(path)) >= 0 && !is_export(path) &&
               !serves_settings(s, path);
    fv_paths files = list_frames(s, path);
    const bool is_one = is_one_recording(s, path, &files, false);
    fv_paths_clear(&files);
    return is_one;
}

static bool takes_the_outputs(const search *s, const char *folder)
{
    const size_t length = strlen(folder);
    const char *pattern = s->params->pattern;
    return strncmp(pattern, folder, length) == 0 && fv_path_is_separator(pattern[length]);
}

static fv_status look_at_entry(void *user, const char *name, fv_error *e)
{
    search *s = user;
    char path[FV_PATH_MAX];
    fv_path_join(s->folder, name, path);
    if (fv_is_companion(name) || takes_the_outputs(s, path))
        return FV_OK;
    if (is_recording_within(s, path))
        return fv_paths_add(&s->study->recordings, path, e);
    leave_out(s, path);
    return FV_OK;
}

/* If no name in it is known for a recording's, those of its main kind are tried. A folder with none
 * of those either stays in the study, to fail there with its cause. */
static fv_status add_within(search *s, const char *folder, const fv_paths *files, fv_error *e)
{
    fv_paths *found = &s->study->recordings;
    const size_t before = found->count, left_out = s->left_out;
    s->folder = folder;
    if (fv_folder_visit(folder, look_at_entry, s, e) == FV_ERR_MEMORY)
        return FV_ERR_MEMORY;
    if (found->count > before) {
        qsort(found->at + before, found->count - before, sizeof *found->at, fv_natural_order);
        return FV_OK;
    }
    if (files->count && (is_export(files->at[0]) || serves_settings(s, files->at[0])))
        return FV_OK;
    if (s->params->count > 1 && takes_the_outputs(s, folder))
        return FV_OK;
    s->left_out = left_out;
    for (size_t i = 0; i < files->count; i++)
        FV_TRY(fv_paths_add(found, files->at[i], e));
    return files->count ? FV_OK : fv_paths_add(found, folder, e);
}

static fv_status add_folder(search *s, const char *folder, fv_error *e)
{
    fv_paths files = list_frames(s, folder);
    const fv_status status = is_one_recording(s, folder, &files, s->params->count == 1)
                                 ? fv_paths_add(&s->study->recordings, folder, e)
                                 : add_within(s, folder, &files, e);
    fv_paths_clear(&files);
    return status;
}

static fv_status add_named(search *s, const char *named, fv_error *e)
{
    char path[FV_PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)fv_path_trimmed(named), named);
    const fv_path_kind kind = fv_path_kind_of(path);
    if (kind == FV_PATH_FOLDER)
        return add_folder(s, path, e);
    if (kind == FV_PATH_FILE && fv_is_companion(fv_path_name(path)))
        return FV_OK;
    if (kind != FV_PATH_FILE || !is_export(path))
        return fv_paths_add(&s->study->recordings, path, e);
    leave_out(s, path);
    return FV_OK;
}

fv_status fv_study_find(fv_study *study, const fv_study_params *p, fv_error *e)
{
    search s = {study, p};
    for (size_t i = 0; i < p->count; i++)
        FV_TRY(add_named(&s, p->named[i], e));
    if (s.left_out)
        fv_notice(p->settings,
                  "left out %zu of the names, such as %s, which look like no raw recording; to "
                  "choose, name the files",
                  s.left_out, s.example);
    if (study->recordings.count == 0)
        return fv_fail(e, FV_ERR_DATA, "%s: there is no recording to export; name the raw files",
                       p->named[0]);
    return FV_OK;
}
