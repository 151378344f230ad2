#include "core/names.h"

#include <string.h>

#define DIGITS "0123456789"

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

int fv_natural_order(const void *a, const void *b)
{
    return fv_natural_compare(*(const char *const *)a, *(const char *const *)b);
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
