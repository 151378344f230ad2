/* The line under the cursor: its raw spectrum, its fringe and its A-scan. For an output over time,
 * the first two give way to the trace at the cursor's depth and its tones. A ruler's profile takes
 * the place of the second. */
#include "view/draw/page.h"

#include <inttypes.h>
#include <stdio.h>

/* Values in one of the two types, and the part of them that is in sight. */
typedef struct series {
    const void *values;
    span shown;
    bool floats; /* or else doubles */
    bool dashed; /* so that a curve beneath it shows */
} series;

typedef struct plot {
    rect note, area;
    align note_side;
    span values; /* from top to bottom */
} plot;

static double value_at(const series *s, int index)
{
    return s->floats ? ((const float *)s->values)[index] : ((const double *)s->values)[index];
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

static span widen_to_shown(span limits, const series *s)
{
    return widen(limits, s, (int)s->shown.from, (int)ceil(s->shown.to));
}

static plot begin_plot(const page *p, int which, const char *title)
{
    const layout *l = &p->layout;
    if (!p->state->figure)
        canvas_box(p->canvas, l->plots[which], pt(p, 6), p->theme->panel);
    canvas_text(p->canvas, l->plot_titles[which], ALIGN_LEFT, p->theme->text, "%s", title);
    const bool own_row = l->plot_notes[which].y > l->plot_titles[which].y;
    return (plot){l->plot_notes[which], l->curves[which], own_row ? ALIGN_LEFT : ALIGN_RIGHT};
}

static void draw_note(const page *p, const plot *on, color ink, const char *text)
{
    canvas_text(p->canvas, on->note, on->note_side, ink, "%s", text);
}

static span with_margin(span limits)
{
    if (!(limits.from <= limits.to))
        limits = (span){0, 1};
    return span_around(limits.from, limits.to,
                       limits.from < limits.to ? 0.06 * span_length(limits) : 1);
}

static void draw_scales(const page *p, plot *on, scale across, scale up)
{
    on->values = up.values;
    if (!p->layout.large_plots)
        across.title[0] = up.title[0] = '\0';
    rect area = on->area;
    draw_scale(p, area, EDGE_BOTTOM, &across);
    draw_scale(p, area, EDGE_LEFT, &up);
    canvas_box(p->canvas, cut_left(&area, pt(p, 1)), 0, p->theme->rule);
    canvas_box(p->canvas, cut_bottom(&area, pt(p, 1)), 0, p->theme->rule);
}

static void draw_raw_scales(const page *p, plot *on, span limits)
{
    const span samples = p->state->spectra_zoom, values = with_margin(limits);
    draw_scales(p, on, (scale){{samples.from - 0.5, samples.to - 0.5}, 1, "Sample"},
                (scale){{values.to, values.from}});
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
    const int dash = pt(p, 6);
    const double width = (s->dashed ? 1.5 : 1) * p->layout.unit;
    point last = {NAN, NAN};
    canvas_clip(p->canvas, on->area);
    for (int i = first; i < end; i += group) {
        const int stop = i + group < end ? i + group : end;
        const span limits = widen(no_limits, s, i, stop);
        const bool rising = value_at(s, i) < value_at(s, stop - 1);
        const double middle = (i + stop - 1) / 2.0;
        const point entry = point_at(on, s->shown, middle, rising ? limits.from : limits.to);
        const point leave = point_at(on, s->shown, middle, rising ? limits.to : limits.from);
        const bool gap = s->dashed && entry.x - last.x < dash && (int)(entry.x / dash) % 2;
        if (!gap)
            canvas_line(p->canvas, last, entry, width, stroke);
        if (!gap && fabs(entry.y - leave.y) >= 0.5)
            canvas_line(p->canvas, entry, leave, width, stroke);
        last = leave;
    }
    canvas_unclip(p->canvas);
}

static void note_signal(const page *p, const plot *on)
{
    const spectra *raw = p->sight->spectra;
    char text[80];
    color ink = p->theme->error;
    if (raw->clipped) {
        snprintf(text, sizeof text, "SATURATED: %d samples", raw->clipped);
    } else if (raw->signal.clipped_samples) {
        snprintf(text, sizeof text, "%" PRId64 " clipped in frame", raw->signal.clipped_samples);
    } else if (raw->signal.junk_lines) {
        snprintf(text, sizeof text, "%" PRId64 " junk lines", raw->signal.junk_lines);
    } else {
        snprintf(text, sizeof text, "-- background");
        ink = p->theme->second;
    }
    draw_note(p, on, ink, text);
}

static void draw_spectrum(const page *p)
{
    const spectra *raw = p->sight->spectra;
    plot on = begin_plot(p, PLOT_SPECTRUM, "Spectrum");
    if (!raw->samples)
        return;
    const series line = {raw->trace.spectrum, .shown = p->state->spectra_zoom};
    const series background = {raw->trace.background, .shown = line.shown, .dashed = true};
    span limits = widen_to_shown(widen_to_shown(no_limits, &line), &background);
    if (raw->signal.full_scale != 0)
        limits.to = fmax(limits.to, raw->signal.full_scale);
    draw_raw_scales(p, &on, limits);
    draw_series(p, &on, &line, p->theme->accent);
    draw_series(p, &on, &background, p->theme->second);
    if (raw->signal.full_scale != 0)
        canvas_line(p->canvas,
                    point_at(&on, line.shown, line.shown.from - 0.5, raw->signal.full_scale),
                    point_at(&on, line.shown, line.shown.to - 0.5, raw->signal.full_scale),
                    p->layout.unit, p->theme->error);
    note_signal(p, &on);
}

static void draw_fringe(const page *p)
{
    const spectra *raw = p->sight->spectra;
    plot on = begin_plot(p, PLOT_FRINGE, "Fringe");
    if (!raw->samples)
        return;
    const series fringe = {raw->trace.fringe, .shown = p->state->spectra_zoom};
    const span limits = widen_to_shown((span){0, 0}, &fringe);
    const double reach = fmax(-limits.from, limits.to);
    draw_raw_scales(p, &on, (span){-reach, reach});
    draw_series(p, &on, &fringe, p->theme->accent);
    char text[48];
    snprintf(text, sizeof text, "line %d%s", raw->raw_line,
             p->state->value[CONTROL_RESAMPLING] == RESAMPLING_NONE ? "" : ", resampled");
    draw_note(p, &on, p->theme->dim, text);
}

/* In as many words as there is room for. */
static void note_peak(const page *p, const plot *on, const peak *top)
{
    const double mm = position_mm(p, AXIS_DEPTH, top->depth);
    char value[NUMBER_SIZE], depth[NUMBER_SIZE], width[NUMBER_SIZE] = "", texts[3][160];
    format_value(p, top->value, value);
    snprintf(depth, sizeof depth, isnan(mm) ? "%.0f px" : "%.3f mm", isnan(mm) ? top->depth : mm);
    if (!isnan(top->width))
        snprintf(width, sizeof width, isnan(mm) ? ", %.1f px" : ", %.1f µm",
                 top->width * (isnan(mm) ? 1 : p->state->extent.step_um[AXIS_DEPTH]));
    const char *wide = *width ? " wide" : "";
    snprintf(texts[0], sizeof texts[0], "peak %s at %s%s%s", value, depth, width, wide);
    snprintf(texts[1], sizeof texts[1], "%s at %s%s%s", value, depth, width, wide);
    snprintf(texts[2], sizeof texts[2], "%s%s", value, width);
    size_t form = 0;
    while (form + 1 < FV_COUNT(texts) && canvas_text_width(p->canvas, texts[form]) > on->note.width)
        form++;
    draw_note(p, on, p->theme->second, texts[form]);
}

static void mark_peak(const page *p, const plot *on, span shown)
{
    const peak *top = &p->sight->peak;
    if (isnan(top->value))
        return;
    const point at = point_at(on, shown, top->depth, top->value);
    canvas_line(p->canvas, at, at, 5 * p->layout.unit, p->theme->second);
    note_peak(p, on, top);
}

static void draw_ascan(const page *p)
{
    const sight *v = p->sight;
    plot on = begin_plot(p, PLOT_ASCAN, "A-scan");
    if (v->scan->missing)
        return;
    const series line = {v->scan->ascan, p->state->zoom[AXIS_DEPTH], .floats = true};
    /* The histogram's axis keeps the plot still from line to line. Higher peaks stretch it. */
    span limits = widen_to_shown(p->state->levels, &line);
    limits.from = p->state->levels.from;
    draw_scales(p, &on, scale_of(p, AXIS_DEPTH), scale_of_values(p, with_margin(limits)));
    const rect corner = {on.area.x - pt(p, 36), on.area.y + on.area.height + pt(p, 4), pt(p, 20),
                         pt(p, 16)};
    if (!p->layout.large_plots)
        canvas_text(p->canvas, corner, ALIGN_LEFT, p->theme->dim, "%s",
                    isnan(position_mm(p, AXIS_DEPTH, 0)) ? "px" : "mm");
    const int x = (int)point_at(&on, line.shown, v->cursor.at[AXIS_DEPTH], 0).x;
    if (rect_holds(on.area, x, on.area.y) && !p->state->figure)
        canvas_box(p->canvas, (rect){x, on.area.y, pt(p, 1), on.area.height}, 0, p->theme->rule);
    draw_series(p, &on, &line, p->theme->accent);
    mark_peak(p, &on, line.shown);
}

static void draw_trace(const page *p)
{
    const timeline *t = p->sight->timeline;
    plot on = begin_plot(p, PLOT_SPECTRUM, "Trace");
    if (t->count != p->state->extent.size[AXIS_LINE])
        return;
    const series line = {t->values, p->state->zoom[AXIS_LINE], .floats = true};
    const span limits = with_margin(widen_to_shown(no_limits, &line));
    draw_scales(p, &on, scale_of(p, AXIS_LINE), scale_of_values(p, limits));
    draw_series(p, &on, &line, p->theme->accent);
    char text[48];
    snprintf(text, sizeof text, "%s at depth %d, by %s", p->sight->image->unit, t->depth,
             p->state->extent.line_step_ms > 0 ? "ms" : "line");
    draw_note(p, &on, p->theme->dim, text);
}

static void draw_tones(const page *p)
{
    const timeline *t = p->sight->timeline;
    plot on = begin_plot(p, PLOT_FRINGE, "Tones");
    if (!t->frequencies || t->strongest < 0) {
        draw_note(p, &on, p->theme->dim, "point at a reflector");
        return;
    }
    const double step_ms = p->state->extent.line_step_ms, per = step_ms > 0 ? 1000 : 1;
    const char *unit = step_ms > 0 ? "kHz" : "/line";
    const series tones = {t->amplitudes, {0, t->frequencies}, .floats = true};
    scale across = {{0, timeline_frequency(t, t->frequencies, step_ms) / per}};
    snprintf(across.title, sizeof across.title, "Frequency (%s)", unit);
    draw_scales(p, &on, across, scale_of_values(p, (span){0, 1.06 * t->amplitudes[t->strongest]}));
    draw_series(p, &on, &tones, p->theme->accent);
    char value[NUMBER_SIZE], text[96];
    format_value(p, t->amplitudes[t->strongest], value);
    snprintf(text, sizeof text, "%s at %.4g %s", value,
             timeline_frequency(t, t->strongest, step_ms) / per, unit);
    draw_note(p, &on, p->theme->second, text);
}

static void draw_profile(const page *p, int ruler)
{
    const ruler_profile *along = &p->sight->measuring->profile;
    plot on = begin_plot(p, PLOT_FRINGE, "Profile");
    const char *unit;
    const double length = measuring_profile_length(along, &p->state->extent, &unit);
    char text[64];
    snprintf(text, sizeof text, "ruler %d, %s", ruler, along->note ? along->note : unit);
    draw_note(p, &on, along->note ? p->theme->second : p->theme->dim, text);
    if (along->count < 2)
        return;
    const series line = {along->values, {0, along->count}, .floats = true};
    scale across = {span_around(0, length, length / (along->count - 1) / 2)};
    snprintf(across.title, sizeof across.title, "Along the ruler (%s)", unit);
    scale up = scale_of_values(p, with_margin(widen_to_shown(no_limits, &line)));
    if (along->of.where.ends[0].pane == PANE_ENFACE && map_unit(p))
        snprintf(up.title, sizeof up.title, "%s", map_unit(p));
    draw_scales(p, &on, across, up);
    draw_series(p, &on, &line, p->theme->good);
}

void draw_plots(const page *p)
{
    if (rect_empty(p->layout.plots[0]))
        return;
    const bool over_time = fv_is_over_time(p->sight->image->output);
    const int ruler = marks_profiled(p->state);
    (over_time ? draw_trace : draw_spectrum)(p);
    if (ruler != NO_MARK)
        draw_profile(p, ruler);
    else
        (over_time ? draw_tones : draw_fringe)(p);
    draw_ascan(p);
}
