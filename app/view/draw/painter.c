#include "view/draw/painter.h"

#include "view/draw/page.h"

#include <stdlib.h>

static const theme screen = {
    .background = 0x0e1116ff,
    .panel = 0x171b22ff,
    .field = 0x242a35ff,
    .hover = 0x303848ff,
    .rule = 0x39414fff,
    .text = 0xe6eaf0ff,
    .dim = 0x97a1b1ff,
    .accent = 0x56c2ffff,
    .second = 0xffbe5cff,
    .good = 0x7fdc9bff,
    .error = 0xff7b72ff,
};

static const theme paper = {
    .background = 0xffffffff,
    .panel = 0xf0f2f5ff,
    .field = 0xe2e6ecff,
    .hover = 0xd4dae3ff,
    .rule = 0x30343aff,
    .text = 0x000000ff,
    .dim = 0x15181cff,
    .accent = 0x1a9be8ff,
    .second = 0xe08a00ff,
    .good = 0x137a35ff,
    .error = 0xc4241aff,
};

struct painter {
    canvas *canvas;
    GLuint no_vertices; /* viewport.vert needs none, but GL wants an array bound */
    palette palette;
    slice_view slice;
    block_view block;
};

fv_status painter_create(painter **out, fv_error *e)
{
    painter *p = *out = calloc(1, sizeof *p);
    if (!p)
        return fv_fail_memory(e);
    glGenVertexArrays(1, &p->no_vertices);
    return canvas_create(&p->canvas, e);
}

void painter_destroy(painter *p)
{
    if (!p)
        return;
    canvas_destroy(p->canvas);
    glDeleteVertexArrays(1, &p->no_vertices);
    glDeleteTextures(1, &p->palette.texture);
    for (size_t i = 0; i < FV_COUNT(p->slice.programs); i++)
        glDeleteProgram(p->slice.programs[i]);
    glDeleteProgram(p->block.program);
    target_release(&p->block.marched);
    free(p);
}

static fv_status draw_pictures(painter *p, const page *on, fv_error *e)
{
    for (pane which = 0; which < PANE_COUNT; which++) {
        if (rect_empty(on->layout.images[which]))
            continue;
        glBindVertexArray(p->no_vertices);
        FV_TRY(draw_slice(on, &p->slice, which, e));
        if (which == PANE_BSCAN)
            FV_TRY(draw_comparison(on, &p->slice, e));
        draw_marks(on, which);
    }
    glBindVertexArray(p->no_vertices);
    return rect_empty(on->layout.block) || !on->sight->volume->block.texture
               ? FV_OK
               : draw_block(on, &p->block, e);
}

static page begin_page(painter *p, const sight *v, const state *shown)
{
    page on = {v, shown, layout_of(shown), shown->figure ? &paper : &screen, p->canvas};
    for (int view = 0; view < VIEW_COUNT; view++)
        on.legends[view] = legend_of(v, shown, view);
    palette_use(&p->palette, on.legends);
    return on;
}

fv_status painter_prepare(painter *p, const sight *v, const state *shown, int parts, fv_error *e)
{
    const page on = begin_page(p, v, shown);
    glBindVertexArray(p->no_vertices);
    FV_TRY(march_block(&on, &p->block, parts_in(on.layout.block.height, parts), e));
    glFinish();
    return gl_check("draw the 3D view", e);
}

fv_status painter_draw(painter *p, const sight *v, const state *shown, fv_error *e)
{
    const page on = begin_page(p, v, shown);
    FV_TRY(canvas_begin(p->canvas, shown->width, shown->height, pt(&on, FONT_POINTS), e));
    const color back = on.theme->background;
    glClearColor(channel_of(back, 0), channel_of(back, 1), channel_of(back, 2), 1);
    glClear(GL_COLOR_BUFFER_BIT);
    FV_TRY(draw_pictures(p, &on, e));
    if (!shown->figures.sheet.in_use) {
        draw_plots(&on);
        draw_panel(&on);
        draw_bars(&on);
        draw_overlay(&on);
    }
    canvas_flush(p->canvas);
    return gl_check("draw the window", e);
}
