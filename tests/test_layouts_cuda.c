/* The fused kernel as cards with less shared memory run it, and with one block, so that each group
 * of threads goes through many tiles and frames. */
#include "kernels/kernels.h"
#include "support/scene.h"

#include <math.h>
#include <stdlib.h>

static void *on_device(const void *from, size_t bytes)
{
    void *d_memory;
    assert_int_equal(cudaMalloc(&d_memory, bytes), 0);
    if (from)
        assert_int_equal(cudaMemcpy(d_memory, from, bytes, cudaMemcpyHostToDevice), 0);
    return d_memory;
}

static void *table_on_device(const scene *s, const fv_fused_launch *launch)
{
    fv_tables *tables;
    assert_ok(fv_tables_create(s->shape.samples, s->settings, &tables, &e));
    void *table = allocate(1, launch->table_bytes);
    fv_fused_fill_table(launch, tables, table);
    void *d_table = on_device(table, launch->table_bytes);
    free(table);
    fv_tables_destroy(tables);
    return d_table;
}

static double error_of(const scene *s, const double complex *want, const fv_fused_launch *launch)
{
    const int samples = s->shape.samples;
    const size_t pixels = (size_t)s->frames * s->shape.lines * (samples / 2);
    const size_t stride = 2 * fv_background_pitch(samples);
    void *d_raw = on_device(s->raw, s->frames * fv_frame_bytes(&s->shape));
    void *d_means = on_device(NULL, s->frames * stride * sizeof(float));
    const fv_gpu_lines in = {.d_raw = d_raw,
                             .type = s->shape.type,
                             .samples = samples,
                             .lines = s->shape.lines,
                             .frames = s->frames,
                             .frame_stride = (size_t)samples * s->shape.lines,
                             .d_background = d_means,
                             .background_stride = stride};
    void *d_scratch = on_device(NULL, fv_mean_scratch_bytes(&in));
    void *d_table = table_on_device(s, launch);
    float complex *got = allocate(pixels, sizeof *got);
    void *d_out = on_device(got, pixels * sizeof *got);
    assert_int_equal(fv_mean(&in, d_scratch, d_means, NULL), 0);
    assert_int_equal(fv_fused(launch, &in, d_table, false, d_out, NULL), 0);
    assert_int_equal(cudaMemcpy(got, d_out, pixels * sizeof *got, cudaMemcpyDeviceToHost), 0);

    double miss = 0, energy = 0;
    for (size_t i = 0; i < pixels; i++) {
        miss += pow(cabs(got[i] - want[i]), 2);
        energy += pow(cabs(want[i]), 2);
    }
    void *d_all[] = {d_raw, d_means, d_scratch, d_table, d_out};
    for (size_t i = 0; i < FV_COUNT(d_all); i++)
        cudaFree(d_all[i]);
    free(got);
    return sqrt(miss / energy);
}

static void every_layout_matches_the_reference(void **state)
{
    (void)state;
    const size_t kib[] = {64, 99, 163, 227};
    const fv_type types[] = {FV_U16, FV_I16, FV_F32};
    for (int size = 512; size <= 4096; size *= 2) {
        for (size_t t = 0; t < FV_COUNT(types); t++) {
            scene s =
                scene_create("fused", (fv_shape){size, 11, 0, types[t]}, 8192 / size + 1, 0.1);
            scene_background(&s, "mean");
            scene_store(&s);
            double complex *want = scene_reference(&s);
            for (size_t i = 0; i < FV_COUNT(kib); i++) {
                fv_fused_launch launch;
                assert_int_equal(fv_fused_plan(size, kib[i] << 10, &launch), 0);
                launch.blocks = 1;
                if (launch.groups)
                    assert_at_most(error_of(&s, want, &launch), 1e-4);
                else
                    assert_int_equal(size, 4096);
            }
            free(want);
            scene_destroy(&s);
        }
    }
}

int main(void)
{
    if (backend_is_missing("cuda"))
        return SKIP_EXIT_CODE;
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_layout_matches_the_reference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
