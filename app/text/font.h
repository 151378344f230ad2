/* The embedded monospaced font, as coverage bitmaps. */
#ifndef FV_TEXT_FONT_H
#define FV_TEXT_FONT_H

#include "fringeview.h"

typedef struct font font;

/* In pixels. Every glyph is drawn into a cell of this size, and cells stand side by side. */
typedef struct font_cell {
    int width, height;
} font_cell;

fv_status font_create(int size_px, font **out, fv_error *e);
void font_destroy(font *f);
font_cell font_cell_of(const font *f);

/* Fills `coverage`, one cell with its top row first: 0 is clear and 255 is ink. */
void font_draw(font *f, uint32_t code_point, uint8_t *coverage);

/* Takes one code point off UTF-8 text, which must not be empty. A stray byte gives U+FFFD. */
uint32_t utf8_next(const char **text);
int utf8_length(const char *text); /* in code points */

#endif
