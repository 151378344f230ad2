#include "view/input/desk_layout.h"
#include "view/input/keys.h"

static void show_overlay(state *s, int shown, int way)
{
    (void)way;
    s->overlay = s->overlay == (overlay)shown ? OVERLAY_NONE : (overlay)shown;
    s->desk.help_page = 0;
}

static void ask(state *s, int wanted, int way)
{
    (void)way;
    s->desk.requests |= (unsigned)wanted;
}

const binding desk_keys[] = {
    {"Files and program"},
    {"open a recording or settings", CTRL('O'), 0, ask, DESK_OPEN},
    {"recent recordings", CTRL('R'), 0, ask, DESK_LIST_RECENT},
    {"export frames or en face map", CTRL('E'), 0, ask, DESK_EXPORT},
    {"save the settings", 'S', 0, key_ask, REQUEST_SAVE},
    {"save a screenshot", 'P', 0, key_ask, REQUEST_SCREENSHOT},
    {"the latest notices", 'I', 0, show_overlay, OVERLAY_LOG},
    {"show or hide this help", 'H', 0, show_overlay, OVERLAY_HELP},
    {"close or cancel; else quit", KEY_ESCAPE, 0, key_toggle, FIELD(quit)},
    {0},
};

const banner_button *banner_choice(banner b, int index)
{
    static const banner_button choices[BANNER_NONE][MOST_CHOICES] = {
        [BANNER_DIALOG] = {{"Cancel", KEY_ESCAPE}},
        [BANNER_EXPORT] = {{"Cancel", KEY_ESCAPE}},
        [BANNER_TUNING] = {{"Restore", KEY_ENTER, DESK_RESTORE_TUNING},
                           {"Forget", SHIFT(KEY_DELETE), DESK_FORGET_TUNING},
                           {"Later", KEY_ESCAPE}},
        [BANNER_AMBIGUOUS] = {{"Use it", KEY_ENTER, DESK_TAKE_CALIBRATION}, {"No", KEY_ESCAPE}},
        [BANNER_CALIBRATED] = {{"Keep", 'S'}, {"Undo", CTRL('Z')}},
    };
    return b < BANNER_NONE && index < MOST_CHOICES && choices[b][index].key ? &choices[b][index]
                                                                            : NULL;
}

banner desk_banner(const state *s)
{
    banner b = 0;
    while (b < BANNER_NONE && !s->desk.up[b])
        b++;
    return b;
}

bool desk_asked(state *s, desk_request wanted)
{
    const bool asked = s->desk.requests & wanted;
    s->desk.requests &= ~(unsigned)wanted;
    return asked;
}

static void open_recent(state *s, int index)
{
    if (index >= s->desk.recent_count)
        return;
    s->desk.recent_at = index;
    s->desk.requests |= DESK_OPEN_RECENT;
    s->overlay = OVERLAY_NONE;
}

static void move_in_recent(state *s, int rows)
{
    s->desk.recent_at = larger(smaller(s->desk.recent_at + rows, s->desk.recent_count - 1), 0);
}

/* Any other key closes the list, and then does its own work. */
static bool key_in_recent(state *s, int key, bool repeat)
{
    if (key == KEY_DOWN || key == KEY_UP)
        move_in_recent(s, key == KEY_DOWN ? 1 : -1);
    else if (repeat)
        return true;
    else if (key == KEY_ENTER || (key >= '1' && key <= '9'))
        open_recent(s, key == KEY_ENTER ? s->desk.recent_at : key - '1');
    else if (key == KEY_DELETE)
        s->desk.requests |= DESK_FORGET_RECENT;
    else
        s->overlay = OVERLAY_NONE;
    return s->overlay == OVERLAY_RECENT || s->desk.requests & DESK_OPEN_RECENT ||
           key == KEY_ESCAPE || key == CTRL('R');
}

static bool take_in_recent(state *s, const event *happened)
{
    if (happened->kind == EVENT_KEY)
        return key_in_recent(s, happened->key, happened->repeat);
    const layout l = layout_of(s);
    const recent_layout r = recent_layout_of(s, &l);
    const bool moves = happened->kind == EVENT_MOVE, presses = happened->kind == EVENT_PRESS;
    for (int i = 0; i < s->desk.recent_count; i++)
        if (moves && rect_holds(r.rows[i], happened->x, happened->y))
            s->desk.recent_at = i;
        else if (presses && rect_holds(r.rows[i], s->x, s->y))
            open_recent(s, i);
    return happened->kind == EVENT_WHEEL || (presses && rect_holds(r.card, s->x, s->y));
}

static bool take_in_help(state *s, const event *happened)
{
    const int key = happened->kind == EVENT_KEY ? happened->key : 0;
    if (key != KEY_PAGE_DOWN && key != KEY_PAGE_UP)
        return false;
    const layout l = layout_of(s);
    const help_layout h = help_layout_of(s, &l);
    s->desk.help_page = (h.page + (key == KEY_PAGE_DOWN ? 1 : h.pages - 1)) % h.pages;
    return h.pages > 1;
}

/* A key that a number or a tool is waiting for is theirs: an offer may come at any moment. */
static bool take_in_banner(state *s, const event *happened)
{
    const banner shown = desk_banner(s);
    const bool presses = happened->kind == EVENT_PRESS;
    const bool keyed = happened->kind == EVENT_KEY && !happened->repeat && !s->typing &&
                       s->tool == TOOL_CURSOR && s->drag.grip == GRIP_NONE;
    if (shown == BANNER_NONE || !(presses || keyed))
        return false;
    const layout l = layout_of(s);
    const banner_layout b = banner_layout_of(s, &l);
    const banner_button *c;
    for (int i = 0; (c = banner_choice(shown, i)); i++) {
        if (presses ? !rect_holds(b.choices[i], s->x, s->y)
                    : happened->key != c->key || c->key == KEY_ESCAPE)
            continue;
        s->desk.up[shown] = s->typing = false;
        s->desk.requests |= c->request;
        if (!c->request && c->key != KEY_ESCAPE)
            keys_apply(s, c->key, false);
        return true;
    }
    return presses && rect_holds(b.card, s->x, s->y);
}

bool desk_take(state *s, const event *happened)
{
    if (s->overlay == OVERLAY_RECENT)
        return take_in_recent(s, happened);
    if (s->overlay == OVERLAY_HELP)
        return take_in_help(s, happened);
    return s->overlay != OVERLAY_LOG && take_in_banner(s, happened);
}

bool desk_escape(state *s)
{
    const banner shown = desk_banner(s);
    const bool open = s->overlay != OVERLAY_NONE;
    s->overlay = OVERLAY_NONE;
    if (!open && shown != BANNER_NONE)
        s->desk.up[shown] = false;
    return open || shown != BANNER_NONE;
}
