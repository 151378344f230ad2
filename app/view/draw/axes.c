#include "view/draw/page.h"

#include <stdio.h>
#include <string.h>

/* In points. */
enum { TICK = 4, NUMBER_ROW = 16, NUMBER_COLUMN = 38, TITLE = 16 };
enum { SPACING_ACROSS = 56, SPACING_DOWN = 24 };

#define MOST_TICKS 100

scale scale_of(const page *p, axis a)
{
    static const char *const names[] = {"Depth", "Line", "Frame"};
    static const char *const lengths[] = {"Depth", "Fast axis", "Slow axis"};
    const span zoom = p->state->zoom[a];
    scale s = {{zoom.from - 0.5, zoom.to - 0.5}, 1};
    const double step_ms = p->state->extent.line_step_ms;
    if (a == AXIS_LINE && step_ms > 0)
        return (scale){{s.values.from * step_ms, s.values.to * step_ms}, 0, "Time (ms)"};
    if (isnan(position_mm(p, a, 0))) {
        snprintf(s.title, sizeof s.title, "%s%s", names[a], a == AXIS_DEPTH ? " (px)" : "");
        return s;
    }
    s = (scale){{position_mm(p, a, s.values.from), position_mm(p, a, s.values.to)}};
    snprintf(s.title, sizeof s.title, "%s (mm)", lengths[a]);
    return s;
}

scale scale_of_values(const page *p, span values)
{
    const fv_image_info *image = p->sight->image;
    scale s = {{values.to, values.from}};
    snprintf(s.title, sizeof s.title, *image->unit ? "%s (%s)" : "%s%s",
             fv_quantity_of(image->output)->title, image->unit);
    return s;
}

/* The least of 1, 2 or 5 times a power of ten that is at least `least`. */
static double round_step(double least)
{
    const double power = pow(10, floor(log10(least))), digits = least / power;
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

/* As many decimals as the step has; where room is short, a shorter form if there is one. */
static void format_tick(double value, double step, size_t room, char out[NUMBER_SIZE])
{
    snprintf(out, NUMBER_SIZE, "%.*f", (int)clamp(ceil(-log10(step) - 1e-9), 0, 12), value);
    if (strlen(out) <= room)
        return;
    const int exponent = value == 0 ? 0 : (int)floor(log10(fabs(value)) + 1e-9);
    char brief[NUMBER_SIZE];
    if (fabs(value) >= 1e3 && fabs(value) < 1e6)
        snprintf(brief, sizeof brief, "%gk", value / 1e3);
    else
        snprintf(brief, sizeof brief, value == 0 ? "0" : "%ge%d", value / pow(10, exponent),
                 exponent);
    if (strlen(brief) < strlen(out))
        memcpy(out, brief, sizeof brief);
}

static void draw_tick(const page *p, rect r, edge side, int at, const char *number)
{
    const int tick = pt(p, TICK), gap = pt(p, 2), thin = pt(p, 1), row = pt(p, NUMBER_ROW);
    const int width = canvas_text_width(p->canvas, number);
    rect mark = {at, r.y + r.height, thin, tick};
    rect label = {at - width / 2, r.y + r.height + tick, width, row};
    if (side != EDGE_BOTTOM) {
        mark = (rect){side == EDGE_LEFT ? r.x - tick : r.x + r.width, at, tick, thin};
        label.x = side == EDGE_LEFT ? mark.x - gap - width : mark.x + tick + gap;
        label.y = at - row / 2;
    }
    canvas_box(p->canvas, mark, 0, p->theme->rule);
    canvas_text(p->canvas, label, ALIGN_LEFT, p->theme->dim, "%s", number);
}

/* In the middle if that is free. Where room is short, the unit stands alone. */
static void draw_title(const page *p, rect r, edge side, const scale *s)
{
    const int thickness = pt(p, TITLE), beyond = pt(p, TICK + NUMBER_COLUMN);
    const bool across = side == EDGE_BOTTOM;
    if (across)
        r = (rect){r.x, r.y + r.height + pt(p, TICK + NUMBER_ROW), r.width, thickness};
    else
        r = (rect){side == EDGE_LEFT ? r.x - beyond - thickness : r.x + r.width + beyond, r.y,
                   thickness, r.height};
    const int room = across ? r.width : r.height, taken = larger(s->taken, 0);
    char title[sizeof s->title];
    const char *unit = strchr(s->title, '(');
    if (unit && canvas_text_width(p->canvas, s->title) > room - taken)
        snprintf(title, sizeof title, "%.*s", (int)strlen(unit) - 2, unit + 1);
    else
        memcpy(title, s->title, sizeof title);
    const int length = canvas_text_width(p->canvas, title);
    const int shift = larger(2 * taken + length - room, 0);
    if (length > room - taken)
        return;
    if (across)
        cut_left(&r, shift);
    else
        cut_bottom(&r, shift);
    canvas_text(p->canvas, r, across ? ALIGN_MIDDLE : ALIGN_UPWARDS, p->theme->dim, "%s", title);
}

void draw_scale(const page *p, rect r, edge side, const scale *s)
{
    const span pixels = rect_span(r, side != EDGE_BOTTOM);
    const double low = fmin(s->values.from, s->values.to),
                 high = fmax(s->values.from, s->values.to);
    /* Long scales have their numbers further apart. */
    const double spacing =
        fmax(pt(p, side == EDGE_BOTTOM ? SPACING_ACROSS : SPACING_DOWN), span_length(pixels) / 14);
    const double least = (high - low) / fmax(span_length(pixels) / spacing, 3);
    if (rect_empty(r) || !(least > 0 && isfinite(least)))
        return;
    double step = round_step(least);
    if (floor(high / step) - ceil(low / step) < 1) /* one number alone gives no scale */
        step = round_step(step / 3);
    step = fmax(step, s->finest);
    while (span_length(pixels) * step / (high - low) < pt(p, NUMBER_ROW - 2))
        step *= 2;
    const double first = ceil(low / step - 1e-9);
    int widest = 0;
    for (int i = 0; i < MOST_TICKS && (first + i) * step <= high + step * 1e-9; i++) {
        const double value = (first + i) * step + 0.0;
        char number[NUMBER_SIZE];
        format_tick(value, step, side == EDGE_BOTTOM ? 7 : 5, number);
        const double at = span_at(pixels, span_fraction(s->values, value));
        draw_tick(p, r, side, (int)clamp(at, pixels.from, pixels.to - 1), number);
        widest = (int)fmax(widest, canvas_text_width(p->canvas, number));
    }
    if (side == EDGE_BOTTOM || widest <= pt(p, NUMBER_COLUMN))
        draw_title(p, r, side, s);
}
