#include "view/draw/canvas.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_SHAPES 8192
#define ATLAS_COLUMNS 32
#define ATLAS_CELLS (ATLAS_COLUMNS * 16)
#define ASCII 128 /* these have the atlas's first cells, and others follow as they come */
#define ELLIPSIS 0x2026

static const unsigned char vertex_source[] = {
#include "canvas.vert.inc"
    0};
static const unsigned char fragment_source[] = {
#include "canvas.frag.inc"
    0};

typedef enum shape_kind { BOX, LINE, RAMP, GLYPH, GLYPH_UPWARDS } shape_kind;

/* An instance of canvas.vert. canvas.frag says what the points mean for each kind. */
typedef struct shape {
    float bounds[4], points[4], kind, radius;
    uint8_t rgba[4];
} shape;

struct canvas {
    GLuint program, array, buffer, atlas;
    rect screen, clip;
    font *font;
    int font_px, cells_used;
    font_cell cell;
    uint8_t *coverage;                /* of one cell */
    uint32_t code_point[ATLAS_CELLS]; /* in each cell; 0 if it is empty */
    int count;
    shape shapes[MOST_SHAPES];
};

static void describe_attribute(GLuint index, int count, GLenum type, size_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes the offset as a pointer */
    glVertexAttribPointer(index, count, type, type != GL_FLOAT, sizeof(shape), (void *)offset);
    glVertexAttribDivisor(index, 1);
    glEnableVertexAttribArray(index);
}

fv_status canvas_create(canvas **out, fv_error *e)
{
    canvas *c = *out = calloc(1, sizeof *c);
    if (!c)
        return fv_fail_memory(e);
    glGenVertexArrays(1, &c->array);
    glGenBuffers(1, &c->buffer);
    glBindVertexArray(c->array);
    glBindBuffer(GL_ARRAY_BUFFER, c->buffer);
    describe_attribute(0, 4, GL_FLOAT, offsetof(shape, bounds));
    describe_attribute(1, 4, GL_FLOAT, offsetof(shape, points));
    describe_attribute(2, 2, GL_FLOAT, offsetof(shape, kind));
    describe_attribute(3, 4, GL_UNSIGNED_BYTE, offsetof(shape, rgba));
    return gl_program_create(vertex_source, fragment_source, &c->program, e);
}

void canvas_destroy(canvas *c)
{
    if (!c)
        return;
    glDeleteProgram(c->program);
    glDeleteVertexArrays(1, &c->array);
    glDeleteBuffers(1, &c->buffer);
    glDeleteTextures(1, &c->atlas);
    font_destroy(c->font);
    free(c->coverage);
    free(c);
}

static fv_status change_font(canvas *c, int font_px, fv_error *e)
{
    font_destroy(c->font);
    free(c->coverage);
    c->coverage = NULL;
    c->font_px = 0;
    FV_TRY(font_create(font_px, &c->font, e));
    c->cell = font_cell_of(c->font);
    c->coverage = malloc((size_t)c->cell.width * (size_t)c->cell.height);
    if (!c->coverage)
        return fv_fail_memory(e);
    c->font_px = font_px;
    c->cells_used = ASCII;
    for (int i = 0; i < ATLAS_CELLS; i++)
        c->code_point[i] = 0;
    gl_texture_bind(GL_TEXTURE_2D, &c->atlas, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, ATLAS_COLUMNS * c->cell.width,
                 ATLAS_CELLS / ATLAS_COLUMNS * c->cell.height, 0, GL_RED, GL_UNSIGNED_BYTE, NULL);
    return FV_OK;
}

fv_status canvas_begin(canvas *c, int width, int height, int font_px, fv_error *e)
{
    c->screen = c->clip = (rect){0, 0, width, height};
    c->count = 0;
    return font_px == c->font_px && c->cells_used < ATLAS_CELLS ? FV_OK
                                                                : change_font(c, font_px, e);
}

void canvas_flush(canvas *c)
{
    glViewport(0, 0, c->screen.width, c->screen.height);
    glUseProgram(c->program);
    glUniform2f(glGetUniformLocation(c->program, "screen"), (float)c->screen.width,
                (float)c->screen.height);
    glBindTexture(GL_TEXTURE_2D, c->atlas);
    glBindVertexArray(c->array);
    glBindBuffer(GL_ARRAY_BUFFER, c->buffer);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(c->count * sizeof(shape)), c->shapes,
                 GL_STREAM_DRAW);
    glEnable(GL_BLEND);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, c->count);
    glDisable(GL_BLEND);
    c->count = 0;
}

void canvas_clip(canvas *c, rect to)
{
    c->clip = to;
}

void canvas_unclip(canvas *c)
{
    c->clip = c->screen;
}

static void add(canvas *c, shape_kind kind, span across, span down, point a, point b, double radius,
                color paint)
{
    across = span_within(across, rect_span(c->clip, 0));
    down = span_within(down, rect_span(c->clip, 1));
    if (span_length(across) <= 0 || span_length(down) <= 0)
        return;
    if (c->count == MOST_SHAPES)
        canvas_flush(c);
    c->shapes[c->count++] = (shape){
        {(float)across.from, (float)down.from, (float)across.to, (float)down.to},
        {(float)a.x, (float)a.y, (float)b.x, (float)b.y},
        (float)kind,
        (float)radius,
        {(uint8_t)(paint >> 24), (uint8_t)(paint >> 16), (uint8_t)(paint >> 8), (uint8_t)paint}};
}

void canvas_box(canvas *c, rect r, int radius, color fill)
{
    add(c, BOX, rect_span(r, 0), rect_span(r, 1), (point){r.x, r.y},
        (point){r.x + r.width, r.y + r.height}, fmin(radius, fmin(r.width, r.height) / 2), fill);
}

void canvas_outline(canvas *c, rect r, int width, color stroke)
{
    canvas_box(c, cut_top(&r, width), 0, stroke);
    canvas_box(c, cut_bottom(&r, width), 0, stroke);
    canvas_box(c, cut_left(&r, width), 0, stroke);
    canvas_box(c, cut_right(&r, width), 0, stroke);
}

void canvas_line(canvas *c, point from, point to, double width, color stroke)
{
    const double reach = width / 2 + 1;
    if (isfinite(from.x + from.y + to.x + to.y))
        add(c, LINE, span_around(from.x, to.x, reach), span_around(from.y, to.y, reach), from, to,
            width / 2, stroke);
}

void canvas_ramp(canvas *c, rect r, point black, point white, double row)
{
    add(c, RAMP, rect_span(r, 0), rect_span(r, 1), black, white, row, 0xffffffff);
}

font_cell canvas_cell(const canvas *c)
{
    return c->cell;
}

int canvas_text_width(const canvas *c, const char *text)
{
    return utf8_length(text) * c->cell.width;
}

/* A full atlas gives a question mark, and starts afresh at the next canvas_begin. */
static int find_cell(canvas *c, uint32_t code_point)
{
    if (code_point < ASCII)
        return (int)code_point;
    for (int i = ASCII; i < c->cells_used; i++)
        if (c->code_point[i] == code_point)
            return i;
    return c->cells_used < ATLAS_CELLS ? c->cells_used++ : '?';
}

static point place_in_atlas(canvas *c, uint32_t code_point)
{
    const int index = find_cell(c, code_point);
    const int x = index % ATLAS_COLUMNS * c->cell.width, y = index / ATLAS_COLUMNS * c->cell.height;
    if (!c->code_point[index]) {
        c->code_point[index] = index < ASCII ? (uint32_t)index : code_point;
        font_draw(c->font, c->code_point[index], c->coverage);
        glBindTexture(GL_TEXTURE_2D, c->atlas);
        glTexSubImage2D(GL_TEXTURE_2D, 0, x, y, c->cell.width, c->cell.height, GL_RED,
                        GL_UNSIGNED_BYTE, c->coverage);
    }
    return (point){x, y};
}

/* `at` is the glyph's own top left corner, which is at the bottom when it is turned. */
static void add_glyph(canvas *c, uint32_t code_point, point at, bool upwards, color ink)
{
    if (code_point <= ' ')
        return;
    const span across = {at.x, at.x + (upwards ? c->cell.height : c->cell.width)};
    const span down =
        upwards ? (span){at.y - c->cell.width, at.y} : (span){at.y, at.y + c->cell.height};
    add(c, upwards ? GLYPH_UPWARDS : GLYPH, across, down, at, place_in_atlas(c, code_point), 0,
        ink);
}

int canvas_text(canvas *c, rect r, align how, color ink, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    const bool upwards = how == ALIGN_UPWARDS;
    const int room = rect_empty(r) ? 0 : (upwards ? r.height : r.width) / c->cell.width;
    const int length = utf8_length(text), count = length < room ? length : room;
    const int width = count * c->cell.width;
    const int x =
        r.x + (upwards ? (r.width - c->cell.height) / 2 : (r.width - width) * (int)how / 2);
    const int y = r.y + (upwards ? r.height + width : r.height - c->cell.height) / 2;
    const char *rest = text;
    for (int i = 0, done = 0; i < count; i++, done += c->cell.width)
        add_glyph(c, i + 1 == count && count < length ? ELLIPSIS : utf8_next(&rest),
                  upwards ? (point){x, y - done} : (point){x + done, y}, upwards, ink);
    return width;
}
