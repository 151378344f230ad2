/* Retardance, optic axis and DOPU, from the Stokes vectors of two channels under circular light.
 * The vectors are averaged, and never the angles. */
#include "stages/measure.h"

enum { S2, S3, S1, COUNT, PLANES };         /* each output needs only the first few */
enum { RETARDANCE, AXIS, DOPU };            /* in the order of fv_output */
enum { LINES_AROUND = 5, BINS_AROUND = 2 }; /* some 32 speckles */

typedef struct polarisation {
    fv_measuring h, v;
    int output, planes;
    float sign;
    float *stokes; /* (images, lines, planes, depth), summed over an image's frames */
    float *sums;   /* (images, columns, planes, depth), and over the lines around a column */
} polarisation;

#ifdef FV_KERNELS

FV_KERNEL(fv_polarisation_stokes, polarisation)
{
    const fv_block *in = &a->h.pixels.in;
    const int first = item / in->lines * a->h.pixels.frames, place = item % in->lines;
    const int depth = in->depth, uniformity = a->output == DOPU;
    for (int row = 0; row < depth; row += LANES) {
        floats s[PLANES] = {each(0), each(0), each(0), each(0)};
        for (int frame = first; frame < first + a->h.pixels.frames; frame++) {
            const complexes h = read_line(line_at(in, frame, place), row, 0, depth);
            const complexes v = read_line(line_at(&a->v.pixels.in, frame, place), row, 0, depth);
            const float of_h = a->h.noise.of_frame[frame], of_v = a->v.noise.of_frame[frame];
            const floats total = power(h) + power(v), apart = power(h) - power(v);
            const ints good = is_finite(total) & (total > 1e-36F);
            const floats weight = uniformity ? 1 / total : each(1);
            const complexes cross = add_product(complexes_of(each(0), each(0)), h, v);
            /* A camera with more noise would pull the retardance to its side. */
            s[S1] += choose(good, uniformity ? apart * weight : apart - (of_h - of_v), each(0));
            s[S2] += choose(good, 2 * weight * cross.re, each(0));
            s[S3] += choose(good, 2 * weight * cross.im, each(0));
            s[COUNT] += choose(good, each(1), each(0));
        }
        UNROLLED
        for (int i = 0; i < PLANES; i++)
            if (i < a->planes)
                store_before(a->stokes + ((size_t)item * a->planes + i) * depth, row, depth, s[i]);
    }
}

FV_KERNEL(fv_polarisation_across, polarisation)
{
    const fv_pixels *p = &a->h.pixels;
    const int size = a->planes * p->in.depth;
    const float *image = a->stokes + (size_t)(item / p->out.lines) * p->in.lines * size;
    enum { AT_ONCE = 4 };
    int first, last;
    places_around(p, item % p->out.lines, LINES_AROUND, &first, &last);
    for (int at = 0; at < size; at += AT_ONCE * LANES) {
        floats sum[AT_ONCE] = {each(0), each(0), each(0), each(0)};
        for (int place = first; place <= last; place++) {
            UNROLLED
            for (int i = 0; i < AT_ONCE; i++)
                sum[i] += load_within(image + (size_t)place * size, at + i * LANES, 0, size);
        }
        UNROLLED
        for (int i = 0; i < AT_ONCE; i++)
            store_before(a->sums + (size_t)item * size, at + i * LANES, size, sum[i]);
    }
    /* The threshold is for both channels together. */
    const int depth = p->in.depth;
    float *excess = a->h.excess + (size_t)item * depth;
    for (int row = 0; row < depth; row += LANES)
        store_before(excess, row, depth,
                     load_within(excess, row, 0, depth) +
                         load_within(a->v.excess + (size_t)item * depth, row, 0, depth));
}

FV_KERNEL(fv_polarisation_line, polarisation)
{
    const fv_pixels *p = &a->h.pixels;
    const int depth = p->in.depth;
    const float half_degrees = 28.6478898F;
    for (int row = 0; row < p->out.depth; row += LANES) {
        floats s[PLANES];
        UNROLLED
        for (int i = 0; i < PLANES; i++) {
            s[i] = each(0);
            if (i >= a->planes)
                continue;
            const float *plane = a->sums + ((size_t)item * a->planes + i) * depth;
            UNROLLED
            for (int d = -BINS_AROUND; d <= BINS_AROUND; d++)
                s[i] += load_within(plane, first_row(p) + row + d, 0, depth);
        }
        const complexes cross = complexes_of(s[S2], a->sign * s[S3]);
        floats value;
        if (a->output == AXIS) {
            value = half_degrees * angle_of(cross);
        } else if (a->output == RETARDANCE) {
            value = half_degrees * angle_of(complexes_of(-s[S1], size_of(cross)));
        } else {
            value = root(s[S1] * s[S1] + power(cross)) / s[COUNT];
            value = choose(value > 1, each(1), value);
        }
        store_measured(&a->h, item / p->out.lines, item % p->out.lines, row, value);
    }
}

#else

#include "io/second.h"

FV_DECLARE_KERNEL(fv_polarisation_stokes);
FV_DECLARE_KERNEL(fv_polarisation_across);
FV_DECLARE_KERNEL(fv_polarisation_line);

static const fv_option options[] = {
    {"second-chirp", FV_OPTION_CURVE, "FILE", "channel 1's chirp, for the outputs of polarisation",
     0, 0, NULL, FV_GROUP_RECON},
    {"second-background", FV_OPTION_CURVE, "FILE",
     "channel 1's background, where --background is a curve", 0, 0, NULL, FV_GROUP_RECON},
};

static const char *lacking_background(const fv_plan *p)
{
    const bool second = fv_settings_given(p->settings, "second-background");
    if (!fv_has_second_channel(p->settings)) /* which is refused with a message of its own */
        return NULL;
    if (p->fixed_background && !second)
        return "channel 1's own background (--second-background FILE)";
    return second && !fv_settings_given(p->settings, "background")
               ? "channel 0's own background (--background FILE)"
               : NULL;
}

static fv_status check_company(const fv_settings *s, fv_error *e)
{
    const char *word = fv_settings_text(s, "output");
    const char *unequal = fv_settings_int(s, "register")    ? "register"
                          : fv_settings_int(s, "equalize")  ? "equalize"
                          : fv_settings_given(s, "refocus") ? "refocus"
                                                            : NULL;
    if (unequal)
        return fv_fail(e, FV_ERR_ARG,
                       "--output %s compares two channels, and --%s would change only one; drop it",
                       word, unequal);
    if (fv_settings_int(s, "output") == FV_OUTPUT_AXIS &&
        fv_choice_index("mean|max", fv_settings_text(s, "enface")) >= 0)
        return fv_fail(e, FV_ERR_ARG,
                       "--output axis is an angle that wraps round, so it has no --enface %s; take "
                       "one depth with --depth",
                       fv_settings_text(s, "enface"));
    return FV_OK;
}

static fv_status plan(const fv_plan *p, fv_form *form, fv_needs *needs, void *state, fv_error *e)
{
    polarisation *s = state;
    if (!fv_is_polarisation(fv_output_of(p)))
        return FV_OK;
    const size_t pixels = (size_t)form->lines * form->depth;
    FV_TRY(check_company(p->settings, e));
    FV_TRY(fv_plan_measuring(p, 0, lacking_background(p), form, needs, &s->h, e));
    s->v = s->h;
    needs->scratch_bytes *= 2;
    s->output = (int)fv_output_of(p) - FV_OUTPUT_RETARDANCE;
    s->planes = s->output == AXIS ? S1 : s->output == RETARDANCE ? COUNT : PLANES;
    s->sign = (float)fv_phase_sign(p);
    needs->second_channel = true;
    needs->scratch_bytes +=
        FV_TAKEN(fv_complex, pixels) + 2 * FV_TAKEN(float, pixels * s->planes) / needs->group + 1;
    return FV_OK;
}

static fv_status run(const void *state, fv_work *w, fv_error *e)
{
    polarisation s = *(const polarisation *)state;
    const int lines = w->out.frames * w->in.lines, columns = w->out.frames * w->out.lines;
    const size_t depth = (size_t)w->in.depth;
    FV_TRY(fv_start_measuring(w, &s.h, e));
    w->in.values = w->second;
    w->in.stripes = NULL;
    FV_TRY(fv_start_measuring(w, &s.v, e));
    w->in = s.h.pixels.in;
    s.stokes = FV_TAKE(&w->scratch, float, lines *depth *s.planes);
    s.sums = FV_TAKE(&w->scratch, float, columns *depth *s.planes);
    FV_TRY(FV_LAUNCH(w->device, fv_polarisation_stokes, &s, lines, e));
    FV_TRY(FV_LAUNCH(w->device, fv_polarisation_across, &s, columns, e));
    return FV_LAUNCH(w->device, fv_polarisation_line, &s, columns, e);
}

const fv_stage fv_polarisation_stage = {"polarisation", FV_OPTIONS(options), sizeof(polarisation),
                                        plan, run};

#endif
