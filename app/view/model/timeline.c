#include "view/model/timeline.h"

#include "math/numeric.h"

#include <stdlib.h>
#include <string.h>

#define PADDING 8 /* at which a tone between two frequencies reads at most 0.3% low */
#define MOST_LINES (FV_MAX_FFT_SIZE / PADDING)
#define FEWEST_LINES 8

void timeline_release(timeline *t)
{
    free(t->values);
    free(t->amplitudes);
    free(t->padded);
    fv_fourier_destroy(t->fourier);
    *t = (timeline){0};
}

/* Less the straight line that fits best, since a drift would bury the slow tones. */
static bool fill_window(const float *values, int count, float complex *out)
{
    const double middle = (count - 1) / 2.0;
    double mean = 0, moment = 0, inertia = 0;
    for (int i = 0; i < count; i++) {
        mean += values[i] / (double)count;
        moment += values[i] * (i - middle);
        inertia += (i - middle) * (i - middle);
    }
    for (int i = 0; i < count; i++) {
        const double hann = 1 - cos(2 * FV_PI * (i + 0.5) / count);
        out[i] = (float)((values[i] - mean - moment / inertia * (i - middle)) * hann * 2 / count);
    }
    return isfinite(mean);
}

static void transform(timeline *t, int count, int size)
{
    memset(t->padded, 0, (size_t)size * sizeof *t->padded);
    if (!fill_window(t->values, count, t->padded))
        return;
    fv_fourier_forward(t->fourier, t->padded, 1);
    t->frequencies = size / 2;
    for (int i = 0; i < t->frequencies; i++) {
        t->amplitudes[i] = cabsf(t->padded[i]);
        if (t->amplitudes[i] > (t->strongest < 0 ? 0 : t->amplitudes[t->strongest]))
            t->strongest = i;
    }
}

static fv_status make_room(timeline *t, int lines, int size, fv_error *e)
{
    timeline_release(t);
    t->values = malloc((size_t)lines * sizeof *t->values);
    t->amplitudes = malloc((size_t)size / 2 * sizeof *t->amplitudes);
    t->padded = malloc((size_t)size * sizeof *t->padded);
    if (!t->values || !t->amplitudes || !t->padded)
        return fv_fail_memory(e);
    FV_TRY(fv_fourier_create(size, &t->fourier, e));
    t->lines = lines;
    return FV_OK;
}

fv_status timeline_update(timeline *t, scan *of, int depth, fv_error *e)
{
    if (t->version == of->image.version && t->depth == depth)
        return FV_OK;
    const int lines = of->image.size[AXIS_LINE], count = smaller(lines, MOST_LINES);
    int size = PADDING * FEWEST_LINES;
    while (size < PADDING * count)
        size *= 2;
    if (t->lines != lines)
        FV_TRY(make_room(t, lines, size, e));
    t->count = t->frequencies = 0;
    t->strongest = -1;
    t->depth = depth;
    t->version = of->image.version;
    if (of->missing || lines < FEWEST_LINES)
        return FV_OK;
    FV_TRY(scan_fetch(of, (span){depth, depth + 1}, (span){0, lines}, &(size_t){0}, e));
    memcpy(t->values, of->scratch, (size_t)lines * sizeof *t->values);
    t->count = lines;
    transform(t, count, size);
    return FV_OK;
}
