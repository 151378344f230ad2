#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

void fv_describe(fv_error *e, const char *format, ...)
{
    if (!e)
        return;
    fv_error fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *e = fresh;
}
