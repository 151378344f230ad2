#include "text/csv.h"

#include "core/platform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void csv_release(csv *c)
{
    free(c->text);
    *c = (csv){0};
}

static void append(csv *c, const char *bytes, size_t count)
{
    if (!c->failed && count > c->room - c->length) {
        c->room = 2 * (c->length + count);
        char *grown = realloc(c->text, c->room);
        c->failed = !grown;
        c->text = grown ? grown : c->text;
    }
    if (c->failed || !count)
        return;
    memcpy(c->text + c->length, bytes, count);
    c->length += count;
}

static void start_field(csv *c, const char *with)
{
    append(c, ",", c->in_row);
    append(c, with, strlen(with));
    c->in_row = true;
}

/* A spreadsheet may be set to trim blanks, or to split at semicolons and tabs. */
void csv_text(csv *c, const char *text)
{
    const char first = text[strspn(text, " \t\r\n")];
    const bool formula = first && strchr("=+-@", first);
    const bool quoted = formula || strpbrk(text, "\",; \t\r\n");
    start_field(c, formula ? "\"'" : quoted ? "\"" : "");
    for (; *text; text++) {
        append(c, text, 1);
        append(c, text, *text == '"');
    }
    append(c, "\"", quoted);
}

void csv_number(csv *c, double value)
{
    char digits[32] = "";
    if (isfinite(value)) {
        snprintf(digits, sizeof digits, "%.9g", value);
        fv_real_format(strtod(digits, NULL), digits);
    }
    start_field(c, digits);
}

void csv_end_row(csv *c)
{
    append(c, "\r\n", 2);
    c->in_row = false;
}

void csv_heading(csv *c, const char *names)
{
    start_field(c, names);
    csv_end_row(c);
}

fv_status csv_save(const csv *c, const char *path, fv_error *e)
{
    return c->failed ? fv_fail_memory(e) : fv_file_write(path, c->text, c->length, e);
}
