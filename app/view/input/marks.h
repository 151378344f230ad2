/* The cursor, the tools and what they mark. */
#ifndef FV_VIEW_INPUT_MARKS_H
#define FV_VIEW_INPUT_MARKS_H

#include "view/input/binding.h"
#include "view/input/extent.h"

/* Rulers and boxes have the numbers from 1 to MOST_MARKS. */
enum { NO_MARK, MOST_MARKS = 32, NOISE_MARK, MARK_SLOTS };

typedef enum tool { TOOL_CURSOR, TOOL_RULER, TOOL_BOX, TOOL_SLAB } tool;

/* What a drag moves. */
typedef enum grip {
    GRIP_NONE,
    GRIP_CROSS,
    GRIP_PAN,
    GRIP_PLOT,
    GRIP_MARK,
    GRIP_PICK, /* a tool on a mark: a click picks that, and a drag draws another */
    GRIP_SLAB_EDGE,
    GRIP_SLAB,
    GRIP_TURN,
    GRIP_FRAME,
    GRIP_HANDLE,
    GRIP_FIELD
} grip;

/* A mark in today's pixels, which may lie outside the picture. A box's ends are its first and its
 * last pixel. */
typedef struct measure {
    spot ends[2];
} measure;

/* Which of a mark's coordinates move. */
#define PART(end, side) (1u << (2 * (end) + (side)))
#define PART_END(end) (PART(end, ACROSS) | PART(end, DOWN))
#define PART_ALL (PART_END(0) | PART_END(1))

typedef struct mark_hold {
    int number;
    unsigned parts;
} mark_hold;

typedef struct drag {
    grip grip;
    bool by_key, moved;
    pane pane;
    int plot;
    int control;
    mark_hold hold;
    double x, y, value; /* with the next two, at its start */
    spot spot;
    measure mark;
} drag;

typedef enum mark_kind { MARK_NONE, MARK_RULER, MARK_BOX, MARK_KINDS } mark_kind;

typedef struct marking {
    mark_kind kind;
    pane pane;

    /* Across and down, on the sample (see extent.origin), and from the start of the volume in
     * sight: a ruler's ends, or a box's edges. */
    span along[2];
} marking;

enum { TABLE_OF_MARKS, TABLE_OF_PLOTS, TABLE_COUNT };

typedef struct marks {
    marking all[MARK_SLOTS]; /* the noise's is MARK_NONE until it is moved */
    int latest[MARK_KINDS];  /* to be drawn or picked */
    mark_hold picked;        /* what the keys move, in place of the cursor */
    bool hides_profile;
    bool to_save[TABLE_COUNT];

    int wheel_target; /* with the next, for pointer.c: what has been scrolled by less than a step */
    double wheel_rest;
} marks;

extern const binding marks_keys[];

action marks_pick_tool;
bool marks_drawing(const state *s);     /* the ruler or the box is in hand */
mark_hold marks_picked(const state *s); /* of NO_MARK while that is not shown */
bool marks_escape(state *s);            /* lets go of the picked mark, if there is one */

/* Starts the drag of the tool in use, and moves its end. */
void state_begin_tool(state *s, spot where);
void state_move_tool(state *s, spot where);

/* ---- marks_store.c ---- */

void marks_start_over(state *s);                       /* for another recording */
void marks_follow_extent(state *s, const extent *old); /* once the state has the new one */

mark_kind marks_kind(const state *s, int number); /* the noise's region is a box */
measure marks_pixels(const state *s, int number);

bool marks_need_noise(const state *s);        /* for the SNR of some box */
bool marks_shown(const state *s, int number); /* it is there, and so is its view */
int marks_profiled(const state *s);           /* the ruler whose profile is plotted, or NO_MARK */

/* Gives its number: the lowest that is free, or else the highest, whose mark it replaces. */
int marks_add(state *s, mark_kind kind, spot where);
void marks_remove(state *s, int number); /* the noise's region goes back to where it started */
void marks_pick(state *s, int number);

/* Puts it where `start` is, with the held parts moved by so many pixels across and down. */
void marks_move(state *s, mark_hold held, const measure *start, const int by[2]);

/* The pixels from one end to the other, both included. */
static inline span measure_span(const measure *m, axis a)
{
    const int one = m->ends[0].at[a], other = m->ends[1].at[a];
    return (span){smaller(one, other), larger(one, other) + 1};
}

/* A box's edges, or the middles of the pixels at a ruler's ends. */
static inline span measure_along(const measure *m, mark_kind kind, axis a)
{
    return kind == MARK_BOX ? measure_span(m, a)
                            : (span){m->ends[0].at[a] + 0.5, m->ends[1].at[a] + 0.5};
}

#endif
