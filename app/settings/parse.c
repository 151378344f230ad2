/* An option's text to numbers, and back. */
#include "core/platform.h"
#include "settings/settings.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

int fv_choice_index(const char *choices, const char *word)
{
    for (int index = 0; *choices; index++) {
        const size_t length = strcspn(choices, "|");
        size_t same = 0;
        while (same < length && choices[same] == tolower((unsigned char)word[same]))
            same++;
        if (same == length && word[same] == '\0')
            return index;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

int fv_key_distance(const char *a, const char *b)
{
    enum { LONGEST = 63 };
    int row[LONGEST + 1], length = 0;
    row[0] = 0;
    for (; length < LONGEST && b[length]; length++)
        row[length + 1] = length + 1;
    for (int i = 0; i < LONGEST && a[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int replace = diagonal + (tolower((unsigned char)a[i]) != b[j - 1]);
            const int insert = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < insert ? replace : insert;
        }
    }
    return row[length];
}

/* Splits at `separator`. A field that is empty becomes NaN; any other must be a finite number. */
static bool split(const char *text, char separator, fv_numbers *out)
{
    for (out->count = 0; out->count < (int)FV_COUNT(out->at); text++) {
        char *end;
        const double value = fv_real_parse(text, &end);
        if (!isfinite(value))
            return false;
        out->at[out->count++] = end == text ? NAN : value;
        text = end + strspn(end, " \t");
        if (*text == '\0')
            return true;
        if (*text != separator)
            return false;
    }
    return false;
}

static bool within(const fv_option *option, double value)
{
    return value >= option->min && value <= option->max;
}

static bool whole_within(const fv_option *option, double value)
{
    return within(option, value) && value == floor(value);
}

static bool parse_span(const fv_option *option, const char *text, fv_numbers *n)
{
    if (!split(text, ':', n) || n->count != 2)
        return false;
    if (isnan(n->at[0]))
        n->at[0] = 0;
    if (isnan(n->at[1]))
        n->at[1] = INFINITY;
    return whole_within(option, n->at[0]) && n->at[0] < n->at[1] &&
           (isinf(n->at[1]) || whole_within(option, n->at[1]));
}

static bool parse_list(const fv_option *option, const char *text, fv_numbers *n)
{
    bool good = split(text, ',', n) && within(option, n->count);
    for (int i = 0; good && i < n->count; i++)
        good = fabs(n->at[i]) <= 1e9;
    return good;
}

static bool parse(const fv_option *option, const char *text, fv_numbers *n)
{
    int index;
    switch (option->kind) {
    case FV_OPTION_FLAG:
        index = fv_choice_index("false|true|no|yes|off|on|0|1", text);
        *n = (fv_numbers){1, {index % 2}};
        return index >= 0;
    case FV_OPTION_CHOICE:
        index = fv_choice_index(option->value, text);
        *n = (fv_numbers){1, {index}};
        return index >= 0;
    case FV_OPTION_INTEGER:
        return split(text, ',', n) && n->count == 1 && whole_within(option, n->at[0]);
    case FV_OPTION_REAL:
        return split(text, ',', n) && n->count == 1 && within(option, n->at[0]);
    case FV_OPTION_SPAN:
        return parse_span(option, text, n);
    case FV_OPTION_PAIR:
        return split(text, ':', n) && n->count == 2 && within(option, n->at[0]) &&
               within(option, n->at[1]) && n->at[0] < n->at[1];
    case FV_OPTION_LIST:
        return parse_list(option, text, n);
    default:
        return *text != '\0';
    }
}

static void describe_expected(const fv_option *option, char *out, size_t size)
{
    switch (option->kind) {
    case FV_OPTION_FLAG:
        snprintf(out, size, "true or false");
        break;
    case FV_OPTION_INTEGER:
        snprintf(out, size, "a whole number from %.0f to %.0f", option->min, option->max);
        break;
    case FV_OPTION_REAL:
        snprintf(out, size, "a number from %g to %g, with a decimal point", option->min,
                 option->max);
        break;
    case FV_OPTION_SPAN:
        snprintf(out, size, "A:B, whole numbers up to %.0f with A below B", option->max);
        break;
    case FV_OPTION_PAIR:
        snprintf(out, size, "%s, two numbers with the lower one first", option->value);
        break;
    case FV_OPTION_LIST:
        snprintf(out, size, "%s: numbers up to 1e9, with decimal points and commas between them",
                 option->value);
        break;
    default:
        snprintf(out, size, "%s", option->value);
    }
}

fv_status fv_option_parse(const fv_option *option, const char *text, fv_numbers *out, fv_error *e)
{
    fv_numbers numbers = {0};
    if (text && parse(option, text, &numbers)) {
        *out = numbers;
        return FV_OK;
    }
    char expected[256];
    describe_expected(option, expected, sizeof expected);
    return fv_fail(e, FV_ERR_ARG, "--%s is '%.200s'; expected %s", option->key, text ? text : "",
                   expected);
}

static void format_choice(const char *choices, double index, char *out, size_t size)
{
    for (int i = 0; *choices; i++) {
        const int length = (int)strcspn(choices, "|");
        if (i == index)
            snprintf(out, size, "%.*s", length, choices);
        choices += length + (choices[length] == '|');
    }
}

void fv_option_format(const fv_option *option, const fv_numbers *numbers, char *out, size_t size)
{
    *out = '\0';
    if (option->kind == FV_OPTION_FLAG || option->kind == FV_OPTION_CHOICE) {
        format_choice(option->kind == FV_OPTION_FLAG ? "false|true" : option->value, numbers->at[0],
                      out, size);
        return;
    }
    const char *separator = option->kind == FV_OPTION_LIST ? "," : ":";
    for (int i = 0; i < numbers->count; i++) {
        char number[32] = "";
        if (!(option->kind == FV_OPTION_SPAN && numbers->at[i] == INFINITY))
            fv_real_format(numbers->at[i], number);
        const size_t used = strlen(out);
        snprintf(out + used, size - used, "%s%s", i ? separator : "", number);
    }
}
