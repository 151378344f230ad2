/* Which part of the images, and of the spectra, is in sight. A factor above 1 zooms in. */
#ifndef FV_VIEW_INPUT_ZOOM_H
#define FV_VIEW_INPUT_ZOOM_H

#include "view/input/state.h"

/* `about` is the position that keeps its place on screen. */
void zoom_axis(state *s, axis a, double factor, double about);
void zoom_pane(state *s, pane p, double factor, const double about[2]); /* across and down */
void zoom_spectra(state *s, double factor, double about);

void pan_axis(state *s, axis a, double pixels);
void pan_spectra(state *s, double samples);

bool zoomed_in(const state *s, axis a);
void zoom_reset(state *s);

#endif
