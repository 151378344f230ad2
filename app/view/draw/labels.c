#include "view/draw/labels.h"

#include <stdarg.h>
#include <stdio.h>

#define CAUTION 0xffbe5cff
#define HINT 0xc5ccd8ff

enum { ROW = 16, MARGIN = 5, GAP = 6 }; /* in points */

/* What it costs to put a label somewhere. */
enum { IN_A_BOX = 1, ON_ITS_MARK = 2, ON_A_MARK = 8, ON_A_LABEL = 1000 };

typedef enum form { FORM_NONE, FORM_NUMBER, FORM_BRIEF, FORM_FULL } form;

typedef struct label {
    form form;
    int count, width; /* of rows, and of characters */
    char rows[4][64];
    bool has_note; /* as its last row */
    rect place;
} label;

/* One pane's labels. That of NO_MARK is the hint. */
typedef struct board {
    const page *page;
    rect within;
    bool present[MARK_SLOTS];
    footprint marks[MARK_SLOTS];
    label labels[MARK_SLOTS];
} board;

static void add_row(label *l, const char *format, ...) FV_PRINTF(2, 3);

static void add_row(label *l, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(l->rows[l->count], sizeof l->rows[0], format, values);
    va_end(values);
    l->width = larger(l->width, utf8_length(l->rows[l->count++]));
}

static void format_db(double value, char out[NUMBER_SIZE])
{
    snprintf(out, NUMBER_SIZE, isnan(value) ? "–" : "%.2f dB", value);
}

static void describe_ruler(const page *p, int number, label *l)
{
    const measure m = marks_pixels(p->state, number);
    const distance d = measure_ruler(&m, &p->state->extent);
    if (!isnan(d.ms))
        add_row(l, "%d: %.4g ms", number, d.ms);
    else if (isnan(d.um))
        add_row(l, "%d: %.1f px", number, d.pixels);
    else if (l->form == FORM_BRIEF || m.ends[0].at[AXIS_DEPTH] == m.ends[1].at[AXIS_DEPTH])
        add_row(l, "%d: %.1f µm", number, d.um);
    else
        add_row(l, "%d: %.1f µm at n = %g", number, d.um, p->state->value[CONTROL_INDEX]);
}

/* While a slow stage computes, the figures at hand are of another frame or place. */
static void describe_box(const page *p, int number, label *l)
{
    static const char *const names[] = {"mean", "s.d.", "SNR"};
    const measuring *m = p->sight->measuring;
    const statistics *f = &m->readings[number].figures;
    const double behind = p->sight->computing ? NAN : 0;
    char texts[3][NUMBER_SIZE], title[NUMBER_SIZE];
    format_db(behind + (number == NOISE_MARK ? m->noise_db : measuring_snr_db(m, number)),
              texts[2]);
    if (number == NOISE_MARK) {
        add_row(l, "noise %s", texts[2]);
        return;
    }
    int width = larger(utf8_length(texts[2]), 9); /* which keeps still from frame to frame */
    for (int i = 0; i < 2; i++) {
        const double value = behind + (i ? f->deviation : f->mean);
        format_value(p, value, texts[i]);
        if (measuring_maps_surfaces(p->state, p->state->marks.all[number].pane) && !isnan(value))
            snprintf(texts[i], NUMBER_SIZE, "%.1f %s", value, map_unit(p));
        width = larger(width, utf8_length(texts[i]));
    }
    if (l->form == FORM_BRIEF) {
        const int chief = isnan(measuring_snr_db(m, number)) ? 0 : 2;
        add_row(l, "%d: %s %s", number, names[chief], texts[chief]);
        return;
    }
    const int indent = snprintf(title, sizeof title, "%d: ", number);
    for (int i = 0; i < 3; i++)
        add_row(l, "%*s%-4s%*s%s", indent, i ? "" : title, names[i],
                width - utf8_length(texts[i]) + 1, "", texts[i]);
}

/* A figure never goes without its note. */
static label describe(const page *p, int number, form wanted)
{
    label l = {wanted};
    const char *note = p->sight->computing ? NULL : p->sight->measuring->readings[number].note;
    if (wanted == FORM_NUMBER) {
        add_row(&l, number == NOISE_MARK ? "noise" : "%d", number);
        return l;
    }
    (marks_kind(p->state, number) == MARK_RULER ? describe_ruler : describe_box)(p, number, &l);
    l.has_note = note != NULL;
    if (note)
        add_row(&l, "%s", note);
    return l;
}

static rect size_of(const page *p, const label *l)
{
    return (rect){.width = l->width * canvas_cell(p->canvas).width + 2 * pt(p, MARGIN),
                  .height = l->count * pt(p, ROW) + pt(p, l->count > 1 ? MARGIN : 2)};
}

static bool crosses(const footprint *ruler, rect r)
{
    span part = {0, 1};
    for (int side = ACROSS; side <= DOWN; side++) {
        const span edges = rect_span(r, side), along = ruler->along[side];
        const span met =
            span_around(span_fraction(along, edges.from), span_fraction(along, edges.to), 0);
        part = span_within(part, met);
        if (met.to < 0 || met.from > 1)
            return false;
    }
    return part.from < part.to;
}

static int cost_of(const board *b, int number, rect r)
{
    const int clearance = pt(b->page, 2);
    const rect around = rect_outset(r, clearance);
    int cost = 0;
    for (int other = 0; other < MARK_SLOTS; other++) {
        cost += other != number && rect_overlaps(around, b->labels[other].place) ? ON_A_LABEL : 0;
        if (!b->present[other])
            continue;
        const rect box = footprint_rect(&b->marks[other]);
        const bool ruler = marks_kind(b->page->state, other) == MARK_RULER;
        const bool inside =
            !ruler && rect_holds(box, r.x, r.y) && rect_holds(box, r.x + r.width, r.y + r.height);
        if (inside)
            cost += other == NOISE_MARK ? 0 : IN_A_BOX;
        else if (ruler ? crosses(&b->marks[other], around) : rect_overlaps(around, box))
            cost += other == NOISE_MARK ? IN_A_BOX : other == number ? ON_ITS_MARK : ON_A_MARK;
    }
    return cost;
}

/* Tries each side of a box, its inside and each side of a ruler's ends. Gives the least cost. */
static int find_place(const board *b, int number, label *l)
{
    const footprint *f = &b->marks[number];
    const bool ruler = marks_kind(b->page->state, number) == MARK_RULER;
    const int gap = pt(b->page, GAP);
    rect r = size_of(b->page, l);
    int least = ON_A_LABEL;
    if (r.width > b->within.width || r.height > b->within.height)
        return least;
    for (int end = 1; end >= !ruler; end--) {
        const point tip = {span_at(f->along[ACROSS], end), span_at(f->along[DOWN], end)};
        const rect m = ruler ? rect_outset((rect){(int)tip.x, (int)tip.y, 1, 1}, gap + gap / 2)
                             : rect_outset(footprint_rect(f), gap);
        const int right = m.x + m.width, bottom = m.y + m.height;
        const point places[] = {{right, m.y},
                                {m.x - r.width, m.y},
                                {m.x + gap, bottom},
                                {m.x + gap, m.y - r.height},
                                {right, bottom - r.height},
                                {m.x - r.width, bottom - r.height},
                                {right - gap - r.width, bottom},
                                {right - gap - r.width, m.y - r.height},
                                {m.x + 2 * gap, m.y + 2 * gap}};
        for (size_t i = 0; i < FV_COUNT(places); i++) {
            /* The noise's own inside is the best place for its label. */
            const point at = places[number == NOISE_MARK ? FV_COUNT(places) - 1 - i : i];
            r.x = (int)clamp(at.x, b->within.x, b->within.x + b->within.width - r.width);
            r.y = (int)clamp(at.y, b->within.y, b->within.y + b->within.height - r.height);
            const int cost = cost_of(b, number, r);
            l->place = cost < least ? r : l->place;
            least = smaller(least, cost);
        }
    }
    return least;
}

static void try_label(board *b, int number, form wanted, int below_cost)
{
    if (!b->present[number] || b->labels[number].form >= wanted)
        return;
    label l = describe(b->page, number, wanted);
    if (find_place(b, number, &l) < below_cost)
        b->labels[number] = l;
}

static const char *hint_for(const state *s, pane which)
{
    const int picked = marks_picked(s).number;
    const int drawn = s->marks.latest[s->tool == TOOL_BOX ? MARK_BOX : MARK_RULER];
    if (s->figure || s->drag.grip != GRIP_NONE)
        return NULL;
    if (picked != NO_MARK && s->marks.all[picked].pane == which)
        return "Shift+arrows move, Enter holds an end, Delete";
    if (!marks_drawing(s) || drawn == NO_MARK || s->marks.all[drawn].pane != which)
        return NULL;
    return drawn == MOST_MARKS ? "the next mark replaces this one"
                               : "to move a mark, click it first";
}

/* In a corner that is free, if there is one. */
static void try_hint(board *b, const char *hint)
{
    label l = {0};
    add_row(&l, "%s", hint);
    l.place = size_of(b->page, &l);
    for (int corner = 3; corner >= 0 && l.place.width <= b->within.width; corner--) {
        l.place.x = b->within.x + corner % 2 * (b->within.width - l.place.width);
        l.place.y = b->within.y + corner / 2 * (b->within.height - l.place.height);
        if (cost_of(b, NO_MARK, l.place) < ON_A_MARK) {
            b->labels[NO_MARK] = l;
            return;
        }
    }
}

static void draw_label(const page *p, const label *l, color ink)
{
    rect r = rect_centre(l->place, l->place.width - 2 * pt(p, MARGIN), l->count * pt(p, ROW));
    canvas_box(p->canvas, l->place, pt(p, 4), PLATE);
    for (int i = 0; i < l->count; i++)
        canvas_text(p->canvas, cut_top(&r, pt(p, ROW)), ALIGN_LEFT,
                    l->has_note && i == l->count - 1 ? CAUTION : ink, "%s", l->rows[i]);
}

void draw_labels(const page *p, pane which, int foremost)
{
    const state *s = p->state;
    const int *latest = s->marks.latest;
    if (latest[MARK_RULER] == NO_MARK && latest[MARK_BOX] == NO_MARK && !marks_shown(s, NOISE_MARK))
        return;
    board b = {p, rect_inset(p->layout.images[which], pt(p, 3), pt(p, 3))};
    for (int number = 1; number < MARK_SLOTS; number++) {
        if (!marks_shown(s, number) || s->marks.all[number].pane != which)
            continue;
        b.marks[number] = marks_on_screen(s, &p->layout, number);
        b.present[number] =
            rect_overlaps(footprint_rect(&b.marks[number]), p->layout.images[which]) ||
            (number == NOISE_MARK && p->sight->measuring->readings[number].note);
    }
    try_label(&b, foremost, FORM_FULL, ON_A_LABEL);
    for (form wanted = FORM_NUMBER; wanted <= FORM_FULL; wanted++) {
        const int limit = wanted == FORM_NUMBER ? ON_A_LABEL : ON_A_MARK;
        try_label(&b, latest[MARK_BOX], wanted, limit);
        try_label(&b, latest[MARK_RULER], wanted, limit);
        for (int number = 1; number < MARK_SLOTS; number++)
            try_label(&b, number, wanted, limit);
    }
    if (hint_for(s, which))
        try_hint(&b, hint_for(s, which));
    for (int number = 0; number < MARK_SLOTS; number++)
        if (b.labels[number].count)
            draw_label(p, &b.labels[number], number == NO_MARK ? HINT : mark_ink(number));
}
