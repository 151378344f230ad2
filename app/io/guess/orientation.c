#include "io/guess/orientation.h"

#include "core/shape.h"
#include "io/guess/guess.h"

#include <math.h>

#define FEWEST_SAMPLES 256 /* that a spectrometer has */
#define PROBES 48          /* each way */

bool fv_frame_looks_transposed(const fv_shape *shape, const void *raw)
{
    if (shape->lines < FEWEST_SAMPLES || shape->background_lines)
        return false;
    double levels[PROBES], spreads[PROBES];
    for (size_t probe = 0; probe < PROBES; probe++) {
        const size_t samples = (size_t)shape->samples, line = probe * (size_t)shape->lines / PROBES;
        double x[PROBES];
        for (size_t i = 0; i < PROBES; i++) {
            const size_t at = line * samples + i * samples / PROBES;
            fv_samples_to_double((const char *)raw + at * fv_type_bytes(shape->type), shape->type,
                                 1, &x[i]);
        }
        levels[probe] = fv_mean_of(x, PROBES);
        spreads[probe] = sqrt(fv_variance(x, PROBES));
        if (!isfinite(spreads[probe]))
            levels[probe] = spreads[probe] = 0;
    }
    const double across = fv_quantile(levels, PROBES, 0.75) - fv_quantile(levels, PROBES, 0.25);
    return across > 3 * fv_quantile(spreads, PROBES, 0.5);
}
