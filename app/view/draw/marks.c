/* What lies over a flat view: the slab, the cross-hairs, the ruler and the box. */
#include "view/draw/page.h"

#include <stdio.h>

/* They lie on the picture, so they do not follow the theme. */
#define CROSS 0x56c2ffff
#define SLAB 0xffbe5cff
#define MEASURE 0x8dffb0ff
#define SHADOW 0x000000a0

static double on_screen(const page *p, pane which, int side, double position)
{
    return clamp(layout_to_screen(&p->layout, p->state, which, side, position), -1e6, 1e6);
}

static point middle_of(const page *p, pane which, const int at[AXIS_COUNT])
{
    return (point){on_screen(p, which, ACROSS, at[pane_axis(which, ACROSS)] + 0.5),
                   on_screen(p, which, DOWN, at[pane_axis(which, DOWN)] + 0.5)};
}

static rect rect_of(const page *p, pane which, span across, span down)
{
    const int x = (int)lround(on_screen(p, which, ACROSS, across.from));
    const int y = (int)lround(on_screen(p, which, DOWN, down.from));
    return (rect){x, y, (int)fmax(round(on_screen(p, which, ACROSS, across.to)) - x, 1),
                  (int)fmax(round(on_screen(p, which, DOWN, down.to)) - y, 1)};
}

static void draw_slab(const page *p, pane which)
{
    rect band = rect_of(p, which, p->state->zoom[pane_axis(which, ACROSS)], state_slab(p->state));
    canvas_box(p->canvas, cut_left(&band, pt(p, 3)), 0, SLAB);
    canvas_box(p->canvas, cut_top(&band, pt(p, 1)), 0, faded(SLAB, 0.7));
    canvas_box(p->canvas, cut_bottom(&band, pt(p, 1)), 0, faded(SLAB, 0.7));
}

/* With a gap, which leaves the pixel itself in sight. */
static void draw_cross(const page *p, pane which)
{
    const point at = middle_of(p, which, p->state->cross);
    const rect r = p->layout.images[which];
    const int x = (int)at.x, y = (int)at.y, gap = pt(p, 6), thin = pt(p, 1);
    const rect arms[] = {{r.x, y, x - gap - r.x, thin},
                         {x + thin + gap, y, r.x + r.width - x, thin},
                         {x, r.y, thin, y - gap - r.y},
                         {x, y + thin + gap, thin, r.y + r.height - y}};
    for (size_t i = 0; i < FV_COUNT(arms); i++)
        canvas_box(p->canvas, arms[i], 0, faded(CROSS, 0.6));
}

static void draw_stroke(const page *p, point from, point to)
{
    canvas_line(p->canvas, from, to, 3.5 * p->layout.unit, SHADOW);
    canvas_line(p->canvas, from, to, 1.5 * p->layout.unit, MEASURE);
}

static void draw_ruler(const page *p, pane which)
{
    const measure *ruler = &p->state->ruler;
    const point ends[] = {middle_of(p, which, ruler->from.at), middle_of(p, which, ruler->to.at)};
    const double angle = atan2(ends[1].y - ends[0].y, ends[1].x - ends[0].x);
    const point bar = {-sin(angle) * pt(p, 5), cos(angle) * pt(p, 5)};
    draw_stroke(p, ends[0], ends[1]);
    for (int i = 0; i < 2; i++)
        draw_stroke(p, (point){ends[i].x - bar.x, ends[i].y - bar.y},
                    (point){ends[i].x + bar.x, ends[i].y + bar.y});
    const distance length = measure_ruler(ruler, &p->state->extent);
    char text[80];
    if (isnan(length.um))
        snprintf(text, sizeof text, "%.1f px", length.pixels);
    else if (ruler->from.at[AXIS_DEPTH] == ruler->to.at[AXIS_DEPTH])
        snprintf(text, sizeof text, "%.1f µm", length.um);
    else
        snprintf(text, sizeof text, "%.1f µm at n = %g", length.um, p->state->value[CONTROL_INDEX]);
    draw_tag(p, p->layout.images[which], (point){ends[1].x + pt(p, 10), ends[1].y + pt(p, 6)},
             MEASURE, text);
}

static void draw_box(const page *p)
{
    const measure *box = &p->state->box;
    const box_figures *f = &p->viewer->box;
    const rect within = p->layout.images[PANE_BSCAN];
    const rect r =
        rect_of(p, PANE_BSCAN, measure_span(box, AXIS_LINE), measure_span(box, AXIS_DEPTH));
    canvas_outline(p->canvas, rect_outset(r, pt(p, 2)), pt(p, 1), SHADOW);
    canvas_outline(p->canvas, rect_outset(r, pt(p, 1)), pt(p, 1), MEASURE);

    char mean[NUMBER_SIZE], deviation[NUMBER_SIZE], rows[3][64];
    format_value(p, f->mean, mean);
    format_value(p, f->deviation, deviation);
    snprintf(rows[0], sizeof rows[0], "mean %9s", mean);
    snprintf(rows[1], sizeof rows[1], "s.d. %9s", deviation);
    snprintf(rows[2], sizeof rows[2], "SNR  %6.2f dB", f->snr_db);
    const int count = isfinite(f->snr_db) ? 3 : 2, height = pt(p, 20);
    const int width = canvas_text_width(p->canvas, rows[0]) + pt(p, 18);
    const int right = r.x + r.width + pt(p, 6);
    const double x = right + width <= within.x + within.width ? right : r.x - width;
    const double y = clamp(r.y, within.y, within.y + within.height - count * height);
    for (int i = 0; i < count; i++)
        draw_tag(p, within, (point){x, y + i * height}, MEASURE, rows[i]);
}

void draw_marks(const page *p, pane which)
{
    const state *s = p->state;
    const bool whole_depth = span_length(state_slab(s)) == s->extent.size[AXIS_DEPTH];
    canvas_clip(p->canvas, p->layout.images[which]);
    if (s->volume && which != PANE_ENFACE && !(s->figure && whole_depth))
        draw_slab(p, which);
    if (s->cross_placed || (s->volume && !s->figure))
        draw_cross(p, which);
    if (s->ruler.placed && s->ruler.from.pane == which)
        draw_ruler(p, which);
    if (s->box.placed && which == PANE_BSCAN)
        draw_box(p);
    canvas_unclip(p->canvas);
}
