/* What the parts of `fringeview bench` share. Each part checks its result before it times it. */
#ifndef FV_CLI_BENCH_BENCH_H
#define FV_CLI_BENCH_BENCH_H

#include "cli/cli.h"

typedef struct bench {
    const cli_args *args;
    const fv_settings *settings; /* backend, fft and threads as typed; notices are dropped */
    fv_backend backend;          /* what those come to on this machine */
    const char *device;          /* the card's name, or "CPU" */
    bool quick;                  /* small sizes and few runs: checks the parts, measures little */
    struct json_t *figures;
} bench;

typedef struct bench_figure {
    const char *name;    /* for programs, as in "view.step" */
    const char *counted; /* for people: the work, and what the time includes */
    const char *unit;
    double median, min, max;
    const char *baseline; /* the name of an earlier figure to give the ratio to, or NULL */
} bench_figure;

/* Sorts the measurements, and fills in the figure's median, min and max. */
void bench_summarise(bench_figure *figure, double *measurements, int count);

/* Prints the figure, or keeps it for --json. */
void bench_report(bench *b, const bench_figure *figure);

struct json_t *bench_read_json(const char *path); /* NULL on failure */

/* The `threads` setting, or else the number of cores. */
int bench_threads(const bench *b);

/* The parts, which --only picks by these names. */
fv_status bench_recon(bench *b, fv_error *e);
fv_status bench_export(bench *b, fv_error *e);
fv_status bench_view(bench *b, fv_error *e);
fv_status bench_calibrate(bench *b, fv_error *e);
fv_status bench_live(bench *b, fv_error *e);
fv_status bench_stages(bench *b, fv_error *e);

#endif
