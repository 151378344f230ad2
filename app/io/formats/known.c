/* What a file says of itself, as settings. */
#include "io/formats/formats.h"

#include "settings/settings.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void remark(const fv_probe *p, const char *key, int64_t stated, int64_t used)
{
    if (stated != used)
        fv_notice(p->settings, "%s: --%s %s overrides the file's %" PRId64, p->path, key,
                  fv_settings_text(p->settings, key), stated);
}

fv_layout fv_header_layout(const fv_probe *p, const fv_layout *header)
{
    const fv_layout used = fv_layout_override(*header, p->settings);
    if (p->request.follower)
        return used;
    remark(p, "samples", header->values, used.values);
    remark(p, "lines", header->lines, used.lines);
    remark(p, "background-lines", header->background_lines, used.background_lines);
    remark(p, "frame-header", header->frame_header, used.frame_header);
    if (header->type != used.type)
        fv_notice(p->settings, "%s: --type %s overrides the file's %s", p->path,
                  fv_type_name(used.type), fv_type_name(header->type));
    if (header->big_endian != used.big_endian)
        fv_notice(p->settings, "%s: --%sbig-endian overrides the file's byte order", p->path,
                  used.big_endian ? "" : "no-");
    return used;
}

fv_status fv_know_number(fv_settings *known, const char *key, double value, fv_error *e)
{
    const fv_option *option = fv_option_find(key);
    if (!(value >= option->min && value <= option->max))
        return FV_OK;
    /* Files state these as f32 or in a few digits; more digits would only show the rounding. */
    const double unit = pow(10, 6 - floor(log10(fmax(value, 1e-9))));
    value = option->kind == FV_OPTION_REAL ? round(value * unit) / unit : floor(value);
    return fv_settings_set_numbers(known, key, &value, 1, e);
}

fv_status fv_know_curve(const fv_probe *p, fv_settings *known, const char *key, const float *values,
                        size_t count, double scale, fv_error *e)
{
    double *curve = malloc(count * sizeof *curve);
    if (!curve)
        return fv_fail_memory(e);
    for (size_t i = 0; i < count; i++)
        curve[i] = values[i] * scale;
    const fv_status status = fv_settings_set_named_curve(known, key, p->path, curve, count, e);
    free(curve);
    return status;
}

fv_status fv_know_chirp(const fv_probe *p, fv_settings *known, const float *chirp, size_t count,
                        fv_error *e)
{
    const float direction = chirp[count - 1] > chirp[0] ? 1 : -1;
    for (size_t i = 1; i < count; i++) {
        const float step = (chirp[i] - chirp[i - 1]) * direction;
        if (step > 0 && isfinite(step))
            continue;
        fv_notice(p->settings,
                  "%s: its chirp neither rises nor falls at sample %zu, so it is not used; give "
                  "--chirp, or run fringeview calibrate",
                  p->path, i);
        return FV_OK;
    }
    return fv_know_curve(p, known, "chirp", chirp, count, 1, e);
}
