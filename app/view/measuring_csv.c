/* The marks and the plots as tables. docs/viewer/measuring.md has their columns. */
#include "view/viewer.h"

#include "settings/quantities.h"
#include "text/csv.h"
#include "view/input/controls.h"
#include "view/model/plane.h"

#include <stdlib.h>
#include <string.h>

/* What the values of a view are. */
typedef struct quantity {
    char name[2 * CONTROL_TEXT_SIZE];
    const char *unit;
} quantity;

typedef struct curve {
    const char *plot;
    int mark;
    quantity of;
    const char *x_unit, *note;
} curve;

/* Spreadsheets differ in the encoding that they assume. */
static const char *in_ascii(const char *unit)
{
    return strcmp(unit, "µm") == 0 ? "um" : unit;
}

static quantity quantity_in(const viewer *v, pane p)
{
    const fv_image_info *image = &v->document->image;
    const char *word = fv_quantity_of(image->output)->word;
    char projection[CONTROL_TEXT_SIZE];
    control_text(CONTROL_PROJECTION, v->state.value[CONTROL_PROJECTION], projection);
    const bool map = measuring_maps_surfaces(&v->state, p);
    quantity q = {.unit = map ? fv_depth_unit(image->depth_step_um) : image->unit};
    if (p == PANE_ENFACE && !map)
        snprintf(q.name, sizeof q.name, "%s %s", projection, word);
    else
        snprintf(q.name, sizeof q.name, "%s", map ? projection : word);
    return q;
}

static double frame_number(const viewer *v, double frame)
{
    const int64_t image = document_image(v->document, (int)frame);
    return image < 0 ? NAN : (double)image;
}

/* A pixel's place along the three axes, of which one is the view's own. */
static void locate(const viewer *v, spot where, double at[AXIS_COUNT])
{
    at[AXIS_DEPTH] = where.pane == PANE_ENFACE ? NAN : (double)where.at[AXIS_DEPTH];
    at[AXIS_LINE] = where.pane == PANE_SECTION ? v->state.cross[AXIS_LINE] : where.at[AXIS_LINE];
    at[AXIS_FRAME] =
        frame_number(v, where.pane == PANE_BSCAN ? v->scan.frame : where.at[AXIS_FRAME]);
}

static void add_numbers(csv *c, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        csv_number(c, values[i]);
}

static void end_row(csv *c, const quantity *q, const char *note)
{
    csv_text(c, in_ascii(q->unit));
    csv_text(c, q->name);
    csv_text(c, note ? note : "");
    csv_end_row(c);
}

/* ---- The marks ---- */

typedef struct mark_row {
    const char *kind, *note;
    double number;
    measure where;
    distance length;
    double count, snr_db, noise_db, value, deviation;
} mark_row;

static void add_mark(csv *c, const viewer *v, const mark_row *r)
{
    const state *s = &v->state;
    const pane in = r->where.ends[0].pane;
    double ends[2][AXIS_COUNT];
    for (int i = 0; i < 2; i++) {
        locate(v, r->where.ends[i], ends[i]);
        if (in == PANE_ENFACE && !layers_mapped(s))
            ends[i][AXIS_DEPTH] = span_at(state_slab(s), i) - i;
    }
    csv_text(c, v->document->name);
    csv_number(c, frame_number(v, v->scan.frame));
    csv_number(c, r->number);
    csv_text(c, r->kind);
    csv_text(c, pane_names[in]);
    add_numbers(c, ends[0], AXIS_COUNT);
    add_numbers(c, ends[1], AXIS_COUNT);
    const double numbers[] = {
        r->length.pixels, r->length.um, r->length.ms, v->document->value[CONTROL_INDEX],
        r->count,         r->snr_db,    r->noise_db,  r->value,
        r->deviation};
    add_numbers(c, numbers, FV_COUNT(numbers));
    const quantity q = quantity_in(v, in);
    end_row(c, &q, r->note);
}

static mark_row row_of(const char *kind, measure where)
{
    return (mark_row){kind, NULL, NAN, where, {NAN, NAN, NAN}, NAN, NAN, NAN, NAN, NAN};
}

static mark_row row_of_mark(const viewer *v, int number)
{
    const state *s = &v->state;
    const mark_reading *read = &v->measuring.readings[number];
    const bool noise = number == NOISE_MARK, ruler = marks_kind(s, number) == MARK_RULER;
    mark_row r = row_of(noise ? "noise" : ruler ? "ruler" : "box", marks_pixels(s, number));
    r.note = read->note;
    r.number = noise ? NAN : (double)number;
    if (ruler) {
        r.length = measure_ruler(&r.where, &s->extent);
    } else if (noise) {
        r.noise_db = v->measuring.noise_db;
    } else {
        r.count = (double)read->figures.count;
        r.snr_db = measuring_snr_db(&v->measuring, number);
        r.noise_db = isnan(r.snr_db) ? NAN : v->measuring.noise_db;
        r.value = read->figures.mean;
        r.deviation = read->figures.deviation;
    }
    return r;
}

static fv_status tabulate_marks(csv *c, viewer *v, fv_error *e)
{
    FV_TRY(measuring_read(v, e));
    csv_heading(c, "file,frame,mark,kind,view,depth_1,line_1,frame_1,depth_2,line_2,frame_2,"
                   "length_px,length_um,length_ms,refractive_index,pixels,snr_db,noise_db,"
                   "value,deviation,unit,quantity,note");
    for (int number = 1; number < MARK_SLOTS; number++)
        if (number == NOISE_MARK ? marks_shown(&v->state, number) : marks_kind(&v->state, number)) {
            const mark_row r = row_of_mark(v, number);
            add_mark(c, v, &r);
        }
    if (isnan(v->peak.value))
        return FV_OK;
    const spot top = {PANE_BSCAN, {v->peak.depth, v->scan.line}};
    const double step_um = v->state.extent.step_um[AXIS_DEPTH];
    mark_row r = row_of("peak", (measure){{top, top}});
    r.length = (distance){v->peak.width, step_um > 0 ? v->peak.width * step_um : NAN, NAN};
    r.value = v->peak.value;
    add_mark(c, v, &r);
    return FV_OK;
}

/* ---- The plots ---- */

static void add_point(csv *c, const viewer *v, const curve *of, const double at[AXIS_COUNT],
                      double x, double y)
{
    csv_text(c, v->document->name);
    csv_number(c, at[AXIS_FRAME]);
    csv_text(c, of->plot);
    add_numbers(c, (double[]){of->mark ? (double)of->mark : NAN, at[AXIS_DEPTH], at[AXIS_LINE], x},
                4);
    csv_text(c, in_ascii(of->x_unit));
    csv_number(c, y);
    end_row(c, &of->of, of->note);
}

static void add_spectra(csv *c, const viewer *v, double frame)
{
    static const char *const names[] = {"spectrum", "background", "fringe"};
    const spectra *raw = &v->spectra;
    const double *const values[] = {raw->trace.spectrum, raw->trace.background, raw->trace.fringe};
    for (size_t plot = 0; plot < FV_COUNT(names); plot++) {
        const curve of = {names[plot],
                          NO_MARK,
                          {"raw", "as recorded"},
                          "sample",
                          raw->clipped ? "saturated" : NULL};
        for (int i = 0; i < raw->samples; i++)
            add_point(c, v, &of, (double[]){NAN, raw->raw_line, frame}, i, values[plot][i]);
    }
}

static void add_ascan(csv *c, const viewer *v, double frame)
{
    const fv_image_info *image = &v->document->image;
    const double step_um = image->depth_step_um;
    const curve of = {"ascan", NO_MARK, quantity_in(v, PANE_BSCAN), step_um > 0 ? "um" : "px"};
    for (int i = 0; i < image->depth; i++)
        add_point(c, v, &of, (double[]){i, v->scan.line, frame},
                  step_um > 0 ? (image->first_depth + i) * step_um : i, v->scan.ascan[i]);
}

static void add_timeline(csv *c, const viewer *v, double frame)
{
    const timeline *t = &v->timeline;
    const double step_ms = v->state.extent.line_step_ms;
    const quantity q = quantity_in(v, PANE_BSCAN);
    const curve trace = {"trace", NO_MARK, q, step_ms > 0 ? "ms" : "line"},
                tones = {"tones", NO_MARK, q, step_ms > 0 ? "Hz" : "1/line"};
    for (int i = 0; i < t->count; i++)
        add_point(c, v, &trace, (double[]){t->depth, i, frame}, step_ms > 0 ? i * step_ms : i,
                  t->values[i]);
    for (int i = 0; i < t->frequencies; i++)
        add_point(c, v, &tones, (double[]){t->depth, NAN, frame}, timeline_frequency(t, i, step_ms),
                  t->amplitudes[i]);
}

static fv_status add_profile(csv *c, viewer *v, int ruler, fv_error *e)
{
    ruler_profile p = {0};
    const fv_status status = measuring_read_profile(v, ruler, &p, e);
    curve of = {"profile", ruler, quantity_in(v, p.of.where.ends[0].pane), .note = p.note};
    const double length = measuring_profile_length(&p, &v->state.extent, &of.x_unit);
    for (int i = 0; i < p.count; i++) {
        double at[AXIS_COUNT];
        locate(v, ruler_point(&p.of.where, i), at);
        add_point(c, v, &of, at, length * i / larger(p.count - 1, 1), p.values[i]);
    }
    if (!p.count) /* a row that says why */
        add_point(c, v, &of, (double[]){NAN, NAN, frame_number(v, v->scan.frame)}, NAN, NAN);
    free(p.values);
    return status;
}

static fv_status tabulate_plots(csv *c, viewer *v, fv_error *e)
{
    if (v->scan.missing)
        return fv_fail(e, FV_ERR_FRAME, "there are no plots to save: %s", v->scan.problem.message);
    if (spectra_stale(&v->spectra, &v->scan))
        FV_TRY(spectra_update(&v->spectra, v->document, &v->scan, e));
    const double frame = frame_number(v, v->scan.frame);
    csv_heading(c, "file,frame,plot,mark,depth,line,x,x_unit,value,unit,quantity,note");
    add_ascan(c, v, frame);
    add_spectra(c, v, frame);
    if (fv_is_over_time(v->document->image.output))
        add_timeline(c, v, frame);
    for (int number = 1; number <= MOST_MARKS; number++)
        if (marks_kind(&v->state, number) == MARK_RULER)
            FV_TRY(add_profile(c, v, number, e));
    return FV_OK;
}

static fv_status save_table(viewer *v, const char *path,
                            fv_status (*tabulate)(csv *, viewer *, fv_error *), fv_error *e)
{
    csv table = {0};
    fv_status status = tabulate(&table, v, e);
    if (status == FV_OK)
        status = csv_save(&table, path, e);
    csv_release(&table);
    return status;
}

static fv_status save_marks(viewer *v, const char *path, fv_error *e)
{
    return save_table(v, path, tabulate_marks, e);
}

static fv_status save_plots(viewer *v, const char *path, fv_error *e)
{
    return save_table(v, path, tabulate_plots, e);
}

void measuring_save(viewer *v)
{
    const marks asked = v->state.marks;
    memset(v->state.marks.to_save, 0, sizeof asked.to_save);
    if (asked.to_save[TABLE_OF_MARKS])
        viewer_save_numbered(v, "marks.csv", save_marks, "");
    if (asked.to_save[TABLE_OF_PLOTS])
        viewer_save_numbered(v, "plots.csv", save_plots, "");
}
