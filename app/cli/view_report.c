#include "cli/view_report.h"

#include "cli/cli.h"
#include "core/platform.h"
#include "view/input/layout.h"

#include <jansson.h>
#include <string.h>

static const char *const control_names[CONTROL_COUNT] = {
    [CONTROL_BACKGROUND] = "background",
    [CONTROL_RESAMPLING] = "resampling",
    [CONTROL_INTERPOLATION] = "interpolation",
    [CONTROL_WINDOW] = "window",
    [CONTROL_D2] = "d2",
    [CONTROL_D3] = "d3",
    [CONTROL_AVERAGE] = "average",
    [CONTROL_OUTPUT] = "output",
    [CONTROL_REPEATS] = "repeats",
    [CONTROL_INDEX] = "refractive_index",
    [CONTROL_COLORMAP] = "colormap",
    [CONTROL_BLACK] = "black",
    [CONTROL_WHITE] = "white",
    [CONTROL_PIXELS] = "pixels",
    [CONTROL_PROJECTION] = "projection",
    [CONTROL_SLAB_TOP] = "slab_from",
    [CONTROL_SLAB_END] = "slab_to",
    [CONTROL_RENDERING] = "rendering",
    [CONTROL_OPACITY] = "opacity",
    [CONTROL_ENFACE_BLACK] = "enface_black",
    [CONTROL_ENFACE_WHITE] = "enface_white",
};

json_t *span_json(span s)
{
    return json_pack("[o,o]", cli_json_real(s.from), cli_json_real(s.to));
}

json_t *rect_json(rect r)
{
    return rect_empty(r) ? json_null() : json_pack("[i,i,i,i]", r.x, r.y, r.width, r.height);
}

static json_t *panel_json(const state *s)
{
    json_t *panel = json_object();
    for (control c = 0; c < CONTROL_COUNT; c++) {
        char word[CONTROL_TEXT_SIZE], name[CONTROL_TEXT_SIZE];
        if (!control_names[c] && !control_key(c))
            continue;
        snprintf(name, sizeof name, "%s", control_names[c] ? control_names[c] : control_key(c));
        for (char *dash = name; (dash = strchr(dash, '-'));)
            *dash = '_';
        control_text(c, s->value[c], word);
        const bool is_word = control_has_words(c) || strcmp(word, "auto") == 0;
        json_object_set_new(panel, name, is_word ? json_string(word) : cli_json_real(s->value[c]));
    }
    return panel;
}

static json_t *zoom_json(const state *s)
{
    return json_pack("{s:o,s:o,s:o,s:o}", "depth", span_json(s->zoom[AXIS_DEPTH]), "line",
                     span_json(s->zoom[AXIS_LINE]), "frame", span_json(s->zoom[AXIS_FRAME]),
                     "sample", span_json(s->spectra_zoom));
}

static json_t *cursor_json(const viewer *v)
{
    const int *at = v->cursor.at;
    return json_pack("{s:s,s:i,s:i,s:i,s:o}", "view", pane_names[v->cursor.pane], "frame",
                     at[AXIS_FRAME], "depth", at[AXIS_DEPTH], "line", at[AXIS_LINE], "value",
                     cli_json_real(v->cursor_value));
}

static json_t *comparison_json(const viewer *v)
{
    const state *s = &v->state;
    const layout l = layout_of(s);
    if (s->compare == COMPARE_OFF)
        return json_null();
    return json_pack("{s:s,s:f,s:o,s:o,s:s?}", "kind", rect_empty(l.twin) ? "divider" : "sides",
                     "divider", s->divider, "area", rect_json(l.twin), "value",
                     cli_json_real(v->kept.cursor_value), "obstacle", v->kept.obstacle);
}

json_t *view_report(const viewer *v)
{
    const state *s = &v->state;
    const document *d = v->document;
    const bool on_gpu = v->stage.device->backend == FV_BACKEND_CUDA;
    const struct {
        const char *name;
        json_t *value;
    } fields[] = {
        {"file", cli_json_text(fv_recording_info(d->recording)->name)},
        {"frame", json_integer(viewer_frame(v))},
        {"frames", json_integer(document_frames(d))},
        {"backend", json_string(on_gpu ? "cuda" : "cpu")},
        {"fft", json_string(v->scan.fft ? v->scan.fft
                            : on_gpu    ? "cufft"
                                        : "cpu")},
        {"interop", json_boolean(v->stage.pixels.shared)},
        {"registrations", json_integer(v->stage.pixels.registrations)},
        {"gl_renderer", cli_json_text(gl_text(GL_RENDERER))},
        {"device", cli_json_text(v->stage.device_name)},
        {"bad_frame", json_boolean(v->scan.missing && !s->live)},
        {"playing", json_boolean(s->playing)},
        {"cached_frames", json_integer(d->cache ? fv_cache_capacity(d->cache) : 0)},
        {"size", json_pack("[i,i]", s->width, s->height)},
        {"zoom", zoom_json(s)},
        {"panel", panel_json(s)},
        {"cursor", cursor_json(v)},
        {"comparison", comparison_json(v)},
        {"undo", json_integer(v->history.present)},
        {"redo", json_integer(larger(v->history.count - 1 - v->history.present, 0))},
        {"draws", json_integer(v->draws)},
        {"first_picture_clock_s", cli_json_real(v->first_picture_s)},
        {"peak_memory_bytes", json_integer((json_int_t)fv_peak_memory_bytes())},
    };
    json_t *report = json_object();
    for (size_t i = 0; i < FV_COUNT(fields); i++)
        json_object_set_new(report, fields[i].name, fields[i].value);
    view_report_figures(v, report);
    view_report_marks(v, report);
    view_report_desk(v, report);
    return report;
}
