/* One drawing of the window: what its parts share, and the parts, each in a file of its own. */
#ifndef FV_VIEW_DRAW_PAGE_H
#define FV_VIEW_DRAW_PAGE_H

#include "settings/quantities.h"
#include "view/draw/canvas.h"
#include "view/draw/legend.h"
#include "view/input/layout.h"

typedef struct theme {
    color background, panel, field, hover, rule;
    color text, dim, accent, second, good, error;
} theme;

typedef struct page {
    const sight *sight;
    const state *state;
    layout layout;
    const theme *theme;
    canvas *canvas;
    legend legends[VIEW_COUNT];
} page;

static inline int pt(const page *p, double count)
{
    return points(&p->layout, count);
}

/* ---- widgets.c ---- */

#define NUMBER_SIZE 40

/* A value of the image with its unit, or a dash for NaN. */
void format_value(const page *p, double value, char out[NUMBER_SIZE]);

/* The unit of the en face view if it maps the surfaces; else NULL. */
const char *map_unit(const page *p);

/* With a prefix such as k or M, ready for a unit. */
void format_rate(double per_s, char out[NUMBER_SIZE]);

color tone_color(const page *p, tone kind);
bool hovered(const page *p, rect r);
void draw_button(const page *p, button b);

/* Writes at the left of *row, and takes that much off it. */
void draw_word(const page *p, rect *row, color ink, const char *text);

/* The millimetres from the start of an axis, or from zero delay; NaN if the spacing is unknown. */
double position_mm(const page *p, axis a, double pixel);

/* ---- axes.c ---- */

typedef enum edge { EDGE_BOTTOM, EDGE_LEFT, EDGE_RIGHT } edge;

typedef struct scale {
    span values;   /* from left to right, or from top to bottom */
    double finest; /* the least distance between ticks */
    char title[48];
    int taken; /* pixels at the left or the bottom that the title keeps clear of */
} scale;

/* What is in sight along an axis: in mm where the spacing is known, else in pixels. */
scale scale_of(const page *p, axis a);

/* These values of the image, rising upwards. */
scale scale_of_values(const page *p, span values);

/* Ticks, numbers and the title, outside one edge of r. */
void draw_scale(const page *p, rect r, edge side, const scale *s);

/* ---- colorbar.c and scale_bar.c ---- */

void draw_colorbar(const page *p, int view);
int draw_flat_scale_bar(const page *p, pane which, int side); /* gives scale.taken */
void draw_solid_scale_bars(const page *p);

/* ---- The pictures. Each keeps its shader, so it has an object. ---- */

typedef struct slice_view {
    GLuint programs[4]; /* for each choice of CYCLIC and UNDERLAID */
} slice_view;

fv_status draw_slice(const page *p, slice_view *view, pane which, fv_error *e);

/* Only the picture, in the pane's zoom and colour map. It would fill `where`, and keeps to `clip`.
 */
fv_status draw_picture(const page *p, slice_view *view, pane which, const picture *shown,
                       const legend *l, rect where, rect clip, fv_error *e);

fv_status draw_comparison(const page *p, slice_view *view, fv_error *e); /* over the B-scan */

void draw_marks(const page *p, pane which); /* marks.c: cross-hairs, slab, ruler and box */

double on_screen(const page *p, pane which, int side, double position);
void draw_surfaces(const page *p, pane which, color slab);

/* What block.frag takes. */
typedef struct block_uniforms {
    float right[3], down[3], forward[3], sides[3], first[3], in_sight[3], background[3], range[2];
    float density, stride;
    int two_way, cyclic, maximum;
    int colormap, version, width, height; /* not passed, but they change the picture too */
} block_uniforms;

typedef struct block_view {
    GLuint program;
    target marched; /* kept for as long as the uniforms stay the same */
    block_uniforms uniforms;
    int rows; /* of it that are done */
} block_view;

fv_status draw_block(const page *p, block_view *view, fv_error *e);

/* Does up to so many rows of that work ahead. It may leave another framebuffer bound. */
fv_status march_block(const page *p, block_view *view, int rows, fv_error *e);

/* ---- The rest ---- */

void draw_plots(const page *p);
void draw_histogram(const page *p);
void draw_panel(const page *p);
void draw_bars(const page *p); /* tools, read-out, slider, notice and status */
void draw_overlay(const page *p);

#endif
