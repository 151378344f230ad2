#include "view/input/keys.h"

#include "core/error.h"
#include "core/platform.h"
#include "view/input/controls.h"
#include "view/input/layout.h"
#include "view/input/zoom.h"

#include <string.h>

#define ZOOM_FACTOR 1.5
#define TURN_DEGREES 10
#define DIVIDER_STEP 0.05

static void step_frames(state *s, int frames, int way)
{
    state_show_frame(s, (double)s->cross[AXIS_FRAME] + frames * way);
}

static void step_control(state *s, int c, int way)
{
    control_step(s, c, way);
    s->focus = c;
}

static void step_focused(state *s, int steps, int way)
{
    if (control_in_use(s, s->focus))
        control_step(s, s->focus, steps * way);
}

static void move_focus(state *s, int unused, int way)
{
    (void)unused;
    s->focus = control_beside(s, s->focus, way);
    layout_reveal(s, s->focus);
}

static void fold_stages(state *s, int unused, int way)
{
    (void)unused, (void)way;
    s->folded[HEADING_STAGES] = !s->folded[HEADING_STAGES];
    s->scrolled = layout_of(s).most_scrolled;
    s->focus = s->folded[HEADING_STAGES] ? CONTROL_D2 : CONTROL_STAGES;
    layout_reveal(s, s->focus);
}

static void start_typing(state *s, int unused, int way)
{
    (void)unused, (void)way;
    s->typing = control_in_use(s, s->focus) && !control_has_words(s->focus);
    s->typed[0] = '\0';
}

static void next_pane(state *s, int unused, int way)
{
    (void)unused, (void)way;
    s->keyed = (state_keyed_pane(s) + s->volume) % PANE_COUNT;
    s->pointing = false;
    s->drag.grip = GRIP_NONE;
}

static void zoom(state *s, int unused, int way)
{
    (void)unused;
    const spot cursor = state_cursor(s);
    const double about[] = {cursor.at[pane_axis(cursor.pane, ACROSS)] + 0.5,
                            cursor.at[pane_axis(cursor.pane, DOWN)] + 0.5};
    zoom_pane(s, cursor.pane, pow(ZOOM_FACTOR, way), about);
}

static void zoom_depth(state *s, int unused, int way)
{
    (void)unused;
    zoom_axis(s, AXIS_DEPTH, pow(ZOOM_FACTOR, way), state_cursor(s).at[AXIS_DEPTH] + 0.5);
}

static void fit(state *s, int unused, int way)
{
    (void)unused, (void)way;
    zoom_reset(s);
    s->camera = state_default().camera;
}

static void pan(state *s, int side, int way)
{
    const axis a = pane_axis(state_keyed_pane(s), side);
    pan_axis(s, a, way * span_length(s->zoom[a]) / 10);
}

static void zoom_raw_plots(state *s, int unused, int way)
{
    (void)unused;
    zoom_spectra(s, pow(ZOOM_FACTOR, way), span_at(s->spectra_zoom, 0.5));
}

static void pan_raw_plots(state *s, int unused, int way)
{
    (void)unused;
    pan_spectra(s, way * span_length(s->spectra_zoom) / 10);
}

/* The volume's views leave no room for large ones. */
static void next_plot_size(state *s, int unused, int way)
{
    (void)unused, (void)way;
    s->plots = s->volume && s->plots == PLOTS_SMALL ? PLOTS_OFF : (s->plots + 1) % PLOT_SIZES;
    s->drag.grip = GRIP_NONE;
}

static void turn(state *s, int side, int way)
{
    state_turn(s, side == ACROSS ? -way * TURN_DEGREES : 0, side == DOWN ? way * TURN_DEGREES : 0);
}

void key_toggle(state *s, int field, int way)
{
    (void)way;
    bool *on = (bool *)((char *)s + field);
    *on = !*on;
    s->drag.grip = GRIP_NONE;
    if (s->tool == TOOL_SLAB && !s->volume)
        s->tool = TOOL_CURSOR;
}

void key_ask(state *s, int wanted, int way)
{
    (void)way;
    s->requests |= (unsigned)wanted;
}

static void choose_ranges(state *s, int unused, int way)
{
    (void)unused;
    s->figures.enface_fixed = false;
    key_ask(s, REQUEST_AUTO_RANGE, way);
}

static void travel(state *s, int unused, int way)
{
    (void)unused;
    s->travel -= way;
}

static void compare(state *s, int unused, int way)
{
    (void)unused;
    if (way < 0)
        s->requests |= REQUEST_KEEP;
    else if (!s->repeating)
        s->compare = (s->compare + 1) % COMPARISONS;
    s->drag.grip = GRIP_NONE;
}

static void move_divider(state *s, int unused, int way)
{
    (void)unused;
    s->divider = clamp(s->divider + way * DIVIDER_STEP, 0, 1);
}

static const binding setting_keys[] = {
    {"Frames"},
    {"next, previous frame", KEY_RIGHT, KEY_LEFT, step_frames, 1},
    {"ten frames on, back", KEY_PAGE_DOWN, KEY_PAGE_UP, step_frames, 10},
    {"last, first frame", KEY_END, KEY_HOME, step_frames, FV_MAX_FRAMES},
    {"play; freeze live input", ' ', 0, key_toggle, FIELD(playing)},

    {"Settings"},
    {"next, previous panel row", KEY_TAB, SHIFT(KEY_TAB), move_focus},
    {"change that row", KEY_UP, KEY_DOWN, step_focused, 1},
    {"type its number, then Enter", 'N', 0, start_typing},
    {"show or hide the stages' rows", 'Q', 0, fold_stages},
    {"dispersion d2", 'D', SHIFT('D'), step_control, CONTROL_D2},
    {"dispersion d3", 'E', SHIFT('E'), step_control, CONTROL_D3},
    {"window", 'W', SHIFT('W'), step_control, CONTROL_WINDOW},
    {"output", 'O', SHIFT('O'), step_control, CONTROL_OUTPUT},
    {"take this frame as background", 'B', 0, key_ask, REQUEST_BACKGROUND},
    {"calibrate on this frame", 'C', 0, key_ask, REQUEST_CALIBRATE},
    {"undo, redo", CTRL('Z'), CTRL('Y'), travel},
    {"compare; keep these settings", '\\', '|', compare},
    {"move the divider", CTRL('.'), CTRL(','), move_divider},

    {"Display"},
    {"black level", ']', '[', step_control, CONTROL_BLACK},
    {"white level", '}', '{', step_control, CONTROL_WHITE},
    {"range from this frame", 'A', 0, choose_ranges},
    {"colour map", 'M', SHIFT('M'), step_control, CONTROL_COLORMAP},
    {"square or smooth pixels", 'Z', 0, step_control, CONTROL_PIXELS},

    {0}};

static const binding view_keys[] = {
    {"View"},
    {"zoom in, out", '+', '-', zoom},
    {"zoom the depth alone", 'Y', SHIFT('Y'), zoom_depth},
    {"pan across", CTRL(KEY_RIGHT), CTRL(KEY_LEFT), pan, ACROSS},
    {"pan down, up", CTRL(KEY_DOWN), CTRL(KEY_UP), pan, DOWN},
    {"zoom the spectra", ')', '(', zoom_raw_plots},
    {"pan the spectra", '\'', ';', pan_raw_plots},
    {"fit all", '0', 0, fit},
    {"true aspect", 'T', 0, key_toggle, FIELD(true_aspect)},
    {"plots: small, large, none", 'G', 0, next_plot_size},
    {"figure: pictures on white", 'F', 0, key_toggle, FIELD(figure)},

    {0}};

static const binding volume_keys[] = {
    {"Volume"},
    {"volume views", 'V', 0, key_toggle, FIELD(volume)},
    {"cursor to the next view", 'U', 0, next_pane},
    {"mark the depth slab", 'L', 0, marks_pick_tool, TOOL_SLAB},
    {"en face: mean, maximum, maps", 'J', 0, step_control, CONTROL_PROJECTION},
    {"3D: blend or maximum", 'K', 0, step_control, CONTROL_RENDERING},
    {"turn the 3D view", ALT(KEY_RIGHT), ALT(KEY_LEFT), turn, ACROSS},
    {"tilt the 3D view", ALT(KEY_DOWN), ALT(KEY_UP), turn, DOWN},
    {0}};

/* NULL past the last. */
static const binding *binding_at(size_t index)
{
    static const binding *const tables[] = {setting_keys, desk_keys,   view_keys,
                                            marks_keys,   volume_keys, figure_keys};
    for (size_t t = 0; t < FV_COUNT(tables); t++)
        for (const binding *b = tables[t]; b->help; b++)
            if (index-- == 0)
                return b;
    return NULL;
}

/* While a number is typed. Gives false for a key that has no part in it, which abandons it. */
static bool type(state *s, int key)
{
    const size_t length = strlen(s->typed);
    if (key > 0 && key < KEY_RIGHT && strchr("0123456789.,+-E", key)) {
        snprintf(s->typed + length, sizeof s->typed - length, "%c", key == ',' ? '.' : key);
        return true;
    }
    if (key == KEY_BACKSPACE) {
        s->typed[length ? length - 1 : 0] = '\0';
        return true;
    }
    char *end;
    const double number = fv_real_parse(s->typed, &end);
    const bool valid = length > 0 && !*end && isfinite(number);
    if (key == KEY_ENTER && valid)
        control_set(s, s->focus, number);
    s->typing = key == KEY_ENTER && length > 0 && !valid;
    return key == KEY_ENTER || key == KEY_ESCAPE;
}

static const binding *find(int key)
{
    const binding *b = NULL;
    for (size_t i = 0; key && (b = binding_at(i)); i++)
        if (b->key == key || b->back == key)
            break;
    return b;
}

void keys_apply(state *s, int key, bool repeat)
{
    if (s->typing && type(s, key))
        return;
    if (key == KEY_ESCAPE && (repeat || desk_escape(s) || figure_escape(s) || marks_escape(s)))
        return;
    if (s->overlay == OVERLAY_NOTICE)
        s->overlay = OVERLAY_NONE;
    if (key == '=') /* shares a key with + on many keyboards */
        key = '+';
    if (key == CTRL(SHIFT('Z')))
        key = CTRL('Y');
    if (!find(key))
        key &= ~WITH_SHIFT;
    const binding *b = find(key);
    if (b && (!repeat || b->back))
        b->act(s, b->what, key == b->key ? 1 : -1);
}

const char *key_purpose(int key)
{
    return find(key) ? find(key)->help : NULL;
}

bool keys_help(size_t index, key_help *out)
{
    const binding *b = binding_at(index);
    if (!b)
        return false;
    char key[32] = "", back[32] = "";
    const bool same_modifiers = (b->key & ~KEY_BITS) == (b->back & ~KEY_BITS);
    if (b->key)
        key_name(b->key, key);
    if (b->back)
        key_name(same_modifiers ? b->back & KEY_BITS : b->back, back);
    snprintf(out->keys, sizeof out->keys, "%s%s%s", key, b->back ? " " : "", back);
    out->text = b->help;
    return true;
}
