#include "settings/text_commas.h"

#include "core/error.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 255 /* so that a stray quote cannot take in the numbers below it */

/* What the rows of numbers show. */
typedef struct clues {
    size_t rows;
    size_t counted_rows; /* from the first on, that start with their own index and a comma */
    bool two_titles;     /* the row above the numbers is like pixel,counts */
    bool point, semicolon;
    bool blank_between; /* two numbers with only blanks between them */
    bool many_commas;   /* in one row */
    bool comma_in_number;
    bool leading_zero; /* after a comma, as in 1,05 */
    bool not_grouping; /* some comma cannot be the one of 1,234 */
    bool falls;        /* some row's first whole number is not above the last one's */
    int64_t first_index, last_index;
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
    return comma - start <= 3 && *start != '0' && strspn(comma + 1, FV_DIGITS) == 3;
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
    const int64_t index = strtoll(row, &end, 10);
    if (c->rows == 0)
        c->first_index = index == 1;
    if (c->counted_rows == c->rows && *end == ',' && index == c->first_index + (int64_t)c->rows)
        c->counted_rows++;
    c->falls |= c->rows > 0 && index <= c->last_index;
    c->last_index = index;
    c->rows++;
}

static bool names_two_columns(const char *row, size_t length)
{
    const size_t first = strcspn(row, ",\n");
    length -= row[length - 1] == ',';
    return first + 1 < length && row[first + 1] != ' ' && !is_digit(row[first + 1]) &&
           first + 1 + strcspn(row + first + 1, ",\n") == length;
}

/* That of the field which starts with this quote, without the closing one; or 0. */
static size_t quoted_length(const char *field)
{
    for (size_t at = 1; at <= LONGEST_NAME && field[at]; at++) {
        if (field[at] != '"')
            continue;
        if (field[at + 1] != '"')
            return strchr(",; \t\n", field[at + 1]) ? at : 0;
        at++;
    }
    return 0;
}

void fv_names_unbreak(char *text)
{
    for (char *at = strchr(text, '"'); at; at = strchr(at + 1, '"')) {
        const size_t length = at == text || strchr(",;\t\n", at[-1]) ? quoted_length(at) : 0;
        bool is_name = false;
        for (size_t i = 0; i < length; i++)
            is_name |= !strchr(FV_NUMERIC "\n", at[i]);
        for (size_t i = 0; i < length && is_name; i++)
            if (at[i] == '\n')
                at[i] = ' ';
        at += length;
    }
}

size_t fv_label_length(const char *row)
{
    const size_t quoted = *row == '"' ? strcspn(row + 1, "\"\n") + 1 : 0;
    const size_t line = strcspn(row, "\n");
    /* A label may hold blanks, and a time a decimal comma, unless those separate the fields. */
    for (const char *mark = ";\t, "; *mark; mark++) {
        const char *end = memchr(row + quoted, *mark, line - quoted);
        if (end)
            return (size_t)(end - row);
    }
    return line;
}

/* Whether it has as many fields as a spectrum, and so is no date or other title. */
static bool is_wide(const char *row, size_t length)
{
    size_t fields = 0;
    for (size_t i = 1; i < length; i++)
        fields += strchr(" \t,;", row[i - 1]) && !strchr(" \t,;", row[i]);
    return fields >= FV_MIN_SAMPLES;
}

static clues study(const char *text)
{
    clues c = {0};
    for (const char *row = text; *row && c.rows <= FV_MAX_SAMPLES; row += *row == '\n') {
        row += strspn(row, FV_BLANKS ",");
        const size_t length = strcspn(row, "\n");
        const bool plain = strspn(row, FV_NUMERIC) == length;
        const size_t label = plain ? 0 : fv_label_length(row), rest = length - label;
        if (strspn(row + label, FV_NUMERIC) == rest &&
            strcspn(row + label, FV_DIGITS "\n") < rest && (plain || is_wide(row + label, rest)))
            study_row(row + label, rest, &c);
        else if (c.rows == 0 && length > 0)
            c.two_titles = names_two_columns(row, length);
        row += length;
    }
    return c;
}

fv_status fv_commas_study(const char *text, const char *name, bool spectra, bool *decimal,
                          fv_error *e)
{
    const clues c = study(text);
    const bool labelled =
        spectra && !c.falls && c.rows >= FV_MIN_SAMPLES; /* no spectrum only rises */
    const bool two_columns =
        (c.two_titles || labelled || c.counted_rows >= FV_MIN_SAMPLES) && !c.leading_zero;
    *decimal = c.comma_in_number &&
               (c.semicolon || (!c.point && (c.blank_between || !(c.many_commas || two_columns))));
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

/* The length of a number like 1,234,567, up to its point or its closing quote; else 0. */
static size_t grouped_length(const char *field)
{
    const size_t sign = *field == '-', first = strspn(field + sign, FV_DIGITS);
    size_t length = sign + first;
    while (field[length] == ',' && strspn(field + length + 1, FV_DIGITS) == 3)
        length += 4;
    const size_t end =
        length + (field[length] == '.' ? 1 + strspn(field + length + 1, FV_DIGITS) : 0);
    const bool grouped = first >= 1 && first <= 3 && field[sign] != '0' && length > sign + first;
    return grouped && field[end] == '"' ? length : 0;
}

/* A spreadsheet that separates by commas puts quotes around a number that holds one. */
bool fv_commas_settle(char *row, bool decimal)
{
    bool quoted = false;
    const char *grouped_end = row;
    char *to = row, before = '\0';
    for (const char *at = row; *at; at++) {
        const char c = *at;
        if (c == '"') /* one with no partner, as in 5" wafer, opens nothing */
            quoted = !quoted && strchr(at + 1, '"');
        if (c == '"' && quoted && !decimal) {
            grouped_end = at + 1 + grouped_length(at + 1);
            if (grouped_end > at + 1 && *grouped_end != '.')
                return false;
        }
        const bool inside = c == ',' && is_digit(before) && is_digit(at[1]);
        if (!inside || at >= grouped_end)
            *to++ = (char)(inside && (decimal || quoted) ? '.' : c);
        before = c;
    }
    *to = '\0';
    return true;
}
