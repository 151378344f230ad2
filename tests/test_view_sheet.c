/* The size and the layout of a view that is saved alone. */
#include "support/check.h"

#include "view/input/layout.h"
#include "view/input/sheet.h"

static int up_to(uint64_t *seed, double most)
{
    return (int)pow(most, random_uniform(seed));
}

static state random_state(uint64_t *seed)
{
    state s = state_default();
    extent pixels = {.samples = 1024};
    for (axis a = 0; a < AXIS_COUNT; a++) {
        pixels.size[a] = up_to(seed, 20000);
        pixels.step_um[a] = random_uniform(seed) < 0.2 ? 0 : up_to(seed, 50);
    }
    state_set_extent(&s, &pixels);
    state_turn(&s, 360 * random_uniform(seed), 240 * random_uniform(seed) - 140);
    return s;
}

static void assert_on_sheet(const state *s, rect r)
{
    assert_true(r.x >= 0 && r.y >= 0 && r.x + r.width <= s->width && r.y + r.height <= s->height);
}

static void assert_true_aspect(const state *s, pane p, rect r)
{
    const axis across = pane_axis(p, ACROSS), down = pane_axis(p, DOWN);
    const double *step = s->extent.step_um;
    const double ratio = (double)s->extent.size[across] / s->extent.size[down] *
                         (step[across] > 0 && step[down] > 0 ? step[across] / step[down] : 1);
    assert_true(fabs(r.width - r.height * ratio) <= 1 + ratio);
}

static void a_sheet_fills_its_size_one_way_and_holds_its_view(void **unused)
{
    (void)unused;
    uint64_t seed = 1;
    for (int i = 0; i < 8000; i++) {
        const state window = random_state(&seed);
        const int view = i % VIEW_COUNT,
                  most[] = {1 + up_to(&seed, 16000), 1 + up_to(&seed, 16000)};
        const bool turns = view == VIEW_3D && i & 4;
        const state s = sheet_state(&window, view, most, turns);
        const layout l = layout_of(&s);
        const rect r = view == VIEW_3D ? l.block : l.images[view];
        assert_false(rect_empty(r));
        assert_on_sheet(&s, r);
        assert_on_sheet(&s, l.colorbars[view]);
        assert_in_range(smaller(most[ACROSS] - s.width, most[DOWN] - s.height), 0, turns);
        assert_true(!turns || (s.width % 2 == 0 && s.height % 2 == 0));
        if (view != VIEW_3D)
            assert_true_aspect(&s, view, r);
    }
}

static void with_no_size_it_merges_no_pixels_up_to_its_limits(void **unused)
{
    (void)unused;
    uint64_t seed = 2;
    for (int i = 0; i < 3000; i++) {
        const pane p = i % PANE_COUNT;
        const state window = random_state(&seed), s = sheet_state(&window, p, (int[2]){0}, false);
        const rect r = layout_of(&s).images[p];
        const double pixels = (double)r.width * r.height;
        assert_true_aspect(&s, p, r);
        assert_true(larger(r.width, r.height) <= 8192 && pixels < 32.1e6);
        assert_true(larger(r.width, r.height) == 8192 || pixels > 31.9e6 ||
                    (r.width >= s.extent.size[pane_axis(p, ACROSS)] &&
                     r.height >= s.extent.size[pane_axis(p, DOWN)]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sheet_fills_its_size_one_way_and_holds_its_view),
        cmocka_unit_test(with_no_size_it_merges_no_pixels_up_to_its_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
