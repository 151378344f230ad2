#include "view/input/sheet.h"

#include "view/input/layout.h"
#include "view/input/solid.h"

/* Of the picture's longer side, in pixels, where no size is given. */
enum { SHORTEST = 1000, LONGEST = 8192, STILL_SOLID = 1200, TURNING_SOLID = 720 };

#define MOST_PIXELS 32e6

/* In points. */
enum { LONG_SIDE = 480, SHORT_SIDE = 100, LONGEST_SIDE = 900, EDGE = 3, HALF_A_NUMBER = 7 };

enum { FITTINGS = 4 }; /* the text's size follows the picture's, which leaves room for the text */

/* The picture's proportions. For a flat view, the least size that merges no pixels. */
static void find_shape(const state *s, double shape[2])
{
    const int view = s->figures.sheet.view;
    for (int side = ACROSS; side <= DOWN; side++) {
        if (view == VIEW_3D) {
            shape[side] = solid_of(s).room[side];
            continue;
        }
        const axis a = pane_axis(view, side);
        const double step = s->extent.step_um[a], other = s->extent.step_um[pane_axis(view, !side)];
        shape[side] = span_length(s->zoom[a]) * (step > other && other > 0 ? step / other : 1);
    }
}

static double natural_scale(const sheet *alone, const double shape[2])
{
    const double longer = fmax(shape[ACROSS], shape[DOWN]);
    if (alone->view == VIEW_3D)
        return (alone->turns ? TURNING_SOLID : STILL_SOLID) / longer;
    return fmin(ceil(SHORTEST / longer),
                fmin(LONGEST / longer, sqrt(MOST_PIXELS / (shape[ACROSS] * shape[DOWN]))));
}

/* Text grows with the picture, but less where that is a thin strip. */
static double unit_for(double width, double height)
{
    const double longer = fmax(width, height), shorter = fmin(width, height);
    const double unit = clamp(shorter / SHORT_SIDE, longer / LONGEST_SIDE, longer / LONG_SIDE);
    return floor(fmax(unit, SMALLEST_UNIT) * FONT_POINTS) / FONT_POINTS;
}

/* The points that the 3D view's scale bars need to its left, or below it. */
static double solid_margin(const state *s, int side, double points_to_a_side)
{
    const solid box = solid_of(s);
    double margin = s->figures.sheet.turns ? SOLID_BARS : EDGE, middle[2], outwards[2];
    for (axis a = 0; a < AXIS_COUNT; a++)
        if (solid_outer_edge(&box, a, middle, outwards)) {
            const double inside = box.room[side] / 2 - (side == DOWN ? 1 : -1) * middle[side];
            margin = fmax(margin, SOLID_BARS - inside * points_to_a_side);
        }
    return margin;
}

static void lay_out(state *s, const double shape[2], double scale)
{
    sheet *alone = &s->figures.sheet;
    const double unit = alone->unit;
    const bool flat = alone->view != VIEW_3D;
    const double left = flat ? AXIS_LEFT : solid_margin(s, ACROSS, scale / unit);
    const double below =
        flat ? AXIS_BOTTOM : fmax(solid_margin(s, DOWN, scale / unit), HALF_A_NUMBER);
    const rect r = alone->picture = (rect){
        (int)lround(left * unit), (int)lround(HALF_A_NUMBER * unit),
        (int)fmax(round(shape[ACROSS] * scale), 1), (int)fmax(round(shape[DOWN] * scale), 1)};
    s->width = r.x + r.width + (int)lround((COLORBAR - 2) * unit);
    s->height =
        r.y + (int)lround(fmax(r.height + below * unit, (SHEET_COLORBAR + HALF_A_NUMBER) * unit));
}

static void fit(state *s, const double shape[2], int width, int height)
{
    sheet *alone = &s->figures.sheet;
    double scale = fmin(width / shape[ACROSS], height / shape[DOWN]);
    if (width < 240 || height < 100) { /* which has room for the picture alone */
        s->width = (int)fmax(round(shape[ACROSS] * scale), 1);
        s->height = (int)fmax(round(shape[DOWN] * scale), 1);
        alone->picture = (rect){0, 0, s->width, s->height};
        alone->unit = SMALLEST_UNIT;
        return;
    }
    for (int i = 0; i < 2 * FITTINGS; i++) {
        if (i < FITTINGS)
            alone->unit =
                fmin(unit_for(shape[ACROSS] * scale, shape[DOWN] * scale),
                     floor(FONT_POINTS * fmin(width / 320.0, height / 133.0)) / FONT_POINTS);
        lay_out(s, shape, scale);
        scale = fmin((alone->picture.width + width - s->width) / shape[ACROSS],
                     (alone->picture.height + height - s->height) / shape[DOWN]);
    }
    lay_out(s, shape, scale);
    s->width = smaller(s->width, width);
    s->height = smaller(s->height, height);
}

state sheet_state(const state *s, int view, const int most[2], bool turns)
{
    state alone = *s;
    alone.figures.sheet = (sheet){true, turns, view};
    alone.figure |= !turns;
    alone.true_aspect |= !turns;
    alone.for_file = true;
    alone.camera.magnification = fmax(s->camera.magnification, 1);
    double shape[2];
    find_shape(&alone, shape);
    const int even = turns ? ~1 : ~0; /* as an MP4's sides are */
    if (most[ACROSS]) {
        fit(&alone, shape, most[ACROSS] & even, most[DOWN] & even);
    } else {
        const double scale = natural_scale(&alone.figures.sheet, shape);
        alone.figures.sheet.unit = unit_for(shape[ACROSS] * scale, shape[DOWN] * scale);
        lay_out(&alone, shape, scale);
    }
    alone.width = (alone.width + turns) & even;
    alone.height = (alone.height + turns) & even;
    return alone;
}
