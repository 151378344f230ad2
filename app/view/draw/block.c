/* The 3D view: what is in sight along the three axes, as a box that block.frag marches through. */
#include "view/draw/page.h"

#include "view/input/solid.h"

#include <string.h>

#define STEPS_PER_UNIT 320 /* the box's longest side is 1 */
#define STEPS_PER_VOXEL 1.25
#define MOST_DENSITY 400
#define EDGE_COLOR 0x97a1b170

static const unsigned char vertex_source[] = {
#include "viewport.vert.inc"
    0};
static const unsigned char fragment_source[] = {
#include "block.frag.inc"
    0};

static void aim(const page *p, block_uniforms *u)
{
    const state *s = p->state;
    const rect r = p->layout.block;
    const picture *block = &p->sight->volume->block;
    const solid box = solid_of(s);
    const double per_pixel = 1 / (solid_scale(&box, r) * s->camera.magnification);
    for (axis a = 0; a < AXIS_COUNT; a++) {
        u->sides[a] = (float)box.sides[a];
        u->first[a] = (float)span_fraction(block->covers[a], s->zoom[a].from);
        u->in_sight[a] = (float)(span_length(s->zoom[a]) / span_length(block->covers[a]));
        u->right[a] = (float)(box.along[ACROSS][a] * per_pixel * r.width);
        u->down[a] = (float)(box.along[DOWN][a] * per_pixel * r.height);
        u->forward[a] = (float)box.along[THROUGH][a];
    }
}

/* Software takes too long over a full picture, so it draws a coarse one of a view on the move. */
static int coarseness(const page *p)
{
    const grip held = p->state->drag.moved ? p->state->drag.grip : GRIP_NONE;
    const bool moving = held == GRIP_TURN || held == GRIP_HANDLE || held == GRIP_FIELD ||
                        held == GRIP_PAN || !volume_complete(p->sight->volume);
    return moving && !p->state->for_file && gl_is_software(gl_text(GL_RENDERER)) ? 2 : 1;
}

static block_uniforms uniforms_of(const page *p)
{
    const state *s = p->state;
    const rect r = p->layout.block;
    const int coarse = coarseness(p);
    const color back = p->theme->background;
    const int *voxels = p->sight->volume->block.sides;
    const int longest = larger(voxels[0], larger(voxels[1], voxels[2]));
    block_uniforms u = {
        .background = {channel_of(back, 0), channel_of(back, 1), channel_of(back, 2)},
        .range = {(float)state_range(s).from, (float)span_length(state_range(s))},
        .density = (float)(MOST_DENSITY * pow(s->value[CONTROL_OPACITY], 2)),
        .stride = (float)(coarse / fmax(STEPS_PER_UNIT, STEPS_PER_VOXEL * longest)),
        .two_way = fv_scale_is(p->sight->image->output, FV_SCALE_SIGNED),
        .cyclic = p->legends[VIEW_3D].period > 0,
        .maximum = s->value[CONTROL_RENDERING] == RENDERING_MAXIMUM,
        .colormap = (int)s->value[CONTROL_COLORMAP],
        .version = (int)p->sight->volume->block.version,
        .width = parts_in(r.width, coarse),
        .height = parts_in(r.height, coarse),
    };
    aim(p, &u);
    return u;
}

static fv_status march(const page *p, block_view *view, int rows, fv_error *e)
{
    const block_uniforms *u = &view->uniforms;
    if (!view->program)
        FV_TRY(gl_program_create(vertex_source, fragment_source, &view->program, e));
    FV_TRY(target_bind(&view->marched, u->width, u->height, e));
    const GLuint program = view->program;
    glUseProgram(program);
    glUniform3fv(glGetUniformLocation(program, "right"), 1, u->right);
    glUniform3fv(glGetUniformLocation(program, "down"), 1, u->down);
    glUniform3fv(glGetUniformLocation(program, "forward"), 1, u->forward);
    glUniform3fv(glGetUniformLocation(program, "sides"), 1, u->sides);
    glUniform3fv(glGetUniformLocation(program, "first"), 1, u->first);
    glUniform3fv(glGetUniformLocation(program, "in_sight"), 1, u->in_sight);
    glUniform3fv(glGetUniformLocation(program, "background"), 1, u->background);
    glUniform2fv(glGetUniformLocation(program, "range"), 1, u->range);
    glUniform1f(glGetUniformLocation(program, "density"), u->density);
    glUniform1f(glGetUniformLocation(program, "stride"), u->stride);
    glUniform1i(glGetUniformLocation(program, "two_way"), u->two_way);
    glUniform1i(glGetUniformLocation(program, "maximum"), u->maximum);
    glUniform1i(glGetUniformLocation(program, "cyclic"), u->cyclic);
    glUniform1i(glGetUniformLocation(program, "row"), palette_row(VIEW_3D));
    glBindTexture(GL_TEXTURE_3D, p->sight->volume->block.texture);
    glTexParameteri(GL_TEXTURE_3D, GL_TEXTURE_MIN_FILTER, u->cyclic ? GL_NEAREST : GL_LINEAR);
    glTexParameteri(GL_TEXTURE_3D, GL_TEXTURE_MAG_FILTER, u->cyclic ? GL_NEAREST : GL_LINEAR);
    glViewport(0, 0, u->width, u->height);
    glScissor(0, view->rows, u->width, rows);
    glEnable(GL_SCISSOR_TEST);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    glDisable(GL_SCISSOR_TEST);
    view->rows += rows;
    return FV_OK;
}

fv_status march_block(const page *p, block_view *view, int rows, fv_error *e)
{
    const block_uniforms u = uniforms_of(p);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits give an equal picture */
    if (memcmp(&u, &view->uniforms, sizeof u) != 0) {
        view->uniforms = u;
        view->rows = 0;
    }
    return view->rows < u.height ? march(p, view, rows, e) : FV_OK;
}

/* `place` runs from 0 to 1 along each side of the box. */
static point project(const block_uniforms *u, rect r, const double place[AXIS_COUNT])
{
    point along = {0, 0}, squared = {0, 0};
    for (axis a = 0; a < AXIS_COUNT; a++) {
        const double position = (place[a] - 0.5) * u->sides[a];
        along = (point){along.x + position * u->right[a], along.y + position * u->down[a]};
        squared =
            (point){squared.x + u->right[a] * u->right[a], squared.y + u->down[a] * u->down[a]};
    }
    return (point){span_at(rect_span(r, ACROSS), 0.5 + along.x / squared.x),
                   span_at(rect_span(r, DOWN), 0.5 + along.y / squared.y)};
}

static bool face_in_sight(const block_uniforms *u, axis across, double place)
{
    return place == 0 ? u->forward[across] > 0 : place == 1 && u->forward[across] < 0;
}

/* Draws the edge along `a` through `place`, if it lies on a face that is turned towards us. */
static void draw_edge(const page *p, const block_uniforms *u, axis a, double place[AXIS_COUNT],
                      color stroke)
{
    const axis b = (a + 1) % AXIS_COUNT, c = (a + 2) % AXIS_COUNT;
    if (!face_in_sight(u, b, place[b]) && !face_in_sight(u, c, place[c]))
        return;
    place[a] = 0;
    const point from = project(u, p->layout.block, place);
    place[a] = 1;
    canvas_line(p->canvas, from, project(u, p->layout.block, place), p->layout.unit, stroke);
}

/* The box, and around it the frame on screen. */
static void draw_edges(const page *p, const block_uniforms *u)
{
    const state *s = p->state;
    const double frame = span_fraction(s->zoom[AXIS_FRAME], s->cross[AXIS_FRAME] + 0.5);
    canvas_clip(p->canvas, p->layout.block);
    for (axis a = 0; a < AXIS_COUNT; a++)
        for (int corner = 0; corner < 4; corner++) {
            double place[AXIS_COUNT];
            place[(a + 1) % AXIS_COUNT] = corner & 1;
            place[(a + 2) % AXIS_COUNT] = corner >> 1;
            draw_edge(p, u, a, place, EDGE_COLOR);
            if (a == AXIS_FRAME || place[AXIS_FRAME] == 0 || frame <= 0 || frame >= 1 ||
                s->figure || s->figures.sheet.in_use)
                continue;
            place[AXIS_FRAME] = frame;
            draw_edge(p, u, a, place, faded(p->theme->accent, 0.7));
        }
    canvas_unclip(p->canvas);
}

static void draw_heading(const page *p)
{
    const volume *v = p->sight->volume;
    const int *factor = v->ring.voxels.factor;
    rect row = p->layout.titles[VIEW_3D];
    draw_word(p, &row, p->theme->text, "3D ");
    if (volume_percent(v) >= 0)
        canvas_text(p->canvas, row, ALIGN_LEFT, p->theme->second, "computing, %d%%",
                    volume_percent(v));
    else if (p->sight->figures->turn && !p->state->for_file)
        canvas_text(p->canvas, row, ALIGN_LEFT, p->theme->second, "recording, %d%%",
                    p->sight->figures->turn_percent);
    else if (fv_volume_reduced(&v->ring))
        canvas_text(p->canvas, row, ALIGN_LEFT, p->theme->second, "%sreduced %d×%d×%d",
                    row.width < pt(p, 170) ? "" : "volume ", factor[AXIS_DEPTH], factor[AXIS_LINE],
                    factor[AXIS_FRAME]);
    else
        canvas_text(p->canvas, row, ALIGN_LEFT, p->theme->dim, "%s",
                    p->state->value[CONTROL_RENDERING] == RENDERING_BLEND ? "blend" : "maximum");
}

fv_status draw_block(const page *p, block_view *view, fv_error *e)
{
    const rect r = p->layout.block;
    const GLuint screen = (GLuint)gl_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    FV_TRY(march_block(p, view, r.height, e));
    const block_uniforms u = view->uniforms;
    const int bottom = p->state->height - r.y - r.height;
    glBindFramebuffer(GL_READ_FRAMEBUFFER, view->marched.framebuffer);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, screen);
    glBlitFramebuffer(0, 0, u.width, u.height, r.x, bottom, r.x + r.width, bottom + r.height,
                      GL_COLOR_BUFFER_BIT, GL_LINEAR);
    glBindFramebuffer(GL_FRAMEBUFFER, screen);
    draw_edges(p, &u);
    draw_solid_scale_bars(p);
    draw_colorbar(p, VIEW_3D);
    draw_heading(p);
    return FV_OK;
}
