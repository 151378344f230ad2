#include "text/font.h"

#include "core/error.h"

#include <ft2build.h>
#include <stdlib.h>
#include <string.h>
#include FT_FREETYPE_H

#define REPLACEMENT 0xFFFD
#define HINTING FT_LOAD_TARGET_LIGHT

static const unsigned char font_file[] = {
#include "font_file.inc"
};

struct font {
    FT_Library library;
    FT_Face face;
    font_cell cell;
    int baseline;
};

fv_status font_create(int size_px, font **out, fv_error *e)
{
    *out = NULL;
    font *f = calloc(1, sizeof *f);
    if (!f)
        return fv_fail_memory(e);
    if (FT_Init_FreeType(&f->library) ||
        FT_New_Memory_Face(f->library, font_file, sizeof font_file, 0, &f->face) ||
        FT_Set_Pixel_Sizes(f->face, 0, (FT_UInt)size_px) || FT_Load_Char(f->face, '0', HINTING)) {
        font_destroy(f);
        return fv_fail(e, FV_ERR_DEVICE, "FreeType cannot load the font at %d pixels", size_px);
    }
    const FT_Size_Metrics *metrics = &f->face->size->metrics; /* in 64ths of a pixel */
    f->baseline = (int)(metrics->ascender / 64);
    f->cell = (font_cell){(int)((f->face->glyph->advance.x + 32) / 64),
                          f->baseline - (int)(metrics->descender / 64)};
    *out = f;
    return FV_OK;
}

void font_destroy(font *f)
{
    if (f && f->library)
        FT_Done_FreeType(f->library);
    free(f);
}

font_cell font_cell_of(const font *f)
{
    return f->cell;
}

void font_draw(font *f, uint32_t code_point, uint8_t *coverage)
{
    memset(coverage, 0, (size_t)f->cell.width * (size_t)f->cell.height);
    if (FT_Load_Char(f->face, code_point, FT_LOAD_RENDER | HINTING))
        return;
    const FT_Bitmap *bitmap = &f->face->glyph->bitmap;
    const int rows = (int)bitmap->rows;
    for (int row = 0; row < rows; row++) {
        const int y = f->baseline - f->face->glyph->bitmap_top + row;
        const ptrdiff_t start =
            (ptrdiff_t)(bitmap->pitch < 0 ? row - rows + 1 : row) * bitmap->pitch;
        for (int column = 0; column < (int)bitmap->width; column++) {
            const int x = f->face->glyph->bitmap_left + column;
            if (x >= 0 && x < f->cell.width && y >= 0 && y < f->cell.height)
                coverage[y * f->cell.width + x] = bitmap->buffer[start + column];
        }
    }
}

uint32_t utf8_next(const char **text)
{
    const unsigned first = (unsigned char)*(*text)++;
    if (first < 0x80)
        return first;
    if (first < 0xC2 || first > 0xF4)
        return REPLACEMENT;
    int more = first < 0xE0 ? 1 : first < 0xF0 ? 2 : 3;
    uint32_t code_point = first & (0x3Fu >> more);
    for (; more > 0; more--) {
        if ((**text & 0xC0) != 0x80)
            return REPLACEMENT;
        code_point = code_point << 6 | (*(*text)++ & 0x3Fu);
    }
    return code_point;
}

int utf8_length(const char *text)
{
    int length = 0;
    for (; *text; length++)
        utf8_next(&text);
    return length;
}
