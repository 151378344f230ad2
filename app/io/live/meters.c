#include "io/live/meters.h"

#include "core/error.h"

#include <math.h>

#define MARK_EVERY_S 0.5
#define FIRST_EDGE_S 1e-6
#define BIN_RATIO 1.01

void fv_rate_add(fv_rate_meter *m, double now_s)
{
    m->last_s = now_s;
    if (++m->events == 1)
        m->first_s = now_s;
    else if (now_s - m->mark_s >= MARK_EVERY_S)
        m->per_s = (double)(m->events - m->events_at_mark) / (now_s - m->mark_s);
    else
        return;
    m->mark_s = now_s;
    m->events_at_mark = m->events;
}

double fv_rate_recent(const fv_rate_meter *m, double now_s)
{
    const double silence_s = now_s - m->last_s;
    return silence_s > 1 && silence_s * m->per_s > 2 ? 0 : m->per_s;
}

double fv_rate_overall(const fv_rate_meter *m)
{
    return m->last_s > m->first_s ? (double)(m->events - 1) / (m->last_s - m->first_s) : 0;
}

void fv_latency_add(fv_latency_meter *m, double seconds)
{
    const size_t last = FV_COUNT(m->bins) - 1;
    const double bin = ceil(log(fmax(seconds / FIRST_EDGE_S, 1)) / log(BIN_RATIO));
    m->bins[(size_t)fmin(bin, (double)last)]++;
    m->count++;
}

double fv_latency_quantile_s(const fv_latency_meter *m, double fraction)
{
    int64_t below = 0;
    for (size_t bin = 0; m->count > 0 && bin < FV_COUNT(m->bins); bin++) {
        below += m->bins[bin];
        if ((double)below >= fraction * (double)m->count)
            return FIRST_EDGE_S * pow(BIN_RATIO, (double)bin);
    }
    return NAN;
}
