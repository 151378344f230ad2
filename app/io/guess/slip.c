/* Whether lines keep their place through a file. Bytes between the frames, or a length that is a
 * little off, turn each line further round than the one before. */
#include "io/guess/profile.h"

#include "core/error.h"

#include <math.h>
#include <string.h>

#define COLUMNS 256

/* Smooths a curve round the line, since a still mirror's fringe would match at many shifts. False
 * if little is left of it. */
static bool smooth(const fv_profile *p, double *curve)
{
    const size_t n = p->values, width = n / 32 + 1;
    const double before = fv_variance(curve, n);
    for (int pass = 0; pass < 2; pass++) {
        double sum = fv_mean_of(curve, (int)width) * (double)width;
        memcpy(p->x, curve, n * sizeof *curve);
        for (size_t i = 0; i < n; i++) {
            curve[i] = sum / (double)width;
            sum += p->x[(i + width) % n] - p->x[i];
        }
    }
    return fv_variance(curve, n) > 0.25 * before;
}

/* The source's shape, in the fringes' strength, for a detector that takes it out of their level. */
static bool find_envelope(const fv_profile *p)
{
    const double mean = fv_mean_of(p->spread, (int)p->values);
    for (size_t i = 0; i < p->values; i++)
        p->spread[i] /= mean + 1e-300;
    return smooth(p, p->spread);
}

static double distance_at(const double *a, const double *b, size_t count, size_t shift)
{
    double sum = 0;
    for (size_t i = 0; i < count; i += count / COLUMNS + 1) {
        const size_t moved = i + shift - (i + shift < count ? 0 : count);
        sum += (a[i] - b[moved]) * (a[i] - b[moved]);
    }
    return sum;
}

/* The least shift that makes the two curves far more alike, or 0. */
static size_t slip_between(const double *a, const double *b, size_t count)
{
    double least = distance_at(a, b, count, 0) / 4;
    size_t slip = 0;
    for (size_t shift = 1; shift <= count / 2; shift++) {
        const double distance =
            fmin(distance_at(a, b, count, shift), distance_at(a, b, count, count - shift));
        if (distance < least) {
            least = distance / 2;
            slip = shift;
        }
    }
    return slip;
}

static fv_status compare(const fv_profile *first, const fv_profile *later, const fv_stream *s,
                         bool *slips, fv_error *e)
{
    const size_t n = first->values;
    const int64_t total = fv_stream_values(s), last = total / (int64_t)n - (int64_t)first->lines;
    const int64_t places[] = {last / 3, last / 2, last};
    FV_TRY(fv_profile_take(first, s, 0, e));
    const bool has_level = smooth(first, first->usual), has_envelope = find_envelope(first);
    /* In a file of whole lines, a slight slip is only a source that drifts. */
    const size_t tolerated = total % (int64_t)n ? n / 512 + 1 : n / 16;
    size_t envelope_slips = 0;
    for (size_t i = 0; i < FV_COUNT(places); i++) {
        FV_TRY(fv_profile_take(later, s, places[i], e));
        if (has_level && smooth(later, later->usual))
            *slips |= slip_between(first->usual, later->usual, n) > tolerated;
        else if (has_envelope && find_envelope(later))
            envelope_slips += slip_between(first->spread, later->spread, n) > n / 24;
    }
    *slips |= envelope_slips > 1; /* once may be the beat of two reflectors */
    return FV_OK;
}

fv_status fv_guess_slip(const fv_stream *s, int64_t values, bool *slips, fv_error *e)
{
    fv_profile first, later = {0};
    *slips = false;
    fv_status status = fv_profile_create(s, values, &first, e);
    if (status == FV_OK)
        status = fv_profile_create(s, values, &later, e);
    if (status == FV_OK)
        status = compare(&first, &later, s, slips, e);
    fv_profile_destroy(&first);
    fv_profile_destroy(&later);
    return status;
}
