/* Each depth's own phase, and the displacement that it shows when followed from line to line. */
#include "stages/measure.h"

#define TRUSTED 5.0F      /* times the noise's power, from which a line's phase is trusted */
enum { LONGEST_GAP = 8 }; /* lines under that, past which the count of turns is lost */
enum { AHEAD = 4 };

typedef struct phase {
    fv_measuring base;
    float scale; /* from radians to the output's unit and sign */
    int unwraps, strips;
} phase;

#ifdef FV_KERNELS

INLINE ints has_phase(complexes z)
{
    return is_finite(power(z)) & (power(z) > 0);
}

FV_KERNEL(fv_phase_line, phase)
{
    const fv_pixels *p = &a->base.pixels;
    const int image = item / p->out.lines, column = item % p->out.lines;
    const complexes zero = complexes_of(each(0), each(0));
    for (int row = 0; row < p->out.depth; row += LANES) {
        complexes sum = zero;
        for (int frame = image * p->frames; frame < (image + 1) * p->frames; frame++)
            for (int x = column * p->lines; x < (column + 1) * p->lines; x++) {
                const complexes z = read_line(line_at(&p->in, frame, nearest_place(&p->in, x)),
                                              first_row(p) + row, 0, p->in.depth);
                sum = add(sum, choose_pairs(has_phase(z), z, zero));
            }
        store_measured(&a->base, image, column, row,
                       choose(has_phase(sum), a->scale * angle_of(sum), each(NAN)));
    }
}

/* Turns are counted from one clear line to the next, so that a moment of noise adds none. They are
 * kept apart from the angle, so that no rounding adds up along a frame. */
typedef struct trace {
    int place;
    float clear;         /* the least power of a clear line */
    floats first, angle; /* of the first and the latest clear line; NaN until there is one */
    floats turns, gap;   /* up to that line, and the lines since */
    floats travel;       /* at `place`, in radians */
} trace;

INLINE void follow(trace *t, const fv_block *in, int frame, int place, int row)
{
    const float pi = 3.14159265F;
    while (t->place != place) {
        t->place += place > t->place ? 1 : -1;
        const complexes z = read_line(line_at(in, frame, t->place), row, 0, in->depth);
        const ints good = has_phase(z) & (t->gap <= (float)LONGEST_GAP);
        const ints clear = good & (power(z) > t->clear);
        const floats angle = angle_of(z), step = angle - t->angle;
        const floats turns =
            t->turns + choose(step > pi, each(-1), choose(step < -pi, each(1), each(0)));
        t->first = choose(is_finite(t->first), t->first, choose(clear, angle, each(NAN)));
        t->angle = choose(clear, angle, t->angle);
        t->turns = choose(clear, turns, t->turns);
        t->gap = choose(clear, each(0), t->gap + 1);
        t->travel = choose(good, angle - t->first + 2 * pi * turns, each(NAN));
    }
}

/* A CPU does not foresee steps of a whole line, where a card has other warps to turn to. */
INLINE void expect(const fv_pixels *p, int frame, int image, int column, int row)
{
#ifndef __CUDACC__
    if (column < 0 || column >= p->out.lines)
        return;
    const fv_line line = line_at(&p->in, frame, nearest_place(&p->in, column * p->lines));
    fetch_ahead(line.values + first_row(p) + row, LANES);
    __builtin_prefetch(pixels_of(p, image, column) + row, 1);
#endif
}

/* It goes by time, so from the right in a mirrored frame. Each frame adds its share of the mean. */
FV_KERNEL(fv_phase_unwrap, phase)
{
    const fv_pixels *p = &a->base.pixels;
    const int image = item / a->strips, row = item % a->strips * LANES;
    for (int frame = image * p->frames; frame < (image + 1) * p->frames; frame++) {
        const int back = is_mirrored(&p->in, frame);
        trace t = {back ? p->in.lines : -1,
                   fminf(a->base.noise.threshold, TRUSTED) * a->base.noise.of_frame[frame],
                   each(NAN), each(NAN)};
        for (int done = 0; done < p->out.lines; done++) {
            const int column = back ? p->out.lines - 1 - done : done;
            floats sum = each(0), count = each(0);
            expect(p, frame, image, column + (back ? -AHEAD : AHEAD), row);
            for (int i = 0; i < p->lines; i++) {
                const int x = column * p->lines + (back ? p->lines - 1 - i : i);
                follow(&t, &p->in, frame, nearest_place(&p->in, x), first_row(p) + row);
                sum += choose(is_finite(t.travel), t.travel, each(0));
                count += choose(is_finite(t.travel), each(1), each(0));
            }
            floats mean = sum / count * (a->scale / (float)p->frames);
            if (frame > image * p->frames)
                mean += load_within(pixels_of(p, image, column), row, 0, p->out.depth);
            store_measured(&a->base, image, column, row, mean);
        }
    }
}

#else

FV_DECLARE_KERNEL(fv_phase_line);
FV_DECLARE_KERNEL(fv_phase_unwrap);

/* What the lines have in common is, under a parked beam, the sample. */
static void warn_of_erasure(const fv_plan *p)
{
    const fv_settings *s = p->settings;
    const char *word = fv_settings_text(s, "output");
    if (p->background == FV_BACKGROUND_MEAN || p->background == FV_BACKGROUND_MEDIAN)
        fv_notice(s,
                  "--background %s takes off what a parked beam sees, so the %s is then wrong; use "
                  "rolling, or a file recorded without the sample",
                  fv_settings_text(s, "background"), word);
    if (fv_settings_int(s, "fixed-pattern") && !fv_settings_given(s, "stripes-from"))
        fv_notice(s,
                  "--fixed-pattern takes off what a parked beam sees, so the %s is then wrong; "
                  "drop it, or give --stripes-from frames without the sample",
                  word);
}

static fv_status plan(const fv_plan *p, fv_form *form, fv_needs *needs, void *state, fv_error *e)
{
    phase *s = state;
    s->unwraps = fv_output_of(p) == FV_OUTPUT_DISPLACEMENT;
    if (!s->unwraps && fv_output_of(p) != FV_OUTPUT_PHASE)
        return FV_OK;
    const char *lines =
        s->unwraps && form->lines < 2 ? "2 or more lines a frame (--lines N)" : NULL;
    FV_TRY(fv_plan_measuring(p, s->unwraps ? FV_NEEDS_WAVELENGTH : 0, lines, form, needs, &s->base,
                             e));
    const double nm = p->frames.center_wavelength_nm /
                      (4 * FV_PI * fv_settings_number(p->settings, "refractive-index"));
    s->scale = (float)(fv_phase_sign(p) * (s->unwraps ? nm : 1));
    warn_of_erasure(p);
    return FV_OK;
}

static fv_status run(const void *state, fv_work *w, fv_error *e)
{
    phase s = *(const phase *)state;
    s.strips = fv_strips(w->device, w->out.depth);
    FV_TRY(fv_start_measuring(w, &s.base, e));
    if (s.unwraps)
        return FV_LAUNCH(w->device, fv_phase_unwrap, &s, w->out.frames * s.strips, e);
    return FV_LAUNCH(w->device, fv_phase_line, &s, w->out.frames * w->out.lines, e);
}

const fv_stage fv_phase_stage = {"the phase", {0}, sizeof(phase), plan, run};

#endif
