#include "support/scene.h"

#include "core/shape.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t frame_samples(const scene *s)
{
    return fv_frame_bytes(&s->shape) / fv_type_bytes(s->shape.type);
}

double *scene_line(const scene *s, int frame, int line)
{
    return s->values + frame * frame_samples(s) +
           (size_t)(s->shape.background_lines + line) * s->shape.samples;
}

void scene_store(scene *s)
{
    const size_t count = s->frames * frame_samples(s);
    for (size_t i = 0; i < count; i++) {
        const double v = s->values[i];
        switch (s->shape.type) {
        case FV_U8:
            ((uint8_t *)s->raw)[i] = (uint8_t)lround(v);
            break;
        case FV_U16:
            ((uint16_t *)s->raw)[i] = (uint16_t)lround(v);
            break;
        case FV_I16:
            ((int16_t *)s->raw)[i] = (int16_t)lround(v);
            break;
        case FV_U32:
            ((uint32_t *)s->raw)[i] = (uint32_t)llround(v);
            break;
        case FV_I32:
            ((int32_t *)s->raw)[i] = (int32_t)llround(v);
            break;
        case FV_F32:
            ((float *)s->raw)[i] = (float)v;
            break;
        default:
            ((double *)s->raw)[i] = v;
        }
    }
    fv_samples_to_double(s->raw, s->shape.type, count, s->values);
}

/* Each frame has a source of its own strength, so that a mean of the wrong frame shows. */
static void simulate(scene *s, const double *chirp, double contrast)
{
    /* Near the top of each type, and across zero for the signed ones. */
    static const double peaks[] = {200, 50000, 40000, 3.2e9, 2.6e9, 3e-3, 1e12};
    const int n = s->shape.samples;
    const double peak = peaks[s->shape.type];
    const double offset = s->shape.type == FV_I16 || s->shape.type == FV_I32 ? -0.6 * peak : 0;
    uint64_t seed = (uint64_t)n * 31 + (uint64_t)s->shape.lines;
    for (int i = 0; i < n; i++)
        s->source[i] = offset + peak * (0.25 + 0.75 * exp(-pow(4.0 * i / n - 2, 2)));
    for (int frame = 0; frame < s->frames; frame++)
        for (int line = -s->shape.background_lines; line < s->shape.lines; line++) {
            const double depth = 0.4 * random_uniform(&seed), phase = 6.3 * random_uniform(&seed);
            for (int i = 0; i < n; i++) {
                const double fringe = line < 0 ? 0 : cos(6.283 * depth * chirp[i] + phase);
                const double noise = 0.6 * (random_uniform(&seed) - 0.5);
                scene_line(s, frame, line)[i] =
                    s->source[i] + peak * contrast * (fringe + noise + 0.1 * (frame % 3));
            }
        }
    scene_store(s);
}

scene scene_create(const char *engine, fv_shape shape, int frames, double contrast)
{
    const size_t n = (size_t)shape.samples;
    scene s = {.shape = shape, .frames = frames};
    s.values = allocate(frames * frame_samples(&s), sizeof(double));
    s.raw = allocate(frames, fv_frame_bytes(&shape));
    s.source = allocate(n, sizeof(double));
    s.positions = allocate(n, sizeof(double));
    double *chirp = allocate(n, sizeof(double));
    for (size_t i = 0; i < n; i++)
        chirp[i] = (double)i * (1.17 - 0.17 * (double)i / (double)(n - 1));
    simulate(&s, chirp, contrast);
    reference_positions(chirp, shape.samples, s.positions);
    s.model = (reference){.samples = shape.samples,
                          .lines = shape.lines,
                          .background_lines = shape.background_lines,
                          .fft_size = shape.samples,
                          .background = "file",
                          .background_curve = s.source,
                          .rolling_width = 65,
                          .positions = s.positions,
                          .interpolation = "cubic",
                          .window = "hann",
                          .center = 0.5,
                          .width = 1,
                          .d2 = 4.5,
                          .d3 = -1.5};
    s.settings = strcmp(engine, "cpu") == 0 ? settings_from("backend=cpu threads=3")
                                            : settings_from("backend=cuda fft=%s", engine);
    scene_set(&s, "dispersion", "4.5,-1.5");
    assert_ok(fv_settings_set_curve(s.settings, "chirp", chirp, n, &e));
    assert_ok(fv_settings_set_curve(s.settings, "background", s.source, n, &e));
    free(chirp);
    return s;
}

void scene_destroy(scene *s)
{
    free(s->values);
    free(s->raw);
    free(s->source);
    free(s->positions);
    fv_settings_destroy(s->settings);
}

void scene_set(scene *s, const char *key, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    assert_ok(fv_settings_set(s->settings, key, text, &e));
}

void scene_background(scene *s, const char *word)
{
    s->model.background = word;
    scene_set(s, "background", "%s", word);
}

void scene_pad(scene *s, int fft_size)
{
    s->model.fft_size = fft_size;
    scene_set(s, "fft-size", "%d", fft_size);
}

double complex *scene_reference(const scene *s)
{
    const size_t pixels = (size_t)s->shape.lines * (size_t)(s->model.fft_size / 2);
    double complex *z = allocate(s->frames * pixels, sizeof *z);
    for (int frame = 0; frame < s->frames; frame++)
        reference_frame(&s->model, s->values + frame * frame_samples(s), z + frame * pixels);
    return z;
}

float *scene_reconstruct(const scene *s, fv_order order, fv_image_info *info)
{
    fv_recon *r;
    assert_ok(fv_recon_create(&s->shape, s->settings, &r, &e));
    *info = *fv_recon_image_info(r);
    const int images = s->frames / info->frames_per_image;
    const fv_job job = {
        .raw = s->raw, .image = allocate(images, info->bytes), .images = images, .order = order};
    memset(job.image, 0xff, images * info->bytes);
    assert_ok(fv_recon_process(r, &job, &e));
    if (fv_settings_given(s->settings, "fft"))
        assert_string_equal(fv_recon_fft(r), fv_settings_text(s->settings, "fft"));
    fv_recon_destroy(r);
    return job.image;
}

static double relative_error(const scene *s, const double complex *z, fv_order order)
{
    fv_image_info info;
    float *image = scene_reconstruct(s, order, &info);
    const size_t lines = (size_t)s->shape.lines, depth = (size_t)s->model.fft_size / 2;
    assert_int_equal(info.bytes, lines * depth * sizeof(float));
    double miss = 0, energy = 0;
    for (size_t i = 0; i < s->frames * lines * depth; i++) {
        const size_t frame = i / depth / lines, line = i / depth % lines;
        const float db =
            image[order == FV_ORDER_LINES ? i : (frame * depth + i % depth) * lines + line];
        if (!isfinite(cabs(z[i]))) {
            assert_false(isfinite(db));
            continue;
        }
        miss += pow(pow(10, db / 20.0) - fmax(cabs(z[i]), 1e-10), 2);
        energy += pow(cabs(z[i]), 2);
    }
    free(image);
    return sqrt(miss / energy);
}

void scene_check(scene *s)
{
    double complex *z = scene_reference(s);
    const double by_lines = relative_error(s, z, FV_ORDER_LINES);
    const double by_rows = relative_error(s, z, FV_ORDER_ROWS);
    if (!(by_lines <= 1e-4 && by_rows <= 1e-4))
        fail_msg("errors %g and %g: %d lines of %d %s, FFT %d, %s, %s, %s", by_lines, by_rows,
                 s->shape.lines, s->shape.samples, fv_type_name(s->shape.type), s->model.fft_size,
                 s->model.background, s->model.interpolation, s->model.window);
    free(z);
    scene_destroy(s);
}
