/* What lies over the window: the list of keys, the recent recordings and the banner. */
#include "support/check.h"

#include "view/input/desk_layout.h"
#include "view/input/keys.h"

#include <string.h>

#define FONT_WIDTH 7.25 /* in points */

static state window_of(int width, int height)
{
    state s = state_default();
    state_apply(&s, &(event){EVENT_RESIZE, .x = width, .y = height, .density = 1});
    return s;
}

static void press(state *s, const char *name)
{
    state_apply(s, &(event){EVENT_KEY, key_parse(name)});
}

static void click(state *s, rect r)
{
    state_apply(s, &(event){EVENT_MOVE, .x = r.x + 1, .y = r.y + 1});
    state_apply(s, &(event){EVENT_PRESS});
    state_apply(s, &(event){EVENT_RELEASE});
}

static bool lies_in(rect r, rect around)
{
    return !rect_empty(r) && rect_holds(around, r.x, r.y) &&
           rect_holds(around, r.x + r.width - 1, r.y + r.height - 1);
}

/* Gives the number of its pages. */
static int check_help(int width, int height)
{
    state s = window_of(width, height);
    const layout l = layout_of(&s);
    press(&s, "H");
    const int pages = help_layout_of(&s, &l).pages;
    size_t next = 0, longest_keys = 0, longest_text = 0;
    key_help help;
    for (int page = 0; page < pages; page++, press(&s, "PageDown")) {
        const help_layout h = help_layout_of(&s, &l);
        assert_true(lies_in(h.card, (rect){0, 0, width, height}));
        for (; keys_help(next, &help) && !rect_empty(h.rows[next]); next++) {
            const rect row = h.rows[next];
            assert_true(lies_in(row, h.card) && row.height >= points(&l, FONT_POINTS + 2));
            assert_false(rect_overlaps(row, h.notes) ||
                         (next && rect_overlaps(row, h.rows[next - 1])));
            longest_keys = strlen(help.keys) > longest_keys ? strlen(help.keys) : longest_keys;
            longest_text = strlen(help.text) > longest_text ? strlen(help.text) : longest_text;
            assert_true(points(&l, FONT_WIDTH * (double)(longest_keys + 2 + longest_text)) <=
                        row.width);
        }
    }
    assert_false(keys_help(next, &help));
    return pages;
}

static void every_key_of_the_help_can_be_read(void **unused)
{
    (void)unused;
    assert_int_equal(check_help(800, 600), 1);
    assert_int_equal(check_help(1280, 800), 1);
    assert_int_equal(check_help(2560, 1440), 1);
    assert_true(check_help(480, 360) > 1);
}

static void an_offer_leaves_enter_to_a_number_or_a_tool(void **unused)
{
    (void)unused;
    state s = window_of(800, 600);
    s.desk.up[BANNER_AMBIGUOUS] = true;
    const char *const keys[] = {"N", "2", "Enter", "R", "Enter", "Enter", "R", "H", "Escape"};
    for (size_t i = 0; i < FV_COUNT(keys); i++)
        press(&s, keys[i]);
    assert_true(s.value[CONTROL_D2] == 2 && !s.desk.requests && s.desk.up[BANNER_AMBIGUOUS]);
    press(&s, "Enter");
    assert_true(s.desk.requests == DESK_TAKE_CALIBRATION && desk_banner(&s) == BANNER_NONE);
}

static void a_banners_buttons_do_what_their_keys_do(void **unused)
{
    (void)unused;
    for (banner b = 0; b < BANNER_NONE; b++)
        for (int i = 0; banner_choice(b, i); i++) {
            state keyed = window_of(800, 600);
            keyed.desk.up[b] = true;
            state clicked = keyed;
            const layout l = layout_of(&keyed);
            const banner_layout at = banner_layout_of(&keyed, &l);
            assert_true(lies_in(at.choices[i], at.card) && !rect_overlaps(at.card, l.panel));
            click(&clicked, at.choices[i]);
            state_apply(&keyed, &(event){EVENT_KEY, banner_choice(b, i)->key});
            assert_false(keyed.desk.up[b] || clicked.desk.up[b] || keyed.quit || clicked.quit);
            assert_int_equal(clicked.desk.requests, banner_choice(b, i)->request);
            assert_int_equal(clicked.desk.requests, keyed.desk.requests);
            assert_int_equal(clicked.requests, keyed.requests);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_of_the_help_can_be_read),
        cmocka_unit_test(an_offer_leaves_enter_to_a_number_or_a_tool),
        cmocka_unit_test(a_banners_buttons_do_what_their_keys_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
