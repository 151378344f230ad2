/* Where a table's fields end: whether a comma marks decimals, and what quotes hold together. */
#ifndef FV_SETTINGS_TEXT_COMMAS_H
#define FV_SETTINGS_TEXT_COMMAS_H

#include "fringeview.h"

#define FV_DIGITS "0123456789"
#define FV_BLANKS " \t\"'[]" /* quotes and brackets say nothing about the numbers within them */
#define FV_NUMERIC FV_DIGITS FV_BLANKS "+-.,;eE"

/* Turns the line breaks in quoted names into blanks. Numbers alone in quotes keep theirs. */
void fv_names_unbreak(char *text);

/* The length of a row's first field, if that is taken as words. */
size_t fv_label_length(const char *row);

/* Decides for the whole text, of spectra or of a curve, or fails if it cannot. Messages start with
 * `name`. */
fv_status fv_commas_study(const char *text, const char *name, bool spectra, bool *decimal,
                          fv_error *e);

/* Leaves only the commas that separate fields. Those within a number become points, or go if they
 * group thousands. False if one could be either. */
bool fv_commas_settle(char *row, bool decimal);

#endif
