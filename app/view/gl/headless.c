/* A context on an EGL device, which needs no display. It draws into a target. */
#include "view/gl/surface.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdlib.h>

#define MAX_DEVICES 64

typedef struct headless {
    surface base;
    EGLDisplay display;
    EGLContext context;
    target screen;
    int width, height;
} headless;

static void disconnect(headless *h)
{
    if (h->context) {
        eglMakeCurrent(h->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        eglDestroyContext(h->display, h->context);
    }
    if (h->display)
        eglTerminate(h->display);
    h->context = EGL_NO_CONTEXT;
    h->display = EGL_NO_DISPLAY;
}

static void destroy(surface *s)
{
    disconnect((headless *)s);
    eglReleaseThread();
    free(s);
}

static void wait(surface *s, double timeout_s)
{
    mailbox_wait(s->params.mailbox, timeout_s);
}

static void resize(surface *s, int width, int height)
{
    headless *h = (headless *)s;
    h->width = width;
    h->height = height;
    s->params.handle(s->params.user,
                     &(event){.kind = EVENT_RESIZE, .x = width, .y = height, .density = 1});
}

static void entitle(surface *s, const char *title)
{
    (void)s, (void)title;
}

static fv_status bind(surface *s, fv_error *e)
{
    headless *h = (headless *)s;
    return target_bind(&h->screen, h->width, h->height, e);
}

static void present(surface *s)
{
    (void)s;
    glFinish();
}

static const surface_ops ops = {destroy, wait, resize, entitle, bind, present};

static bool connect(headless *h, EGLDeviceEXT device)
{
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION,
                                     3,
                                     EGL_CONTEXT_MINOR_VERSION,
                                     3,
                                     EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                     EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                                     EGL_NONE};
    h->display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (h->display && eglInitialize(h->display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API))
        h->context = eglCreateContext(h->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    if (h->context && eglMakeCurrent(h->display, EGL_NO_SURFACE, EGL_NO_SURFACE, h->context))
        return true;
    disconnect(h);
    return false;
}

/* EGL numbers its devices in an order of its own. */
static EGLDeviceEXT first_cuda_device(const EGLDeviceEXT *devices, int count)
{
    const PFNEGLQUERYDEVICEATTRIBEXTPROC query =
        (PFNEGLQUERYDEVICEATTRIBEXTPROC)eglGetProcAddress("eglQueryDeviceAttribEXT");
    EGLAttrib number;
    for (int i = 0; query && i < count; i++)
        if (query(devices[i], EGL_CUDA_DEVICE_NV, &number) && number == 0)
            return devices[i];
    return EGL_NO_DEVICE_EXT;
}

static bool connect_to_any(headless *h, bool prefer_cuda)
{
    const PFNEGLQUERYDEVICESEXTPROC list =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[MAX_DEVICES];
    EGLint count = 0;
    if (!list || !list(MAX_DEVICES, devices, &count))
        return false;
    EGLDeviceEXT preferred = prefer_cuda ? first_cuda_device(devices, count) : EGL_NO_DEVICE_EXT;
    bool connected = preferred && connect(h, preferred);
    for (int i = 0; i < count && !connected; i++)
        connected = connect(h, devices[i]);
    return connected;
}

fv_status headless_create(const surface_params *params, surface **out, fv_error *e)
{
    headless *h = calloc(1, sizeof *h);
    if (!h)
        return fv_fail_memory(e);
    h->base = (surface){&ops, *params};
    *out = &h->base;
    if (!connect_to_any(h, params->prefer_cuda))
        return fv_fail(e, FV_ERR_UNAVAILABLE,
                       "EGL has no device with OpenGL 3.3; install the GPU's driver, or Mesa "
                       "(libegl-mesa0 and libgl1-mesa-dri), or use fringeview export");
    resize(&h->base, params->width, params->height);
    return FV_OK;
}
