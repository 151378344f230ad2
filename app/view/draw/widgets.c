#include "view/draw/page.h"

#include <stdio.h>

#define PLATE 0x0e1116e0

void format_value(const page *p, double value, char out[NUMBER_SIZE])
{
    const fv_image_info *image = &p->viewer->document->image;
    if (isnan(value))
        snprintf(out, NUMBER_SIZE, "–");
    else
        snprintf(out, NUMBER_SIZE, image->output == FV_OUTPUT_DB ? "%.2f%s%s" : "%.4g%s%s", value,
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

void draw_button(const page *p, button b)
{
    const theme *t = p->theme;
    const rect r = p->layout.buttons[b];
    const bool lit = button_lit(p->state, b);
    canvas_box(p->canvas, r, pt(p, 4),
               lit             ? faded(t->accent, 0.22)
               : hovered(p, r) ? t->hover
                               : t->field);
    if (b == BUTTON_CALIBRATE && p->viewer->calibration)
        canvas_text(p->canvas, r, ALIGN_MIDDLE, t->second, "%d%%…", p->viewer->calibrated_percent);
    else
        canvas_text(p->canvas, r, ALIGN_MIDDLE, lit ? t->accent : t->text, "%s",
                    b == BUTTON_PLAY && p->state->live ? "Live" : button_label(b));
}

void draw_word(const page *p, rect *row, color ink, const char *text)
{
    cut_left(row, canvas_text(p->canvas, *row, ALIGN_LEFT, ink, "%s", text));
}

void draw_tag(const page *p, rect within, point beside, color ink, const char *text)
{
    const int margin = pt(p, 6);
    rect plate = {0, 0, (int)fmin(canvas_text_width(p->canvas, text) + 2 * margin, within.width),
                  pt(p, 20)};
    plate.x = (int)clamp(beside.x, within.x, within.x + within.width - plate.width);
    plate.y = (int)clamp(beside.y, within.y, within.y + within.height - plate.height);
    canvas_box(p->canvas, plate, pt(p, 4), PLATE);
    canvas_text(p->canvas, rect_inset(plate, margin, 0), ALIGN_LEFT, ink, "%s", text);
}
