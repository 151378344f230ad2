#include "io/layout.h"

#include "settings/settings.h"

#include <inttypes.h>

static int64_t given_or(const fv_settings *settings, const char *key, int64_t otherwise)
{
    return fv_settings_given(settings, key) ? (int64_t)fv_settings_number(settings, key)
                                            : otherwise;
}

fv_layout fv_layout_override(fv_layout layout, const fv_settings *settings)
{
    if (fv_settings_given(settings, "samples"))
        layout.values =
            (int64_t)fv_settings_int(settings, "samples") * fv_settings_int(settings, "channels");
    layout.lines = given_or(settings, "lines", layout.lines);
    layout.background_lines = given_or(settings, "background-lines", layout.background_lines);
    layout.frame_header = given_or(settings, "frame-header", layout.frame_header);
    layout.type = (fv_type)given_or(settings, "type", layout.type);
    layout.big_endian = given_or(settings, "big-endian", layout.big_endian);
    return layout;
}

static fv_status check_size(const char *name, int64_t size, const char *what, int min, int max,
                            const char *flag, fv_error *e)
{
    if (size >= min && size <= max)
        return FV_OK;
    return fv_fail(e, FV_ERR_DATA,
                   "%s: %" PRId64 " %s; the limits are %d to %d; check the file, or give --%s",
                   name, size, what, min, max, flag);
}

fv_status fv_layout_shape(const fv_layout *layout, const fv_settings *settings, const char *name,
                          fv_shape *out, fv_error *e)
{
    const int channels = fv_settings_int(settings, "channels");
    const int64_t samples = layout->values / channels;
    if (layout->values % channels)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: a line of %" PRId64 " values does not divide into %d channels; check "
                       "--channels",
                       name, layout->values, channels);
    FV_TRY(check_size(name, samples, "samples in a line", FV_MIN_SAMPLES, FV_MAX_SAMPLES, "samples",
                      e));
    FV_TRY(check_size(name, layout->lines, "lines in a frame", 1, FV_MAX_LINES, "lines", e));
    FV_TRY(check_size(name, layout->background_lines, "background lines", 0, FV_MAX_LINES,
                      "background-lines", e));
    const int64_t lines = layout->lines + layout->background_lines;
    if (lines * layout->values > FV_MAX_FRAME_SAMPLES)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: a frame of %" PRId64 " lines of %" PRId64 " samples is past the limit "
                       "of %d samples in all; give fewer --lines",
                       name, lines, layout->values, FV_MAX_FRAME_SAMPLES);
    *out = (fv_shape){(int)layout->values, (int)layout->lines, (int)layout->background_lines,
                      layout->type};
    return FV_OK;
}

int64_t fv_stored_bytes(fv_type type, int64_t values)
{
    return fv_type_is_packed(type) ? (values * 3 + 1) / 2 : values * (int64_t)fv_type_bytes(type);
}

size_t fv_stored_frame_bytes(const fv_shape *stored)
{
    const int64_t lines = (int64_t)stored->lines + stored->background_lines;
    return (size_t)fv_stored_bytes(stored->type, lines * stored->samples);
}
