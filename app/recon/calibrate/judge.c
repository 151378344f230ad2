#include "recon/calibrate/judge.h"

#include "core/error.h"
#include "core/platform.h"
#include "recon/calibrate/numeric.h"
#include "recon/cpu_lines.h"

#include <stdlib.h>

enum { FIRST_BIN = 20, FEWEST_FOR_STATISTICS = 8 };
enum { BEFORE, AFTER, TOO_MUCH, TOO_LITTLE, PICTURES };

typedef struct court {
    const fv_picked *picked;
    fv_fft *fft;
    void *scratch;
    float *power;
    double *sharpness; /* of each line of each picture */
} court;

static double *sharpness_of(const court *c, int picture)
{
    return c->sharpness + (size_t)picture * (size_t)c->picked->judged;
}

static fv_status measure(const court *c, const fv_settings *settings, double more_d2, int picture,
                         fv_error *e)
{
    const fv_picked *p = c->picked;
    const size_t lines = (size_t)p->judged;
    fv_tables *t;
    FV_TRY(fv_tables_create(p->samples, settings, &t, e));
    for (int j = 0; j < p->samples; j++) {
        const double u = 2.0 * j / (p->samples - 1) - 1;
        t->phase[j] += more_d2 * u * u;
    }
    fv_tables_set_phasor(t);
    fv_lines_transform(&(fv_lines){t, c->fft, p->lines + (p->count - lines) * p->samples, FV_F32,
                                   p->judged, .output = FV_ROWS_POWER, .out = c->power,
                                   .row_stride = lines},
                       c->scratch);
    fv_tables_destroy(t);
    for (size_t line = 0; line < lines; line++) {
        double sum = 1e-30, squares = 0;
        for (size_t bin = FIRST_BIN; bin < (size_t)p->samples / 2; bin++) {
            const double power = c->power[bin * lines + line];
            sum += power;
            squares += power * power;
        }
        sharpness_of(c, picture)[line] = squares / (sum * sum);
    }
    return FV_OK;
}

/* A gain must pass `least` and be beyond chance, or else be so large that it needs no statistics.
 */
static bool beats(const court *c, int picture, double least, double sigmas, double obvious)
{
    const int lines = c->picked->judged;
    const fv_gain gain = fv_gain_of(sharpness_of(c, AFTER), sharpness_of(c, picture), lines);
    return gain.ratio > obvious ||
           (lines >= FEWEST_FOR_STATISTICS && gain.ratio > least && gain.sigmas > sigmas);
}

/* Interpolation colours noise, which raises its sharpness a little. So a gain alone does not show
 * that there is a sample; a loss under wrong dispersion of either sign does. */
static fv_status hear(const court *c, const fv_settings *before, const fv_settings *after,
                      fv_judgement *out, fv_error *e)
{
    const double wrong_d2 = c->picked->samples / 10.0;
    FV_TRY(measure(c, before, 0, BEFORE, e));
    FV_TRY(measure(c, after, 0, AFTER, e));
    FV_TRY(measure(c, after, wrong_d2, TOO_MUCH, e));
    FV_TRY(measure(c, after, -wrong_d2, TOO_LITTLE, e));
    *out = (fv_judgement){.before = fv_mean_of(sharpness_of(c, BEFORE), c->picked->judged),
                          .after = fv_mean_of(sharpness_of(c, AFTER), c->picked->judged),
                          .in_focus = beats(c, TOO_MUCH, 1.02, 4, 2.5) &&
                                      beats(c, TOO_LITTLE, 1.02, 4, 2.5),
                          .sharper = beats(c, BEFORE, 1.005, 2, 1.1)};
    return FV_OK;
}

fv_status fv_judge(const fv_picked *picked, const fv_settings *before, const fv_settings *after,
                   fv_judgement *out, fv_error *e)
{
    court c = {picked};
    FV_TRY(fv_fft_create(picked->samples, &c.fft, e));
    c.scratch = fv_aligned_create(fv_fft_scratch_bytes(c.fft));
    c.power = calloc((size_t)picked->judged * (size_t)picked->samples, sizeof *c.power);
    c.sharpness = calloc((size_t)picked->judged * PICTURES, sizeof *c.sharpness);
    const fv_status status =
        c.scratch && c.power && c.sharpness ? hear(&c, before, after, out, e) : fv_fail_memory(e);
    fv_fft_destroy(c.fft);
    fv_aligned_destroy(c.scratch);
    free(c.power);
    free(c.sharpness);
    return status;
}
