#include "cli/view_report.h"

#include "cli/cli.h"
#include "view/draw/legend.h"
#include "view/draw/scale_bar.h"

#include <jansson.h>

static json_t *areas_json(const state *s)
{
    const layout l = layout_of(s);
    json_t *areas =
        json_pack("{s:o,s:o,s:o,s:o,s:o,s:o,s:o}", "3d", rect_json(l.block), "slider",
                  rect_json(l.slider), "colorbar", rect_json(l.colorbars[PANE_BSCAN]), "histogram",
                  rect_json(l.histogram), "spectrum", rect_json(l.plots[PLOT_SPECTRUM]), "fringe",
                  rect_json(l.plots[PLOT_FRINGE]), "ascan", rect_json(l.plots[PLOT_ASCAN]));
    for (pane p = 0; p < PANE_COUNT; p++)
        json_object_set_new(areas, pane_names[p], rect_json(l.images[p]));
    return areas;
}

static json_t *volume_json(const viewer *v)
{
    const int *factor = v->volume.ring.voxels.factor;
    if (!v->state.volume)
        return json_null();
    return json_pack(
        "{s:b,s:s?,s:{s:i,s:i,s:i},s:o,s:f,s:f,s:I}", "complete", volume_complete(&v->volume),
        "fft", v->volume.fft, "reduced", "depth", factor[AXIS_DEPTH], "line", factor[AXIS_LINE],
        "frame", factor[AXIS_FRAME], "enface_range", span_json(v->volume.enface_range), "turn",
        v->state.camera.turn, "tilt", v->state.camera.tilt, "lost", (json_int_t)v->volume.lost);
}

static json_t *scale_bars_json(const layout *l, const state *s, int view)
{
    static const char *const names[AXIS_COUNT] = {"depth", "line", "frame"};
    json_t *bars = json_object();
    for (axis a = 0; a < AXIS_COUNT; a++) {
        const scale_bar bar = scale_bar_of(l, s, view, a);
        if (*bar.label)
            json_object_set_new(bars, names[a],
                                json_pack("{s:s,s:[f,f],s:[f,f]}", "label", bar.label, "from",
                                          bar.from.x, bar.from.y, "to", bar.to.x, bar.to.y));
    }
    return bars;
}

static json_t *views_json(const viewer *v, const state *s)
{
    const layout l = layout_of(s);
    const sight seen = viewer_sight(v);
    json_t *views = json_object();
    for (int view = 0; view < VIEW_COUNT; view++) {
        const rect area = view == VIEW_3D ? l.block : l.images[view];
        const legend key = legend_of(&seen, s, view);
        const span under = underlay_range(&v->figures.underlay, (pane)view);
        if (!rect_empty(area))
            json_object_set_new(
                views, view == VIEW_3D ? "3d" : pane_names[view],
                json_pack("{s:o,s:o,s:o,s:s,s:s,s:o,s:o}", "area", rect_json(area), "colorbar",
                          rect_json(l.colorbars[view]), "range", span_json(key.range), "quantity",
                          key.quantity, "unit", key.unit, "scale_bars",
                          scale_bars_json(&l, s, view), "structure_range",
                          key.cover == COVER_NONE ? json_null() : span_json(under)));
    }
    return views;
}

void view_report_figures(const viewer *v, json_t *report)
{
    const figures *f = &v->figures;
    json_object_set_new(report, "areas", areas_json(&v->state));
    json_object_set_new(report, "volume", volume_json(v));
    json_object_set_new(report, "views", views_json(v, &v->state));
    json_object_set_new(report, "saved_view",
                        f->saved.figures.sheet.in_use ? views_json(v, &f->saved) : json_null());
    json_object_set_new(report, "turn_percent",
                        f->turn ? json_integer(f->turn_percent) : json_null());
    json_object_set_new(report, "structure_frames", json_integer(f->underlay.computed));
}
