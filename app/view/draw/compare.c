/* The B-scan of the kept settings: left of a divider, or beside that of the settings in force. */
#include "view/draw/labels.h"
#include "view/input/divider.h"

#include <stdio.h>
#include <string.h>

#define INK 0xe6eaf0ff
#define TEXT_SIZE 200

/* The side's value at the cursor, and the rows in which it differs from the other. */
static void draw_caption(const page *p, rect side, const char *name, double at_cursor,
                         const double *value, const double *other)
{
    char text[TEXT_SIZE], number[NUMBER_SIZE] = "";
    const bool reads =
        !p->state->for_file && !p->sight->computing && p->sight->cursor.pane == PANE_BSCAN;
    if (reads)
        format_value(p, at_cursor, number);
    snprintf(text, sizeof text, "%s%s%s", name, reads ? " " : "", number);
    const int height = pt(p, 20), gap = pt(p, 6), room = side.width - 2 * gap - pt(p, 10);
    if (canvas_text_width(p->canvas, text) > room)
        snprintf(text, sizeof text, "%s", name);
    for (control c = 0; c < SETTING_COUNT; c++) {
        char label[CONTROL_TEXT_SIZE], word[CONTROL_TEXT_SIZE];
        if (value[c] == other[c])
            continue;
        control_label(c, label);
        control_text(c, value[c], word);
        const size_t length = strlen(text);
        snprintf(text + length, sizeof text - length, " · %s %s", label, word);
        if (canvas_text_width(p->canvas, text) > room) {
            snprintf(text + length, sizeof text - length, "…");
            break;
        }
    }
    const bool fits_above = side.y - height - gap >= p->layout.rooms[PANE_BSCAN].y &&
                            rect_empty(p->layout.titles[PANE_BSCAN]);
    rect row = {side.x + gap, fits_above ? side.y - height - gap : side.y + gap,
                side.width - 2 * gap, height};
    if (row.width < pt(p, 40))
        return;
    row = cut_left(&row, canvas_text_width(p->canvas, text) + pt(p, 10));
    canvas_box(p->canvas, row, pt(p, 4), PLATE);
    canvas_text(p->canvas, rect_inset(row, pt(p, 4), 0), ALIGN_LEFT, INK, "%s", text);
}

static void draw_absence(const page *p, rect r)
{
    const kept_view *k = p->sight->kept;
    canvas_box(p->canvas, r, 0, p->theme->panel);
    r = rect_centre(r, r.width - pt(p, 16), pt(p, 40));
    if (k->obstacle) {
        canvas_text(p->canvas, cut_top(&r, r.height / 2), ALIGN_MIDDLE, p->theme->dim,
                    "The kept settings give");
        canvas_text(p->canvas, r, ALIGN_MIDDLE, p->theme->dim, "%s", k->obstacle);
    } else {
        canvas_text(p->canvas, r, ALIGN_MIDDLE, p->theme->dim, "%s",
                    p->sight->computing ? "computing…" : k->scan.problem.message);
    }
}

fv_status draw_comparison(const page *p, slice_view *view, fv_error *e)
{
    const kept_view *k = p->sight->kept;
    const state *s = p->state;
    if (s->compare == COMPARE_OFF || !k->recon)
        return FV_OK;
    const int x = divider_x(s, &p->layout);
    rect right = p->layout.images[PANE_BSCAN];
    const rect whole = x < 0 ? p->layout.twin : right;
    const rect left = x < 0 ? whole : cut_left(&right, x - right.x);
    if (k->picture.texture)
        FV_TRY(draw_picture(p, view, PANE_BSCAN, &k->picture, &p->legends[PANE_BSCAN], whole, left,
                            e));
    else
        draw_absence(p, left);
    if (x >= 0) {
        const rect line = {x - pt(p, 1), whole.y, pt(p, 2), whole.height};
        canvas_box(p->canvas, line, 0, p->theme->second);
        if (!s->for_file)
            canvas_box(p->canvas, rect_centre(rect_outset(line, pt(p, 3)), pt(p, 8), pt(p, 28)),
                       pt(p, 4), p->theme->second);
    }
    draw_caption(p, left, "Kept", k->cursor_value, k->value, s->value);
    draw_caption(p, right, "Now", p->sight->cursor_value, s->value, k->value);
    return FV_OK;
}
