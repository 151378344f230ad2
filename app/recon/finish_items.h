/* The work of one item of each stage of finish.h. */
#ifndef FV_RECON_FINISH_ITEMS_H
#define FV_RECON_FINISH_ITEMS_H

#include "recon/finish_flow.h"

/* A resonant scanner is at (1 - cos t) / 2 of its travel, for t from 0 to pi over the frame. */
FV_ITEM void find_position(const fv_finish *f, int x)
{
    const double last = f->lines - 1;
    f->positions[x] = x ? fmin(last * acos(1 - 2 * x / last) / acos(-1.0), last) : 0;
}

/* At each depth, the group of lines that varies least holds the least of the sample, so its mean
 * is the best estimate of the stripe. */
FV_ITEM void remove_stripe(const fv_finish *f, int64_t item)
{
    fv_complex *z = bins_of_line(f, item / f->bins, 0) + item % f->bins;
    const int groups = larger(smaller(9, f->lines / 2), 1), size = f->lines / groups;
    fv_complex stripe = {0, 0};
    double least = INFINITY;
    for (int group = 0; group < groups; group++) {
        double re = 0, im = 0, power = 0, count = 0;
        for (int64_t line = (int64_t)group * size; line < (int64_t)(group + 1) * size; line++) {
            const fv_complex v = z[line * f->bins];
            if (!isfinite(power_of(v)))
                continue;
            re += v.re;
            im += v.im;
            power += (double)v.re * v.re + (double)v.im * v.im;
            count++;
        }
        const double variance = (power - (re * re + im * im) / count) / count;
        if (count > 1 && variance < least) {
            least = variance;
            stripe = complex_of((float)(-re / count), (float)(-im / count));
        }
    }
    for (int64_t line = 0; line < f->lines; line++)
        z[line * f->bins] = plus(z[line * f->bins], stripe);
}

FV_ITEM float power_at(const fv_finish *f, int64_t frame, int x, int bin)
{
    const double place = place_of(f, x);
    const float fraction = (float)(place - (int)place);
    const float here = power_of(bins_at_place(f, frame, (int)place)[bin]);
    if (fraction == 0)
        return here;
    return here * (1 - fraction) +
           power_of(bins_at_place(f, frame, (int)place + 1)[bin]) * fraction;
}

/* Values that are not finite count only if there are no others. */
FV_ITEM float mean_power_at(const fv_finish *f, int64_t first_frame, int first_x, int bin)
{
    float sum = 0, count = 0, power = 0;
    for (int64_t frame = first_frame; frame < first_frame + f->frames_per_image; frame++)
        for (int x = first_x; x < first_x + f->average_lines; x++) {
            power = power_at(f, frame, x, bin);
            if (isfinite(power)) {
                sum += power;
                count++;
            }
        }
    return count > 0 ? sum / count : power;
}

FV_ITEM void make_pixel(const fv_finish *f, int64_t item)
{
    const int columns = f->lines / f->average_lines, pixels = columns * f->depth;
    const int64_t image = item / pixels, frame = image * f->frames_per_image;
    const int pixel = (int)(item - image * pixels), column = pixel / f->depth;
    const int row = pixel - column * f->depth, bin = f->first_depth + row;
    const int x = column * f->average_lines;
    const int64_t out = f->order == FV_ORDER_LINES ? item : image * pixels + row * columns + column;
    if (f->output == FV_OUTPUT_COMPLEX) {
        const fv_complex z = bins_at_place(f, frame, nearest_place(f, x))[bin];
        f->image[2 * out] = z.re;
        f->image[2 * out + 1] = z.im;
    } else if (f->output == FV_OUTPUT_DOPPLER) {
        f->image[out] = doppler_at(f, frame, x, bin);
    } else if (f->output == FV_OUTPUT_ANGIO) {
        f->image[out] = angio_at(f, frame, x, bin);
    } else {
        const float power = mean_power_at(f, frame, x, bin);
        f->image[out] = f->output == FV_OUTPUT_DB ? decibels_of(power) : sqrtf(power);
    }
}

FV_ITEM void fv_finish_item(const fv_finish *f, fv_stage stage, int64_t item)
{
    switch (stage) {
    case FV_STAGE_POSITIONS:
        find_position(f, (int)item);
        break;
    case FV_STAGE_STRIPES:
        remove_stripe(f, item);
        break;
    case FV_STAGE_ROW_POWER:
        find_row_power(f, item);
        break;
    case FV_STAGE_NOISE:
        find_noise(f, item);
        break;
    case FV_STAGE_CORRELATE:
        correlate(f, item);
        break;
    case FV_STAGE_SHIFT:
        find_shift(f, item);
        break;
    case FV_STAGE_ALIGN:
        align(f, item);
        break;
    case FV_STAGE_PHASE:
        find_phase(f, item);
        break;
    default:
        make_pixel(f, item);
    }
}

#endif
