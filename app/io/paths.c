#include "io/paths.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

fv_status fv_paths_add(fv_paths *list, const char *path, fv_error *e)
{
    if (list->count == list->room) {
        const size_t room = 2 * list->room + 16;
        char **at = realloc(list->at, room * sizeof *at);
        if (!at)
            return fv_fail_memory(e);
        list->at = at;
        list->room = room;
    }
    const size_t bytes = strlen(path) + 1;
    char *copy = malloc(bytes);
    if (!copy)
        return fv_fail_memory(e);
    list->at[list->count++] = memcpy(copy, path, bytes);
    return FV_OK;
}

void fv_paths_clear(fv_paths *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->at[i]);
    free(list->at);
    *list = (fv_paths){0};
}

int64_t fv_path_bytes(const char *path)
{
    fv_file *file;
    const int64_t bytes = fv_file_open(path, &file, NULL) == FV_OK ? fv_file_size(file) : 0;
    fv_file_close(file);
    return bytes;
}

fv_status fv_path_read(const char *path, int64_t offset, void *into, size_t bytes, fv_error *e)
{
    fv_file *file;
    FV_TRY(fv_file_open(path, &file, e));
    const fv_status status = fv_file_read(file, offset, into, bytes, e);
    fv_file_close(file);
    return status;
}

bool fv_path_sibling(const char *path, size_t drop, const char *ending, char out[FV_PATH_MAX])
{
    const int length =
        snprintf(out, FV_PATH_MAX, "%.*s%s", (int)(strlen(path) - drop), path, ending);
    return length < FV_PATH_MAX && fv_path_kind_of(out) == FV_PATH_FILE;
}
