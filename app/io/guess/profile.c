#include "io/guess/profile.h"

#include "core/error.h"

#include <math.h>
#include <stdlib.h>

fv_status fv_profile_create(const fv_stream *s, int64_t values, fv_profile *out, fv_error *e)
{
    const int64_t lines = fv_stream_values(s) / values;
    *out =
        (fv_profile){(size_t)values, lines < FV_PROFILE_LINES ? (size_t)lines : FV_PROFILE_LINES};
    out->x = calloc((out->lines + 2) * out->values, sizeof *out->x);
    if (!out->x)
        return fv_fail_memory(e);
    out->usual = out->x + out->lines * out->values;
    out->spread = out->usual + out->values;
    return FV_OK;
}

void fv_profile_destroy(fv_profile *p)
{
    free(p->x);
}

fv_status fv_profile_take(const fv_profile *p, const fv_stream *s, int64_t first, fv_error *e)
{
    FV_TRY(fv_stream_read(s, first * (int64_t)p->values, p->lines * p->values, p->x, e));
    fv_drop_wild(p->x, p->lines * p->values);
    for (size_t i = 0; i < p->values; i++) {
        double column[FV_PROFILE_LINES];
        for (size_t line = 0; line < p->lines; line++)
            column[line] = p->x[line * p->values + i];
        const int count = (int)p->lines;
        p->usual[i] = fv_quantile(column, count, 0.5);
        p->spread[i] = (fv_quantile(column, count, 0.75) - fv_quantile(column, count, 0.25)) / 1.35;
    }
    return FV_OK;
}

double fv_strangeness(const fv_profile *p, const double *line, size_t first, size_t end)
{
    double miss = 0, spread = 1e-300;
    size_t repeats = 0;
    for (size_t i = first; i < end; i++) {
        miss += (line[i] - p->usual[i]) * (line[i] - p->usual[i]);
        spread += p->spread[i] * p->spread[i];
        repeats += i > first && line[i] == line[i - 1] && p->spread[i] > 0;
    }
    const bool constant = repeats >= 6 && 4 * repeats >= 3 * (end - first);
    return constant || isnan(miss) ? INFINITY : sqrt(miss / spread);
}
