#include "view/draw/scale_bar.h"

#include "view/draw/page.h"
#include "view/input/solid.h"

#include <stdio.h>

/* In points. The flat views' bars meet in the corner where the rows of the axes' titles do. */
enum { STROKE = 2, GAP = 4, LABEL = 14, CORNER_LEFT = 51, CORNER_BELOW = 29 };
enum { SHORT_BAR = 36, LONG_BAR = 110 };

static double step_of(const state *s, axis a)
{
    const bool timed = a == AXIS_LINE && s->extent.line_step_ms > 0;
    return timed ? 0 : s->extent.step_um[a];
}

/* Labels the longest round length that takes at most `most` of the screen, of which a pixel of the
 * images takes `each`. Gives what it takes, or 0 if even the shortest is far too long. */
static double choose_length(const state *s, axis a, double each, double most, scale_bar *bar)
{
    static const char *const counted[][2] = {{"px", "px"}, {"line", "lines"}, {"frame", "frames"}};
    const double ms = a == AXIS_LINE ? s->extent.line_step_ms : 0, um = step_of(s, a);
    const double step = um > 0 ? um : ms > 0 ? ms : 1, limit = most / each * step;
    const double power = pow(10, floor(log10(limit))), digits = limit / power;
    const double length = fmax(power * (digits >= 5 ? 5 : digits >= 2 ? 2 : 1), um + ms <= 0);
    if (!(length <= 2 * limit))
        return 0;
    const bool large = um + ms > 0 && length >= 1000;
    snprintf(bar->label, sizeof bar->label, "%g %s", large ? length / 1000 : length,
             um > 0   ? (large ? "mm" : "µm")
             : ms > 0 ? (large ? "s" : "ms")
                      : counted[a][length > 1]);
    return length / step * each;
}

static rect leftmost(const layout *l, pane p)
{
    return rect_empty(l->twin) ? l->images[p] : l->twin;
}

static scale_bar flat_bar(const layout *l, const state *s, pane p, int side)
{
    const rect r = leftmost(l, p);
    const axis a = pane_axis(p, side), across = pane_axis(p, ACROSS);
    const double size = span_length(rect_span(r, side)), each = size / span_length(s->zoom[a]);
    scale_bar bar = {
        .from = {r.x - points(l, CORNER_LEFT), r.y + r.height + points(l, CORNER_BELOW)}};
    if (side == DOWN && step_of(s, a) > 0 && step_of(s, across) > 0) {
        const double height_at_one_scale = r.width * span_length(s->zoom[a]) * step_of(s, a) /
                                           (span_length(s->zoom[across]) * step_of(s, across));
        if (fabs(r.height - height_at_one_scale) <= fmax(1, 0.005 * r.height))
            return bar;
    }
    const double most = clamp(size / 4, points(l, SHORT_BAR), points(l, LONG_BAR));
    const double length = round(choose_length(s, a, each, most, &bar));
    const double label = points(l, GAP + 7.5 * utf8_length(bar.label));
    if (side == DOWN && bar.from.y - length - label < r.y - points(l, 6))
        return (scale_bar){0};
    bar.to = (point){bar.from.x + (side == ACROSS) * length, bar.from.y - (side == DOWN) * length};
    return bar;
}

/* The rays are parallel, so a stroke along an edge is true anywhere. It stays where the edge is
 * with no magnification, and so in sight. */
static scale_bar solid_bar(const layout *l, const state *s, axis a)
{
    const solid box = solid_of(s);
    const rect r = l->block;
    double middle[2], out[2];
    scale_bar bar = {0};
    if (!solid_outer_edge(&box, a, middle, out))
        return bar;
    const double zoom = s->camera.magnification, fitted = solid_scale(&box, r) * fmin(zoom, 1);
    const double each = solid_scale(&box, r) * zoom * box.sides[a] / span_length(s->zoom[a]);
    const double most = fmin(0.6 * fitted * box.sides[a], points(l, LONG_BAR));
    const double half = choose_length(s, a, each, most, &bar) / 2, gap = points(l, GAP + 1);
    const point at = {r.x + r.width / 2.0 + middle[ACROSS] * fitted + out[ACROSS] * gap,
                      r.y + r.height / 2.0 + middle[DOWN] * fitted + out[DOWN] * gap};
    bar.from = (point){at.x - half * box.along[ACROSS][a], at.y - half * box.along[DOWN][a]};
    bar.to = (point){2 * at.x - bar.from.x, 2 * at.y - bar.from.y};
    bar.outwards = (point){out[ACROSS], out[DOWN]};
    return bar;
}

scale_bar scale_bar_of(const layout *l, const state *s, int view, axis a)
{
    if (rect_empty(l->colorbars[view]) || (view != VIEW_3D && a == pane_axis(view, THROUGH)))
        return (scale_bar){0};
    return view == VIEW_3D ? solid_bar(l, s, a)
                           : flat_bar(l, s, view, a == pane_axis(view, ACROSS) ? ACROSS : DOWN);
}

int draw_flat_scale_bar(const page *p, pane which, int side)
{
    const scale_bar bar = scale_bar_of(&p->layout, p->state, which, pane_axis(which, side));
    if (!*bar.label)
        return 0;
    const rect r = leftmost(&p->layout, which);
    const int stroke = pt(p, STROKE), gap = pt(p, GAP), row = pt(p, LABEL);
    const int x = (int)bar.from.x, y = (int)bar.from.y, end = (int)(side ? bar.to.y : bar.to.x);
    const int width = canvas_text_width(p->canvas, bar.label);
    const rect line =
        side ? (rect){x, end, stroke, y - end} : (rect){x, y - stroke, end - x, stroke};
    const rect label = side ? (rect){x + (stroke - row) / 2, end - gap - width, row, width}
                            : (rect){end + gap, y - (stroke + row) / 2, width, row};
    canvas_box(p->canvas, line, 0, p->theme->dim);
    canvas_text(p->canvas, label, side ? ALIGN_UPWARDS : ALIGN_LEFT, p->theme->dim, "%s",
                bar.label);
    return 3 * gap + (side ? r.y + r.height - label.y : label.x + width - r.x);
}

static rect place_solid_label(const page *p, const scale_bar *bar, bool upwards)
{
    const rect room = p->layout.block_room;
    const int length = canvas_text_width(p->canvas, bar->label), row = pt(p, LABEL);
    rect r = {0, 0, upwards ? row : length, upwards ? length : row};
    const point out = bar->outwards;
    const double away = pt(p, STROKE + 1) + (fabs(out.x) * r.width + fabs(out.y) * r.height) / 2;
    r.x = (int)clamp((bar->from.x + bar->to.x - r.width) / 2 + out.x * away, room.x,
                     room.x + room.width - r.width);
    r.y = (int)clamp((bar->from.y + bar->to.y - r.height) / 2 + out.y * away, room.y,
                     room.y + room.height - r.height);
    return r;
}

void draw_solid_scale_bars(const page *p)
{
    rect labels[AXIS_COUNT] = {0};
    for (axis a = 0; a < AXIS_COUNT; a++) {
        const scale_bar bar = scale_bar_of(&p->layout, p->state, VIEW_3D, a);
        const bool upwards = fabs(bar.outwards.x) > 0.9;
        const rect label = place_solid_label(p, &bar, upwards);
        if (!*bar.label || rect_overlaps(label, labels[0]) || rect_overlaps(label, labels[1]))
            continue;
        labels[a] = label;
        /* The stroke's round ends count towards its length. */
        const double width = pt(p, STROKE);
        const point run = {bar.to.x - bar.from.x, bar.to.y - bar.from.y};
        const double cap = fmin(width / 2 / hypot(run.x, run.y), 0.5);
        const point from = {bar.from.x + cap * run.x, bar.from.y + cap * run.y},
                    to = {bar.to.x - cap * run.x, bar.to.y - cap * run.y};
        if (p->state->camera.magnification > 1) { /* when they lie on the picture */
            const color plate = faded(p->theme->background, 0.85);
            canvas_line(p->canvas, from, to, 2.5 * width, plate);
            canvas_box(p->canvas, label, pt(p, 3), plate);
        }
        canvas_line(p->canvas, from, to, width, p->theme->dim);
        canvas_text(p->canvas, label, upwards ? ALIGN_UPWARDS : ALIGN_LEFT, p->theme->dim, "%s",
                    bar.label);
    }
}
