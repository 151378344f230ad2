/* The parts of the viewer that need no GL: layout, keys, the pointer, scripts and colour maps. */
#include "support/check.h"

#include "settings/colormap.h"
#include "view/gl/sharing.h"
#include "view/input/keys.h"
#include "view/input/layout.h"
#include "view/input/script.h"

#include <string.h>

static state state_of_size(int width, int height, double density)
{
    state s = state_default();
    state_apply(&s, &(event){EVENT_RESIZE, .x = width, .y = height, .density = density});
    state_set_extent(
        &s, &(extent){{512, 300, 40}, {2, 10, 50}, 1024, .pitch = {1, 1, 1}, .all_depths = 512});
    return s;
}

static void press(state *s, const char *name)
{
    state_apply(s, &(event){EVENT_KEY, key_parse(name)});
}

static void drag_from(state *s, rect r, double across, double by)
{
    const double x = r.x + across * r.width, y = r.y + r.height / 2.0;
    state_apply(s, &(event){EVENT_MOVE, .x = x, .y = y});
    state_apply(s, &(event){EVENT_PRESS});
    state_apply(s, &(event){EVENT_MOVE, .x = x + by, .y = y});
    state_apply(s, &(event){EVENT_RELEASE});
}

static void check_layout(const state *s)
{
    const layout l = layout_of(s);
    rect parts[96 + MOST_STAGE_ROWS] = {l.readout, l.slider, l.counts, l.message,
                                        l.status,  l.block,  l.twin,   l.histogram};
    size_t count = 8;
#define ADD(array) (memcpy(parts + count, array, sizeof(array)), count += FV_COUNT(array))
    ADD(l.images), ADD(l.colorbars), ADD(l.titles), ADD(l.plots), ADD(l.headings), ADD(l.rows),
        ADD(l.buttons);
    for (size_t i = 0; i < count; i++) {
        const rect r = parts[i];
        assert_true(rect_empty(r) || (r.x >= 0 && r.y >= 0 && r.x + r.width <= s->width &&
                                      r.y + r.height <= s->height));
        for (size_t j = 0; j < i; j++)
            assert_false(rect_overlaps(r, parts[j]));
    }
    assert_false(rect_empty(l.images[PANE_BSCAN]));
    if (s->width < 800 || s->height < 600 || s->figure)
        return;
    for (button b = 0; b <= BUTTON_PLAY; b++)
        assert_true(l.buttons[b].height >= points(&l, 14));
    for (control c = 0; c < CONTROL_COUNT; c++)
        assert_true(!control_in_use(s, c) || l.fields[c].height >= points(&l, 16));
}

static void nothing_overlaps_or_leaves_the_window(void **unused)
{
    (void)unused;
    uint64_t seed = 1;
    for (int i = 0; i < 4000; i++) {
        const double most = i % 2 ? 900 : 4000;
        state s = i < 96 ? state_of_size(800, 600, 1)
                         : state_of_size(1 + (int)(most * random_uniform(&seed)),
                                         1 + (int)(most * random_uniform(&seed)), 1 + i % 3 / 2.0);
        s.volume = i & 1 << 1;
        s.figure = i & 1 << 2;
        s.true_aspect = i & 1 << 3;
        s.live = !s.volume && i & 1 << 4;
        s.plots = i / 32 % PLOT_SIZES;
        check_layout(&s);
    }
}

static void a_dense_screen_scales_everything(void **unused)
{
    (void)unused;
    const state plain = state_of_size(1280, 800, 1), dense = state_of_size(2560, 1600, 2);
    assert_near(layout_of(&dense).unit, 2, 0);
    assert_int_equal(layout_of(&dense).panel.width, 2 * layout_of(&plain).panel.width);
}

static void a_held_key_steps_but_does_not_toggle(void **unused)
{
    (void)unused;
    state s = state_of_size(1280, 800, 1);
    state_apply(&s, &(event){EVENT_KEY, KEY_RIGHT, .repeat = true});
    state_apply(&s, &(event){EVENT_KEY, ' ', .repeat = true});
    assert_int_equal(s.cross[AXIS_FRAME], 1);
    assert_false(s.playing);
}

static void every_key_of_the_help_is_bound_once(void **unused)
{
    (void)unused;
    bool seen[2 * WITH_ALT] = {false};
    key_help row;
    for (size_t i = 0; keys_help(i, &row); i++) {
        row.keys[strcspn(row.keys, " ")] = '\0';
        const int key = key_parse(row.keys);
        assert_true(!*row.keys || (key && !seen[key]));
        seen[key] = true;
    }
    for (button b = 0; b < BUTTON_COUNT; b++)
        assert_true(seen[button_key(b)]);
}

static void the_panel_takes_clicks_drags_and_typing(void **unused)
{
    (void)unused;
    state s = state_of_size(1280, 800, 1);
    const layout l = layout_of(&s);
    drag_from(&s, l.fields[CONTROL_D3], 0.5, 30);
    assert_near(s.value[CONTROL_D3], 5, 0);
    drag_from(&s, l.fields[CONTROL_D3], 0.02, 0);
    assert_near(s.value[CONTROL_D3], 4.5, 0);
    drag_from(&s, l.fields[CONTROL_D3], 0.5, 0);
    const char *const typed[] = {"-", "7", ",", "2", "9", "Backspace", "5", "Enter"};
    for (size_t i = 0; i < FV_COUNT(typed); i++)
        press(&s, typed[i]);
    assert_near(s.value[CONTROL_D3], -7.25, 0);

    press(&s, "N"), press(&s, "9"), press(&s, "Escape");
    assert_false(s.quit);
    assert_near(s.value[CONTROL_D3], -7.25, 0);

    s.barred[CONTROL_BACKGROUND] = 1u << BACKGROUND_MEAN;
    drag_from(&s, l.fields[CONTROL_BACKGROUND], 0.5, 0);
    assert_near(s.value[CONTROL_BACKGROUND], BACKGROUND_ROLLING, 0);
    drag_from(&s, l.buttons[BUTTON_CALIBRATE], 0.5, 0);
    assert_int_equal(s.requests, REQUEST_CALIBRATE);
}

static void turn_wheel(state *s, rect over, double notches)
{
    state_apply(
        s, &(event){EVENT_MOVE, .x = over.x + over.width / 2.0, .y = over.y + over.height / 2.0});
    state_apply(s, &(event){EVENT_WHEEL, .y = notches});
}

static void in_true_aspect_a_zoom_fills_the_room_before_it_crops(void **unused)
{
    (void)unused;
    state s = state_of_size(1280, 800, 1);
    press(&s, "T");
    const layout before = layout_of(&s);
    turn_wheel(&s, before.images[PANE_BSCAN], 1);
    assert_near(span_length(s.zoom[AXIS_DEPTH]), 512, 0);
    assert_near(layout_of(&s).images[PANE_BSCAN].height, 1.25 * before.images[PANE_BSCAN].height,
                1);
    turn_wheel(&s, before.images[PANE_BSCAN], 5);
    assert_near(layout_of(&s).images[PANE_BSCAN].height, before.rooms[PANE_BSCAN].height, 1);
    assert_near(span_length(s.zoom[AXIS_LINE]), 300 / pow(1.25, 6), 1e-6);
}

static void an_axis_and_a_plot_zoom_alone(void **unused)
{
    (void)unused;
    state s = state_of_size(1280, 800, 1);
    const layout l = layout_of(&s);
    turn_wheel(&s, l.scales[PANE_BSCAN][DOWN], 1);
    turn_wheel(&s, l.curves[PLOT_ASCAN], 1);
    press(&s, "Y");
    assert_near(span_length(s.zoom[AXIS_DEPTH]), 512 / 1.25 / 1.25 / 1.5, 1e-9);
    assert_near(span_length(s.zoom[AXIS_LINE]), 300, 0);

    turn_wheel(&s, l.curves[PLOT_FRINGE], log(4) / log(1.25));
    assert_near(s.spectra_zoom.from, 384, 1e-9);
    drag_from(&s, l.curves[PLOT_SPECTRUM], 0.5, l.curves[PLOT_SPECTRUM].width / 4.0);
    assert_near(s.spectra_zoom.from, 320, 1e-9);
    press(&s, "'"), press(&s, ")");
    assert_near(span_at(s.spectra_zoom, 0.5), 448 + 25.6, 1e-9);
    assert_near(span_length(s.spectra_zoom), 256 / 1.5, 1e-9);
    press(&s, "0");
    assert_near(span_length(s.spectra_zoom), 1024, 0);
}

static void turn_often(state *s, rect over, double notches, int times)
{
    for (int i = 0; i < times; i++)
        turn_wheel(s, over, notches);
}

static void small_scrolls_add_up(void **unused)
{
    (void)unused;
    state s = state_of_size(800, 600, 1);
    const layout l = layout_of(&s);
    turn_often(&s, l.slider, -0.1, 39);
    assert_int_equal(s.cross[AXIS_FRAME], 3);
    turn_often(&s, l.fields[CONTROL_D3], -0.1, 9); /* which takes nothing over from the slider */
    assert_near(s.value[CONTROL_D3], 0, 0);
    turn_often(&s, l.fields[CONTROL_D3], 0.1, 20); /* nor from the other way */
    assert_near(s.value[CONTROL_D3], 1, 0);
    turn_wheel(&s, l.fields[CONTROL_D3], 3);
    assert_near(s.value[CONTROL_D3], 1.5, 0);

    press(&s, "Q");
    s.scrolled = 0;
    turn_often(&s, (rect){l.panel.x, l.panel.y, 4, 100}, -0.25, 7);
    assert_int_equal(s.scrolled, 3);
}

static void a_figure_has_a_way_back(void **unused)
{
    (void)unused;
    state s = state_of_size(1280, 800, 1);
    for (int clicks = 1; clicks <= 2; clicks++) {
        drag_from(&s, layout_of(&s).buttons[BUTTON_FIGURE], 0.5, 0);
        assert_int_equal(s.figure, clicks == 1);
    }
}

static void black_stays_below_white(void **unused)
{
    (void)unused;
    state s = state_of_size(1280, 800, 1);
    state_set_range(&s, (span){0, 3});
    for (int i = 0; i < 10; i++)
        press(&s, "]"), press(&s, "{");
    assert_true(s.value[CONTROL_BLACK] < s.value[CONTROL_WHITE]);
}

static void a_script_gives_its_steps(void **unused)
{
    (void)unused;
    script *s;
    step next;
    assert_ok(
        script_create("\xEF\xBB\xBF ctrl+shift+d*3\r\n* drop:\"a b*2\"\twheel:-1.5 ", &s, &e));
    assert_true(script_next(s, &next));
    assert_true(next.event.key == (WITH_CTRL | WITH_SHIFT | 'D') && next.times == 3);
    assert_true(script_next(s, &next) && next.event.key == '*');
    assert_true(script_next(s, &next) && next.kind == STEP_DROP);
    assert_string_equal(next.path, "a b*2");
    assert_true(script_next(s, &next) && next.event.kind == EVENT_WHEEL && next.event.y == -1.5);
    assert_false(script_next(s, &next));
    script_destroy(s);
}

static void a_script_names_its_slip(void **unused)
{
    (void)unused;
    const char *const slips[] = {
        "Rihgt",   "Right*0", "Right*1e3",    "Shift+Shift+A", "move:1", "move:1,",  "wheel:nan",
        "wait:-1", "size:9",  "size:1x99999", "click:2",       "drop:",  "drop:\"a", "\"\""};
    for (size_t i = 0; i < FV_COUNT(slips); i++) {
        script *s;
        assert_fails(script_create(slips[i], &s, &e), FV_ERR_ARG, slips[i]);
    }
}

/* CIE L*. */
static double lightness(const uint8_t rgb[3])
{
    const double weights[] = {0.2126, 0.7152, 0.0722};
    double y = 0;
    for (int i = 0; i < 3; i++)
        y += weights[i] * (rgb[i] <= 10 ? rgb[i] / 3294.6 : pow((rgb[i] + 14.025) / 269.025, 2.4));
    return y > 0.008856 ? 116 * cbrt(y) - 16 : 903.3 * y;
}

static void the_even_maps_lighten_evenly(void **unused)
{
    (void)unused;
    uint8_t rgb[FV_COLORMAP_SIZE][3];
    for (fv_colormap map = FV_COLORMAP_amber; map <= FV_COLORMAP_ocean; map++) {
        fv_colormap_fill(map, rgb);
        const span ends = {lightness(rgb[0]), lightness(rgb[FV_COLORMAP_SIZE - 1])};
        assert_true(span_length(ends) > 90);
        for (int i = 0; i < FV_COLORMAP_SIZE; i++)
            assert_near(lightness(rgb[i]), span_at(ends, i / (FV_COLORMAP_SIZE - 1.0)), 1);
    }
}

static void a_failure_to_share_gets_its_cure(void **unused)
{
    (void)unused;
    const struct {
        const char *vendor, *renderer, *cure;
        bool in_wsl;
    } cases[] = {
        {"Intel", "Mesa Intel(R) Xe Graphics", "__NV_PRIME_RENDER_OFFLOAD=1"},
        {"Mesa", "llvmpipe (LLVM 15.0.6, 256 bits)", "install NVIDIA's OpenGL"},
        {"Microsoft Corporation", "D3D12 (NVIDIA GeForce RTX 4070)", "WSL"},
        {"Mesa", "llvmpipe", "WSL", true},
        {"NVIDIA Corporation", "NVIDIA T400", "CUDA_VISIBLE_DEVICES"},
    };
    for (size_t i = 0; i < FV_COUNT(cases); i++) {
        fv_error why;
        sharing_explain(cases[i].vendor, cases[i].renderer, cases[i].in_wsl, "failed", &why);
        assert_non_null(strstr(why.message, cases[i].cure));
    }
}

static void tab_reaches_every_row_of_a_panel_that_scrolls(void **unused)
{
    (void)unused;
    state s = state_of_size(800, 600, 1);
    press(&s, "V");
    press(&s, "Q");
    assert_int_equal(s.focus, CONTROL_STAGES);
    assert_true(layout_of(&s).most_scrolled > 0);
    int rows = 0;
    for (control c = 0; c < CONTROL_COUNT; c++)
        rows += control_in_use(&s, c);
    for (int i = 1; i <= rows; i++) {
        press(&s, "Tab");
        assert_false(rect_empty(layout_of(&s).rows[s.focus]));
        assert_true((s.focus == CONTROL_STAGES) == (i == rows));
    }
    press(&s, "Shift+Tab");
    assert_int_equal(s.focus, CONTROL_OPACITY);
    press(&s, "Q");
    assert_int_equal(layout_of(&s).most_scrolled, 0);
    drag_from(&s, layout_of(&s).headings[HEADING_DISPLAY], 0.1, 0);
    assert_true(rect_empty(layout_of(&s).histogram));
}

static void every_single_option_of_a_stage_has_a_row(void **unused)
{
    (void)unused;
    assert_non_null(control_key(CONTROL_STAGES));
    assert_null(control_key(SETTING_COUNT - 1)); /* or MOST_STAGE_ROWS is too few */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_overlaps_or_leaves_the_window),
        cmocka_unit_test(a_dense_screen_scales_everything),
        cmocka_unit_test(a_held_key_steps_but_does_not_toggle),
        cmocka_unit_test(every_key_of_the_help_is_bound_once),
        cmocka_unit_test(the_panel_takes_clicks_drags_and_typing),
        cmocka_unit_test(in_true_aspect_a_zoom_fills_the_room_before_it_crops),
        cmocka_unit_test(an_axis_and_a_plot_zoom_alone),
        cmocka_unit_test(small_scrolls_add_up),
        cmocka_unit_test(a_figure_has_a_way_back),
        cmocka_unit_test(tab_reaches_every_row_of_a_panel_that_scrolls),
        cmocka_unit_test(every_single_option_of_a_stage_has_a_row),
        cmocka_unit_test(black_stays_below_white),
        cmocka_unit_test(a_script_gives_its_steps),
        cmocka_unit_test(a_script_names_its_slip),
        cmocka_unit_test(the_even_maps_lighten_evenly),
        cmocka_unit_test(a_failure_to_share_gets_its_cure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
