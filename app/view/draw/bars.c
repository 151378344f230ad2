/* The strips around the pictures: tools, read-out, slider, notice and status. */
#include "view/draw/page.h"

#include "view/input/keys.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TEXT_SIZE 320

static void draw_pair(const page *p, rect *row, const char *name, const char *value)
{
    draw_word(p, row, p->theme->dim, name);
    draw_word(p, row, p->theme->text, value);
}

static void draw_position(const page *p, rect *row, axis a, bool with_mm)
{
    static const char *const names[] = {"depth ", "line ", "frame "};
    const int at = p->sight->cursor.at[a];
    const double mm = position_mm(p, a, at);
    char text[TEXT_SIZE];
    snprintf(text, sizeof text, "%d ", at);
    draw_pair(p, row, names[a], text);
    snprintf(text, sizeof text, "(%.3f mm) ", mm);
    const double step_ms = a == AXIS_LINE ? p->state->extent.line_step_ms : 0;
    if (step_ms > 0)
        snprintf(text, sizeof text, "(%.4g ms) ", at * step_ms);
    if ((!isnan(mm) || step_ms > 0) && with_mm)
        draw_word(p, row, p->theme->dim, text);
    cut_left(row, pt(p, 8));
}

static void draw_readout(const page *p)
{
    rect row = p->layout.readout;
    const pane which = p->sight->cursor.pane;
    const bool roomy = row.width >= pt(p, 480);
    char value[NUMBER_SIZE];
    cut_left(&row, pt(p, 52));
    draw_position(p, &row, pane_axis(which, ACROSS), roomy);
    draw_position(p, &row, pane_axis(which, DOWN), roomy);
    format_value(p, p->sight->cursor_value, value);
    if (which == PANE_ENFACE && map_unit(p) && !isnan(p->sight->cursor_value))
        snprintf(value, sizeof value, "%.1f %s", p->sight->cursor_value, map_unit(p));
    if (!p->sight->computing) /* when it is another frame's, or none's */
        draw_word(p, &row, p->theme->accent, value);
}

static void draw_slider(const page *p)
{
    const state *s = p->state;
    const rect r = p->layout.slider, track = rect_centre(r, r.width, pt(p, 4));
    if (rect_empty(r))
        return;
    const int last = s->extent.size[AXIS_FRAME] - 1, knob = pt(p, 14);
    const int done = (int)lround((double)r.width * s->cross[AXIS_FRAME] / fmax(last, 1));
    canvas_box(p->canvas, track, track.height, p->theme->field);
    canvas_box(p->canvas, (rect){r.x, track.y, done, track.height}, track.height, p->theme->accent);
    canvas_box(p->canvas, (rect){r.x + done - knob / 2, r.y + (r.height - knob) / 2, knob, knob},
               knob, last > 0 ? p->theme->text : p->theme->rule);
    for (int i = 0; i < SCAN_MARKS; i++)
        if (p->sight->scan->bad[i])
            canvas_box(
                p->canvas,
                (rect){r.x + r.width * i / (SCAN_MARKS - 1) - pt(p, 1), r.y, pt(p, 2), r.height}, 0,
                p->theme->error);
    canvas_text(p->canvas, (rect){r.x + r.width + knob / 2, r.y, pt(p, 58), r.height}, ALIGN_MIDDLE,
                p->theme->text, "%" PRId64, p->sight->frame);
}

static rect begin_strip(const page *p, rect strip)
{
    canvas_box(p->canvas, strip, 0, p->theme->panel);
    return rect_inset(strip, pt(p, 10), 0);
}

static bool explain_button(const page *p, rect row)
{
    for (button b = 0; b < BUTTON_COUNT; b++)
        if (hovered(p, p->layout.buttons[b])) {
            char name[32];
            key_name(button_key(b), name);
            canvas_text(p->canvas, row, ALIGN_LEFT, p->theme->text, "Key %s: %s", name,
                        key_purpose(button_key(b)));
            return true;
        }
    return false;
}

static void draw_message(const page *p)
{
    rect row = begin_strip(p, p->layout.message), top = p->layout.message;
    canvas_box(p->canvas, cut_top(&top, pt(p, 1)), 0, p->theme->field);
    if (explain_button(p, row))
        return;
    notice newest, older;
    if (!mailbox_read(p->sight->mailbox, 0, &newest)) {
        draw_word(p, &row, p->theme->dim, "Right and Left step, Space plays, H lists all keys");
        return;
    }
    const char *more = "  I: all notices";
    if (canvas_text_width(p->canvas, newest.text.message) > row.width ||
        mailbox_read(p->sight->mailbox, 1, &older))
        canvas_text(p->canvas, cut_right(&row, canvas_text_width(p->canvas, more)), ALIGN_RIGHT,
                    p->theme->accent, "%s", more);
    draw_word(p, &row, tone_color(p, newest.tone), newest.text.message);
}

static void draw_count(const page *p, rect *row, const char *name, int64_t count)
{
    char text[TEXT_SIZE];
    snprintf(text, sizeof text, "%" PRId64, count);
    draw_pair(p, row, name, text);
}

static void draw_loss(const page *p, rect *row, const char *name, int64_t count)
{
    char text[TEXT_SIZE];
    snprintf(text, sizeof text, "  %s %" PRId64, name, count);
    if (count)
        draw_word(p, row, p->theme->error, text);
}

static void draw_counts(const page *p)
{
    const fv_live_counts *c = &p->sight->counts;
    const bool following = p->state->playing && !c->ended;
    rect row = begin_strip(p, p->layout.counts);
    char rate[NUMBER_SIZE];
    format_rate(c->lines_per_s, rate);
    draw_word(p, &row, following ? p->theme->good : p->theme->second,
              c->ended    ? "ENDED  "
              : following ? "LIVE  "
                          : "FROZEN  ");
    draw_word(p, &row, p->theme->text, rate);
    draw_count(p, &row, "lines/s  received ", c->received);
    draw_count(p, &row, "  shown ", c->shown);
    draw_count(p, &row, "  recorded ", c->recorded);
    draw_count(p, &row, "  dropped ", c->dropped);
    draw_loss(p, &row, "rejected", c->rejected);
    draw_loss(p, &row, "unsent", p->sight->unsent);
    draw_loss(p, &row, "lost", p->state->volume ? p->sight->volume->lost : 0);
}

static void describe_backend(const sight *v, char out[TEXT_SIZE])
{
    char rate[NUMBER_SIZE] = "– ";
    if (v->scan->seconds > 0)
        format_rate((double)v->shape.lines * v->image->frames_per_image / v->scan->seconds, rate);
    if (v->backend == FV_BACKEND_CPU)
        snprintf(out, TEXT_SIZE, "CPU · %slines/s", rate);
    else
        snprintf(out, TEXT_SIZE, "CUDA, %s%s · %slines/s",
                 v->scan->fft && strcmp(v->scan->fft, "fused") == 0 ? "fused" : "cuFFT",
                 v->shared ? "" : ", via host", rate);
}

static void draw_status(const page *p)
{
    const sight *v = p->sight;
    const fv_shape *shape = &v->shape;
    rect row = begin_strip(p, p->layout.status);
    char backend[TEXT_SIZE], frame[TEXT_SIZE], of[NUMBER_SIZE] = "";
    describe_backend(v, backend);
    if (v->computing)
        snprintf(backend, sizeof backend,
                 v->computed_percent < 0 ? "computing…" : "computing, %d%%", v->computed_percent);
    if (v->figures->turn)
        snprintf(backend, sizeof backend, "recording a turn, %d%% · Escape cancels",
                 v->figures->turn_percent);
    if (!p->state->live)
        snprintf(of, sizeof of, " of %d", v->frames);
    snprintf(frame, sizeof frame, " · frame %" PRId64 "%s · %d × %d %s  ", p->sight->frame, of,
             shape->lines, shape->samples, fv_type_name(shape->type));
    canvas_text(p->canvas, cut_right(&row, canvas_text_width(p->canvas, backend)), ALIGN_RIGHT,
                v->computing || v->figures->turn ? p->theme->second : p->theme->dim, "%s", backend);
    /* A long name gives way to the frame's number. */
    rect name = row;
    cut_right(&name, (int)fmin(canvas_text_width(p->canvas, frame), row.width * 0.7));
    cut_left(&row, canvas_text(p->canvas, name, ALIGN_LEFT, p->theme->text, "%s", v->name));
    draw_word(p, &row, p->theme->dim, frame);
}

void draw_bars(const page *p)
{
    draw_readout(p);
    draw_slider(p);
    for (button b = 0; b < BUTTON_COUNT; b++)
        draw_button(p, b);
    draw_message(p);
    draw_counts(p);
    draw_status(p);
}
