#include "settings/scope.h"

#include "core/names.h"
#include "fringeview.h"
#include "settings/settings.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define CLOCKED " clocked"
#define WEAK_WORDS "headerless|unguessed"

static bool is_among(const char *keys, const char *key)
{
    return fv_choice_index(keys, key) >= 0;
}

static const char *const keys_of_samples[] = {"background", "resample",     "resample-poly",
                                              "chirp",      "wavelengths",  "dispersion",
                                              "depth-step", "second-chirp", "second-background"};

static bool follows_samples(const fv_option *option)
{
    size_t i = 0;
    while (i < FV_COUNT(keys_of_samples) && strcmp(keys_of_samples[i], option->key) != 0)
        i++;
    return i < FV_COUNT(keys_of_samples);
}

fv_subject fv_option_subject(const fv_option *option)
{
    if (follows_samples(option) || is_among("center-wavelength", option->key))
        return FV_SUBJECT_INSTRUMENT;
    if (is_among("line-step|frame-step|line-rate|repeats|volume-frames|scan-curve", option->key))
        return FV_SUBJECT_SCAN;
    if (is_among("range", option->key) || option->group & (FV_GROUP_PICTURE | FV_GROUP_VIEWS))
        return FV_SUBJECT_DISPLAY;
    return option->group == FV_GROUP_LAYOUT &&
                   !is_among("kclock|crop-samples|crop-lines|average-spectra", option->key)
               ? FV_SUBJECT_STORAGE
               : FV_SUBJECT_RECIPE;
}

/* ---- As text ---- */

const fv_option *fv_scope_option(const char *key)
{
    char stem[64];
    if (!key || !fv_name_ends(key, FV_SCOPE_ENDING))
        return NULL;
    snprintf(stem, sizeof stem, "%.*s", (int)(strlen(key) - strlen(FV_SCOPE_ENDING)), key);
    const fv_option *option = fv_option_find(stem);
    return option && (follows_samples(option) || fv_option_subject(option) == FV_SUBJECT_STORAGE)
               ? option
               : NULL;
}

static fv_scope scope_of_span(fv_numbers span)
{
    return (fv_scope){FV_SCOPE_SAMPLES, (int)span.at[0], isinf(span.at[1]) ? 0 : (int)span.at[1]};
}

static bool parse_samples(const char *text, fv_scope *out)
{
    const bool clocked = fv_name_ends(text, CLOCKED), span = strchr(text, ':') != NULL;
    char plain[FV_SCOPE_TEXT];
    snprintf(plain, sizeof plain, "%.*s", (int)(strlen(text) - clocked * strlen(CLOCKED)), text);
    fv_numbers n;
    if (strlen(text) >= sizeof plain ||
        fv_option_parse(fv_option_find(span ? "crop-samples" : "samples"), plain, &n, NULL) !=
            FV_OK)
        return false;
    *out = span ? scope_of_span(n) : (fv_scope){FV_SCOPE_LENGTH, .end = (int)n.at[0]};
    out->clocked = clocked;
    return true;
}

fv_status fv_scope_parse(const fv_option *option, const char *text, fv_scope *out, fv_error *e)
{
    const bool samples = follows_samples(option);
    text = text ? text : "";
    if (samples && parse_samples(text, out))
        return FV_OK;
    if (samples || !is_among(WEAK_WORDS, text))
        return fv_fail(e, FV_ERR_ARG, "%s" FV_SCOPE_ENDING " is '%.80s'; expected %s", option->key,
                       text, samples ? "samples of the stored line, as in 100:900" : WEAK_WORDS);
    *out = (fv_scope){FV_SCOPE_HEADERLESS + fv_choice_index(WEAK_WORDS, text)};
    return FV_OK;
}

void fv_scope_format(fv_scope scope, char out[FV_SCOPE_TEXT])
{
    const char *clocked = scope.clocked ? CLOCKED : "";
    if (scope.kind == FV_SCOPE_SAMPLES) /* a precision of 0 leaves out the open end */
        snprintf(out, FV_SCOPE_TEXT, "%d:%.0d%s", scope.first, scope.end, clocked);
    else if (scope.kind == FV_SCOPE_LENGTH)
        snprintf(out, FV_SCOPE_TEXT, "%d%s", scope.end, clocked);
    else
        snprintf(out, FV_SCOPE_TEXT, "%s",
                 scope.kind == FV_SCOPE_TYPED        ? ""
                 : scope.kind == FV_SCOPE_HEADERLESS ? "headerless"
                                                     : "unguessed");
}

/* ---- What a value means when nothing is stated ---- */

static size_t curve_length(const fv_settings *s, const char *key)
{
    size_t count;
    fv_settings_curve(s, key, &count);
    return count;
}

bool fv_settings_calibrates(const fv_settings *s, const char *key)
{
    const fv_option *option = fv_option_find(key);
    if (!option || !follows_samples(option) || !fv_settings_given(s, key))
        return false;
    const fv_numbers n = fv_settings_numbers(s, key);
    if (option->kind == FV_OPTION_CURVE)
        return n.count != 1; /* one number stands for a word, such as none */
    return n.at[0] != 0 || n.at[1] != 0 || n.at[2] != 0 || n.at[3] != 0;
}

/* The crop beside it. With none, the figures are of the line that the resampling curve is of. */
static fv_scope implied(const fv_settings *s, const char *key, bool clocked_background)
{
    const fv_option *resampling = fv_settings_resampling(s), *option = fv_option_find(key);
    const int length = resampling ? (int)curve_length(s, resampling->key) : 0;
    fv_scope scope = scope_of_span(fv_settings_numbers(s, "crop-samples"));
    if (!fv_settings_given(s, "crop-samples") && length && option->kind != FV_OPTION_CURVE)
        scope = (fv_scope){FV_SCOPE_LENGTH, .end = length};
    scope.clocked = fv_settings_given(s, "kclock") &&
                    (option == resampling || is_among("second-chirp", key) ||
                     (is_among("background|second-background", key) && clocked_background));
    return scope;
}

/* A background that was saved beside a k-clock was subtracted behind it, unless it is uncropped. */
static fv_scope implied_in_file(const fv_settings *s, const char *key, bool listed)
{
    const bool uncropped = fv_settings_given(s, "crop-samples") &&
                           (int)curve_length(s, key) == fv_settings_int(s, "samples");
    return implied(s, key, listed && !uncropped);
}

fv_scope fv_settings_scope(const fv_settings *s, const char *key)
{
    fv_scope scope = fv_settings_stated_scope(s, key);
    if (scope.kind != FV_SCOPE_TYPED || !fv_settings_calibrates(s, key))
        return scope;
    scope = implied(s, key, fv_settings_opened(s).clocked);
    /* Two wavelengths are those of the camera's first and last pixel. */
    if (is_among("wavelengths", key) && !curve_length(s, key))
        scope.first = scope.end = 0;
    return scope;
}

void fv_settings_pin(fv_settings *s)
{
    for (size_t i = 0; i < FV_COUNT(keys_of_samples); i++)
        fv_settings_set_scope(s, keys_of_samples[i], fv_settings_scope(s, keys_of_samples[i]));
}

void fv_settings_pin_file(fv_settings *s, bool listed)
{
    const fv_option *option;
    for (size_t i = 0; (option = fv_option_at(i)); i++)
        if (fv_settings_calibrates(s, option->key) &&
            fv_settings_stated_scope(s, option->key).kind == FV_SCOPE_TYPED)
            fv_settings_set_scope(s, option->key, implied_in_file(s, option->key, listed));
}

static fv_scope closed(fv_scope scope, int stored)
{
    const int end = scope.kind == FV_SCOPE_LENGTH || scope.end == stored ? 0 : scope.end;
    return (fv_scope){FV_SCOPE_SAMPLES, scope.first, end, scope.clocked};
}

bool fv_settings_needs_scope(const fv_settings *s, const char *key)
{
    if (!fv_settings_calibrates(s, key))
        return fv_scope_is_weak(fv_settings_stated_scope(s, key));
    const int stored = fv_settings_opened(s).samples;
    const fv_scope is = closed(fv_settings_scope(s, key), stored);
    const fv_scope read = closed(implied_in_file(s, key, true), stored);
    const bool told_by_length = curve_length(s, key) && is.first == 0 && is.end == 0;
    return is.clocked != read.clocked ||
           (!told_by_length && (is.first != read.first || is.end != read.end));
}

void fv_settings_leave_scan(fv_settings *s)
{
    fv_settings_pin(s);
    const fv_option *option;
    for (size_t i = 0; (option = fv_option_at(i)); i++)
        if (fv_option_subject(option) == FV_SUBJECT_SCAN)
            fv_settings_unset(s, option->key);
}
