#include "cli/view_report.h"

#include "cli/cli.h"
#include "settings/quantities.h"

#include <jansson.h>

static json_t *peak_json(const peak *p)
{
    return isnan(p->value)
               ? json_null()
               : json_pack("{s:i,s:o,s:o}", "depth", p->depth, "value", cli_json_real(p->value),
                           "width_px", cli_json_real(p->width));
}

static json_t *ruler_json(const state *s, int number)
{
    if (number == NO_MARK)
        return json_null();
    const measure ruler = marks_pixels(s, number);
    const distance d = measure_ruler(&ruler, &s->extent);
    return json_pack("{s:o,s:o}", "px", cli_json_real(d.pixels), "um", cli_json_real(d.um));
}

/* A box's spans, or where a ruler starts and ends. */
static json_t *with_place(json_t *fields, const state *s, int number)
{
    static const char *const names[AXIS_COUNT] = {"depths", "lines", "frames"};
    const measure m = marks_pixels(s, number);
    for (axis a = 0; a < AXIS_COUNT; a++)
        if (a != pane_axis(m.ends[0].pane, THROUGH))
            json_object_set_new(fields, names[a],
                                span_json(marks_kind(s, number) == MARK_BOX
                                              ? measure_span(&m, a)
                                              : (span){m.ends[0].at[a], m.ends[1].at[a]}));
    return fields;
}

static json_t *box_json(const viewer *v, int number)
{
    if (number == NO_MARK)
        return json_null();
    const statistics *f = &v->measuring.readings[number].figures;
    return with_place(json_pack("{s:o,s:o,s:o}", "mean", cli_json_real(f->mean), "deviation",
                                cli_json_real(f->deviation), "snr_db",
                                cli_json_real(measuring_snr_db(&v->measuring, number))),
                      &v->state, number);
}

static json_t *noise_json(const viewer *v)
{
    const state *s = &v->state;
    if (!marks_shown(s, NOISE_MARK))
        return json_null();
    return with_place(json_pack("{s:o,s:b,s:s?}", "db", cli_json_real(v->measuring.noise_db),
                                "picked", marks_picked(s).number == NOISE_MARK, "note",
                                v->measuring.readings[NOISE_MARK].note),
                      s, NOISE_MARK);
}

static json_t *measurements_json(const viewer *v)
{
    const state *s = &v->state;
    json_t *all = json_array();
    for (int number = 1; number <= MOST_MARKS; number++) {
        const marking *m = &s->marks.all[number];
        if (m->kind == MARK_NONE)
            continue;
        const bool box = m->kind == MARK_BOX;
        json_t *one =
            json_pack("{s:i,s:s,s:s,s:b,s:s?}", "number", number, "kind", box ? "box" : "ruler",
                      "view", pane_names[m->pane], "picked", marks_picked(s).number == number,
                      "note", v->measuring.readings[number].note);
        json_t *more = box ? box_json(v, number) : with_place(ruler_json(s, number), s, number);
        json_object_update(one, more);
        json_decref(more);
        json_array_append_new(all, one);
    }
    return all;
}

static json_t *signal_json(const spectra *s)
{
    if (!s->samples)
        return json_null();
    return json_pack("{s:i,s:i,s:I,s:I}", "line", s->raw_line, "clipped_in_line", s->clipped,
                     "clipped_in_frame", (json_int_t)s->signal.clipped_samples, "junk_lines",
                     (json_int_t)s->signal.junk_lines);
}

static json_t *tone_json(const viewer *v)
{
    const timeline *t = &v->timeline;
    const double step_ms = v->state.extent.line_step_ms;
    if (!fv_is_over_time(v->document->image.output) || !t->frequencies || t->strongest < 0)
        return json_null();
    return json_pack(
        "{s:i,s:o,s:o,s:o}", "depth", t->depth, "amplitude",
        cli_json_real(t->amplitudes[t->strongest]), "cycles_per_line",
        cli_json_real(timeline_frequency(t, t->strongest, 0)), "frequency_hz",
        cli_json_real(step_ms > 0 ? timeline_frequency(t, t->strongest, step_ms) : NAN));
}

void view_report_marks(const viewer *v, json_t *report)
{
    json_object_set_new(report, "peak", peak_json(&v->peak));
    json_object_set_new(report, "signal", signal_json(&v->spectra));
    json_object_set_new(report, "ruler", ruler_json(&v->state, v->state.marks.latest[MARK_RULER]));
    json_object_set_new(report, "box", box_json(v, v->state.marks.latest[MARK_BOX]));
    json_object_set_new(report, "noise", noise_json(v));
    json_object_set_new(report, "measurements", measurements_json(v));
    json_object_set_new(report, "tone", tone_json(v));
}
