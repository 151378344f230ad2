/* How the frame's values are spread, with the two handles of the range. */
#include "view/draw/page.h"

#define BINS 56

static double x_of(const page *p, double level)
{
    return span_at(rect_span(p->layout.histogram, ACROSS), span_fraction(p->state->levels, level));
}

/* Heights go by the root of the count, or the noise would flatten the signal. */
static void draw_bins(const page *p, rect area)
{
    const scan *frame = p->sight->scan;
    const span levels = p->state->levels, range = state_range(p->state);
    const double per_level = BINS / span_length(levels);
    int counts[BINS] = {0}, most = 1;
    for (int i = 0; i < frame->sample_count && !frame->missing; i++) {
        const double bin = (frame->sample[i] - levels.from) * per_level;
        if (bin >= 0 && bin < BINS && ++counts[(int)bin] > most)
            most++;
    }
    for (int i = 0; i < BINS; i++) {
        rect bar = cut_left(&area, area.width / (BINS - i));
        const double level = span_at(levels, (i + 0.5) / BINS);
        cut_right(&bar, 1);
        canvas_box(p->canvas,
                   cut_bottom(&bar, (int)ceil(bar.height * sqrt(1.0 * counts[i] / most))), 0,
                   level >= range.from && level <= range.to ? p->theme->dim : p->theme->rule);
    }
}

static void draw_handle(const page *p, control which)
{
    const rect r = p->layout.histogram;
    const int x = (int)x_of(p, p->state->value[which]), knob = pt(p, 12);
    const rect ring = {x - knob / 2, r.y + r.height - knob, knob + pt(p, 1), knob};
    canvas_box(p->canvas, (rect){x, r.y, pt(p, 1), r.height}, 0, p->theme->accent);
    canvas_box(p->canvas, ring, knob, p->theme->accent);
    canvas_box(p->canvas, rect_inset(ring, pt(p, 2), pt(p, 2)), knob,
               which == CONTROL_BLACK ? 0x000000ff : 0xffffffff);
}

void draw_histogram(const page *p)
{
    rect area = p->layout.histogram;
    const span range = state_range(p->state);
    const rect strip = rect_inset(cut_bottom(&area, pt(p, 12)), 0, pt(p, 2));
    draw_bins(p, area);
    canvas_ramp(p->canvas, strip, (point){x_of(p, range.from), 0}, (point){x_of(p, range.to), 0},
                palette_row(VIEW_3D));
    draw_handle(p, CONTROL_BLACK);
    draw_handle(p, CONTROL_WHITE);
}
