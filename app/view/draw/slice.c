/* The flat views: the B-scan, the section along the slow axis, and en face. */
#include "view/draw/page.h"

#include <inttypes.h>
#include <stdio.h>

#define STRUCTURE_UNIT 2

static const unsigned char vertex_source[] = {
#include "viewport.vert.inc"
    0};
static const unsigned char fragment_source[] = {
#include "slice.frag.inc"
    0};

static const picture *picture_of(const sight *v, pane which)
{
    if (which == PANE_BSCAN)
        return &v->scan->picture;
    return which == PANE_SECTION ? &v->volume->section : &v->volume->enface;
}

/* Sets layer 0, the values, or layer 1, the structure under them. */
static void set_layer(const page *p, GLuint program, pane which, rect r, int layer,
                      const picture *shown, span range)
{
    static const char *const names[][4] = {{"first[0]", "in_sight[0]", "pixel[0]", "range[0]"},
                                           {"first[1]", "in_sight[1]", "pixel[1]", "range[1]"}};
    const bool transposed = pane_axis(which, DOWN) < pane_axis(which, ACROSS);
    float pairs[4][2] = {[3] = {(float)range.from, (float)span_length(range)}};
    float *first = pairs[0], *in_sight = pairs[1], *pixel = pairs[2];
    for (int i = 0; i < 2; i++) {
        const int side = transposed ? !i : i;
        const axis a = pane_axis(which, side);
        const span zoom = p->state->zoom[a];
        const double texels = shown->sides[i] / span_length(shown->covers[a]);
        first[i] = (float)((zoom.from - shown->covers[a].from) * texels);
        in_sight[i] = (float)(span_length(zoom) * texels);
        pixel[i] = in_sight[i] / (float)span_length(rect_span(r, side));
        if (p->state->value[CONTROL_PIXELS] == PIXELS_SMOOTH) /* a texel's width blends linearly */
            pixel[i] = fmaxf(pixel[i], 1);
    }
    glUniform1i(glGetUniformLocation(program, "transposed"), transposed);
    for (size_t i = 0; i < FV_COUNT(pairs); i++)
        glUniform2fv(glGetUniformLocation(program, names[layer][i]), 1, pairs[i]);
    glActiveTexture(layer ? GL_TEXTURE0 + STRUCTURE_UNIT : GL_TEXTURE0);
    glBindTexture(GL_TEXTURE_2D, shown->texture);
    glActiveTexture(GL_TEXTURE0);
}

/* The choices are compiled in, since software pays even for the branches that it does not take. */
static fv_status find_program(slice_view *view, const legend *l, GLuint *out, fv_error *e)
{
    const bool cyclic = l->period > 0, underlaid = l->cover != COVER_NONE;
    GLuint *program = &view->programs[2 * cyclic + underlaid];
    if (!*program) {
        char source[sizeof fragment_source + 80];
        snprintf(source, sizeof source,
                 "#version 330 core\n#define CYCLIC %s\n#define UNDERLAID %d\n%s",
                 cyclic ? "true" : "false", underlaid, (const char *)fragment_source);
        FV_TRY(gl_program_create(vertex_source, (const unsigned char *)source, program, e));
    }
    *out = *program;
    return FV_OK;
}

fv_status draw_picture(const page *p, slice_view *view, pane which, const picture *shown,
                       const legend *l, rect where, rect clip, fv_error *e)
{
    GLuint program;
    FV_TRY(find_program(view, l, &program, e));
    const underlay *under = &p->sight->figures->underlay;
    const color empty = p->theme->field;
    glUseProgram(program);
    set_layer(p, program, which, where, 0, shown, l->range);
    if (l->cover != COVER_NONE)
        set_layer(p, program, which, where, 1, underlay_picture(under, p->state, which),
                  underlay_range(under, which));
    glUniform1i(glGetUniformLocation(program, "structure"), STRUCTURE_UNIT);
    glUniform1i(glGetUniformLocation(program, "row"), palette_row(which));
    glUniform1f(glGetUniformLocation(program, "period"), (float)l->period);
    glUniform3f(glGetUniformLocation(program, "no_data"), channel_of(empty, 0),
                channel_of(empty, 1), channel_of(empty, 2));
    const int height = p->state->height;
    glViewport(where.x, height - where.y - where.height, where.width, where.height);
    glScissor(clip.x, height - clip.y - clip.height, clip.width, clip.height);
    glEnable(GL_SCISSOR_TEST);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    glDisable(GL_SCISSOR_TEST);
    return FV_OK;
}

static void draw_absence(const page *p, rect r)
{
    const sight *v = p->sight;
    const bool waiting = p->state->live || v->computing || !*v->scan->problem.message;
    canvas_box(p->canvas, r, 0, waiting ? p->theme->panel : faded(p->theme->error, 0.12));
    r = rect_centre(r, r.width - pt(p, 16), pt(p, 44));
    if (!waiting)
        canvas_text(p->canvas, cut_top(&r, r.height / 2), ALIGN_MIDDLE, p->theme->error,
                    "Frame %" PRId64 " is bad", p->sight->frame);
    canvas_text(p->canvas, r, ALIGN_MIDDLE, p->theme->dim, "%s",
                v->computing ? "computing…" : v->scan->problem.message);
}

static void draw_heading(const page *p, pane which)
{
    static const char *const names[PANE_COUNT] = {"B-scan", "Slow axis", "En face"};
    const state *s = p->state;
    const legend *l = &p->legends[which];
    rect row = p->layout.titles[which];
    const bool keyed = which == s->keyed && !s->figure;
    draw_word(p, &row, keyed ? p->theme->accent : p->theme->text, names[which]);
    if (which != PANE_ENFACE)
        canvas_text(p->canvas, row, ALIGN_LEFT, p->theme->dim, " %s %d",
                    which == PANE_BSCAN ? "frame" : "line", s->cross[pane_axis(which, THROUGH)]);
    else
        canvas_text(p->canvas, row, ALIGN_LEFT, p->theme->dim, " %s",
                    *l->projection                                       ? l->projection
                    : s->value[CONTROL_PROJECTION] == PROJECTION_SURFACE ? "depth"
                                                                         : "thickness");
}

static void draw_frame(const page *p, pane which)
{
    const rect r = p->layout.images[which];
    canvas_outline(p->canvas, rect_outset(r, pt(p, 1)), pt(p, 1), p->theme->rule);
    const rect twin = p->layout.twin, leftmost = rect_empty(twin) ? r : twin;
    if (!rect_empty(twin))
        canvas_outline(p->canvas, rect_outset(twin, pt(p, 1)), pt(p, 1), p->theme->rule);
    for (int side = ACROSS; side <= DOWN; side++) {
        scale along = scale_of(p, pane_axis(which, side));
        along.taken = draw_flat_scale_bar(p, which, side);
        draw_scale(p, leftmost, side == ACROSS ? EDGE_BOTTOM : EDGE_LEFT, &along);
        along.taken = 0;
        if (side == ACROSS && !rect_empty(twin))
            draw_scale(p, r, EDGE_BOTTOM, &along);
    }
    draw_colorbar(p, which);
    draw_heading(p, which);
}

fv_status draw_slice(const page *p, slice_view *view, pane which, fv_error *e)
{
    const rect r = p->layout.images[which];
    const picture *shown = picture_of(p->sight, which);
    if (shown->texture && (which != PANE_BSCAN || !p->sight->scan->missing))
        FV_TRY(draw_picture(p, view, which, shown, &p->legends[which], r, r, e));
    else
        draw_absence(p, r);
    draw_frame(p, which);
    return FV_OK;
}
