/* Seeded raw frames with their reference result, for the reconstruction's tests. */
#ifndef FV_TESTS_SCENE_H
#define FV_TESTS_SCENE_H

#include "support/check.h"
#include "support/reference.h"

typedef struct scene {
    fv_shape shape;
    int frames;
    double *values; /* of every sample; scene_store rounds them to the type */
    void *raw;
    double *source, *positions;
    reference model; /* a test changes this and `settings` alike */
    fv_settings *settings;
} scene;

/* Reflectors at seeded depths with a `contrast` of the source, and noise. The settings are `engine`
 * (cpu, cufft or fused), a curved chirp, some dispersion and the source as the background. */
scene scene_create(const char *engine, fv_shape shape, int frames, double contrast);
void scene_destroy(scene *s);

double *scene_line(const scene *s, int frame, int line);
void scene_store(scene *s);

void scene_set(scene *s, const char *key, const char *format, ...) FV_PRINTF(3, 4);
void scene_background(scene *s, const char *word);
void scene_pad(scene *s, int fft_size);

/* The caller frees both. The first is (frames, lines, depth). */
double complex *scene_reference(const scene *s);
float *scene_reconstruct(const scene *s, fv_order order, fv_image_info *info);

/* Asserts that the relative RMS error of |Z| is at most 1e-4, in both orders, and that the lines
 * that are not finite are the reference's. Then destroys the scene. */
void scene_check(scene *s);

#endif
