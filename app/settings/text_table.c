#include "settings/text_table.h"

#include "core/error.h"
#include "core/platform.h"
#include "settings/settings.h"
#include "settings/text_commas.h"
#include "settings/text_labels.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_LINE (16 * (size_t)FV_MAX_SAMPLES) /* values of a curve */

/* ---- Rows ---- */

typedef struct parser {
    const char *name;
    fv_spectra *spectra; /* NULL for a curve, which has no labels but indices */
    bool decimal_comma;
    double *values;
    size_t count, capacity;
    size_t rows, columns;
    size_t open_rows;   /* that end in a separator */
    size_t line;        /* of the file, from 1 */
    size_t footer_line; /* the first row of words after the numbers, or 0 */
    size_t zero_line;   /* a title that starts like the row of index 0, or 0 */
    size_t title_line;  /* the last title, and its first field that is no number */
    const char *title_fault;
    size_t spoilt_line; /* a title like a number, just above the rows: it may be their first */
    size_t empty_line;  /* the last empty row, but for blank ones above the numbers */
    size_t gap_line;    /* the last of those that a row of one number follows */
    size_t worded_rows; /* that start with a word, for which NaN stands */
    size_t worded_line; /* the last of those, and its word */
    const char *word;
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

/* Appends the row's numbers. *fault is the first field that is none, or NULL. */
static fv_status push_fields(parser *p, const char *row, const char **fault, fv_error *e)
{
    const size_t before = p->count;
    const char *at = row + strspn(row, FV_BLANKS ",;");
    while (at[strspn(at, FV_BLANKS ",;")]) {
        char *end;
        const double value = fv_real_parse(at, &end);
        if (end == at || !strchr(FV_BLANKS ",;", *end)) {
            *fault = at;
            return FV_OK;
        }
        if (!p->spectra &&
            (p->columns < FV_MIN_SAMPLES ? p->count : p->count - before) == LONGEST_LINE)
            return fv_fail(e, FV_ERR_DATA,
                           "%s: at line %zu it is far past the limit of %d samples in a line; save "
                           "a line per row",
                           p->name, p->line, FV_MAX_SAMPLES);
        FV_TRY(push(p, value, e));
        at = end + strspn(end, FV_BLANKS);
        if (*at == ',' || *at == ';')
            at += 1 + strspn(at + 1, FV_BLANKS);
    }
    *fault = NULL;
    return FV_OK;
}

static fv_status fail_field(const parser *p, size_t line, const char *field, fv_error *e)
{
    const int length = (int)strcspn(field, ",;\t");
    if (length == 0)
        return fv_fail(e, FV_ERR_DATA, "%s: line %zu has an empty field; fill it in", p->name,
                       line);
    return fv_fail(e, FV_ERR_DATA, "%s: line %zu has '%.*s', which is not a number; correct it",
                   p->name, line, length < 40 ? length : 40, field);
}

/* Finds the first numbers among the row's words, and returns how many. */
static size_t find_numbers(const char *row, double *numbers, size_t most)
{
    size_t count = 0;
    for (const char *at = row; *at && count < most; at += *at != '\0') {
        char *end;
        const size_t length = strcspn(at, FV_BLANKS ",;");
        numbers[count] = length ? fv_real_parse(at, &end) : 0;
        count += length && end == at + length;
        at += length;
    }
    return count;
}

/* Whether the row has enough numbers for a line, and they are no mere indices. */
static bool has_spectrum(const char *row)
{
    double numbers[FV_MIN_SAMPLES];
    const size_t count = find_numbers(row, numbers, FV_COUNT(numbers));
    return count == FV_COUNT(numbers) && fv_count_indices(numbers, count, 1) < count;
}

static bool is_comment(const char *row)
{
    return (*row == '#' || *row == '%') && strchr(" \t", row[1]);
}

/* Whether a title has a number, or starts as one does: also with U+2212 or in full-width type. */
static bool may_be_value(const char *row)
{
    const char *start = row + strspn(row, FV_BLANKS "+-.");
    return find_numbers(row, &(double){0}, 1) || isdigit((unsigned char)*start) ||
           strncmp(start, "\xE2\x88\x92", 3) == 0 || strncmp(start, "\xEF\xBC", 2) == 0;
}

/* Words may stand above the numbers, in a comment, or below them if they hold no digit. What a
 * spreadsheet writes for a missing number may stand nowhere. */
static fv_status skip_words(parser *p, const char *row, const char *fault, fv_error *e)
{
    if (fv_choice_index("n/a|na|#n/a|#nv|#div/0!|#value!|#ref!|#num!|#name?", fault) >= 0 &&
        (p->rows > 0 || fault == row))
        return fail_field(p, p->line, fault, e);
    if (is_comment(row))
        return FV_OK;
    if (p->rows == 0 && !has_spectrum(row)) {
        p->zero_line = *row == '0' && strchr(",; \t", row[1]) ? p->line : 0;
        p->title_line = p->line;
        p->title_fault = fault;
        p->spoilt_line = may_be_value(row) ? p->line : 0;
    } else if (strpbrk(row, FV_DIGITS)) {
        return fail_field(p, p->line, fault, e);
    } else if (!p->footer_line) {
        p->footer_line = p->line;
    }
    return FV_OK;
}

/* A row of a spectrum may start with a name or a time of day. Leaves *fault unless it does. */
static fv_status push_worded(parser *p, const char *row, const char **fault, fv_error *e)
{
    const char *rest = row + fv_label_length(row), *later;
    if (!p->spectra || *fault >= rest || is_comment(row) || !has_spectrum(rest))
        return FV_OK;
    FV_TRY(push(p, NAN, e));
    FV_TRY(push_fields(p, rest, &later, e));
    if (!later) {
        p->worded_rows++;
        p->worded_line = p->line;
        p->word = row;
    }
    *fault = later;
    return FV_OK;
}

/* The first row, if it is one short, lacks the corner above a column of labels. */
static fv_status fill_corner(parser *p, fv_error *e)
{
    FV_TRY(push(p, 0, e));
    memmove(p->values + 1, p->values, (p->count - 1) * sizeof *p->values);
    p->values[0] = NAN;
    p->columns++;
    return FV_OK;
}

static fv_status take_row(parser *p, char *row, fv_error *e)
{
    const size_t before = p->count;
    const char *fault;
    if (!fv_commas_settle(row, p->decimal_comma))
        return fv_fail(e, FV_ERR_DATA,
                       "%s: in line %zu, a comma could mark decimals or thousands; save it with "
                       "decimal points and no thousands separator",
                       p->name, p->line);
    FV_TRY(push_fields(p, row, &fault, e));
    if (fault) {
        p->count = before;
        FV_TRY(push_worded(p, row, &fault, e));
    }
    if (fault) {
        p->count = before;
        return skip_words(p, row, fault, e);
    }
    const size_t columns = p->count - before;
    if (columns == 0) {
        if (p->rows > 0 || *row)
            p->empty_line = p->line;
        return FV_OK;
    }
    if (columns == 1)
        p->gap_line = p->empty_line;
    if (p->footer_line)
        return fv_fail(e, FV_ERR_DATA, "%s: line %zu has words among the numbers; correct it",
                       p->name, p->footer_line);
    if (p->rows == 1 && columns == p->columns + 1 &&
        (columns == 2 || fv_count_indices(p->values, p->columns, 1) == p->columns)) {
        /* The titles that pandas writes above an index and values: 0, or 0, 1, 2 and so on. */
        p->zero_line = p->values[0] == 0 ? p->line - 1 : 0;
        p->spoilt_line = p->line - 1;
        p->count = columns;
        memmove(p->values, p->values + before, columns * sizeof *p->values);
        p->rows = 0;
    }
    if (p->spectra && p->rows == 1 && columns == p->columns + 1 && columns > FV_MIN_SAMPLES &&
        fv_runs_one_way(p->values, p->columns, 1))
        FV_TRY(fill_corner(p, e));
    if (p->rows > 0 && columns != p->columns)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: line %zu has %zu numbers, but the rows above it have %zu; correct it",
                       p->name, p->line, columns, p->columns);
    if (p->rows == 0 && p->spoilt_line + 1 != p->line)
        p->spoilt_line = 0;
    p->columns = columns;
    p->open_rows += strchr(",;", row[strlen(row) - 1]) != NULL;
    p->rows++;
    return FV_OK;
}

/* ---- Indices ---- */

/* The first or the last. */
static void drop_column(parser *p, size_t column)
{
    p->columns--;
    for (size_t row = 0; row < p->rows; row++)
        memmove(p->values + row * p->columns, p->values + row * (p->columns + 1) + (column == 0),
                p->columns * sizeof *p->values);
}

static fv_status drop_indices(parser *p, fv_error *e)
{
    if (p->rows > 1 && p->columns == 1 && p->open_rows == p->rows &&
        fv_count_indices(p->values, p->rows, 1) == p->rows)
        return fv_fail(e, FV_ERR_DATA, "%s: its rows have an index and no value; save it again",
                       p->name);
    if (p->rows == 1 || p->columns == 1)
        return FV_OK;
    if (p->columns >= FV_MIN_SAMPLES && fv_count_indices(p->values, p->columns, 1) == p->columns) {
        p->rows--;
        memmove(p->values, p->values + p->columns, p->rows * p->columns * sizeof *p->values);
        return FV_OK;
    }
    const size_t indices = fv_count_indices(p->values, p->rows, p->columns);
    if (indices == p->rows && p->values[0] == 1 && p->zero_line)
        return fv_fail(e, FV_ERR_DATA, "%s: line %zu has no number for index 0; correct it",
                       p->name, p->zero_line);
    if (p->values[0] == 0 && indices == p->rows)
        p->spoilt_line = 0; /* no row comes before index 0 */
    if (indices == p->rows && (p->columns == 2 || p->rows >= FV_MIN_SAMPLES))
        drop_column(p, 0);
    else if (p->columns == 2 && fv_count_indices(p->values + 1, p->rows, 2) == p->rows)
        drop_column(p, 1);
    else if (p->columns == 2)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: the first of its two columns is no index, since row %zu of the numbers "
                       "starts with %g%s; count up by 1 from 0, or keep only the column of values",
                       p->name, indices + 1, p->values[2 * indices],
                       p->spectra ? ", and no wavelength or time, which runs one way" : "");
    if (p->columns > 1 && p->columns < FV_MIN_SAMPLES)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it has %zu columns of values; keep only the one that you mean", p->name,
                       p->columns);
    return FV_OK;
}

/* Words in only some rows are mistakes, but one may stand above a column of numbers. */
static fv_status take_labels(parser *p, fv_error *e)
{
    fv_spectra *s = p->spectra;
    const bool titled = p->rows > 1 && p->worded_rows && isnan(p->values[0]) &&
                        fv_runs_one_way(p->values + 1, p->columns - 1, 1);
    size_t unnamed = 0;
    for (size_t row = titled; row < p->rows; row++)
        unnamed += !isnan(p->values[row * p->columns]);
    /* In a single row, a word before the numbers may be the first of them, mistyped. */
    const bool worded = p->worded_rows && !unnamed &&
                        (p->rows > 1 || !strchr(FV_DIGITS "+-.", *p->word) || p->columns % 8 == 1);
    if (!worded && p->worded_rows > titled)
        return fail_field(p, p->worded_line, p->word, e);
    s->table = (fv_table){p->rows, p->columns, p->values};
    s->is_column = p->columns < FV_MIN_SAMPLES;
    FV_TRY(fv_take_labels(s, worded, p->name, e));
    p->rows = s->table.lines;
    p->columns = s->table.samples;
    if (s->across && s->down && p->columns % 8 == 7 && !fv_runs_one_way(s->down, p->rows, 1))
        return fv_fail(e, FV_ERR_DATA,
                       "%s: the first value in its row of labels is missing or does not fit the "
                       "rest; correct it",
                       p->name);
    return FV_OK;
}

/* ---- The table ---- */

/* Lines have a round number of samples. So a column with one too few has lost it in a row that was
 * skipped. */
static fv_status check_skipped(const parser *p, fv_error *e)
{
    if (p->rows % 8 != 7)
        return FV_OK;
    if (p->spoilt_line)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: line %zu may be a title or a first row that lacks a number; correct "
                       "it, or start it with '# '",
                       p->name, p->spoilt_line);
    if (p->gap_line)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: line %zu is empty, and may lack a value; fill it in, or remove it",
                       p->name, p->gap_line);
    return FV_OK;
}

/* Counts with points between the thousands, as in 952;1.041, parse as whole numbers up to 999 among
 * far smaller ones of three decimals. */
static fv_status check_points(const parser *p, fv_error *e)
{
    double whole = 0, broken = 0; /* the largest of each kind */
    for (size_t i = 0; i < p->rows * p->columns; i++) {
        const double size = fabs(p->values[i]);
        if (size == floor(size))
            whole = fmax(whole, size);
        else if (size > 1 && fabs(1000 * size - round(1000 * size)) < 1e-6)
            broken = fmax(broken, size);
        else if (!isnan(size))
            return FV_OK;
    }
    if (broken == 0 || whole < fmax(100, 2 * broken) || whole > 999)
        return FV_OK;
    return fv_fail(e, FV_ERR_DATA,
                   "%s: it has %g beside %.3f, so its points could mark decimals or thousands; "
                   "save it with no thousands separator",
                   p->name, whole, broken);
}

/* Those after a row's numbers. A spreadsheet's #N/A is none, and neither is a unit of per cent. */
static void blank_comments(char *text)
{
    for (char *row = text; *row; row += *row == '\n') {
        char *mark = row + strspn(row, FV_NUMERIC);
        char *end = mark + strcspn(mark, "\n");
        const bool after_blank = mark > row && strchr(" \t", mark[-1]);
        if (strcspn(row, FV_DIGITS "\n") < (size_t)(mark - row) &&
            (*mark == '#'
                 ? strchr(" \t\n", mark[1]) || (mark[-1] == ' ' && islower((unsigned char)mark[1]))
                 : *mark == '%' && after_blank && mark[1] == ' ' && mark + 2 < end))
            memset(mark, ' ', (size_t)(end - mark));
        row = end;
    }
}

static fv_status parse(parser *p, char *text, fv_error *e)
{
    fv_names_unbreak(text);
    blank_comments(text);
    FV_TRY(fv_commas_study(text, p->name, p->spectra != NULL, &p->decimal_comma, e));
    for (char *row; (row = fv_text_next_line(&text));) {
        p->line++;
        FV_TRY(take_row(p, fv_text_trim(row), e));
    }
    if (p->rows == 0 && p->title_fault)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it is text with no row of numbers alone, as line %zu has '%.40s'; "
                       "expected one row, one column, or index and value",
                       p->name, p->title_line, p->title_fault);
    if (p->rows == 0 || !p->values)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it is text with no row of numbers; expected one row, one column, or "
                       "index and value",
                       p->name);
    if (p->spectra && p->columns == 1 && !p->title_line && p->values[0] == 0 && p->rows % 8 == 1 &&
        p->rows > FV_MIN_SAMPLES)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: its first row, 0, may be a value or the title that pandas writes; "
                       "remove it, or put a title of words above it",
                       p->name);
    if (p->spectra)
        FV_TRY(take_labels(p, e));
    if (!p->spectra || p->columns < FV_MIN_SAMPLES)
        FV_TRY(drop_indices(p, e));
    if (p->spectra && p->columns == 1)
        FV_TRY(check_skipped(p, e));
    return check_points(p, e);
}

static fv_status parse_table(parser *p, char *text, fv_table *out, fv_error *e)
{
    const fv_status status = parse(p, text, e);
    if (status != FV_OK) {
        free(p->values);
        *out = (fv_table){0};
        return status;
    }
    *out = p->columns == 1 ? (fv_table){1, p->rows, p->values}
                           : (fv_table){p->rows, p->columns, p->values};
    return FV_OK;
}

fv_status fv_table_parse(char *text, const char *name, fv_table *out, fv_error *e)
{
    return parse_table(&(parser){name}, text, out, e);
}

static fv_status read_table(parser *p, fv_table *out, fv_error *e)
{
    char *text;
    *out = (fv_table){0};
    FV_TRY(fv_text_read(p->name, &text, e));
    const fv_status status = parse_table(p, text, out, e);
    free(text);
    return status;
}

fv_status fv_table_read(const char *path, fv_table *out, fv_error *e)
{
    return read_table(&(parser){path}, out, e);
}

fv_status fv_spectra_read(const char *path, fv_spectra *out, fv_error *e)
{
    *out = (fv_spectra){0};
    const fv_status status = read_table(&(parser){path, out}, &out->table, e);
    if (status != FV_OK)
        fv_spectra_clear(out);
    return status;
}

void fv_spectra_clear(fv_spectra *s)
{
    free(s->table.values);
    free(s->across);
    free(s->down);
    *s = (fv_spectra){0};
}
