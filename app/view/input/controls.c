#include "view/input/controls.h"

#include "core/error.h"
#include "settings/colormap.h"
#include "settings/quantities.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_LEVEL 1e30
#define LONGEST_LABEL 12 /* before a unit; a longer one loses its first word */
#define STEPS_IN_RANGE 50

typedef struct row {
    const char *label;
    const char *key;
    const char *words; /* separated by |; by default those of a key that is a choice */
    span limits, usual;
    double step;
    int turn; /* the word that comes before the first, if not the last; scripts rely on it */
} row;

static const row rows[CONTROL_COUNT] = {
    [CONTROL_BACKGROUND] = {"Background", .words = "recorded|mean|rolling|none|stored|median",
                            .turn = BACKGROUND_FILE},
    [CONTROL_RESAMPLING] = {"Resampling", .words = "none|given|calibrated"},
    [CONTROL_INTERPOLATION] = {"Interpolation", "interpolation", .turn = 2},
    [CONTROL_WINDOW] = {"Window", "window"},
    [CONTROL_D2] = {"Dispersion d2", .limits = {-1e6, 1e6}, .usual = {-100, 100}, .step = 0.5},
    [CONTROL_D3] = {"Dispersion d3", .limits = {-1e6, 1e6}, .usual = {-50, 50}, .step = 0.5},
    [CONTROL_AVERAGE] = {"Average frames", "average", .usual = {1, 16}, .step = 1},
    [CONTROL_OUTPUT] = {"Output", "output", .turn = FV_OUTPUT_ANGIO},
    [CONTROL_REPEATS] = {"Repeats", "repeats", .usual = {1, 8}, .step = 1},
    [CONTROL_INDEX] = {"Refr. index", "refractive-index", .usual = {1, 2}, .step = 0.01},
    [CONTROL_COLORMAP] = {"Colour map"},
    [CONTROL_BLACK] = {"Black"},
    [CONTROL_WHITE] = {"White"},
    [CONTROL_PIXELS] = {"Pixels", .words = "square|smooth"},
    [CONTROL_PROJECTION] = {"En face", .words = "mean|maximum|surface|thickness"},
    [CONTROL_SLAB_TOP] = {"Slab from", .step = 1},
    [CONTROL_SLAB_END] = {"Slab to", .step = 1},
    [CONTROL_RENDERING] = {"3D", .words = "blend|maximum"},
    [CONTROL_OPACITY] = {"Opacity", .limits = {0.05, 1}, .usual = {0, 1}, .step = 0.05},
    [CONTROL_ENFACE_BLACK] = {"En face black"},
    [CONTROL_ENFACE_WHITE] = {"En face white"},
};

static bool is_of_stages(control c)
{
    return c >= CONTROL_STAGES && c < SETTING_COUNT;
}

static bool is_enface_level(control c)
{
    return c == CONTROL_ENFACE_BLACK || c == CONTROL_ENFACE_WHITE;
}

bool option_takes_auto(const fv_option *o)
{
    return o && o->kind != FV_OPTION_CHOICE && strncmp(o->value, "auto|", 5) == 0;
}

/* Spans and files are left to the flags, and the volume's views have their own rows. */
static bool suits_a_row(const fv_option *o)
{
    const bool of_stage = o->group == FV_GROUP_SCAN || o->group == FV_GROUP_PHYSICAL ||
                          (o->group == FV_GROUP_RECON && o->kind == FV_OPTION_FLAG);
    if (!of_stage || (o->kind > FV_OPTION_CHOICE && !option_takes_auto(o)))
        return false;
    for (control c = 0; c < CONTROL_STAGES; c++)
        if (rows[c].key && *rows[c].key == *o->key && strcmp(rows[c].key, o->key) == 0)
            return false;
    return strcmp(o->key, "enface") != 0 && strcmp(o->key, "volume-frames") != 0;
}

void control_options(const fv_option *out[SETTING_COUNT])
{
    control c = 0;
    for (; c < CONTROL_STAGES; c++)
        out[c] = fv_option_find(rows[c].key);
    const fv_option *o;
    for (size_t i = 0; c < SETTING_COUNT && (o = fv_option_at(i)); i++)
        if (suits_a_row(o))
            out[c++] = o;
    while (c < SETTING_COUNT)
        out[c++] = NULL;
}

static const fv_option *option_of(control c)
{
    if (!is_of_stages(c))
        return fv_option_find(rows[c].key);
    const fv_option *options[SETTING_COUNT];
    control_options(options);
    return options[c];
}

static row row_of(control c)
{
    const fv_option *o = is_of_stages(c) ? option_of(c) : NULL;
    if (!o)
        return rows[c];
    const span limits =
        option_takes_auto(o) ? (span){CONTROL_AUTO, FV_MAX_FFT_SIZE} : (span){o->min, o->max};
    const bool fine = o->kind == FV_OPTION_REAL && o->max <= 100;
    return (row){o->key, o->key, o->kind == FV_OPTION_FLAG ? "off|on" : NULL,
                 limits, limits, fine ? 0.1 : 1};
}

void control_label(control c, char out[CONTROL_TEXT_SIZE])
{
    static const char *const units[][2] = {{"UM", " µm"}, {"NM", " nm"}, {"HZ", " Hz"}};
    const char *label = row_of(c).label ? row_of(c).label : "", *unit = "";
    for (size_t i = 0; is_of_stages(c) && *label && i < FV_COUNT(units); i++)
        unit = strcmp(option_of(c)->value, units[i][0]) == 0 ? units[i][1] : unit;
    if (*unit && strlen(label) > LONGEST_LABEL && strchr(label, '-'))
        label = strchr(label, '-') + 1;
    snprintf(out, CONTROL_TEXT_SIZE, "%s%s", label, unit);
    *out = (char)toupper((unsigned char)*out);
    for (char *dash = out; (dash = strchr(dash, '-'));)
        *dash = ' ';
}

const char *control_key(control c)
{
    return row_of(c).key;
}

static bool control_takes_auto(control c)
{
    return option_takes_auto(option_of(c));
}

static const char *words_of(control c)
{
    if (c == CONTROL_COLORMAP)
        return fv_colormap_names();
    const fv_option *option = option_of(c);
    return option && option->kind == FV_OPTION_CHOICE ? option->value : row_of(c).words;
}

/* The words from the one at `index` on, or NULL if there are not that many. */
static const char *word_at(const char *words, int index)
{
    for (; words && index > 0; index--) {
        words = strchr(words, '|');
        words = words ? words + 1 : NULL;
    }
    return words;
}

bool control_has_words(control c)
{
    return words_of(c) != NULL;
}

heading control_heading(control c)
{
    if (is_of_stages(c) || is_enface_level(c))
        return HEADING_STAGES;
    if (c < SETTING_COUNT)
        return HEADING_RECONSTRUCTION;
    return c < CONTROL_PROJECTION ? HEADING_DISPLAY : HEADING_VOLUME;
}

bool control_in_use(const state *s, control c)
{
    return !s->folded[control_heading(c)] && (c < CONTROL_PROJECTION || s->volume) &&
           row_of(c).label;
}

control control_beside(const state *s, control c, int way)
{
    /* The panel has the last row of each of these before the first. */
    static const control joins[][2] = {{CONTROL_INDEX, CONTROL_COLORMAP},
                                       {CONTROL_OPACITY, CONTROL_STAGES},
                                       {SETTING_COUNT - 1, CONTROL_ENFACE_BLACK},
                                       {CONTROL_COUNT - 1, 0}};
    for (int tried = 0; tried < CONTROL_COUNT; tried++) {
        size_t i = 0;
        while (i < FV_COUNT(joins) && joins[i][way < 0] != c)
            i++;
        c = i < FV_COUNT(joins) ? joins[i][way > 0] : (control)((int)c + way);
        if (control_in_use(s, c))
            break;
    }
    return c;
}

static bool is_whole(control c)
{
    const fv_option *option = option_of(c);
    return row_of(c).step == 1 && !(option && option->kind == FV_OPTION_REAL);
}

void control_text(control c, double value, char out[CONTROL_TEXT_SIZE])
{
    const char *word = word_at(words_of(c), (int)clamp(value, 0, 32));
    if (value == CONTROL_UNSET)
        word = "–";
    else if (value == CONTROL_AUTO && control_takes_auto(c))
        word = "auto";
    if (word)
        snprintf(out, CONTROL_TEXT_SIZE, "%.*s", (int)strcspn(word, "|"), word);
    else
        snprintf(out, CONTROL_TEXT_SIZE, "%.*g", row_of(c).step == 1 ? 6 : 4, value + 0.0);
}

static bool is_level(control c)
{
    return c == CONTROL_BLACK || c == CONTROL_WHITE;
}

static double step_of(const state *s, control c)
{
    if (is_enface_level(c))
        return pow(10, floor(log10(fmax(span_length(state_enface_range(s)), 1e-30) / 20)));
    if (!is_level(c))
        return row_of(c).step;
    return fv_scale_is((fv_output)s->value[CONTROL_OUTPUT], FV_SCALE_DECIBELS)
               ? 1
               : span_length(s->levels) / 2 / STEPS_IN_RANGE;
}

static span limits_of(const state *s, control c)
{
    const span range = is_enface_level(c) ? state_enface_range(s) : state_range(s),
               slab = state_slab(s);
    /* The shader tells black from white in floats. */
    const double gap = fmax(step_of(s, c) / 10, 1e-6 * fmax(fabs(range.from), fabs(range.to)));
    const fv_option *option = fv_option_find(rows[c].key);
    switch (c) {
    case CONTROL_BLACK:
    case CONTROL_ENFACE_BLACK:
        return (span){-LARGEST_LEVEL, range.to - gap};
    case CONTROL_WHITE:
    case CONTROL_ENFACE_WHITE:
        return (span){range.from + gap, LARGEST_LEVEL};
    case CONTROL_SLAB_TOP:
        return (span){s->extent.slab_follows ? -s->extent.size[AXIS_DEPTH] : 0, slab.to - 1};
    case CONTROL_SLAB_END:
        return (span){slab.from + 1, s->extent.size[AXIS_DEPTH]};
    default:
        return option ? (span){option->min, option->max} : row_of(c).limits;
    }
}

double control_fraction(const state *s, control c)
{
    span usual = is_level(c) ? s->levels : row_of(c).usual;
    if (is_enface_level(c))
        return 0;
    if (c == CONTROL_SLAB_TOP || c == CONTROL_SLAB_END)
        usual = (span){0, s->extent.size[AXIS_DEPTH]};
    return clamp(span_fraction(usual, s->value[c]), 0, 1);
}

void control_set(state *s, control c, double value)
{
    const span limits = limits_of(s, c);
    const bool may_be_unset = is_of_stages(c) && option_of(c) && !option_of(c)->fallback;
    value = may_be_unset && value < limits.from
                ? CONTROL_UNSET
                : clamp(is_whole(c) ? round(value) : value, limits.from, limits.to);
    s->value[c] = value;
    s->figures.enface_fixed |= is_enface_level(c);
    if (is_level(c))
        s->levels = (span){fmin(s->levels.from, value), fmax(s->levels.to, value)};
}

void control_slide(state *s, control c, double start, double steps)
{
    /* Rounded, so that many steps of 0.01 leave no trail of digits in a saved file. */
    const double step = step_of(s, c), fine = pow(10, 6 - floor(log10(step)));
    if (start == CONTROL_UNSET && steps >= 1)
        start = ceil(limits_of(s, c).from / step) * step - step;
    control_set(s, c, round((start + steps * step) * fine) / fine);
}

void control_step(state *s, control c, int steps)
{
    const char *words = words_of(c);
    if (!words) {
        control_slide(s, c, s->value[c], steps);
        return;
    }
    int count = 1;
    while (word_at(words, count))
        count++;
    int index = (int)clamp(s->value[c], 0, count);
    for (int tried = 0; steps && tried < count; tried++) {
        index = steps < 0 && index == 0 && rows[c].turn
                    ? rows[c].turn
                    : (index + (steps > 0 ? 1 : count - 1)) % count;
        if (!(s->barred[c] >> index & 1)) {
            s->value[c] = index;
            s->figures.enface_fixed &= c != CONTROL_PROJECTION;
            return;
        }
    }
}
