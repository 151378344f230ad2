#include "io/text_table.h"

#include "core/error.h"
#include "core/platform.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define BLANKS " \t\"'[]" /* quotes and brackets say nothing about the numbers within them */

/* ---- What a comma means ---- */

/* What the rows of numbers show. */
typedef struct clues {
    size_t rows;
    size_t counted_rows; /* from the first on, that start with their own index and a comma */
    bool point, semicolon;
    bool blank_between; /* two numbers with only blanks between them */
    bool many_commas;   /* in one row */
    bool comma_in_number;
    bool leading_zero; /* after a comma, as in 1,05 */
    bool not_grouping; /* some comma cannot be the one of 1,234 */
    long first_index;
} clues;

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

static bool could_group_thousands(const char *row, const char *comma)
{
    const char *start = comma;
    while (start > row && is_digit(start[-1]))
        start--;
    return comma - start <= 3 && *start != '0' && strspn(comma + 1, DIGITS) == 3;
}

static void study_row(const char *row, size_t length, clues *c)
{
    size_t commas = 0;
    for (const char *at = row + 1; at < row + length; at++) {
        if (*at == ',' && is_digit(at[-1]) && is_digit(at[1])) {
            c->comma_in_number = true;
            c->leading_zero |= at[1] == '0' && is_digit(at[2]);
            c->not_grouping |= !could_group_thousands(row, at);
        }
        commas += *at == ',' && at + 1 < row + length;
        if (is_digit(at[-1]) && (*at == ' ' || *at == '\t')) {
            const char next = at[strspn(at, " \t")];
            c->blank_between |= is_digit(next) || next == '-' || next == '+';
        }
    }
    c->many_commas |= commas > 1;
    c->point |= memchr(row, '.', length) != NULL;
    c->semicolon |= memchr(row, ';', length) != NULL;

    char *end;
    const long index = strtol(row, &end, 10);
    if (c->rows == 0)
        c->first_index = index == 1;
    if (c->counted_rows == c->rows && *end == ',' && index == c->first_index + (long)c->rows)
        c->counted_rows++;
    c->rows++;
}

static clues study(const char *text)
{
    clues c = {0};
    for (const char *row = text; *row; row += *row == '\n') {
        row += strspn(row, BLANKS ",");
        const size_t length = strcspn(row, "\n");
        if (strspn(row, DIGITS BLANKS "+-.,;eE") == length && strcspn(row, DIGITS "\n") < length)
            study_row(row, length, &c);
        row += length;
    }
    return c;
}

static fv_status find_decimal_comma(const char *text, const char *name, bool *decimal, fv_error *e)
{
    const clues c = study(text);
    const bool indexed = c.counted_rows >= FV_MIN_SAMPLES && !c.leading_zero;
    *decimal = c.comma_in_number &&
               (c.semicolon || (!c.point && (c.blank_between || !(c.many_commas || indexed))));
    if (*decimal && !c.semicolon && !c.not_grouping)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: its commas could mark decimals or thousands, as in 1,234; save it with "
                       "decimal points and no thousands separator",
                       name);
    if (*decimal && c.point)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: its numbers have both points and commas; save it with one decimal mark "
                       "and no thousands separator",
                       name);
    return FV_OK;
}

/* ---- Rows ---- */

typedef struct parser {
    const char *name;
    bool decimal_comma;
    double *values;
    size_t count, capacity;
    size_t rows, columns;
    size_t line;        /* of the file, from 1 */
    size_t footer_line; /* the first row of words after the numbers, or 0 */
} parser;

static fv_status push(parser *p, double value, fv_error *e)
{
    if (p->count == p->capacity) {
        const size_t capacity = p->capacity ? 2 * p->capacity : 1024;
        double *values = realloc(p->values, capacity * sizeof *values);
        if (!values)
            return fv_fail_memory(e);
        p->values = values;
        p->capacity = capacity;
    }
    p->values[p->count++] = value;
    return FV_OK;
}

/* A spreadsheet that separates by commas puts quotes around a number with a decimal comma. */
static void commas_to_points(char *row, bool everywhere)
{
    bool quoted = false;
    for (char *at = row; *at; at++) {
        quoted ^= *at == '"';
        if (*at == ',' && is_digit(at[1]) && at > row && is_digit(at[-1]) &&
            (everywhere || (quoted && !could_group_thousands(row, at))))
            *at = '.';
    }
}

/* Appends the row's numbers. *fault is the first field that is none, or NULL. */
static fv_status push_fields(parser *p, const char *row, const char **fault, fv_error *e)
{
    const char *at = row + strspn(row, BLANKS ",;");
    while (at[strspn(at, BLANKS ",;")]) {
        char *end;
        const double value = fv_real_parse(at, &end);
        if (end == at || !strchr(BLANKS ",;", *end)) {
            *fault = at;
            return FV_OK;
        }
        FV_TRY(push(p, value, e));
        at = end + strspn(end, BLANKS);
        if (*at == ',' || *at == ';')
            at += 1 + strspn(at + 1, BLANKS);
    }
    *fault = NULL;
    return FV_OK;
}

/* Words may stand above the numbers, in a comment, or below them if they hold no digit. */
static fv_status skip_words(parser *p, const char *row, const char *fault, fv_error *e)
{
    if (p->rows == 0 || ((*row == '#' || *row == '%') && strchr(" \t", row[1])))
        return FV_OK;
    const int length = (int)strcspn(fault, ",;\t");
    if (length == 0)
        return fv_fail(e, FV_ERR_DATA, "%s: line %zu has an empty field; fill it in", p->name,
                       p->line);
    if (strpbrk(row, DIGITS))
        return fv_fail(e, FV_ERR_DATA, "%s: line %zu has '%.*s', which is not a number; correct it",
                       p->name, p->line, length < 40 ? length : 40, fault);
    if (!p->footer_line)
        p->footer_line = p->line;
    return FV_OK;
}

static fv_status take_row(parser *p, char *row, fv_error *e)
{
    const size_t before = p->count;
    const char *fault;
    commas_to_points(row, p->decimal_comma);
    FV_TRY(push_fields(p, row, &fault, e));
    if (fault) {
        p->count = before;
        return skip_words(p, row, fault, e);
    }
    const size_t columns = p->count - before;
    if (columns == 0)
        return FV_OK;
    if (p->footer_line)
        return fv_fail(e, FV_ERR_DATA, "%s: line %zu has words among the numbers; correct it",
                       p->name, p->footer_line);
    if (p->rows == 1 && p->columns == 1 && columns == 2) {
        /* A lone number above index and value is a title, such as the 0 that pandas writes. */
        memmove(p->values, p->values + 1, --p->count * sizeof *p->values);
        p->rows = 0;
    }
    if (p->rows > 0 && columns != p->columns)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: line %zu has %zu numbers, but the rows above it have %zu; correct it",
                       p->name, p->line, columns, p->columns);
    p->columns = columns;
    p->rows++;
    return FV_OK;
}

/* ---- Indices ---- */

/* How many values, `stride` apart, count up by one from 0 or 1. */
static size_t count_indices(const double *values, size_t count, size_t stride)
{
    const double first = values[0] == 1;
    size_t i = 0;
    while (i < count && values[i * stride] == first + (double)i)
        i++;
    return i;
}

static void drop_first_column(parser *p)
{
    p->columns--;
    for (size_t row = 0; row < p->rows; row++)
        memmove(p->values + row * p->columns, p->values + row * (p->columns + 1) + 1,
                p->columns * sizeof *p->values);
}

static fv_status drop_indices(parser *p, fv_error *e)
{
    if (p->rows == 1 || p->columns == 1)
        return FV_OK;
    if (p->columns >= FV_MIN_SAMPLES && count_indices(p->values, p->columns, 1) == p->columns) {
        p->rows--;
        memmove(p->values, p->values + p->columns, p->rows * p->columns * sizeof *p->values);
        return FV_OK;
    }
    const size_t indices = count_indices(p->values, p->rows, p->columns);
    if (indices == p->rows && (p->columns == 2 || p->rows >= FV_MIN_SAMPLES))
        drop_first_column(p);
    else if (p->columns == 2)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: the first of its two columns is no index, since row %zu of the numbers "
                       "starts with %g; count up by 1 from 0, or keep only the column of values",
                       p->name, indices + 1, p->values[2 * indices]);
    if (p->columns > 1 && p->columns < FV_MIN_SAMPLES)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it has %zu columns of values; keep only the one that you mean", p->name,
                       p->columns);
    return FV_OK;
}

static fv_status parse(parser *p, char *text, fv_error *e)
{
    FV_TRY(find_decimal_comma(text, p->name, &p->decimal_comma, e));
    for (char *row; (row = fv_text_next_line(&text));) {
        p->line++;
        FV_TRY(take_row(p, fv_text_trim(row), e));
    }
    if (p->rows == 0 || !p->values)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it is text with no row of numbers; expected one row, one column, or "
                       "index and value",
                       p->name);
    return drop_indices(p, e);
}

fv_status fv_table_parse(char *text, const char *name, fv_table *out, fv_error *e)
{
    parser p = {.name = name};
    const fv_status status = parse(&p, text, e);
    if (status != FV_OK) {
        free(p.values);
        *out = (fv_table){0};
        return status;
    }
    *out =
        p.columns == 1 ? (fv_table){1, p.rows, p.values} : (fv_table){p.rows, p.columns, p.values};
    return FV_OK;
}

fv_status fv_table_read(const char *path, fv_table *out, fv_error *e)
{
    char *text;
    *out = (fv_table){0};
    FV_TRY(fv_text_read(path, &text, e));
    const fv_status status = fv_table_parse(text, path, out, e);
    free(text);
    return status;
}
