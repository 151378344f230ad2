/* A view's colour bar. Over the structure, it goes from dark structure to bright across its width.
 */
#include "view/draw/page.h"

#include <stdio.h>

static scale levels_in(const legend *l, int power)
{
    return (scale){{l->range.to / pow(10, power), l->range.from / pow(10, power)}};
}

/* Very small and very large numbers have no room, so their power of a thousand stands apart. */
static int power_of(const legend *l)
{
    const double most = fmax(fabs(l->range.from), fabs(l->range.to));
    return most < 0.1 || most >= 1e4 ? 3 * (int)floor(log10(fmax(most, 1e-300)) / 3) : 0;
}

static scale label_ends(const page *p, const legend *l, rect r)
{
    rect row = {r.x, r.y - pt(p, 23), pt(p, 50), pt(p, 16)};
    canvas_text(p->canvas, row, ALIGN_LEFT, p->theme->dim, "%s", *l->unit ? l->unit : l->quantity);
    row.y = r.y + r.height + pt(p, 6);
    if (power_of(l))
        canvas_text(p->canvas, row, ALIGN_LEFT, p->theme->dim, "×1e%d", power_of(l));
    return levels_in(l, power_of(l));
}

static scale entitled(const page *p, const legend *l, rect r)
{
    char scaled[NUMBER_SIZE];
    snprintf(scaled, sizeof scaled, "×1e%d%s%s", power_of(l), *l->unit ? " " : "", l->unit);
    /* A narrow range keeps long numbers, which may crowd out the title and the power with it. */
    const bool wide = 4 * span_length(l->range) >= fmax(fabs(l->range.from), fabs(l->range.to));
    const int power = wide && canvas_text_width(p->canvas, scaled) <= r.height ? power_of(l) : 0;
    const char *unit = power ? scaled : l->unit;
    const bool says_how = *l->projection && p->state->figures.sheet.in_use; /* with no heading */
    scale levels = levels_in(l, power);
    snprintf(levels.title, sizeof levels.title, *unit ? "%s%s%s (%s)" : "%s%s%s%s", l->quantity,
             says_how ? ", " : "", says_how ? l->projection : "", unit);
    return levels;
}

void draw_colorbar(const page *p, int view)
{
    const rect r = p->layout.colorbars[view];
    const legend *l = &p->legends[view];
    if (rect_empty(r))
        return;
    const int columns = l->cover == COVER_NONE ? 1 : r.width;
    rect rest = r;
    for (int i = 0; i < columns; i++)
        canvas_ramp(p->canvas, cut_left(&rest, r.width / columns), (point){0, r.y + r.height},
                    (point){0, r.y}, palette_row(view) + i / fmax(columns - 1, 1));
    canvas_outline(p->canvas, rect_outset(r, pt(p, 1)), pt(p, 1), p->theme->rule);

    const scale levels = p->layout.slim_colorbars ? label_ends(p, l, r) : entitled(p, l, r);
    draw_scale(p, r, EDGE_RIGHT, &levels);
}
