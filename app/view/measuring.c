#include "view/viewer.h"

#include "view/model/plane.h"

#include <stdlib.h>
#include <string.h>

bool measuring_maps_surfaces(const state *s, pane p)
{
    return p == PANE_ENFACE && s->value[CONTROL_PROJECTION] >= PROJECTION_SURFACE;
}

static plane plane_of(const viewer *v, const grid *g)
{
    return (plane){g, grid_boxes(g), &v->scan};
}

static bool is_cropped_out(const viewer *v, const measure *m)
{
    const span rows = measure_span(m, AXIS_DEPTH);
    const fv_image_info *image = &v->document->image;
    return m->ends[0].pane == PANE_BSCAN && (rows.from < 0 || rows.to > image->depth);
}

/* Each of these two leaves p->grid NULL if there is nothing to read, and gives the note. */

static const char *find_in_frame(const viewer *v, const measure *m, plane *p)
{
    const bool cropped = is_cropped_out(v, m);
    const grid *g = cropped ? &v->measuring.uncropped.image : &v->scan.image;
    if (v->scan.missing || g->version != v->scan.image.version)
        return "no frame";
    *p = plane_of(v, g);
    return cropped ? "beyond --depth" : NULL;
}

static const char *find_in_volume(const viewer *v, const measure *m, plane *p)
{
    if (!v->state.volume || !v->volume.ring.voxels.values)
        return "no volume";
    if (!volume_complete(&v->volume) && !v->state.live)
        return "computing";
    p->grid = volume_plane(&v->volume, &v->state, m->ends[0].pane, &p->boxes);
    return fv_volume_reduced(&v->volume.ring) ? "reduced volume" : NULL;
}

/* Makes *of the source of a mark, and tells whether that is another than it was. */
static bool find_source(const viewer *v, int number, mark_source *of, plane *p, const char **note)
{
    const measure m = marks_pixels(&v->state, number);
    *p = (plane){.through = &v->scan};
    *note = m.ends[0].pane == PANE_BSCAN ? find_in_frame(v, &m, p) : find_in_volume(v, &m, p);
    mark_source found = {.where = m};
    if (p->grid && plane_holds(p, &m))
        found = (mark_source){p->grid->values, p->grid->version, v->document->version, p->boxes, m};
    else if (p->grid)
        *note = "off the picture";
    const bool other = memcmp(of, &found, sizeof found) != 0;
    *of = found;
    return other || !found.values;
}

static fv_status uncrop_for(viewer *v, int number, fv_error *e)
{
    const measure m = marks_pixels(&v->state, number);
    if (v->scan.missing || !is_cropped_out(v, &m))
        return FV_OK;
    return uncropped_update(&v->measuring.uncropped, v->document, &v->scan, e);
}

static fv_status read_box(viewer *v, int number, fv_error *e)
{
    measuring *m = &v->measuring;
    mark_reading *r = &m->readings[number];
    plane p;
    FV_TRY(uncrop_for(v, number, e));
    if (find_source(v, number, &r->of, &p, &r->note)) {
        size_t count = 0;
        if (r->of.values)
            FV_TRY(plane_fetch_box(&p, &r->of.where, &count, e));
        const float *values = v->scan.scratch;
        const fv_output output = measuring_maps_surfaces(&v->state, r->of.where.ends[0].pane)
                                     ? FV_OUTPUT_ATTENUATION /* a plain number, as depths are */
                                     : v->document->image.output;
        if (number == NOISE_MARK)
            m->noise_db =
                measure_noise(values, count, output, measure_looks(v->document), m->noise_db);
        else
            r->figures = measure_values(values, count, output);
        r->has_gaps = number == NOISE_MARK ? count && isnan(m->noise_db) : r->figures.count < count;
    }
    if (r->has_gaps)
        r->note = number == NOISE_MARK || !r->figures.count ? "no values" : "has gaps";
    return FV_OK;
}

fv_status measuring_read_profile(viewer *v, int ruler, ruler_profile *p, fv_error *e)
{
    plane in;
    FV_TRY(uncrop_for(v, ruler, e));
    if (marks_kind(&v->state, ruler) != MARK_RULER || !find_source(v, ruler, &p->of, &in, &p->note))
        return FV_OK;
    p->count = 0;
    if (!p->of.values)
        return FV_OK;
    const size_t count = (size_t)ruler_points(&p->of.where);
    if (count > p->room) {
        free(p->values);
        p->room = count;
        p->values = malloc(count * sizeof *p->values);
    }
    if (!p->values) {
        *p = (ruler_profile){0};
        return fv_fail_memory(e);
    }
    FV_TRY(plane_fetch_ruler(&in, &p->of.where, p->values, e));
    p->count = (int)count;
    return FV_OK;
}

/* Flattening shifts each line by itself, so only a ruler within one line keeps its length. */
static const char *note_on_ruler(const viewer *v, int number)
{
    const measure m = marks_pixels(&v->state, number);
    const pane in = m.ends[0].pane;
    const bool crosses = span_length(measure_span(&m, pane_axis(in, ACROSS))) > 1;
    return in != PANE_ENFACE && crosses && fv_settings_number(v->document->settings, "flatten") != 0
               ? "as flattened"
               : NULL;
}

fv_status measuring_read(viewer *v, fv_error *e)
{
    measuring *m = &v->measuring;
    const state *s = &v->state;
    for (int number = 1; number <= MOST_MARKS; number++)
        if (marks_kind(s, number) == MARK_BOX)
            FV_TRY(read_box(v, number, e));
        else if (marks_kind(s, number) == MARK_RULER)
            m->readings[number] = (mark_reading){.note = note_on_ruler(v, number)};
    if (marks_shown(s, NOISE_MARK)) {
        FV_TRY(read_box(v, NOISE_MARK, e));
    } else {
        m->readings[NOISE_MARK] = (mark_reading){0};
        m->noise_db = NAN;
    }
    return s->plots != PLOTS_OFF && marks_profiled(s)
               ? measuring_read_profile(v, marks_profiled(s), &m->profile, e)
               : FV_OK;
}

double measuring_snr_db(const measuring *m, int number)
{
    const mark_reading *r = &m->readings[number];
    const double snr = r->figures.intensity_db - m->noise_db;
    return r->of.where.ends[0].pane == PANE_BSCAN && isfinite(snr) ? snr : NAN;
}

double measuring_profile_length(const ruler_profile *p, const extent *of, const char **unit)
{
    const distance d = measure_ruler(&p->of.where, of);
    *unit = !isnan(d.um) ? "µm" : !isnan(d.ms) ? "ms" : "px";
    return !isnan(d.um) ? d.um : !isnan(d.ms) ? d.ms : d.pixels;
}

void measuring_close(viewer *v)
{
    uncropped_release(&v->measuring.uncropped);
    free(v->measuring.profile.values);
    v->measuring = (measuring){0};
}
