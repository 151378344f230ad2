/* A table as RFC 4180 has it, in UTF-8, gathered in memory. */
#ifndef FV_TEXT_CSV_H
#define FV_TEXT_CSV_H

#include "core/error.h"

/* Start from {0}. */
typedef struct csv {
    char *text; /* with no 0 at its end */
    size_t length, room;
    bool in_row, failed; /* for lack of memory, which csv_save reports */
} csv;

void csv_release(csv *c);

/* A field that stays text. One that a spreadsheet would take for a formula gets a ' before it. */
void csv_text(csv *c, const char *text);

/* With a point in any locale, and empty unless it is finite. Nine digits tell all floats apart. */
void csv_number(csv *c, double value);

void csv_end_row(csv *c);
void csv_heading(csv *c, const char *names); /* a whole row, of plain words with commas between */

fv_status csv_save(const csv *c, const char *path, fv_error *e); /* whole or not at all */

#endif
