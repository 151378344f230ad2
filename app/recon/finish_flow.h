/* The items of Doppler and angiography. docs/flow.md gives the estimators. */
#ifndef FV_RECON_FINISH_FLOW_H
#define FV_RECON_FINISH_FLOW_H

#include "recon/finish_access.h"

/* ---- The noise: the mean power of a frame's quietest band of depths ---- */

FV_ITEM void find_row_power(const fv_finish *f, int64_t item)
{
    double sum = 0;
    int count = 0;
    for (int line = 0; line < f->lines; line++) {
        const float power = power_of(bins_of_line(f, item / f->bins, line)[item % f->bins]);
        if (isfinite(power)) {
            sum += power;
            count++;
        }
    }
    f->row_power[item] = (float)(sum / larger(count, 1));
}

FV_ITEM void find_noise(const fv_finish *f, int64_t frame)
{
    const int band = larger(f->bins / 16, 1);
    float least = INFINITY;
    for (int start = 0; start + band <= f->bins; start += band) {
        float sum = 0;
        for (int bin = start; bin < start + band; bin++)
            sum += f->row_power[frame * f->bins + bin];
        least = fminf(least, sum / (float)band);
    }
    f->noise[frame] = least;
}

/* ---- Sums over a pixel's neighbourhood ---- */

typedef struct flow_sums {
    fv_complex product;
    float power, noise;
} flow_sums;

/* Adds the bins within `reach` of `bin`, with a turned back by `phase`. A line that is not finite
 * adds nothing, so it spoils no neighbour. */
FV_ITEM void add_pair(const fv_finish *f, flow_sums *sums, const fv_complex *a, const fv_complex *b,
                      fv_complex phase, float noise, int bin, int reach)
{
    for (int d = larger(bin - reach, 0); d <= smaller(bin + reach, f->bins - 1); d++) {
        const float power = 0.5F * (power_of(a[d]) + power_of(b[d]));
        if (!isfinite(power))
            continue;
        sums->product = plus(sums->product, times_conjugate(times_conjugate(a[d], b[d]), phase));
        sums->power += power;
        sums->noise += noise;
    }
}

FV_ITEM bool is_strong(const fv_finish *f, const flow_sums *sums)
{
    return sums->power > f->threshold * sums->noise;
}

/* ---- Doppler ---- */

/* Kasai's estimator over 4 steps between lines by 3 bins. The steps go by time, not by place, so a
 * flipped frame keeps its sign. */
FV_ITEM float doppler_at(const fv_finish *f, int64_t first_frame, int first_x, int bin)
{
    flow_sums sums = {{0, 0}, 0, 0};
    for (int64_t frame = first_frame; frame < first_frame + f->frames_per_image; frame++)
        for (int x = first_x; x < first_x + f->average_lines; x++) {
            const int line = line_at_place(f, frame, nearest_place(f, x));
            for (int l = larger(line - 2, 0); l < smaller(line + 2, f->lines - 1); l++)
                add_pair(f, &sums, bins_of_line(f, frame, l + 1), bins_of_line(f, frame, l),
                         complex_of(1, 0), f->noise[frame], bin, 1);
        }
    return is_strong(f, &sums) ? f->doppler_scale * atan2f(sums.product.im, sums.product.re) : 0;
}

/* ---- Angiography: each frame against the next repeat ---- */

FV_ITEM bool has_next_repeat(const fv_finish *f, int64_t frame)
{
    return (frame + 1) % f->repeats != 0;
}

/* The sum of a conj(b), b read `shift` bins deeper. It leaves out the shallowest bins, where what
 * remains of the background does not move with the sample. */
FV_ITEM fv_complex overlap(const fv_finish *f, const fv_complex *a, const fv_complex *b, int shift)
{
    fv_complex sum = {0, 0};
    const int end = f->bins - larger(shift, 0);
    for (int bin = f->bins / 64 + larger(-shift, 0); bin < end; bin++)
        sum = plus(sum, times_conjugate(a[bin], b[bin + shift]));
    return sum;
}

FV_ITEM void correlate(const fv_finish *f, int64_t item)
{
    const int64_t line = item / FV_TRIAL_SHIFTS, frame = line / f->lines;
    const int place = (int)(line % f->lines), shift = (int)(item % FV_TRIAL_SHIFTS) - FV_MAX_SHIFT;
    if (!has_next_repeat(f, frame))
        return;
    const fv_complex sum =
        overlap(f, bins_at_place(f, frame, place), bins_at_place(f, frame + 1, place), shift);
    const float size = hypotf(sum.re, sum.im);
    f->correlation[item] = isfinite(size) ? size : 0;
}

/* Sums over the nearby lines, so that a vessel in one does not mislead. */
FV_ITEM float shift_score(const fv_finish *f, int64_t frame, int place, int trial)
{
    float score = 0;
    for (int p = larger(place - 16, 0); p <= smaller(place + 16, f->lines - 1); p++)
        score += f->correlation[(frame * f->lines + p) * FV_TRIAL_SHIFTS + trial];
    return score;
}

/* The peak is close to a Gaussian, so a parabola through its logarithm finds the fraction. */
FV_ITEM float best_shift(const fv_finish *f, int64_t frame, int place)
{
    int best = FV_MAX_SHIFT;
    float peak = shift_score(f, frame, place, best);
    for (int trial = 0; trial < FV_TRIAL_SHIFTS; trial++) {
        const float score = shift_score(f, frame, place, trial);
        if (score > peak) {
            peak = score;
            best = trial;
        }
    }
    float fraction = 0;
    if (best > 0 && best < FV_TRIAL_SHIFTS - 1) {
        const float before = logf(shift_score(f, frame, place, best - 1) / peak);
        const float after = logf(shift_score(f, frame, place, best + 1) / peak);
        fraction = 0.5F * (before - after) / (before + after);
    }
    return (float)(best - FV_MAX_SHIFT) + (isfinite(fraction) ? fraction : 0);
}

FV_ITEM float sinc_of(float x)
{
    const float angle = 3.14159265F * x;
    return fabsf(angle) < 1e-4F ? 1 : sinf(angle) / angle;
}

/* Lanczos weights on the carrier, since the spectrum of a line's depths is its window, which lies
 * around the middle of the line and not around 0. */
FV_ITEM void find_shift(const fv_finish *f, int64_t line)
{
    if (!has_next_repeat(f, line / f->lines))
        return;
    const float shift = best_shift(f, line / f->lines, (int)(line % f->lines));
    fv_motion *m = &f->motion[line];
    m->first_tap = (int)floorf(shift) + 1 - FV_SHIFT_TAPS / 2;
    for (int tap = 0; tap < FV_SHIFT_TAPS; tap++) {
        const float x = shift - (float)(m->first_tap + tap);
        const float weight = sinc_of(x) * sinc_of(x * 2 / FV_SHIFT_TAPS);
        m->weights[tap] = complex_of(weight * cosf(f->carrier * x), weight * sinf(f->carrier * x));
    }
}

FV_ITEM void align(const fv_finish *f, int64_t item)
{
    const int64_t line = item / f->bins, frame = line / f->lines;
    if (!has_next_repeat(f, frame))
        return;
    const fv_motion *m = &f->motion[line];
    const fv_complex *next = bins_at_place(f, frame + 1, (int)(line % f->lines));
    const int first = (int)(item % f->bins) + m->first_tap;
    fv_complex sum = {0, 0};
    for (int bin = larger(first, 0); bin < smaller(first + FV_SHIFT_TAPS, f->bins); bin++)
        sum = plus(sum, times_conjugate(next[bin], m->weights[bin - first]));
    f->aligned[item] = sum;
}

FV_ITEM void find_phase(const fv_finish *f, int64_t line)
{
    const int64_t frame = line / f->lines;
    if (!has_next_repeat(f, frame))
        return;
    const fv_complex sum =
        overlap(f, bins_at_place(f, frame, (int)(line % f->lines)), f->aligned + line * f->bins, 0);
    const float size = hypotf(sum.re, sum.im);
    f->motion[line].phase =
        size > 0 && isfinite(size) ? complex_of(sum.re / size, sum.im / size) : complex_of(1, 0);
}

/* One less the correlation over 3 lines by 5 bins. Noise does not correlate, so its power is taken
 * off, or dim tissue would seem to flow. */
FV_ITEM float angio_at(const fv_finish *f, int64_t first_frame, int first_x, int bin)
{
    flow_sums sums = {{0, 0}, 0, 0};
    const int first = larger(nearest_place(f, first_x) - 1, 0);
    const int last = smaller(nearest_place(f, first_x + f->average_lines - 1) + 1, f->lines - 1);
    for (int64_t frame = first_frame; frame < first_frame + f->frames_per_image; frame++)
        for (int place = first; has_next_repeat(f, frame) && place <= last; place++) {
            const int64_t line = frame * f->lines + place;
            add_pair(f, &sums, bins_at_place(f, frame, place), f->aligned + line * f->bins,
                     f->motion[line].phase, f->noise[frame], bin, 2);
        }
    if (!is_strong(f, &sums) || sums.power <= sums.noise)
        return 0;
    return fmaxf(1 - hypotf(sums.product.re, sums.product.im) / (sums.power - sums.noise), 0);
}

#endif
