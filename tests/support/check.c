#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check_status(fv_status got, fv_status want, const fv_error *e, const char *words,
                  const char *file, int line)
{
    if (got == want && strstr(e->message, words))
        return;
    print_error("status %d, \"%s\"; expected %d, \"%s\"\n", got, e->message, want, words);
    _fail(file, line);
}

void check_at_most(double value, double bound, const char *what, const char *file, int line)
{
    if (value <= bound)
        return;
    print_error("%s is %g; expected at most %g\n", what, value, bound);
    _fail(file, line);
}

fv_settings *settings_from(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fv_settings *s;
    assert_ok(fv_settings_create(&s, &e));
    char key[64], value[256];
    int used;
    for (const char *at = text; sscanf(at, " %63[^=]=%255s%n", key, value, &used) == 2; at += used)
        assert_ok(fv_settings_set(s, key, value, &e));
    return s;
}

bool backend_is_missing(const char *backend)
{
    fv_cuda_info info;
    fv_error e;
    if (strcmp(backend, "cpu") == 0 || fv_cuda_query(&info, &e) != FV_ERR_UNAVAILABLE)
        return false;
    printf("skipped: %s\n", e.message);
    return true;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        abort();
    return memory;
}

double random_uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-53;
}
