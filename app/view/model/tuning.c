#include "view/model/tuning.h"

#include "core/error.h"
#include "core/platform.h"
#include "io/second.h"
#include "settings/quantities.h"
#include "view/input/controls.h"

#include <ctype.h>
#include <string.h>

static const char *const backgrounds[] = {"recorded", "mean", "rolling", "none", "file", "median"};
static const char *const resampling_keys[] = {"resample", "resample-poly", "chirp", "wavelengths"};

fv_status tuning_copy(const tuning *t, tuning *out, fv_error *e)
{
    *out = (tuning){.chose_background = t->chose_background};
    FV_TRY(fv_settings_copy(t->given, &out->given, e));
    return t->calibrated ? fv_settings_copy(t->calibrated, &out->calibrated, e) : FV_OK;
}

void tuning_release(tuning *t)
{
    fv_settings_destroy(t->given);
    fv_settings_destroy(t->calibrated);
    *t = (tuning){0};
}

static bool resamples(const fv_settings *settings)
{
    for (size_t i = 0; i < FV_COUNT(resampling_keys); i++)
        if (fv_settings_given(settings, resampling_keys[i]))
            return strcmp(fv_settings_text(settings, "resample"), "none") != 0;
    return false;
}

static double read_plain(const fv_option *o, const fv_settings *s)
{
    const char *text = fv_settings_text(s, o->key);
    if (!*text)
        return CONTROL_UNSET;
    if (option_takes_auto(o))
        return isalpha((unsigned char)*text) ? CONTROL_AUTO : fv_real_parse(text, NULL);
    return fv_settings_number(s, o->key);
}

double tuning_background(const char *background)
{
    size_t i = FV_COUNT(backgrounds) - 1;
    while (i > 0 && strcmp(background, backgrounds[i]) != 0)
        i--;
    return (double)i;
}

void tuning_read(const fv_settings *settings, const char *background, double value[SETTING_COUNT])
{
    const fv_option *options[SETTING_COUNT];
    control_options(options);
    for (control c = 0; c < SETTING_COUNT; c++)
        value[c] = options[c] ? read_plain(options[c], settings) : 0;
    value[CONTROL_BACKGROUND] = tuning_background(background);
    value[CONTROL_RESAMPLING] = resamples(settings) ? RESAMPLING_GIVEN : RESAMPLING_NONE;
    const fv_numbers dispersion = fv_settings_numbers(settings, "dispersion");
    value[CONTROL_D2] = dispersion.at[0];
    value[CONTROL_D3] = dispersion.at[1];
}

void tuning_bar(const tuning *t, const fv_shape *shape, unsigned barred[CONTROL_COUNT])
{
    size_t stored;
    fv_settings_curve(t->given, "background", &stored);
    memset(barred, 0, CONTROL_COUNT * sizeof *barred);
    barred[CONTROL_BACKGROUND] = (unsigned)!shape->background_lines << BACKGROUND_RECORDED |
                                 (unsigned)!stored << BACKGROUND_FILE;
    barred[CONTROL_RESAMPLING] = (unsigned)!resamples(t->given) << RESAMPLING_GIVEN |
                                 (unsigned)!t->calibrated << RESAMPLING_CALIBRATED;
    for (int output = 0; output < FV_QUANTITY_COUNT; output++)
        barred[CONTROL_OUTPUT] |=
            (unsigned)(fv_scale_is((fv_output)output, FV_SCALE_COMPLEX) ||
                       (fv_is_polarisation((fv_output)output) && !fv_has_second_channel(t->given)))
            << output;
}

static fv_status write_background(const tuning *t, int choice, fv_settings *s, fv_error *e)
{
    if (choice != BACKGROUND_FILE)
        return fv_settings_set(s, "background", backgrounds[choice], e);
    size_t count;
    const double *stored = fv_settings_curve(t->given, "background", &count);
    FV_TRY(fv_settings_set_curve(s, "background", stored, count, e));
    const char *scope = fv_settings_text(t->given, "background-for");
    return *scope ? fv_settings_set(s, "background-for", scope, e) : FV_OK;
}

static fv_status write_plain(control c, double value, fv_settings *s, fv_error *e)
{
    if (value == CONTROL_UNSET) {
        fv_settings_unset(s, control_key(c));
        return FV_OK;
    }
    if (!control_has_words(c) && !option_takes_auto(fv_option_find(control_key(c))))
        return fv_settings_set_numbers(s, control_key(c), &value, 1, e);
    char word[CONTROL_TEXT_SIZE];
    control_text(c, value, word);
    return fv_settings_set(s, control_key(c), word, e);
}

static fv_status write_all(const tuning *t, const double *value, fv_settings *s, fv_error *e)
{
    const fv_option *options[SETTING_COUNT];
    control_options(options);
    for (control c = 0; c < SETTING_COUNT; c++)
        if (options[c] && value[c] != read_plain(options[c], s))
            FV_TRY(write_plain(c, value[c], s, e));
    if (!t->chose_background && !fv_settings_given(t->given, "background"))
        fv_settings_unset(s, "background");
    else
        FV_TRY(write_background(t, (int)value[CONTROL_BACKGROUND], s, e));
    if (value[CONTROL_RESAMPLING] == RESAMPLING_NONE && resamples(s)) {
        for (size_t i = 0; i < FV_COUNT(resampling_keys); i++)
            fv_settings_unset(s, resampling_keys[i]);
        FV_TRY(fv_settings_set(s, "resample", "none", e));
    }
    fv_numbers dispersion = fv_settings_numbers(s, "dispersion");
    dispersion.at[0] = value[CONTROL_D2];
    dispersion.at[1] = value[CONTROL_D3];
    return fv_settings_set_numbers(s, "dispersion", dispersion.at, dispersion.count, e);
}

fv_status tuning_write(const tuning *t, const double value[SETTING_COUNT], fv_settings **out,
                       fv_error *e)
{
    const bool fitted = value[CONTROL_RESAMPLING] == RESAMPLING_CALIBRATED;
    FV_TRY(fv_settings_copy(fitted ? t->calibrated : t->given, out, e));
    const fv_status status = write_all(t, value, *out, e);
    if (status != FV_OK) {
        fv_settings_destroy(*out);
        *out = NULL;
    }
    return status;
}
