/* The rate and the latency of an input of any length, in fixed memory. Both start from {0}. */
#ifndef FV_IO_LIVE_METERS_H
#define FV_IO_LIVE_METERS_H

#include <stdint.h>

typedef struct fv_rate_meter {
    int64_t events, events_at_mark;
    double first_s, mark_s, last_s;
    double per_s; /* between the last two marks */
} fv_rate_meter;

void fv_rate_add(fv_rate_meter *m, double now_s);
double fv_rate_recent(const fv_rate_meter *m, double now_s); /* 0 once the events have stopped */
double fv_rate_overall(const fv_rate_meter *m);

/* Bins 1% wide, from a microsecond to over ten minutes. */
typedef struct fv_latency_meter {
    int64_t count, bins[2048];
} fv_latency_meter;

void fv_latency_add(fv_latency_meter *m, double seconds);

/* The upper edge of the bin that holds this quantile; NaN with nothing added. */
double fv_latency_quantile_s(const fv_latency_meter *m, double fraction);

#endif
