/* The side panel's rows: their names, limits and steps. */
#ifndef FV_VIEW_INPUT_CONTROLS_H
#define FV_VIEW_INPUT_CONTROLS_H

#include "fringeview.h"
#include "view/input/state.h"

#define CONTROL_TEXT_SIZE 32

#define CONTROL_AUTO (-1) /* of an option that takes that word, or a number from 0 up */

void control_label(control c, char out[CONTROL_TEXT_SIZE]);
const char *control_key(control c); /* of the option that holds just this value, or NULL */
bool control_has_words(control c);
heading control_heading(control c);

/* The options that hold just the value of a row, or NULL. One search finds them all. */
void control_options(const fv_option *out[SETTING_COUNT]);
bool option_takes_auto(const fv_option *o);

/* The volume's are only while it shows, and none is under a heading that is folded. */
bool control_in_use(const state *s, control c);

/* The next or the previous one in use, as the panel has them, going round. */
control control_beside(const state *s, control c, int way);

/* The word or the number, as the panel shows it. */
void control_text(control c, double value, char out[CONTROL_TEXT_SIZE]);

/* Where a number stands between the ends of its usual range, from 0 to 1. */
double control_fraction(const state *s, control c);

/* Keeps it within its limits. */
void control_set(state *s, control c, double value);

/* Moves a number by so many steps from `start`. */
void control_slide(state *s, control c, double start, double steps);

/* The same from where it is. Words go round, past the barred ones. */
void control_step(state *s, control c, int steps);

#endif
