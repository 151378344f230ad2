/* Comparing names as people mean them. */
#ifndef FV_CORE_NAMES_H
#define FV_CORE_NAMES_H

#include <stdbool.h>

/* As strcmp, but runs of digits compare as numbers and letter case only breaks ties. */
int fv_natural_compare(const char *a, const char *b);
int fv_natural_order(const void *a, const void *b); /* the same, for qsort on an array of names */

int fv_name_compare(const char *a, const char *b);        /* as strcmp, in any letter case */
bool fv_name_starts(const char *text, const char *start); /* in any letter case */
bool fv_name_ends(const char *text, const char *ending);  /* in any letter case */

#endif
