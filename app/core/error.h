/* Filling in an fv_error. */
#ifndef FV_CORE_ERROR_H
#define FV_CORE_ERROR_H

#include "fringeview.h"

/* Exported for the viewer, which is built with the library. It is no part of the public API. */
#ifdef _WIN32
#define FV_FOR_PROGRAM __attribute__((dllexport))
#else
#define FV_FOR_PROGRAM __attribute__((visibility("default")))
#endif

#if defined(_WIN32) && !defined(__clang__) /* where "printf" is a dialect with no %zu */
#define FV_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define FV_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif
// NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers is an array too
#define FV_COUNT(array) (sizeof(array) / sizeof *(array))

/* Returns from the caller if `call` fails. */
#define FV_TRY(call)                                                                               \
    do {                                                                                           \
        const fv_status tried = (call);                                                            \
        if (tried != FV_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

/* Writes the message and gives `status`. A macro, so that static analysis sees the value. The
 * arguments may include e->message, to put words around an earlier failure. */
#define fv_fail(e, status, ...) (fv_describe(e, __VA_ARGS__), (status))
#define fv_fail_memory(e) fv_fail(e, FV_ERR_MEMORY, "out of memory; close other programs")

void fv_describe(fv_error *e, const char *format, ...) FV_PRINTF(2, 3);

#endif
