/* Large jobs, which a back end cuts into parts, must equal their frames done one at a time. */
#include "support/scene.h"

#include <stdlib.h>
#include <string.h>

#if FV_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { KINDS = 3 }; /* of frame, which a job repeats */

typedef struct trial {
    scene s;
    fv_image_info info;
    float *want; /* the image of each kind */
    size_t raw_bytes;
    fv_recon *recon;
    fv_job job;
} trial;

static trial trial_create(const char *engine, fv_shape shape, int frames, fv_order order)
{
    trial t = {.s = scene_create(engine, shape, KINDS, 0.1)};
    scene_background(&t.s, "mean");
    t.want = scene_reconstruct(&t.s, order, &t.info);
    const size_t frame_bytes = fv_frame_bytes(&shape);
    t.raw_bytes = frames * frame_bytes;
    char *raw = allocate(frames, frame_bytes);
    for (int frame = 0; frame < frames; frame++)
        memcpy(raw + frame * frame_bytes, (char *)t.s.raw + frame % KINDS * frame_bytes,
               frame_bytes);
    t.job = (fv_job){
        .raw = raw, .image = allocate(frames, t.info.bytes), .images = frames, .order = order};
    assert_ok(fv_recon_create(&shape, t.s.settings, &t.recon, &e));
    return t;
}

static void trial_check(trial *t)
{
    const size_t pixels = t->info.bytes / sizeof(float);
    size_t wrong = 0;
    for (int64_t frame = 0; frame < t->job.images; frame++)
        for (size_t i = 0; i < pixels; i++) {
            const float miss =
                t->job.image[frame * pixels + i] - t->want[frame % KINDS * pixels + i];
            /* cuFFT may factorise otherwise for another batch, which shows in the faintest bins. */
            wrong += !(miss * miss <= 1e-4F || t->want[frame % KINDS * pixels + i] < 0);
        }
    assert_int_equal(wrong, 0);
    free((void *)t->job.raw);
    free(t->job.image);
    free(t->want);
    fv_recon_destroy(t->recon);
    scene_destroy(&t->s);
}

static void many_frames_from_the_host(void **engine)
{
    const int frames = strcmp(*engine, "cpu") == 0 ? 20 : 250;
    trial t = trial_create(*engine, (fv_shape){1024, 201, 2, FV_U16}, frames, FV_ORDER_ROWS);
    assert_ok(fv_recon_process(t.recon, &t.job, &e));
    trial_check(&t);
}

#if FV_HAVE_CUDA
/* Two jobs on two streams, from a pointer that is aligned to one sample only. */
static void run_on_device(trial *t, size_t misalignment)
{
    const size_t image_bytes = t->job.images * t->info.bytes;
    char *d_raw;
    float *d_image;
    cudaStream_t streams[2];
    assert_int_equal(cudaMalloc((void **)&d_raw, t->raw_bytes + misalignment), 0);
    assert_int_equal(cudaMalloc((void **)&d_image, image_bytes), 0);
    assert_int_equal(cudaMemcpy(d_raw + misalignment, t->job.raw, t->raw_bytes, cudaMemcpyDefault),
                     0);
    assert_int_equal(cudaDeviceSynchronize(), 0);
    const int64_t most = t->job.images - 2;
    for (int i = 0; i < 2; i++) {
        assert_int_equal(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking), 0);
        const fv_job job = {.raw = d_raw + misalignment + i * most * fv_frame_bytes(&t->s.shape),
                            .image = d_image + i * most * (t->info.bytes / sizeof(float)),
                            .images = i ? 2 : most,
                            .order = t->job.order,
                            .raw_on_device = true,
                            .image_on_device = true,
                            .stream = streams[i]};
        assert_ok(fv_recon_process(t->recon, &job, &e));
    }
    assert_int_equal(cudaStreamSynchronize(streams[1]), 0);
    assert_int_equal(cudaMemcpy(t->job.image, d_image, image_bytes, cudaMemcpyDefault), 0);
    cudaStreamDestroy(streams[0]);
    cudaStreamDestroy(streams[1]);
    cudaFree(d_raw);
    cudaFree(d_image);
}

static void many_frames_on_the_device(void **engine)
{
    for (int samples = 512, turn = 0; samples <= 4096; samples *= 2, turn++) {
        const fv_shape shape = {samples, 201, 2, turn % 2 ? FV_U16 : FV_F32};
        trial t = trial_create(*engine, shape, 170 * 1024 / samples, (fv_order)(turn % 2));
        run_on_device(&t, turn < 2 ? fv_type_bytes(shape.type) : 0);
        trial_check(&t);
    }
}
#endif

/* On the GPU, the transform of this one frame does not fit the memory set aside for it. */
static void a_frame_padded_to_the_limit(void **engine)
{
    if (strcmp(*engine, "fused") == 0)
        skip();
    scene s =
        scene_create(*engine, (fv_shape){64, strcmp(*engine, "cpu") ? 131 : 2, 0, FV_I32}, 1, 0.1);
    fv_image_info info;
    float *plain = scene_reconstruct(&s, FV_ORDER_LINES, &info);
    scene_pad(&s, FV_MAX_FFT_SIZE);
    float *padded = scene_reconstruct(&s, FV_ORDER_LINES, &info);
    for (size_t i = 0; i < (size_t)s.shape.lines * 32; i++)
        assert_near(padded[i * (FV_MAX_FFT_SIZE / 64)], plain[i], 0.02);
    free(plain);
    free(padded);
    scene_destroy(&s);
}

int main(int argc, char **argv)
{
    if (argc < 2 || backend_is_missing(argv[1]))
        return SKIP_EXIT_CODE;
    const struct CMUnitTest anywhere[] = {
        cmocka_unit_test_prestate(many_frames_from_the_host, argv[1]),
        cmocka_unit_test_prestate(a_frame_padded_to_the_limit, argv[1]),
    };
    int failed = cmocka_run_group_tests(anywhere, NULL, NULL);
#if FV_HAVE_CUDA
    const struct CMUnitTest on_gpu[] = {
        cmocka_unit_test_prestate(many_frames_on_the_device, argv[1])};
    if (strcmp(argv[1], "cpu") != 0)
        failed += cmocka_run_group_tests(on_gpu, NULL, NULL);
#endif
    return failed;
}
