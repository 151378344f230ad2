/* Channels that are interleaved sample by sample. Read as one, their depths fold back and forth:
 * the spectrum of a line is one channel's, then its mirror image, and so on, once for each. */
#include "io/guess/guess.h"

#include "core/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_CHANNELS 4
#define GRAIN 24     /* values, so that the depths divide among any of those numbers of channels */
#define EXCERPT 1536 /* values from the middle of each line */
#define PLACES 8     /* in the file, since a whole frame may mirror itself by chance */
#define NEIGHBOURS 6 /* lines at each place */
#define BLUR 3       /* depths either way, since each channel has speckle of its own */
#define LINES (PLACES * NEIGHBOURS)
#define SIGNAL 4.0    /* times the noise's power */
#define LIKENESS 0.7  /* of two folds, from 0 to 1 */
#define FAINTEST 0.02 /* a camera's odd and even pixels leave a fainter mirror image */

typedef struct spectra {
    double x[LINES * EXCERPT];
    float power[LINES * EXCERPT / 2];
    double mean[PLACES][EXCERPT / 2];
    size_t depths;
} spectra;

/* The power at each depth, without what all lines share. */
static fv_status measure(spectra *c, const fv_stream *s, int64_t values, fv_error *e)
{
    const int64_t last = fv_stream_values(s) / values - NEIGHBOURS;
    const size_t count = 2 * c->depths;
    for (int line = 0; line < LINES; line++) {
        const int64_t first =
            (line / NEIGHBOURS * last / (PLACES - 1) + line % NEIGHBOURS) * values;
        FV_TRY(fv_stream_read(s, first + (values - (int64_t)count) / 2, count, c->x + line * count,
                              e));
    }
    fv_drop_wild(c->x, LINES * count);
    fv_subtract_usual(c->x, count, LINES);
    FV_TRY(fv_power_spectra(c->x, count, LINES, count, c->power, e));
    for (size_t line = 0; line < LINES; line++)
        for (size_t z = BLUR; z + BLUR < c->depths; z++)
            for (size_t near = z - BLUR; near <= z + BLUR; near++)
                c->mean[line / NEIGHBOURS][near] += c->power[line * c->depths + z];
    for (size_t place = 0; place < PLACES; place++) {
        const double noise =
            fv_quantile(memcpy(c->x, c->mean[place], sizeof *c->mean), (int)c->depths, 0.25);
        for (size_t z = 0; z < c->depths; z++)
            c->mean[place][z] /= noise + 1e-30;
    }
    return FV_OK;
}

/* Whether fold number `fold` of `length` depths has the first one's signal, where that has it. The
 * ends are left out: the source flickers at the first, and any peak mirrors itself at the last. */
static bool repeats_first(const spectra *c, size_t length, size_t fold)
{
    const size_t end = length * 9 / 10;
    double both = 0, either = 0, first_power = 0, power = 0, peaks = 0, deepest = 0;
    for (size_t place = 0; place < PLACES; place++) {
        const double *mean = c->mean[place];
        double peak = 0;
        for (size_t z = 2 * (size_t)BLUR; z < end; z++) {
            const double a = mean[z],
                         b = mean[fold % 2 ? (fold + 1) * length - z : fold * length + z];
            if (fmax(a, b) < SIGNAL)
                continue;
            both += log(fmax(fmin(a, b), 1));
            either += log(fmax(a, b));
            first_power += a;
            power += b;
            peak = fmax(peak, fmin(a, b));
        }
        peaks += peak;
        deepest += fv_mean_of(mean + end, (int)(length - end));
    }
    /* A sample fades with depth, so a spectrum that is merely level about a fold shows nothing. */
    return both > LIKENESS * either && peaks > SIGNAL * deepest &&
           fmin(power, first_power) > FAINTEST * fmax(power, first_power);
}

static int count_folds(const spectra *c, int64_t values)
{
    for (size_t channels = MOST_CHANNELS; channels > 1; channels--) {
        size_t fold = 1;
        while (fold < channels && repeats_first(c, c->depths / channels, fold))
            fold++;
        if (fold == channels && values % (int64_t)channels == 0)
            return (int)channels;
    }
    return 1;
}

fv_status fv_guess_channels(const fv_stream *s, int64_t values, int *out, fv_error *e)
{
    *out = 1;
    if (values < 10 * (int64_t)GRAIN || fv_stream_values(s) / values < LINES / 4)
        return FV_OK;
    spectra *c = calloc(1, sizeof *c);
    if (!c)
        return fv_fail_memory(e);
    c->depths = (values < EXCERPT ? (size_t)values / GRAIN * GRAIN : EXCERPT) / 2;
    const fv_status status = measure(c, s, values, e);
    if (status == FV_OK)
        *out = count_folds(c, values);
    free(c);
    return status;
}
