/* What lies over the window for a while: the keys, notices, recent recordings and the banner. */
#include "view/draw/page.h"

#include "view/input/desk_layout.h"
#include "view/input/keys.h"
#include "view/model/memory.h"

#include <string.h>

static void draw_card(const page *p, rect card, color rim)
{
    canvas_box(p->canvas, rect_outset(card, pt(p, 1)), pt(p, 9), rim);
    canvas_box(p->canvas, card, pt(p, 8), p->theme->panel);
}

/* ---- The keys ---- */

/* In characters, with a gap: of the longest keys in the column that has row `first` on top. */
static int key_columns(const help_layout *h, size_t first)
{
    int longest = 0;
    key_help help;
    for (size_t i = first; i < MOST_HELP_ROWS && keys_help(i, &help); i++)
        if (!rect_empty(h->rows[i]) && h->rows[i].x == h->rows[first].x)
            longest = larger(longest, (int)strlen(help.keys));
    return longest + 2;
}

static void draw_help(const page *p)
{
    static const char *const notes[HELP_NOTES] = {
        "Wheel: zoom a picture, an axis or a plot; change a row.  Click a number to type it.",
        "Drag: cross-hairs, pan, slab, 3D view, a number.  Drop a recording or an .ini to open it.",
    };
    help_layout h = help_layout_of(p->state, &p->layout);
    draw_card(p, h.card, p->theme->rule);
    key_help help;
    for (size_t i = 0, x = 0, columns = 0; i < MOST_HELP_ROWS && keys_help(i, &help); i++) {
        rect row = h.rows[i];
        if (rect_empty(row))
            continue;
        if (!columns || (size_t)row.x != x)
            columns = (size_t)key_columns(&h, i);
        x = (size_t)row.x;
        if (*help.keys)
            canvas_text(p->canvas, cut_left(&row, (int)columns * canvas_cell(p->canvas).width),
                        ALIGN_LEFT, p->theme->text, "%s", help.keys);
        draw_word(p, &row, *help.keys ? p->theme->dim : p->theme->accent, help.text);
    }
    const int height = h.notes.height / HELP_NOTES;
    if (h.pages > 1)
        canvas_text(p->canvas, (rect){h.notes.x, h.notes.y - height, h.notes.width, height},
                    ALIGN_RIGHT, p->theme->second, "Page %d of %d: PageDown turns it", h.page + 1,
                    h.pages);
    for (int i = 0; i < HELP_NOTES; i++)
        canvas_text(p->canvas, cut_top(&h.notes, height), ALIGN_LEFT, p->theme->dim, "%s",
                    notes[i]);
}

/* ---- Notices ---- */

/* The bytes of the first row of `text`: as many whole words as fit. */
static int first_row(const char *text, int columns)
{
    const char *end = text, *last_blank = NULL;
    for (int i = 0; i < columns && *end && *end != '\n'; i++) {
        utf8_next(&end);
        last_blank = *end == ' ' ? end : last_blank;
    }
    return (int)((*end && *end != '\n' && last_blank ? last_blank : end) - text);
}

/* Counts the rows of `text`, and draws those that *room holds, if it is not NULL. */
static int set_text(const page *p, const char *text, int width, color ink, rect *room)
{
    const int columns = larger(width / canvas_cell(p->canvas).width, 1), height = pt(p, CARD_ROW);
    int rows = 0;
    for (; *text; rows++) {
        const bool last = room && room->height < 2 * height; /* which ends in an ellipsis */
        const int bytes = last ? (int)strlen(text) : first_row(text, columns);
        if (room && room->height >= height)
            canvas_text(p->canvas, cut_top(room, height), ALIGN_LEFT, ink, "%.*s", bytes, text);
        text += bytes + (text[bytes] == ' ' || text[bytes] == '\n');
    }
    return rows;
}

static int set_notices(const page *p, int notices, int width, rect *room)
{
    int rows = 0;
    notice n;
    for (int age = 0; age < notices && mailbox_read(p->sight->mailbox, age, &n); age++) {
        if (room && age > 0)
            cut_top(room, pt(p, CARD_ROW));
        rows += (age > 0) + set_text(p, n.text.message, width,
                                     n.tone == TONE_PLAIN ? p->theme->text : tone_color(p, n.tone),
                                     room);
    }
    return rows;
}

/* One that the user did not ask for keeps low. */
static void draw_notices(const page *p, bool asked)
{
    const int margin = pt(p, CARD_MARGIN), notices = asked ? MAILBOX_KEPT : 1;
    const int width = card_place(p->state, &p->layout, pt(p, CARD_WIDTH), 1, false).width;
    const int rows = set_notices(p, notices, width - 2 * margin, NULL);
    const rect card = card_place(p->state, &p->layout, width,
                                 larger(rows, 1) * pt(p, CARD_ROW) + 2 * margin, !asked);
    rect room = rect_inset(card, margin, margin);
    draw_card(p, card, p->theme->rule);
    if (rows)
        set_notices(p, notices, room.width, &room);
    else
        draw_word(p, &room, p->theme->dim, "There have been no notices.");
}

/* ---- Recent recordings ---- */

/* The end of a folder tells more than its start. */
static void draw_folder(const page *p, rect room, const char *path)
{
    char folder[FV_PATH_MAX];
    fv_path_beside(path, "", folder);
    const char *shown = folder;
    const int excess = utf8_length(folder) - room.width / canvas_cell(p->canvas).width;
    for (int i = 0; excess > 0 && i <= excess && *shown; i++)
        utf8_next(&shown);
    canvas_text(p->canvas, room, ALIGN_RIGHT, p->theme->dim, "%s%s", excess > 0 ? "…" : "", shown);
}

static void draw_recording(const page *p, rect row, int index)
{
    const theme *t = p->theme;
    const recent_entry *r = &p->sight->desk->recent[index];
    const size_t count = paths_count(r->paths);
    char text[64];
    if (index == p->state->desk.recent_at)
        canvas_box(p->canvas, (rect){row.x - pt(p, 6), row.y, row.width + pt(p, 12), row.height},
                   pt(p, 4), faded(t->accent, 0.22));
    snprintf(text, sizeof text, "%d  ", index + 1);
    draw_word(p, &row, t->accent, text);
    cut_left(&row,
             canvas_text(p->canvas, (rect){row.x, row.y, row.width * 3 / 5, row.height}, ALIGN_LEFT,
                         r->missing ? t->dim : t->text, "%s", fv_path_name(r->paths[0])));
    snprintf(text, sizeof text, " and %zu more", count - 1);
    draw_word(p, &row, t->dim, count > 1 ? text : "");
    draw_word(p, &row, t->error, r->missing ? "  missing  " : "  ");
    draw_folder(p, row, r->paths[0]);
}

static void draw_recent(const page *p)
{
    recent_layout r = recent_layout_of(p->state, &p->layout);
    const int count = p->state->desk.recent_count;
    draw_card(p, r.card, p->theme->rule);
    draw_word(p, &r.title, p->theme->accent, "Recent recordings");
    for (int i = 0; i < count; i++)
        draw_recording(p, r.rows[i], i);
    if (!count)
        draw_word(p, &r.rows[0], p->theme->text, "There are none yet.");
    draw_word(p, &r.hint, p->theme->dim,
              count ? "A digit, Enter or a click opens one.  Delete takes it off the list."
                    : "Ctrl+O opens a recording.");
}

/* ---- The banner ---- */

static void draw_progress(const page *p, rect room)
{
    const desk *d = p->sight->desk;
    rect row = cut_top(&room, room.height * 3 / 5);
    const rect track = rect_centre(room, room.width, pt(p, 4));
    canvas_text(p->canvas, cut_right(&row, canvas_text_width(p->canvas, " 100%")), ALIGN_RIGHT,
                p->theme->text, "%d%%", d->exported_percent);
    canvas_text(p->canvas, row, ALIGN_LEFT, p->theme->text, "Exporting %s",
                fv_path_name(d->exporting->path));
    canvas_box(p->canvas, track, track.height, p->theme->field);
    canvas_box(p->canvas,
               (rect){track.x, track.y, track.width * d->exported_percent / 100, track.height},
               track.height, p->theme->accent);
}

static const char *banner_text(const page *p, banner shown)
{
    if (shown == BANNER_DIALOG)
        return "Choose a file in the dialog.";
    if (shown == BANNER_TUNING)
        return "This recording has tuning that you did not save.";
    if (shown == BANNER_CALIBRATED)
        return "This recording had no calibration, so it was calibrated from its own data.";
    return calibration_report(p->sight->desk->offered)->verdict == FV_VERDICT_AMBIGUOUS
               ? "A calibration was found that makes this sample sharper, but may blur other "
                 "depths."
               : "A calibration was found. It would replace the dispersion that you have set.";
}

static void draw_choice(const page *p, rect r, const banner_button *c)
{
    char key[32];
    key_name(c->key, key);
    canvas_box(p->canvas, r, pt(p, 4), hovered(p, r) ? p->theme->hover : p->theme->field);
    r = rect_inset(r, 0, pt(p, 2));
    canvas_text(p->canvas, cut_top(&r, r.height / 2), ALIGN_MIDDLE, p->theme->text, "%s", c->label);
    canvas_text(p->canvas, r, ALIGN_MIDDLE, p->theme->accent, "%s", key);
}

static void draw_banner(const page *p, banner shown)
{
    const banner_layout b = banner_layout_of(p->state, &p->layout);
    draw_card(p, b.card, p->theme->accent);
    for (int i = 0; banner_choice(shown, i); i++)
        draw_choice(p, b.choices[i], banner_choice(shown, i));
    if (shown == BANNER_EXPORT) {
        draw_progress(p, b.text);
        return;
    }
    const char *text = banner_text(p, shown);
    const int rows = smaller(set_text(p, text, b.text.width, 0, NULL), 2);
    rect room = {b.text.x, b.text.y + (b.text.height - rows * pt(p, CARD_ROW)) / 2, b.text.width,
                 rows * pt(p, CARD_ROW)};
    set_text(p, text, room.width, p->theme->text, &room);
}

void draw_overlay(const page *p)
{
    if (p->state->figure && p->state->for_file)
        return;
    if (desk_banner(p->state) != BANNER_NONE)
        draw_banner(p, desk_banner(p->state));
    if (p->state->overlay != OVERLAY_NONE && p->state->overlay != OVERLAY_NOTICE)
        canvas_box(p->canvas, (rect){0, 0, p->state->width, p->state->height}, 0,
                   faded(p->theme->background, 0.6));
    if (p->state->overlay == OVERLAY_HELP)
        draw_help(p);
    else if (p->state->overlay == OVERLAY_RECENT)
        draw_recent(p);
    else if (p->state->overlay != OVERLAY_NONE)
        draw_notices(p, p->state->overlay == OVERLAY_LOG);
}
