/* OCTproZ's settings file, which is also the _meta.txt of its recordings, as our settings. */
#include "settings/file.h"
#include "settings/scope.h"

#include <math.h>
#include <string.h>

#define SYSTEM "virtual%20oct%20system"
#define PROCESSING "processing"

enum { DEFAULT_WIDTH = 1664, DEFAULT_HEIGHT = 512 };

/* Keeps the first failure, after which reads give their fall-back and writes do nothing. */
typedef struct converter {
    const fv_ini *ini;
    fv_curve_reader *reader;
    fv_settings *into;
    bool used[FV_MAX_INI_ENTRIES];
    const fv_ini_entry *last; /* read, and so the one that a refused value came from */
    fv_status status;
    fv_error *e;
} converter;

static bool is_in(const fv_ini_entry *entry, const char *section)
{
    return strcmp(entry->section, section) == 0 ||
           (strcmp(section, SYSTEM) == 0 && strcmp(entry->section, "virtual oct system") == 0);
}

/* ---- Reading their keys ---- */

/* The value of a key, less the quotes that Qt puts around some; NULL if it is absent or empty. */
static char *text_of(converter *c, const char *section, const char *key)
{
    char *value = NULL;
    for (size_t i = 0; i < c->ini->count && c->status == FV_OK; i++) {
        const fv_ini_entry *entry = &c->ini->entries[i];
        if (is_in(entry, section) && strcmp(entry->key, key) == 0) {
            c->used[i] = true;
            c->last = entry;
            value = entry->value;
        }
    }
    if (value && *value == '"') {
        value++;
        value[strcspn(value, "\"")] = '\0';
    }
    return value && *value ? value : NULL;
}

static void refuse(converter *c, const char *expected)
{
    fv_describe(c->e, "%s is '%.80s'; expected %s", c->last->key, c->last->value, expected);
    c->status = fv_ini_blame(c->ini, c->last, FV_ERR_DATA, c->e);
}

static double number_of(converter *c, const char *section, const char *key, double fallback)
{
    char *text = text_of(c, section, key), *end;
    if (!text)
        return fallback;
    char *comma = strchr(text, ',');
    if (comma && !strchr(text, '.'))
        *comma = '.';
    const double value = fv_real_parse(text, &end);
    if (*end == '\0' && isfinite(value))
        return value;
    refuse(c, "a number");
    return fallback;
}

static bool is_on(converter *c, const char *key)
{
    const char *text = text_of(c, PROCESSING, key);
    fv_numbers on = {0};
    if (text && fv_option_parse(&(fv_option){key, FV_OPTION_FLAG}, text, &on, NULL) != FV_OK)
        refuse(c, "true or false");
    return on.at[0] != 0;
}

/* The word that their number stands for. */
static const char *choice_of(converter *c, const char *key, const char *const *words, int count)
{
    const double index = number_of(c, PROCESSING, key, 0);
    if (index >= 0 && index < count && index == floor(index))
        return words[(int)index];
    char expected[32];
    snprintf(expected, sizeof expected, "0 to %d", count - 1);
    refuse(c, expected);
    return words[0];
}

static void coefficients_of(converter *c, const char *stem, double out[4])
{
    for (int i = 0; i < 4; i++) {
        char key[64];
        snprintf(key, sizeof key, "%s%d", stem, i);
        out[i] = number_of(c, PROCESSING, key, 0);
    }
}

/* ---- Setting ours ---- */

static void keep(converter *c, fv_status status)
{
    c->status = fv_ini_blame(c->ini, c->last, status, c->e);
}

static void set(converter *c, const char *key, const char *text)
{
    if (c->status == FV_OK)
        keep(c, fv_settings_put(c->into, key, text, c->reader, c->e));
}

static void set_numbers(converter *c, const char *key, const double *numbers, int count)
{
    if (c->status == FV_OK)
        keep(c, fv_settings_set_numbers(c->into, key, numbers, count, c->e));
}

static void copy_number(converter *c, const char *section, const char *theirs, const char *ours)
{
    const double value = number_of(c, section, theirs, NAN);
    if (!isnan(value))
        set_numbers(c, ours, &value, 1);
}

/* ---- Stage by stage ---- */

/* The file keeps the virtual system's sizes, whichever system made the recording. Version 1.5 does
 * not say which that was, so its default sizes may never have been used. */
static void convert_layout(converter *c)
{
    const char *system = text_of(c, "main_window_settings", "main_active_system");
    if (system && fv_choice_index("virtual oct system", system) < 0) {
        fv_notice(c->into,
                  "%s: OCTproZ's width, height and bit_depth are not carried over, since they are "
                  "not those of its active system, '%.80s'",
                  c->ini->path, system);
        return;
    }
    copy_number(c, SYSTEM, "width", "samples");
    copy_number(c, SYSTEM, "height", "lines");
    const double bits = number_of(c, SYSTEM, "bit_depth", NAN);
    if (bits < 1 || bits > 32)
        refuse(c, "1 to 32");
    if (!isnan(bits))
        set(c, "type", bits <= 8 ? "u8" : bits <= 16 ? "u16" : "u32");
    const bool defaults = !system && fv_settings_int(c->into, "samples") == DEFAULT_WIDTH &&
                          fv_settings_int(c->into, "lines") == DEFAULT_HEIGHT;
    static const char *const keys[] = {"samples", "lines", "type"};
    for (size_t i = 0; i < FV_COUNT(keys); i++)
        fv_settings_set_scope(c->into, keys[i],
                              (fv_scope){defaults ? FV_SCOPE_UNGUESSED : FV_SCOPE_HEADERLESS});
}

static void convert_shift(converter *c, bool on)
{
    if (on)
        set(c, "shift", "4");
}

static void convert_background(converter *c, bool on)
{
    const double width = 2 * number_of(c, PROCESSING, "background_removal_window_size", 32) + 1;
    if (on)
        set_numbers(c, "rolling-width", &width, 1);
    set(c, "background", on ? "rolling" : "none");
}

/* The path is that of the instrument's computer, so the file is also sought beside the settings. */
static void convert_custom_curve(converter *c, const char *name)
{
    char path[FV_PATH_MAX];
    fv_ini_resolve(c->ini, name, path);
    if (fv_path_kind_of(path) != FV_PATH_FILE)
        fv_ini_resolve(c->ini, fv_ini_base_name(name), path);
    if (c->status != FV_OK)
        return;
    if (fv_path_kind_of(path) == FV_PATH_FILE)
        set(c, "resample", path);
    else
        fv_notice(c->into,
                  "%s: custom_resampling is not carried over, since its curve '%s' is missing; "
                  "copy the curve beside this file, or give it with --resample",
                  c->ini->path, name);
}

static void convert_resampling(converter *c, bool on)
{
    static const char *const kinds[] = {"linear", "cubic", "sinc"};
    const bool custom = is_on(c, "custom_resampling");
    const char *interpolation = choice_of(c, "resampling_interpolation", kinds, FV_COUNT(kinds));
    double poly[4];
    coefficients_of(c, "resampling_c", poly);
    if (!on)
        set(c, "resample", "none");
    else if (!custom)
        set_numbers(c, "resample-poly", poly, 4);
    const char *curve = text_of(c, PROCESSING, "custom_resampling_filepath");
    if (on && custom)
        convert_custom_curve(c, curve ? curve : "");
    if (on)
        set(c, "interpolation", interpolation);
}

/* Their phase is a cubic of t = 0 to 1, and ours of u = 2t - 1. Their opposite sign and inverse
 * transform cancel in the magnitude, where the constant term has no effect. */
static void convert_dispersion(converter *c, bool on)
{
    double d[4];
    coefficients_of(c, "dispersion_compensation_d", d);
    const double ours[] = {d[2] / 4 + 3 * d[3] / 8, d[3] / 8, d[1] / 2 + d[2] / 2 + 3 * d[3] / 8};
    if (on)
        set_numbers(c, "dispersion", ours, 3);
    else
        set(c, "dispersion", "0,0");
}

static void convert_window(converter *c, bool on)
{
    static const char *const shapes[] = {"hann", "gauss", "sine", "lanczos", "rect", "flattop"};
    const char *shape = choice_of(c, "window_type", shapes, FV_COUNT(shapes));
    set(c, "window", on ? shape : "rect");
    set(c, "window-form", on ? "octproz" : "own");
    const double center = number_of(c, PROCESSING, "window_center_position", 0.5);
    set_numbers(c, "window-center", on ? &center : &(double){0.5}, 1);
    const double width = number_of(c, PROCESSING, "window_fill_factor", 1);
    set_numbers(c, "window-width", on ? &width : &(double){1}, 1);
}

static void convert_flip(converter *c, bool on)
{
    set(c, "flip", on ? "true" : "false");
    if (on)
        set(c, "flip-even", "true");
}

static void convert_sinusoidal(converter *c, bool on)
{
    set(c, "sinusoidal", on ? "true" : "false");
}

static void convert_fixed_pattern(converter *c, bool on)
{
    const bool each_time = is_on(c, "fixed_pattern_removal_continuously");
    const double frames = number_of(c, PROCESSING, "fixed_pattern_removal_bscans", 1);
    set(c, "fixed-pattern", on ? "true" : "false");
    if (on && !each_time)
        set_numbers(c, "stripes-from", (double[]){0, frames}, 2);
    if (on && each_time && (frames != 1 || number_of(c, SYSTEM, "depth", 1) != 1))
        fv_notice(c->into,
                  "%s: OCTproZ's fixed_pattern_removal_continuously is not carried over exactly; "
                  "the stripes are found in each frame, and not once in each buffer",
                  c->ini->path);
}

static void convert_image_background(converter *c, bool on)
{
    text_of(c, PROCESSING, "post_processing_background_removal_offset");
    text_of(c, PROCESSING, "post_processing_background_removal_weight");
    if (on)
        fv_notice(c->into,
                  "%s: OCTproZ's post_processing_background_removal is not carried over; "
                  "--fixed-pattern removes stripes too",
                  c->ini->path);
}

/* Each stage has a switch. One that the file does not mention is off. */
static const struct {
    const char *key;
    void (*convert)(converter *c, bool on);
} stages[] = {
    {"bitshift", convert_shift},
    {"background_removal", convert_background},
    {"resampling", convert_resampling},
    {"dispersion_compensation", convert_dispersion},
    {"windowing", convert_window},
    {"flip_bscans", convert_flip},
    {"sinusoidal_scan_correction", convert_sinusoidal},
    {"fixed_pattern_removal", convert_fixed_pattern},
    {"post_processing_background_removal", convert_image_background},
};

/* Whether a setting that we lack changes their picture. */
static bool has_effect(const fv_ini_entry *entry)
{
    if (is_in(entry, SYSTEM))
        return strcmp(entry->key, "bscan_offset") == 0 && strcmp(entry->value, "0") != 0;
    const char *idle = strcmp(entry->key, "log") == 0      ? "true"
                       : strcmp(entry->key, "coeff") == 0  ? "1"
                       : strcmp(entry->key, "addend") == 0 ? "0"
                                                           : "|false";
    return is_in(entry, PROCESSING) && fv_choice_index(idle, entry->value) < 0;
}

static void report_unused(const converter *c)
{
    for (size_t i = 0; i < c->ini->count; i++) {
        const fv_ini_entry *entry = &c->ini->entries[i];
        const bool scale = fv_choice_index("min|max|log|coeff|addend", entry->key) >= 0;
        if (!c->used[i] && has_effect(entry))
            fv_notice(c->into, "%s: OCTproZ's %s = %.80s is not carried over%s", c->ini->path,
                      entry->key, entry->value,
                      scale ? "; --range and --output set our scale" : "");
    }
}

bool fv_octproz_wrote(const fv_ini *ini)
{
    /* One of our files may have a [processing] section too, but not with their switches. */
    bool theirs = false;
    for (const fv_ini_entry *entry = ini->entries; entry < ini->entries + ini->count; entry++) {
        theirs |= is_in(entry, SYSTEM);
        for (size_t i = 0; i < FV_COUNT(stages); i++)
            theirs |= is_in(entry, PROCESSING) && strcmp(entry->key, stages[i].key) == 0;
    }
    return theirs;
}

fv_status fv_octproz_convert(const fv_ini *ini, fv_curve_reader *reader, fv_settings *into,
                             fv_error *e)
{
    converter c = {.ini = ini, .reader = reader, .into = into, .last = ini->entries, .e = e};
    convert_layout(&c);
    for (size_t i = 0; i < FV_COUNT(stages); i++)
        stages[i].convert(&c, is_on(&c, stages[i].key));
    if (c.status == FV_OK)
        report_unused(&c);
    return c.status;
}
