#include "io/paths.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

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

/* Not tolower, whose answer depends on the locale. */
static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (unsigned char)c;
}

/* Compares the runs of digits at *a and *b, and steps past them. */
static int compare_numbers(const char **a, const char **b)
{
    const char *first = *a + strspn(*a, "0"), *second = *b + strspn(*b, "0");
    const size_t first_digits = strspn(first, DIGITS), second_digits = strspn(second, DIGITS);
    *a = first + first_digits;
    *b = second + second_digits;
    if (first_digits != second_digits)
        return first_digits < second_digits ? -1 : 1;
    return strncmp(first, second, first_digits);
}

int fv_natural_compare(const char *a, const char *b)
{
    const char *x = a, *y = b;
    int order = 0;
    while (order == 0 && *x && *y)
        order = *x >= '0' && *x <= '9' && *y >= '0' && *y <= '9' ? compare_numbers(&x, &y)
                                                                 : lower(*x++) - lower(*y++);
    if (order == 0)
        order = lower(*x) - lower(*y);
    return order ? order : strcmp(a, b);
}

int fv_name_compare(const char *a, const char *b)
{
    while (*a && lower(*a) == lower(*b)) {
        a++;
        b++;
    }
    return lower(*a) - lower(*b);
}

bool fv_name_starts(const char *text, const char *start)
{
    while (*start && lower(*text) == lower(*start)) {
        text++;
        start++;
    }
    return *start == '\0';
}

bool fv_name_ends(const char *text, const char *ending)
{
    const size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && fv_name_starts(text + length - ending_length, ending);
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
