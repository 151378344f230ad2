/* Which files the names on a command line stand for. */
#include "io/formats/formats.h"
#include "settings/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_KINDS 64
#define DIGITS "0123456789"

typedef struct listing {
    const char *folder;
    fv_paths files;
} listing;

bool fv_is_companion(const char *name)
{
    static const char *const endings[] = {".ini", "_meta.txt", "thumbs.db", "~"};
    for (size_t i = 0; i < FV_COUNT(endings); i++)
        if (fv_name_ends(name, endings[i]))
            return true;
    return name[0] == '.' || fv_name_starts(name, "raw_bg_");
}

static fv_status list_entry(void *user, const char *name, fv_error *e)
{
    listing *l = user;
    char path[FV_PATH_MAX];
    fv_path_join(l->folder, name, path);
    if (fv_is_companion(name) || fv_path_kind_of(path) == FV_PATH_FOLDER)
        return FV_OK;
    return fv_paths_add(&l->files, path, e);
}

/* Files of one kind share the first letters of their ending, as .tif and .TIFF do. An ending that
 * is a number counts as none. */
typedef struct kind {
    char ending[5];
    int64_t bytes;
} kind;

static kind kind_of(const char *path)
{
    kind k = {"", 0};
    const char *dot = fv_path_ending(path);
    if (*dot && dot[1 + strspn(dot + 1, DIGITS)])
        snprintf(k.ending, sizeof k.ending, "%s", dot);
    return k;
}

static bool same_kind(kind a, kind b)
{
    return strlen(a.ending) == strlen(b.ending) && fv_name_starts(a.ending, b.ending);
}

/* The kind that holds the most bytes of spectra. */
static kind main_kind(const fv_paths *files)
{
    kind kinds[MAX_KINDS] = {0};
    size_t count = 0, best = 0;
    for (size_t i = 0; i < files->count; i++) {
        const kind mine = kind_of(files->at[i]);
        size_t k = 0;
        while (k < count && !same_kind(kinds[k], mine))
            k++;
        if (k == MAX_KINDS || fv_path_holds_images(files->at[i]))
            continue;
        if (k == count)
            kinds[count++] = mine;
        kinds[k].bytes += fv_path_bytes(files->at[i]);
        best = kinds[k].bytes > kinds[best].bytes ? k : best;
    }
    return count ? kinds[best] : kind_of(files->at[0]);
}

/* Adds the folder's files of its main kind. Finished images stay only if there is nothing else,
 * so that opening them says what they are. */
static fv_status add_frames(fv_paths *list, const listing *l, const fv_settings *settings,
                            fv_error *e)
{
    const kind wanted = main_kind(&l->files);
    const size_t before = list->count;
    const char *stray = NULL;
    for (size_t i = 0; i < l->files.count; i++) {
        const char *path = l->files.at[i];
        if (same_kind(kind_of(path), wanted) && !fv_path_holds_images(path))
            FV_TRY(fv_paths_add(list, path, e));
        else
            stray = path;
    }
    if (list->count == before)
        return fv_paths_add(list, l->files.at[0], e);
    if (stray)
        fv_notice(settings,
                  "%s: left out %zu of its %zu files, such as %s, which are of another kind; to "
                  "choose, name the files",
                  l->folder, l->files.count - (list->count - before), l->files.count,
                  fv_path_name(stray));
    return FV_OK;
}

/* Two names that differ in one number alone. */
typedef struct step {
    int64_t from, to;
    int at, digits; /* of the first name's number */
} step;

static bool step_between(const char *a, const char *b, step *out)
{
    int at = 0;
    while (a[at] && a[at] == b[at])
        at++;
    while (at > 0 && strchr(DIGITS, a[at - 1]))
        at--;
    const size_t a_digits = strspn(a + at, DIGITS), b_digits = strspn(b + at, DIGITS);
    *out = (step){strtoll(a + at, NULL, 10), strtoll(b + at, NULL, 10), at, (int)a_digits};
    return a_digits && b_digits && a_digits < 10 && b_digits < 10 &&
           strcmp(a + at + a_digits, b + at + b_digits) == 0;
}

static void name_between(const char *a, const step *s, int64_t number, char out[FV_PATH_MAX])
{
    snprintf(out, FV_PATH_MAX, "%.*s%0*" PRId64 "%s", s->at, a, s->digits, number,
             a + s->at + s->digits);
}

/* Looks for a few holes in the numbers of the files from `first` on. Wasatch numbers every frame,
 * so there a hole is a missing frame. Elsewhere it may be meant, and gets a notice. */
static fv_status mind_holes(fv_paths *list, size_t first, const fv_settings *settings, fv_error *e)
{
    const size_t end = list->count;
    int64_t holes = 0;
    step s;
    for (size_t i = first + 1; i < end; i++)
        if (step_between(list->at[i - 1], list->at[i], &s) && s.to > s.from)
            holes += s.to - s.from - 1;
    if (2 * holes > (int64_t)(end - first))
        return FV_OK;
    for (size_t i = first + 1; i < end; i++) {
        const char *before = list->at[i - 1];
        if (!step_between(before, list->at[i], &s))
            continue;
        for (int64_t number = s.from + 1; number < s.to; number++) {
            char missing[FV_PATH_MAX];
            name_between(before, &s, number, missing);
            if (!fv_wasatch_names(before)) {
                fv_notice(settings,
                          "%s is missing from the numbered files (%" PRId64 " in all); the frames "
                          "are counted without them",
                          missing, holes);
                return FV_OK;
            }
            FV_TRY(fv_paths_add(list, missing, e));
        }
    }
    return FV_OK;
}

static fv_status add_folder(fv_paths *list, const char *folder, const fv_settings *settings,
                            fv_error *e)
{
    const size_t first = list->count;
    listing l = {.folder = folder};
    fv_status status = fv_folder_visit(folder, list_entry, &l, e);
    if (status == FV_OK && l.files.count == 0)
        status = fv_fail(e, FV_ERR_DATA,
                         "%s: the folder is empty of recordings; name a file, or the folder that "
                         "holds the frames",
                         folder);
    if (status == FV_OK) {
        qsort(l.files.at, l.files.count, sizeof *l.files.at, fv_natural_order);
        status = add_frames(list, &l, settings, e);
    }
    fv_paths_clear(&l.files);
    return status == FV_OK ? mind_holes(list, first, settings, e) : status;
}

/* A pattern such as scan* also matches companions. They count only when nothing else is named. */
static bool names_frames(const char *const *named, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!fv_is_companion(fv_path_name(named[i])))
            return true;
    return false;
}

fv_status fv_paths_expand(fv_paths *list, const char *const *named, size_t count,
                          const fv_settings *settings, fv_error *e)
{
    const bool has_frames = names_frames(named, count);
    for (size_t i = 0; i < count; i++) {
        const fv_path_kind found = fv_path_kind_of(named[i]);
        char header[FV_PATH_MAX];
        if (found == FV_PATH_MISSING)
            return fv_fail(e, FV_ERR_FILE,
                           "%s: cannot open it: No such file or directory; check the path, and the "
                           "permissions of its folder",
                           named[i]);
        if (found == FV_PATH_FOLDER && fv_thorlabs_header_in(named[i], header))
            FV_TRY(fv_paths_add(list, header, e));
        else if (found == FV_PATH_FOLDER)
            FV_TRY(add_folder(list, named[i], settings, e));
        else if (!has_frames || !fv_is_companion(fv_path_name(named[i])))
            FV_TRY(fv_paths_add(list, named[i], e));
    }
    qsort(list->at, list->count, sizeof *list->at, fv_natural_order);
    return FV_OK;
}
