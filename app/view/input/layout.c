#include "view/input/layout.h"

#include <string.h>

/* In points. */
enum {
    CHARACTER = 8, /* at least the font's width */
    TEXT_ROW = 20,
    BAR = 36,
    GAP = 8,
    PANEL = 244,
    FIELD = 108,
    HISTOGRAM_ROWS = 3,
    SLIM_COLORBAR = 60,
    SHORTEST_TITLE = 150,
    SHORTEST_COLORBAR = 110,
    SMALLEST_WIDTH = 800,
    SMALLEST_HEIGHT = 600,
    ROOMY_WIDTH = 1600,
    ROOMY_HEIGHT = 900,
    FIGURE_WIDTH = 960,
    FIGURE_HEIGHT = 600
};

/* The screen's density; more in a very large window, and less in a small one. A figure's text
 * grows sooner, since it will be printed small. */
static double unit_of(const state *s)
{
    const double width = s->width, height = s->height;
    const double roomy = s->figure ? fmin(width / FIGURE_WIDTH, height / FIGURE_HEIGHT)
                                   : fmin(width / ROOMY_WIDTH, height / ROOMY_HEIGHT);
    const double wanted = fmax(s->density, roomy);
    const double fitting = fmin(width / SMALLEST_WIDTH, height / SMALLEST_HEIGHT);
    return floor(clamp(fmin(wanted, fitting), SMALLEST_UNIT, 4) * FONT_POINTS) / FONT_POINTS;
}

static int button_width(const layout *l, button b)
{
    return points(l, (double)strlen(button_label(b)) * CHARACTER + 14);
}

static int toolbar_gap(const layout *l, button after)
{
    return points(l, after == BUTTON_FIGURE || after == BUTTON_SLAB || after == BUTTON_ASPECT ? 10
                                                                                              : 2);
}

/* Where room is short, all buttons give up the same share of it. Those for files keep right. */
static void place_toolbar(layout *l)
{
    rect row = rect_inset(l->toolbar, points(l, GAP), points(l, 6));
    int spare = row.width;
    for (button b = BUTTON_VOLUME; b <= BUTTON_HELP; b++)
        spare -= button_width(l, b) + toolbar_gap(l, b);
    const int less = smaller(parts_in(larger(-spare, 0), BUTTON_HELP + 1), points(l, 10));
    spare += less * (BUTTON_HELP + 1) + toolbar_gap(l, BUTTON_HELP);
    for (button b = BUTTON_VOLUME; b <= BUTTON_HELP; b++) {
        const int width = button_width(l, b) - less;
        cut_left(&row, b == BUTTON_OPEN ? spare : 0);
        if (row.width >= width)
            l->buttons[b] = cut_left(&row, width);
        cut_left(&row, toolbar_gap(l, b));
    }
}

/* The panel's content, of which what is not wholly in sight gets no place. */
typedef struct column {
    rect sight;
    int y, height; /* of the next row */
} column;

static rect take_rows(column *c, int count)
{
    const rect r = {c->sight.x, c->y, c->sight.width, count * c->height};
    c->y += r.height;
    return r.y >= c->sight.y && c->y <= c->sight.y + c->sight.height ? r : (rect){0};
}

static void place_rows(layout *l, const state *s, column *in, control first, control last)
{
    for (control c = first; c <= last && control_in_use(s, c); c++) {
        rect row = l->rows[c] = rect_inset(take_rows(in, 1), 0, points(l, 1));
        l->fields[c] = cut_right(&row, points(l, FIELD));
    }
}

static void place_pair(layout *l, rect row, button left, button right)
{
    row = rect_inset(row, 0, points(l, 1));
    l->buttons[right] = cut_right(&row, points(l, 94));
    cut_right(&row, points(l, 4));
    l->buttons[left] = row;
}

static void place_sections(layout *l, const state *s, column *in, int space)
{
    l->headings[HEADING_RECONSTRUCTION] = take_rows(in, 1);
    place_rows(l, s, in, CONTROL_BACKGROUND, CONTROL_INDEX);
    if (!s->folded[HEADING_RECONSTRUCTION]) {
        in->y += space / 2;
        place_pair(l, take_rows(in, 1), BUTTON_BACKGROUND, BUTTON_CALIBRATE);
    }
    in->y += space;

    rect title = take_rows(in, 1);
    l->buttons[BUTTON_AUTO_RANGE] =
        rect_inset(cut_right(&title, button_width(l, BUTTON_AUTO_RANGE)), 0, points(l, 2));
    if (figure_shows_map(s)) {
        cut_right(&title, points(l, 4));
        l->buttons[BUTTON_UNDERLAY] =
            rect_inset(cut_right(&title, button_width(l, BUTTON_UNDERLAY)), 0, points(l, 2));
    }
    l->headings[HEADING_DISPLAY] = title;
    if (!s->folded[HEADING_DISPLAY])
        l->histogram = rect_inset(take_rows(in, HISTOGRAM_ROWS), 0, points(l, 3));
    place_rows(l, s, in, CONTROL_COLORMAP, CONTROL_PIXELS);
    in->y += space;

    if (s->volume) {
        l->headings[HEADING_VOLUME] = take_rows(in, 1);
        place_rows(l, s, in, CONTROL_PROJECTION, CONTROL_OPACITY);
        in->y += space;
    }
    l->headings[HEADING_STAGES] = take_rows(in, 1);
    place_rows(l, s, in, CONTROL_STAGES, SETTING_COUNT - 1);
    place_rows(l, s, in, CONTROL_ENFACE_BLACK, CONTROL_ENFACE_WHITE);
}

/* With the stages folded, all fits. */
static void place_panel(layout *l, const state *s)
{
    enum { ROWS = CONTROL_OPACITY + 1 - MOST_STAGE_ROWS + HEADING_COUNT + HISTOGRAM_ROWS + 2 };
    rect rest = rect_inset(l->panel, points(l, 10), points(l, 4));
    const int height = (int)fmin(points(l, 27), rest.height / (ROWS + 0.3));
    const int space = (int)fmin(points(l, 10), (rest.height - ROWS * height) / 4.0);
    cut_bottom(&rest, space / 2);
    place_pair(l, cut_bottom(&rest, height), BUTTON_SAVE, BUTTON_SCREENSHOT);

    column in = {rest, rest.y, height};
    place_sections(l, s, &in, space);
    const int length = in.y - rest.y;
    if (length <= rest.height)
        return;
    l->most_scrolled = parts_in(length - rest.height, height);
    const int above = smaller(s->scrolled, l->most_scrolled) * height;
    place_sections(l, s, &(column){rest, rest.y - above, height}, space);
    const int bar = rest.height * rest.height / length;
    l->scrollbar = (rect){rest.x + rest.width + points(l, 4),
                          rest.y + (rest.height - bar) * above / (l->most_scrolled * height),
                          points(l, 3), bar};
}

/* Where the spacing is not known, true aspect means square pixels. */
static rect with_true_aspect(rect room, const state *s, pane p)
{
    const axis across = pane_axis(p, ACROSS), down = pane_axis(p, DOWN);
    const double *step = s->extent.step_um;
    double ratio = span_length(s->zoom[across]) / span_length(s->zoom[down]);
    if (step[across] > 0 && step[down] > 0)
        ratio *= step[across] / step[down];
    return rect_centre(room, (int)lround(clamp(room.height * ratio, 1, MAX_WINDOW_SIZE)),
                       (int)lround(clamp(room.width / ratio, 1, MAX_WINDOW_SIZE)));
}

/* In true aspect the colour bar keeps beside the picture, and about as tall. */
static void place_beside(layout *l, const state *s, int view, rect picture, rect room)
{
    const int end = room.x + room.width, title = s->volume ? points(l, SHORTEST_TITLE) : 0;
    const int right = (int)clamp(picture.x + larger(picture.width, title), 0, end);
    const int left = larger(smaller(picture.x, right - title), room.x);
    const int width = points(l, l->slim_colorbars ? 8 : 10);
    l->colorbars[view] =
        rect_centre((rect){right + width + points(l, 2), room.y, width, room.height}, width,
                    larger(picture.height, points(l, SHORTEST_COLORBAR)));
    if (s->volume)
        l->titles[view] = (rect){left, picture.y - points(l, 20), right - left, points(l, 18)};
}

static void place_image(layout *l, pane p, rect r)
{
    const int left = points(l, AXIS_LEFT);
    l->images[p] = r;
    l->scales[p][ACROSS] = (rect){r.x, r.y + r.height, r.width, points(l, AXIS_BOTTOM)};
    l->scales[p][DOWN] = (rect){r.x - left, r.y, left, r.height};
}

static void place_view(layout *l, const state *s, int view, rect cell)
{
    cut_top(&cell, points(l, s->volume ? TEXT_ROW + 2 : GAP));
    cut_right(&cell, points(l, l->slim_colorbars ? SLIM_COLORBAR : COLORBAR));
    if (view == VIEW_3D) {
        l->block_room = cell;
        cut_left(&cell, points(l, SOLID_BARS));
        l->block = cell;
        cut_bottom(&l->block, points(l, SOLID_BARS));
    } else {
        cut_left(&cell, points(l, AXIS_LEFT));
    }
    cut_bottom(&cell, points(l, AXIS_BOTTOM));
    if (view != VIEW_3D) {
        l->rooms[view] = cell;
        place_image(l, view, s->true_aspect ? with_true_aspect(cell, s, view) : cell);
    }
    place_beside(l, s, view, view == VIEW_3D ? cell : l->images[view], cell);
}

static void place_twins(layout *l, const state *s)
{
    const rect both = l->rooms[PANE_BSCAN];
    const int gap = points(l, 3 * GAP); /* for the numbers at the ends of their axes */
    rect rest = both;
    const rect room = l->rooms[PANE_BSCAN] = cut_right(&rest, (both.width - gap) / 2);
    rect r = s->true_aspect ? with_true_aspect(room, s, PANE_BSCAN) : room;
    r.x = room.x;
    place_image(l, PANE_BSCAN, r);
    place_beside(l, s, PANE_BSCAN, r, room);
    l->twin = r;
    l->twin.x -= r.width + gap;
    l->scales[PANE_BSCAN][DOWN].x -= r.width + gap;
}

static void place_pictures(layout *l, const state *s, rect room)
{
    if (!s->volume) {
        place_view(l, s, PANE_BSCAN, room);
        if (s->compare == COMPARE_SIDES)
            place_twins(l, s);
        return;
    }
    l->slim_colorbars = !s->figure || room.width < points(l, SMALLEST_WIDTH);
    rect upper = cut_top(&room, room.height * 47 / 100);
    const int half = room.width / 2;
    place_view(l, s, PANE_BSCAN, cut_left(&upper, half));
    place_view(l, s, PANE_SECTION, upper);
    place_view(l, s, PANE_ENFACE, cut_left(&room, half));
    place_view(l, s, VIEW_3D, room);
    if (!rect_empty(l->panel) && s->figures.turn == TURN_NONE)
        l->buttons[BUTTON_TURN] = cut_right(&l->titles[VIEW_3D], button_width(l, BUTTON_TURN));
}

static void place_plot(layout *l, int which, rect card)
{
    l->plots[which] = card;
    card = rect_inset(card, points(l, GAP), points(l, 4));
    l->plot_titles[which] = cut_top(&card, points(l, 18));
    l->plot_notes[which] = l->plot_titles[which];
    if (card.width >= points(l, 300))
        cut_left(&l->plot_notes[which], points(l, which == PLOT_SPECTRUM ? 68 : 54));
    else
        l->plot_notes[which] = cut_top(&card, points(l, 16));
    cut_top(&card, points(l, 6));
    cut_left(&card, points(l, l->large_plots ? AXIS_LEFT - GAP : 36));
    cut_right(&card, points(l, 6));
    cut_bottom(&card, points(l, l->large_plots ? AXIS_BOTTOM - 4 : 18));
    l->curves[which] = card;
}

static void place_plot_row(layout *l, rect row, int first, int end)
{
    row = rect_inset(row, points(l, GAP / 2.0), 0);
    cut_bottom(&row, points(l, GAP));
    for (int i = first; i < end; i++)
        place_plot(l, i,
                   rect_inset(cut_left(&row, row.width / (end - i)), points(l, GAP / 2.0), 0));
}

static bool wants_large_plots(const state *s)
{
    return s->plots == PLOTS_LARGE && !s->volume;
}

static void place_large_plots(layout *l, rect *room)
{
    const int height = room->height / 3;
    l->large_plots = true;
    place_plot_row(l, cut_bottom(room, height), PLOT_ASCAN, PLOT_COUNT);
    place_plot_row(l, cut_bottom(room, height), PLOT_SPECTRUM, PLOT_ASCAN);
}

static void place_plots(layout *l, const state *s, rect *room)
{
    const double height = s->height / l->unit, wanted = height / (s->volume ? 6 : 4.6);
    if (wants_large_plots(s))
        place_large_plots(l, room);
    else if (!s->volume || height >= 760)
        place_plot_row(l, cut_bottom(room, points(l, fmin(wanted, 200))), 0, PLOT_COUNT);
}

static void place_slider(layout *l, rect row)
{
    row = rect_inset(row, 0, points(l, 4));
    cut_left(&row, points(l, GAP));
    l->buttons[BUTTON_PLAY] = cut_left(&row, button_width(l, BUTTON_PLAY));
    cut_left(&row, points(l, 14));
    cut_right(&row, points(l, COLORBAR));
    l->slider = row;
}

static void place_controls(layout *l, const state *s, rect *room)
{
    const double width = s->width / l->unit, height = s->height / l->unit;
    l->status = cut_bottom(room, points(l, TEXT_ROW + 2));
    if (s->live)
        l->counts = cut_bottom(room, points(l, TEXT_ROW));
    l->message = cut_bottom(room, points(l, TEXT_ROW + 2));
    if (width >= SMALLEST_WIDTH - 40 && height >= SMALLEST_HEIGHT - 40) {
        l->panel = cut_right(room, points(l, PANEL));
        place_panel(l, s);
    }
    l->toolbar = cut_top(room, points(l, BAR));
    place_toolbar(l);
    l->readout = rect_inset(cut_top(room, points(l, TEXT_ROW)), points(l, GAP), 0);
    if (s->plots != PLOTS_OFF && !rect_empty(l->panel))
        place_plots(l, s, room);
    place_slider(l, cut_bottom(room, points(l, 30)));
}

static void place_figure(layout *l, const state *s, rect *room)
{
    *room = rect_inset(*room, points(l, GAP), points(l, GAP));
    if (wants_large_plots(s) && s->height >= points(l, SMALLEST_HEIGHT - 40))
        place_large_plots(l, room);
    rect corner = *room;
    corner = cut_bottom(&corner, points(l, TEXT_ROW));
    if (!s->for_file)
        l->buttons[BUTTON_FIGURE] = cut_right(&corner, points(l, SLIM_COLORBAR - 2 * GAP));
}

static layout layout_of_sheet(const state *s)
{
    const sheet *alone = &s->figures.sheet;
    const rect r = alone->picture;
    layout l = {.unit = alone->unit};
    if (alone->view == VIEW_3D) {
        l.block = r;
        l.block_room = (rect){0, 0, r.x + r.width, s->height};
    } else {
        place_image(&l, alone->view, r);
    }
    if (r.x > 0)
        l.colorbars[alone->view] = (rect){r.x + r.width + points(&l, 12), r.y, points(&l, 10),
                                          larger(r.height, points(&l, SHEET_COLORBAR))};
    return l;
}

layout layout_of(const state *s)
{
    if (s->figures.sheet.in_use)
        return layout_of_sheet(s);
    layout l = {.unit = unit_of(s)};
    rect room = {0, 0, s->width, s->height};
    if (room.width < points(&l, 400) || room.height < points(&l, 300)) {
        l.images[PANE_BSCAN] = room;
        return l;
    }
    if (s->figure)
        place_figure(&l, s, &room);
    else
        place_controls(&l, s, &room);
    place_pictures(&l, s, room);
    return l;
}

void layout_reveal(state *s, control c)
{
    const int most = layout_of(s).most_scrolled, start = s->scrolled = smaller(s->scrolled, most);
    for (int distance = 0; distance <= most; distance++)
        for (int way = -1; way <= 1; way += 2) {
            s->scrolled = (int)clamp(start + way * distance, 0, most);
            if (!rect_empty(layout_of(s).rows[c]))
                return;
        }
    s->scrolled = start;
}

double layout_to_image(const layout *l, const state *s, pane p, int side, double on_screen)
{
    return span_at(s->zoom[pane_axis(p, side)],
                   span_fraction(rect_span(l->images[p], side), on_screen));
}

double layout_to_screen(const layout *l, const state *s, pane p, int side, double in_image)
{
    return span_at(rect_span(l->images[p], side),
                   span_fraction(s->zoom[pane_axis(p, side)], in_image));
}
