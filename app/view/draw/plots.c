/* The line under the cursor: its raw spectrum, its fringe and its A-scan. */
#include "view/draw/page.h"

#include <inttypes.h>
#include <stdio.h>

/* Values in one of the two types, and the part of them that is in sight. */
typedef struct series {
    const double *doubles;
    const float *floats;
    span shown;
} series;

typedef struct plot {
    rect note, area;
    span values; /* from top to bottom */
} plot;

static double value_at(const series *s, int index)
{
    return s->doubles ? s->doubles[index] : s->floats[index];
}

/* Widens `limits` to hold the finite values from `first` to before `end`. */
static span widen(span limits, const series *s, int first, int end)
{
    for (int i = first; i < end; i++) {
        const double value = value_at(s, i);
        if (isfinite(value))
            limits = (span){value < limits.from ? value : limits.from,
                            value > limits.to ? value : limits.to};
    }
    return limits;
}

static const span no_limits = {INFINITY, -INFINITY};

static plot begin_plot(const page *p, int which, const char *title)
{
    rect card = p->layout.plots[which];
    canvas_box(p->canvas, card, pt(p, 6), p->theme->panel);
    card = rect_inset(card, pt(p, 8), pt(p, 4));
    plot out;
    rect heading = cut_top(&card, pt(p, 18));
    draw_word(p, &heading, p->theme->text, title);
    out.note = card.width >= pt(p, 300) ? heading : cut_top(&card, pt(p, 16));
    cut_top(&card, pt(p, 6));
    cut_left(&card, pt(p, 36));
    cut_right(&card, pt(p, 6));
    cut_bottom(&card, pt(p, 18));
    out.area = card;
    return out;
}

static void draw_note(const page *p, const plot *on, color ink, const char *text)
{
    const bool own_row = on->note.x < on->area.x;
    canvas_text(p->canvas, on->note, own_row ? ALIGN_LEFT : ALIGN_RIGHT, ink, "%s", text);
}

static void draw_scales(const page *p, plot *on, span limits, scale across)
{
    if (!(limits.from <= limits.to))
        limits = (span){0, 1};
    const double margin = limits.from < limits.to ? 0.06 * span_length(limits) : 1;
    on->values = (span){limits.to + margin, limits.from - margin};
    across.title[0] = '\0';
    rect area = on->area;
    draw_scale(p, area, EDGE_BOTTOM, &across);
    draw_scale(p, area, EDGE_LEFT, &(scale){on->values});
    canvas_box(p->canvas, cut_left(&area, pt(p, 1)), 0, p->theme->rule);
    canvas_box(p->canvas, cut_bottom(&area, pt(p, 1)), 0, p->theme->rule);
}

/* A value that is not finite has no point, which breaks a line. */
static point point_at(const plot *on, span shown, double index, double value)
{
    const double down = isfinite(value) ? clamp(span_fraction(on->values, value), 0, 1) : NAN;
    return (point){span_at(rect_span(on->area, ACROSS), span_fraction(shown, index + 0.5)),
                   span_at(rect_span(on->area, DOWN), down)};
}

/* Where several values share a column, their extremes are joined, so that no peak is lost. */
static void draw_series(const page *p, const plot *on, const series *s, color stroke)
{
    const int first = (int)s->shown.from, end = (int)ceil(s->shown.to);
    const int group = (int)fmax((end - first) / fmax(on->area.width, 1), 1);
    point last = {NAN, NAN};
    canvas_clip(p->canvas, on->area);
    for (int i = first; i < end; i += group) {
        const int stop = i + group < end ? i + group : end;
        const span limits = widen(no_limits, s, i, stop);
        const bool rising = value_at(s, i) < value_at(s, stop - 1);
        const double middle = (i + stop - 1) / 2.0;
        const point entry = point_at(on, s->shown, middle, rising ? limits.from : limits.to);
        const point leave = point_at(on, s->shown, middle, rising ? limits.to : limits.from);
        canvas_line(p->canvas, last, entry, p->layout.unit, stroke);
        if (fabs(entry.y - leave.y) >= 0.5)
            canvas_line(p->canvas, entry, leave, p->layout.unit, stroke);
        last = leave;
    }
    canvas_unclip(p->canvas);
}

static void note_signal(const page *p, const plot *on)
{
    const spectra *raw = &p->viewer->spectra;
    char text[80];
    color ink = p->theme->error;
    if (raw->clipped) {
        snprintf(text, sizeof text, "SATURATED: %d samples", raw->clipped);
    } else if (raw->signal.clipped_samples) {
        snprintf(text, sizeof text, "frame has %" PRId64 " clipped", raw->signal.clipped_samples);
    } else if (raw->signal.junk_lines) {
        snprintf(text, sizeof text, "frame has %" PRId64 " junk lines", raw->signal.junk_lines);
    } else {
        snprintf(text, sizeof text, "— background");
        ink = p->theme->second;
    }
    draw_note(p, on, ink, text);
}

static scale samples_scale(int samples)
{
    return (scale){{-0.5, samples - 0.5}, 1};
}

static void draw_spectrum(const page *p)
{
    const spectra *raw = &p->viewer->spectra;
    plot on = begin_plot(p, PLOT_SPECTRUM, "Spectrum");
    if (!raw->samples)
        return;
    const series line = {raw->trace.spectrum, NULL, {0, raw->samples}};
    const series background = {raw->trace.background, NULL, line.shown};
    span limits = widen(widen(no_limits, &line, 0, raw->samples), &background, 0, raw->samples);
    if (raw->signal.full_scale != 0)
        limits.to = fmax(limits.to, raw->signal.full_scale);
    draw_scales(p, &on, limits, samples_scale(raw->samples));
    draw_series(p, &on, &line, p->theme->accent);
    draw_series(p, &on, &background, p->theme->second);
    if (raw->signal.full_scale != 0)
        canvas_line(p->canvas, point_at(&on, line.shown, 0, raw->signal.full_scale),
                    point_at(&on, line.shown, raw->samples - 1, raw->signal.full_scale),
                    p->layout.unit, p->theme->error);
    note_signal(p, &on);
}

static void draw_fringe(const page *p)
{
    const spectra *raw = &p->viewer->spectra;
    plot on = begin_plot(p, PLOT_FRINGE, "Fringe");
    if (!raw->samples)
        return;
    const series fringe = {raw->trace.fringe, NULL, {0, raw->samples}};
    const span limits = widen((span){0, 0}, &fringe, 0, raw->samples);
    const double reach = fmax(-limits.from, limits.to);
    draw_scales(p, &on, (span){-reach, reach}, samples_scale(raw->samples));
    draw_series(p, &on, &fringe, p->theme->accent);
    char text[48];
    snprintf(text, sizeof text, "line %d%s", raw->raw_line,
             p->state->value[CONTROL_RESAMPLING] == RESAMPLING_NONE ? "" : ", resampled");
    draw_note(p, &on, p->theme->dim, text);
}

static void mark_peak(const page *p, const plot *on, span shown)
{
    const peak *top = &p->viewer->peak;
    if (isnan(top->value))
        return;
    const point at = point_at(on, shown, top->depth, top->value);
    canvas_line(p->canvas, at, at, 5 * p->layout.unit, p->theme->second);
    const double step = p->state->extent.step_um[AXIS_DEPTH];
    char value[NUMBER_SIZE], width[NUMBER_SIZE] = "", text[128];
    format_value(p, top->value, value);
    if (!isnan(top->width))
        snprintf(width, sizeof width, step > 0 ? ", %.1f µm" : ", %.1f px",
                 step > 0 ? top->width * step : top->width);
    const bool roomy = on->note.width >= pt(p, 220);
    snprintf(text, sizeof text, "%s%s%s%s", roomy ? "peak " : "", value, width,
             roomy && *width ? " wide" : "");
    draw_note(p, on, p->theme->second, text);
}

static void draw_ascan(const page *p)
{
    const viewer *v = p->viewer;
    plot on = begin_plot(p, PLOT_ASCAN, "A-scan");
    if (v->scan.missing)
        return;
    const series line = {NULL, v->scan.ascan, p->state->zoom[AXIS_DEPTH]};
    /* The histogram's axis keeps the plot still from line to line. Higher peaks stretch it. */
    span limits = widen(p->state->levels, &line, (int)line.shown.from, (int)ceil(line.shown.to));
    limits.from = p->state->levels.from;
    draw_scales(p, &on, limits, scale_of(p, AXIS_DEPTH));
    const int x = (int)point_at(&on, line.shown, v->cursor.at[AXIS_DEPTH], 0).x;
    if (rect_holds(on.area, x, on.area.y))
        canvas_box(p->canvas, (rect){x, on.area.y, pt(p, 1), on.area.height}, 0, p->theme->rule);
    draw_series(p, &on, &line, p->theme->accent);
    mark_peak(p, &on, line.shown);
}

void draw_plots(const page *p)
{
    if (rect_empty(p->layout.plots[0]))
        return;
    draw_spectrum(p);
    draw_fringe(p);
    draw_ascan(p);
}
