#include "view/stage.h"

#include "core/platform.h"

#include <stdlib.h>
#include <string.h>

typedef struct driver {
    int samples;
    bool tried;
    fv_status status;
    fv_error problem;
} driver;

/* Starting CUDA takes as long as starting GL, so another thread does it meanwhile. With several
 * devices it stops short of a context, since only GL can tell which of them is the right one. */
static void start_driver(void *user)
{
    driver *d = user;
    fv_cuda_info info;
    d->status = fv_cuda_query(&info, &d->problem);
    d->tried = d->status == FV_OK && info.devices == 1;
    if (d->tried)
        d->status = compute_try_cuda(0, d->samples, &d->problem);
}

static fv_status start_surface(stage *s, surface_params params, driver *cuda, fv_error *e)
{
    fv_thread *thread = NULL;
    params.prefer_cuda = cuda != NULL;
    if (cuda)
        FV_TRY(fv_thread_start(start_driver, cuda, &thread, e));
    const fv_status status = surface_create(&params, &s->surface, e);
    fv_thread_join(thread);
    return status;
}

static fv_status use_cpu(stage *s, const fv_settings *settings, fv_error *e)
{
    const int threads = (int)fv_settings_number(settings, "threads");
    FV_TRY(compute_create_cpu(threads ? threads : fv_cpu_count(), &s->compute, e));
    return pixel_buffer_create(&s->pixels, s->compute, e);
}

static fv_status do_without_sharing(stage *s, interop wanted, const char *failure, fv_error *e)
{
    fv_error why;
    sharing_explain(gl_text(GL_VENDOR), gl_text(GL_RENDERER), getenv("WSL_DISTRO_NAME") != NULL,
                    failure, &why);
    if (wanted == INTEROP_ON)
        return fv_fail(e, FV_ERR_UNAVAILABLE, "CUDA cannot share with OpenGL: %s", why.message);
    mailbox_post(s->mailbox, TONE_PLAIN, "copying each picture through the host, since %s",
                 why.message);
    return FV_OK;
}

static fv_status use_cuda(stage *s, const driver *cuda, interop wanted, fv_error *e)
{
    fv_error failure;
    int device = 0;
    const bool on_gl_device = sharing_device(&device, &failure) == FV_OK;
    device = on_gl_device ? device : 0;
    if (!cuda->tried)
        FV_TRY(compute_try_cuda(device, cuda->samples, e));
    FV_TRY(compute_create_cuda(device, &s->compute, e));
    FV_TRY(pixel_buffer_create(&s->pixels, s->compute, e));
    if (wanted == INTEROP_OFF)
        return FV_OK;
    if (on_gl_device && pixel_buffer_share(&s->pixels, &failure) == FV_OK)
        return FV_OK;
    return do_without_sharing(s, wanted, failure.message, e);
}

fv_status stage_create(stage *s, const surface_params *params, const fv_settings *settings,
                       interop wanted, int samples, fv_error *e)
{
    s->mailbox = params->mailbox;
    const char *backend = fv_settings_text(settings, "backend");
    const bool cpu_named = strcmp(backend, "cpu") == 0;
    const bool cuda_named = strcmp(backend, "cuda") == 0 || wanted == INTEROP_ON ||
                            strcmp(fv_settings_text(settings, "fft"), "auto") != 0;
    if (cpu_named && wanted == INTEROP_ON)
        return fv_fail(e, FV_ERR_ARG, "--interop on needs CUDA; drop it or --backend cpu");

    driver cuda = {samples};
    FV_TRY(start_surface(s, *params, cpu_named ? NULL : &cuda, e));
    if (cpu_named)
        return use_cpu(s, settings, e);
    if (cuda.status == FV_OK)
        cuda.status = use_cuda(s, &cuda, wanted, &cuda.problem);
    if (cuda.status == FV_OK)
        return FV_OK;
    if (cuda_named || s->compute)
        return fv_fail(e, cuda.status, "%s", cuda.problem.message);
    mailbox_post(s->mailbox, TONE_PLAIN, "using the CPU. %s", cuda.problem.message);
    return use_cpu(s, settings, e);
}

void stage_release(stage *s)
{
    pixel_buffer_release(&s->pixels);
    if (s->compute)
        s->compute->ops->destroy(s->compute);
    if (s->surface)
        s->surface->ops->destroy(s->surface);
    *s = (stage){0};
}
