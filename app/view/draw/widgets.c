#include "view/draw/page.h"

#include <stdio.h>

const char *map_unit(const page *p)
{
    const bool of_surfaces = p->state->value[CONTROL_PROJECTION] >= PROJECTION_SURFACE;
    return of_surfaces ? fv_depth_unit(p->sight->image->depth_step_um) : NULL;
}

void format_value(const page *p, double value, char out[NUMBER_SIZE])
{
    const fv_image_info *image = p->sight->image;
    if (isnan(value))
        snprintf(out, NUMBER_SIZE, "–");
    else
        snprintf(out, NUMBER_SIZE,
                 fv_scale_is(image->output, FV_SCALE_DECIBELS) ? "%.2f%s%s" : "%.4g%s%s", value,
                 *image->unit ? " " : "", image->unit);
}

void format_rate(double per_s, char out[NUMBER_SIZE])
{
    if (per_s >= 999500)
        snprintf(out, NUMBER_SIZE, "%.3g M ", per_s / 1e6);
    else if (per_s >= 999.5)
        snprintf(out, NUMBER_SIZE, "%.3g k ", per_s / 1e3);
    else
        snprintf(out, NUMBER_SIZE, "%.0f ", per_s);
}

double position_mm(const page *p, axis a, double pixel)
{
    const int first = a == AXIS_DEPTH ? p->sight->image->first_depth : 0;
    const double step_um = p->state->extent.step_um[a];
    return step_um > 0 ? (pixel + first) * step_um / 1000 : NAN;
}

color tone_color(const page *p, tone kind)
{
    const theme *t = p->theme;
    return (color[]){t->dim, t->good, t->second, t->error}[kind];
}

bool hovered(const page *p, rect r)
{
    const state *s = p->state;
    return s->overlay == OVERLAY_NONE && s->drag.grip == GRIP_NONE && rect_holds(r, s->x, s->y);
}

static bool button_lit(const page *p, button b)
{
    const state *s = p->state;
    const bool lit[BUTTON_COUNT] = {
        [BUTTON_VOLUME] = s->volume,
        [BUTTON_PLOTS] = !rect_empty(p->layout.plots[0]),
        [BUTTON_RULER] = s->tool == TOOL_RULER,
        [BUTTON_BOX] = s->tool == TOOL_BOX,
        [BUTTON_SLAB] = s->tool == TOOL_SLAB,
        [BUTTON_ASPECT] = s->true_aspect,
        [BUTTON_UNDERLAY] = s->figures.underlay,
        [BUTTON_PLAY] = s->playing,
        [BUTTON_HELP] = s->overlay == OVERLAY_HELP,
    };
    return lit[b];
}

static const char *label_of(const state *s, button b)
{
    if (b == BUTTON_FIGURE && s->figure)
        return "Back";
    return b == BUTTON_PLAY && s->live ? "Live" : button_label(b);
}

void draw_button(const page *p, button b)
{
    const theme *t = p->theme;
    const rect r = p->layout.buttons[b];
    const bool lit = button_lit(p, b);
    canvas_box(p->canvas, r, pt(p, 4),
               lit             ? faded(t->accent, 0.22)
               : hovered(p, r) ? t->hover
                               : t->field);
    if (b == BUTTON_CALIBRATE && p->sight->calibrated_percent >= 0)
        canvas_text(p->canvas, r, ALIGN_MIDDLE, t->second, "%d%%…", p->sight->calibrated_percent);
    else
        canvas_text(p->canvas, r, ALIGN_MIDDLE, lit ? t->accent : t->text, "%s",
                    label_of(p->state, b));
}

void draw_word(const page *p, rect *row, color ink, const char *text)
{
    cut_left(row, canvas_text(p->canvas, *row, ALIGN_LEFT, ink, "%s", text));
}
