#include "view/model/memory.h"

#include "core/error.h"
#include "core/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define RECENT_ENDING ".recent" /* holds paths, each ended by a NUL, which no name contains */
#define TUNING_ENDING ".tuning"
#define HASH_DIGITS 16
#define MOST_KEPT 30 /* of each kind */
#define MOST_LIST_BYTES (4 << 20)

/* FNV-1a. */
uint64_t memory_hash(uint64_t hash, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* ---- Lists of paths ---- */

char **paths_copy(const char *const *paths, size_t count)
{
    size_t bytes = (count + 1) * sizeof(char *);
    for (size_t i = 0; i < count; i++)
        bytes += strlen(paths[i]) + 1;
    char **copy = calloc(1, bytes), *text = copy ? (char *)(copy + count + 1) : NULL;
    for (size_t i = 0; copy && i < count; text += strlen(paths[i++]) + 1)
        copy[i] = memcpy(text, paths[i], strlen(paths[i]));
    return copy;
}

size_t paths_count(char *const *paths)
{
    size_t count = 0;
    while (paths[count])
        count++;
    return count;
}

/* Of all their text, which lies in one piece. */
static size_t text_bytes(char *const *paths)
{
    const char *last = paths[paths_count(paths) - 1];
    return (size_t)(last - paths[0]) + strlen(last) + 1;
}

static char **paths_in(const char *text, size_t bytes)
{
    size_t count = 0;
    for (size_t i = 0; i < bytes; i++)
        count += !text[i];
    char **paths =
        *text && !text[bytes - 1] ? calloc(1, (count + 1) * sizeof *paths + bytes) : NULL;
    char *next = paths ? memcpy(paths + count + 1, text, bytes) : NULL;
    for (size_t i = 0; paths && i < count; next += strlen(next) + 1)
        paths[i++] = next;
    return paths;
}

/* A link keeps its name, since the settings that go with it lie beside it. */
static bool make_absolute(const char *path, char out[FV_PATH_MAX])
{
    char folder[FV_PATH_MAX], absolute[FV_PATH_MAX];
    if (fv_path_kind_of(path) == FV_PATH_FOLDER)
        return fv_path_absolute(path, out);
    fv_path_beside(path, ".", folder);
    return fv_path_absolute(folder, absolute) && fv_path_join(absolute, fv_path_name(path), out);
}

char **paths_absolute(const char *const *paths, size_t count)
{
    char *text = NULL, path[FV_PATH_MAX];
    size_t bytes = 0, done = 0;
    for (; done < count && make_absolute(paths[done], path); done++) {
        char *more = realloc(text, bytes + strlen(path) + 1);
        if (!more)
            break;
        text = more;
        memcpy(text + bytes, path, strlen(path) + 1);
        bytes += strlen(path) + 1;
    }
    char **absolute = count && done == count ? paths_in(text, bytes) : NULL;
    free(text);
    return absolute;
}

/* ---- The folder ---- */

static void name_file(const char *folder, uint64_t hash, const char *ending, char out[FV_PATH_MAX])
{
    char name[2 * HASH_DIGITS];
    snprintf(name, sizeof name, "%0*" PRIx64 "%s", HASH_DIGITS, hash, ending);
    fv_path_join(folder, name, out);
}

static uint64_t hash_of(char *const *paths)
{
    return memory_hash(MEMORY_HASH_START, paths[0], text_bytes(paths));
}

/* The files of one kind, the latest first. */
typedef struct shelf {
    const char *folder, *ending;
    struct {
        uint64_t hash;
        int64_t time;
    } at[MOST_KEPT + 1];
    int count;
} shelf;

static fv_status shelve(void *user, const char *name, fv_error *e)
{
    (void)e;
    shelf *s = user;
    char path[FV_PATH_MAX];
    int64_t bytes, time;
    if (strspn(name, "0123456789abcdef") != HASH_DIGITS ||
        strcmp(name + HASH_DIGITS, s->ending) != 0 || !fv_path_join(s->folder, name, path) ||
        !fv_path_stamp(path, &bytes, &time))
        return FV_OK;
    int i = s->count;
    for (; i > 0 && s->at[i - 1].time < time; i--)
        s->at[i] = s->at[i - 1];
    s->at[i].hash = strtoull(name, NULL, 16);
    s->at[i].time = time;
    if (s->count < MOST_KEPT) {
        s->count++;
    } else {
        name_file(s->folder, s->at[MOST_KEPT].hash, s->ending, path);
        fv_path_remove(path);
    }
    return FV_OK;
}

/* Removes those for which it has no room. */
static shelf tidy(const char *folder, const char *ending)
{
    shelf s = {folder, ending};
    fv_folder_visit(folder, shelve, &s, &(fv_error){""});
    return s;
}

/* ---- Recent recordings ---- */

fv_status memory_note(const char *folder, char *const *paths, fv_error *e)
{
    char path[FV_PATH_MAX];
    name_file(folder, hash_of(paths), RECENT_ENDING, path);
    FV_TRY(fv_folder_make(folder, e));
    FV_TRY(fv_file_write(path, paths[0], text_bytes(paths), e));
    tidy(folder, RECENT_ENDING);
    return FV_OK;
}

void memory_forget(const char *folder, char *const *paths)
{
    char path[FV_PATH_MAX];
    name_file(folder, hash_of(paths), RECENT_ENDING, path);
    fv_path_remove(path);
}

/* NULL for a file that is gone or damaged. */
static char **read_list(const char *folder, uint64_t hash)
{
    char path[FV_PATH_MAX], **paths = NULL;
    fv_file *file;
    name_file(folder, hash, RECENT_ENDING, path);
    if (fv_file_open(path, &file, NULL) != FV_OK)
        return NULL;
    const size_t bytes = (size_t)fv_file_size(file);
    char *text = bytes && bytes <= MOST_LIST_BYTES ? malloc(bytes) : NULL;
    if (text && fv_file_read(file, 0, text, bytes, NULL) == FV_OK &&
        memory_hash(MEMORY_HASH_START, text, bytes) == hash)
        paths = paths_in(text, bytes);
    free(text);
    fv_file_close(file);
    return paths;
}

int memory_recent(const char *folder, char **lists[], int most)
{
    const shelf s = tidy(folder, RECENT_ENDING);
    int count = 0;
    for (int i = 0; i < s.count && count < most; i++)
        count += (lists[count] = read_list(folder, s.at[i].hash)) != NULL;
    return count;
}

/* ---- Tuning ---- */

typedef struct stamps {
    const char *folder;
    uint64_t sum; /* which no order changes */
} stamps;

static uint64_t stamp_of(const char *path)
{
    int64_t stamp[2] = {0};
    fv_path_stamp(path, &stamp[0], &stamp[1]);
    return memory_hash(memory_hash(MEMORY_HASH_START, path, strlen(path)), stamp, sizeof stamp);
}

/* What the viewer's own keys save into a folder does not change the recording. */
static fv_status add_stamp(void *user, const char *name, fv_error *e)
{
    (void)e;
    static const char *const saved[] = {".ini", ".png", ".csv", ".mp4", ".gif"};
    stamps *s = user;
    char path[FV_PATH_MAX];
    bool counts = *name != '.' && fv_path_join(s->folder, name, path);
    for (size_t i = 0; i < FV_COUNT(saved); i++)
        counts = counts && !fv_name_ends(name, saved[i]);
    s->sum += counts ? stamp_of(path) : 0;
    return FV_OK;
}

void memory_tuning_path(const char *folder, char *const *paths, char out[FV_PATH_MAX])
{
    stamps s = {.sum = hash_of(paths)};
    for (; (s.folder = *paths); paths++)
        if (fv_path_kind_of(*paths) == FV_PATH_FOLDER)
            fv_folder_visit(*paths, add_stamp, &s, &(fv_error){""});
        else
            s.sum += stamp_of(*paths);
    name_file(folder, s.sum, TUNING_ENDING, out);
}

fv_status memory_keep_tuning(const char *folder, const char *path, const fv_settings *settings,
                             const char *comment, fv_error *e)
{
    FV_TRY(fv_folder_make(folder, e));
    FV_TRY(fv_settings_save(settings, path, comment, e));
    tidy(folder, TUNING_ENDING);
    return FV_OK;
}
