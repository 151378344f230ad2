/* cmocka, and the few checks that most tests need. */
#ifndef FV_TESTS_CHECK_H
#define FV_TESTS_CHECK_H

#include "core/error.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SKIP_EXIT_CODE 77

/* `call` reports to an fv_error named e, which these provide. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        fv_error e = {""};                                                                         \
        check_status((call), FV_OK, &e, "", __FILE__, __LINE__);                                   \
    } while (0)

#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        fv_error e = {""};                                                                         \
        check_status((call), status, &e, words, __FILE__, __LINE__);                               \
    } while (0)

/* NaN fails both. */
#define assert_at_most(value, bound) check_at_most(value, bound, #value, __FILE__, __LINE__)
#define assert_near(value, want, tolerance)                                                        \
    check_at_most(__builtin_fabs((double)(value) - (want)), tolerance, "|" #value " - " #want "|", \
                  __FILE__, __LINE__)

void check_status(fv_status got, fv_status want, const fv_error *e, const char *words,
                  const char *file, int line);
void check_at_most(double value, double bound, const char *what, const char *file, int line);

/* Settings from words such as "backend=cpu window=rect". */
fv_settings *settings_from(const char *format, ...) FV_PRINTF(1, 2);

/* For main: whether "cpu" or "cuda" is missing on this machine. Prints why. */
bool backend_is_missing(const char *backend);

/* Zeroed memory, or a failed test. */
void *allocate(size_t count, size_t size);

/* Seeded, in [0, 1). */
double random_uniform(uint64_t *state);

#endif
