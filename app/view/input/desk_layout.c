#include "view/input/desk_layout.h"

#include "view/input/keys.h"

#include <string.h>

/* In points. */
enum {
    EDGE = 8,
    CHARACTER = 8, /* at least the font's width */
    BANNER = 50,
    RECENT_ROW = 24,
    HELP_COLUMN = 376,
    TIGHTEST_ROW = 14,
    MOST_HELP_COLUMNS = 3
};

static rect window_of(const state *s, const layout *l)
{
    return rect_inset((rect){0, 0, s->width, s->height}, points(l, EDGE), points(l, EDGE));
}

static rect above_strips(const state *s, const layout *l)
{
    rect room = window_of(s, l);
    cut_bottom(&room, l->status.height + l->counts.height + l->message.height);
    return room;
}

rect card_place(const state *s, const layout *l, int width, int height, bool low)
{
    if (!low)
        return rect_centre(window_of(s, l), width, height);
    rect room = above_strips(s, l);
    if (desk_banner(s) != BANNER_NONE)
        cut_bottom(&room, points(l, BANNER + EDGE));
    return rect_centre(cut_bottom(&room, height), width, height);
}

banner_layout banner_layout_of(const state *s, const layout *l)
{
    const banner shown = desk_banner(s);
    if (shown == BANNER_NONE)
        return (banner_layout){0};
    rect room = above_strips(s, l);
    cut_right(&room, l->panel.width);
    room = cut_bottom(&room, points(l, BANNER));
    banner_layout b = {rect_centre(room, points(l, CARD_WIDTH), room.height)};
    b.text = rect_inset(b.card, points(l, CARD_MARGIN), points(l, EDGE));
    for (int i = MOST_CHOICES - 1; i >= 0; i--) {
        const banner_button *c = banner_choice(shown, i);
        if (!c)
            continue;
        char key[32];
        key_name(c->key, key);
        const size_t longer = strlen(key) > strlen(c->label) ? strlen(key) : strlen(c->label);
        b.choices[i] = cut_right(&b.text, points(l, (double)longer * CHARACTER + 16));
        cut_right(&b.text, points(l, 6));
    }
    return b;
}

recent_layout recent_layout_of(const state *s, const layout *l)
{
    const int row = points(l, RECENT_ROW), margin = points(l, CARD_MARGIN);
    const int count = s->desk.recent_count;
    recent_layout r = {
        card_place(s, l, points(l, CARD_WIDTH), (larger(count, 1) + 2) * row + 2 * margin, false)};
    rect room = rect_inset(r.card, margin, margin);
    r.title = cut_top(&room, row);
    r.hint = cut_bottom(&room, row);
    for (int i = 0; i < larger(count, 1); i++)
        r.rows[i] = cut_top(&room, row);
    return r;
}

/* Pours the rows into columns of `height` rows, and gives the number of columns. A subject starts a
 * new one unless it fits; if not `whole`, it is enough that a few of its rows do. */
static int pour(int height, bool whole, int column[MOST_HELP_ROWS], int row[MOST_HELP_ROWS])
{
    key_help help;
    int across = 0, down = 0;
    for (size_t i = 0; i < MOST_HELP_ROWS && keys_help(i, &help); i++) {
        int needed = 1;
        const bool titles = !*help.keys;
        while (titles && (whole || needed < 3) && keys_help(i + (size_t)needed, &help) &&
               *help.keys)
            needed++;
        down += titles && whole && down > 0;
        if (down > 0 && down + needed > height) {
            across++;
            down = 0;
        }
        column[i] = across;
        row[i] = down++;
    }
    return across + 1;
}

help_layout help_layout_of(const state *s, const layout *l)
{
    const rect window = window_of(s, l);
    const int margin = points(l, EDGE + 2), width = points(l, HELP_COLUMN);
    const int columns = larger(smaller((window.width - 2 * margin) / width, MOST_HELP_COLUMNS), 1);
    const int room = window.height - 2 * margin, extra = HELP_NOTES + 1;
    const int most = larger(room / points(l, TIGHTEST_ROW) - extra, 3);
    int column[MOST_HELP_ROWS] = {0}, row[MOST_HELP_ROWS] = {0}, rows = most;
    const bool whole = pour(most, true, column, row) <= columns;
    while (rows > 3 && pour(rows - 1, whole, column, row) <= columns)
        rows--;
    const int used = pour(rows, whole, column, row);
    const int height = smaller(points(l, CARD_ROW), room / (rows + extra));

    help_layout h = {card_place(s, l, smaller(used, columns) * width + 2 * margin,
                                (rows + extra) * height + 2 * margin, false),
                     .pages = parts_in(used, columns)};
    h.page = smaller(s->desk.help_page, h.pages - 1);
    rect inside = rect_inset(h.card, margin, margin);
    h.notes = cut_bottom(&inside, HELP_NOTES * height);
    for (size_t i = 0; i < MOST_HELP_ROWS && keys_help(i, &(key_help){0}); i++)
        if (column[i] / columns == h.page)
            h.rows[i] = (rect){inside.x + column[i] % columns * width, inside.y + row[i] * height,
                               smaller(width, inside.width), height};
    return h;
}
