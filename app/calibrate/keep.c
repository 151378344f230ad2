#include "calibrate/keep.h"

#include "settings/settings.h"

#include <string.h>

/* The sizes of a file with no header must not override those that another file states. */
static fv_status confine_layout(const fv_recording *r, fv_settings *s, fv_error *e)
{
    static const char *const keys[] = {"samples-for",         "lines-for",  "type-for",
                                       "big-endian-for",      "header-for", "frame-header-for",
                                       "background-lines-for"};
    const bool headerless = strcmp(fv_recording_info(r)->format, "raw") == 0;
    for (size_t i = 0; headerless && i < FV_COUNT(keys); i++)
        FV_TRY(fv_settings_set(s, keys[i], "headerless", e));
    return FV_OK;
}

fv_status fv_calibration_keep(fv_settings *s, const fv_recording *r, const fv_settings *given,
                              bool wants_background, bool measured_depth_step, fv_error *e)
{
    fv_settings_leave_scan(s);
    const fv_option *option;
    for (size_t i = 0; (option = fv_option_at(i)); i++) {
        const char *key = option->key;
        bool stays = fv_settings_given(given, key) || fv_option_resamples(option) ||
                     fv_choice_index("dispersion|crop-samples", key) >= 0;
        if (strcmp(key, "background") == 0)
            stays = wants_background;
        if (strcmp(key, "depth-step") == 0)
            stays = stays || measured_depth_step || fv_settings_given(given, "wavelengths");
        if (!stays)
            fv_settings_unset(s, key);
    }
    return confine_layout(r, s, e);
}
