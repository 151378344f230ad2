/* Drawing, picking and moving marks, and what becomes of them when the pixels change; CSV. */
#include "support/check.h"

#include "text/csv.h"
#include "view/input/marks_reach.h"

#include <stdio.h>
#include <string.h>

/* Of 1024 samples and 300 lines. */
static void reconstruct(state *s, int padding, int first_depth, int depth, int averaged)
{
    const double size = 1024.0 * padding;
    state_set_extent(s, &(extent){{depth, 300 / averaged, 40},
                                  .samples = 1024,
                                  .origin = {(first_depth - 0.5) / size},
                                  .pitch = {1 / size, averaged, 1},
                                  .first_depth = first_depth,
                                  .all_depths = 512 * padding});
}

static state opened(void)
{
    state s = state_default();
    state_apply(&s, &(event){EVENT_RESIZE, .x = 1280, .y = 800, .density = 1});
    reconstruct(&s, 1, 0, 512, 1);
    return s;
}

static void keys(state *s, const char *names)
{
    char copy[200];
    snprintf(copy, sizeof copy, "%s", names);
    for (const char *name = strtok(copy, " "); name; name = strtok(NULL, " "))
        state_apply(s, &(event){EVENT_KEY, key_parse(name)});
}

static void point_at(state *s, int line, int depth)
{
    const layout l = layout_of(s);
    state_apply(s,
                &(event){EVENT_MOVE, .x = layout_to_screen(&l, s, PANE_BSCAN, ACROSS, line + 0.5),
                         .y = layout_to_screen(&l, s, PANE_BSCAN, DOWN, depth + 0.5)});
}

static void pull(state *s, int line, int depth, int to_line, int to_depth)
{
    point_at(s, line, depth);
    state_apply(s, &(event){EVENT_PRESS});
    point_at(s, to_line, to_depth);
    state_apply(s, &(event){EVENT_RELEASE});
}

#define assert_ends(s, number, ...)                                                                \
    do {                                                                                           \
        const measure m = marks_pixels(s, number);                                                 \
        const int found[] = {m.ends[0].at[AXIS_LINE], m.ends[0].at[AXIS_DEPTH],                    \
                             m.ends[1].at[AXIS_LINE], m.ends[1].at[AXIS_DEPTH]},                   \
                  wanted[] = {__VA_ARGS__};                                                        \
        for (size_t i = 0; i < FV_COUNT(found); i++)                                               \
            assert_int_equal(found[i], wanted[i]);                                                 \
    } while (0)

static void the_pointer_moves_and_resizes(void **unused)
{
    (void)unused;
    state s = opened();
    keys(&s, "X");
    pull(&s, 100, 200, 50, 100);
    keys(&s, "R");
    pull(&s, 200, 50, 200, 150);
    pull(&s, 200, 150, 200, 250); /* a tool draws, also from the end of a mark */
    assert_ends(&s, 2, 200, 50, 200, 150);
    assert_ends(&s, 3, 200, 150, 200, 250);

    pull(&s, 70, 150, 70, 150);
    assert_true(s.tool == TOOL_CURSOR && marks_picked(&s).number == 1 && !marks_shown(&s, 4));
    pull(&s, 70, 150, 80, 120);
    assert_ends(&s, 1, 60, 70, 110, 170);
    pull(&s, 110, 170, 130, 190);
    pull(&s, 60, 100, 40, 10);
    assert_ends(&s, 1, 40, 70, 130, 190);
    pull(&s, 100, 100, 0, 100);
    assert_ends(&s, 1, 0, 70, 90, 190);
    pull(&s, 200, 50, 220, 40);
    assert_ends(&s, 2, 220, 40, 200, 150);
    pull(&s, 200, 200, 250, 210);
    assert_ends(&s, 3, 250, 160, 250, 260);
    assert_false(s.cross_placed);

    pull(&s, 150, 450, 150, 460);
    assert_true(s.cross[AXIS_DEPTH] == 460 && marks_picked(&s).number == NO_MARK);
    pull(&s, 150, 384, 150, 484);
    pull(&s, 150, 498, 150, 18);
    assert_ends(&s, NOISE_MARK, 0, 4, 299, 31);
}

static void the_keys_do_the_same(void **unused)
{
    (void)unused;
    state s = opened();
    keys(&s, "X Enter > > . Enter R Enter . . Enter / > Shift+Down");
    assert_ends(&s, 1, 10, 1, 30, 11);
    keys(&s, "Enter . < < < Enter < , ,");
    assert_ends(&s, 1, 0, 0, 10, 21);
    keys(&s, "/ Enter > Enter Enter .");
    assert_ends(&s, 2, 20, 20, 30, 40);
    keys(&s, "/ , Escape >");
    assert_ends(&s, NOISE_MARK, 0, 374, 299, 501);
    assert_true(!s.quit && s.cross[AXIS_LINE] == 30);

    keys(&s, "/ / / Delete");
    assert_ends(&s, NOISE_MARK, 0, 384, 299, 511);
    keys(&s, "Ctrl+N");
    assert_ends(&s, NOISE_MARK, 0, 0, 10, 21);
    assert_true(!marks_shown(&s, 1) && marks_profiled(&s) == 2);
    keys(&s, "R Enter . Enter / Delete");
    assert_true(!marks_shown(&s, 1) && marks_profiled(&s) == 2);
    keys(&s, "Delete");
    for (int number = 1; number < MARK_SLOTS; number++)
        assert_false(marks_shown(&s, number));
}

static void the_last_number_is_used_again(void **unused)
{
    (void)unused;
    state s = opened();
    keys(&s, "R");
    for (int i = 0; i < 40; i++)
        keys(&s, "Enter Enter Enter Shift+Down Enter");
    assert_ends(&s, 1, 0, 0, 0, 1);
    assert_ends(&s, MOST_MARKS, 0, 39, 0, 40);
}

static void marks_stay_on_the_sample(void **unused)
{
    (void)unused;
    state s = opened();
    keys(&s, "X");
    pull(&s, 41, 100, 299, 199);
    keys(&s, "R");
    pull(&s, 10, 30, 299, 90);
    reconstruct(&s, 2, 100, 300, 7);
    assert_ends(&s, 1, 6, 100, 41, 299);
    assert_ends(&s, 2, 1, -40, 41, 80);
    assert_ends(&s, NOISE_MARK, 0, 668, 41, 923);
    reconstruct(&s, 1, 0, 512, 1);
    assert_ends(&s, 1, 41, 100, 299, 199);
    assert_ends(&s, 2, 10, 30, 299, 90);
}

static void a_table_keeps_text_and_numbers_apart(void **unused)
{
    (void)unused;
    const char *const texts[] = {"a.raw", "-1", " =x", "say \"a,b\"", "a;@b", ""};
    const double numbers[] = {-1.5, 0.1F, 1e-20, NAN, -INFINITY};
    csv c = {0};
    for (size_t i = 0; i < FV_COUNT(texts); i++)
        csv_text(&c, texts[i]);
    csv_end_row(&c);
    for (size_t i = 0; i < FV_COUNT(numbers); i++)
        csv_number(&c, numbers[i]);
    const char wanted[] = "a.raw,\"'-1\",\"' =x\",\"say \"\"a,b\"\"\",\"a;@b\",\r\n"
                          "-1.5,0.100000001,1e-20,,";
    assert_int_equal(c.length, strlen(wanted));
    assert_memory_equal(c.text, wanted, c.length);
    csv_release(&c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pointer_moves_and_resizes),
        cmocka_unit_test(the_keys_do_the_same),
        cmocka_unit_test(the_last_number_is_used_again),
        cmocka_unit_test(marks_stay_on_the_sample),
        cmocka_unit_test(a_table_keeps_text_and_numbers_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
