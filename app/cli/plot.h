/* A line chart, as a PNG. */
#ifndef FV_CLI_PLOT_H
#define FV_CLI_PLOT_H

#include "fringeview.h"

typedef struct cli_plot cli_plot;

typedef struct cli_axis {
    const char *label;
    double low, high;
} cli_axis;

typedef struct cli_point {
    double x, y;
} cli_point;

/* Starts with the axes, their grid, and a title over a line of smaller text. */
fv_status cli_plot_create(const char *title, const char *subtitle, cli_axis x, cli_axis y,
                          cli_plot **out, fv_error *e);
void cli_plot_destroy(cli_plot *p);

/* Points are in the units of the axes, and a colour is 0xRRGGBB. A line of no length is a dot. */
void cli_plot_line(cli_plot *p, cli_point from, cli_point to, double width_px, uint32_t colour);
void cli_plot_label(cli_plot *p, cli_point below, const char *text);

fv_status cli_plot_write(const cli_plot *p, const char *path, fv_error *e);

#endif
