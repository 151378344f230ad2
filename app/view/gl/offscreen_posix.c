/* A context on an EGL device, which needs no display. EGL is loaded when
 * it is needed, since a manylinux wheel may neither link it nor hold it. */
#include "view/gl/offscreen.h"

#include "core/error.h"
#include "core/platform.h"

#define EGL_NO_X11
#define EGL_EGLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdlib.h>

#define MAX_DEVICES 64

struct offscreen {
    PFNEGLGETPROCADDRESSPROC find;
    EGLDisplay display;
    EGLContext context;
};

/* EGL 1.5 gives its core functions by name, as it does those of extensions. */
#define EGL(o, name) ((__typeof__(&(name)))(o)->find(#name))

static void disconnect(offscreen *o)
{
    if (o->context) {
        EGL(o, eglMakeCurrent)(o->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        EGL(o, eglDestroyContext)(o->display, o->context);
    }
    if (o->display)
        EGL(o, eglTerminate)(o->display);
    o->context = EGL_NO_CONTEXT;
    o->display = EGL_NO_DISPLAY;
}

void offscreen_destroy(offscreen *o)
{
    if (!o)
        return;
    disconnect(o);
    if (o->find)
        EGL(o, eglReleaseThread)();
    free(o);
}

static bool connect(offscreen *o, EGLDeviceEXT device)
{
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION,
                                     3,
                                     EGL_CONTEXT_MINOR_VERSION,
                                     3,
                                     EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                     EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                                     EGL_NONE};
    o->display = EGL(o, eglGetPlatformDisplay)(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (o->display && EGL(o, eglInitialize)(o->display, NULL, NULL) &&
        EGL(o, eglBindAPI)(EGL_OPENGL_API))
        o->context =
            EGL(o, eglCreateContext)(o->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    if (o->context &&
        EGL(o, eglMakeCurrent)(o->display, EGL_NO_SURFACE, EGL_NO_SURFACE, o->context))
        return true;
    disconnect(o);
    return false;
}

/* EGL numbers its devices in an order of its own. */
static EGLDeviceEXT first_cuda_device(const offscreen *o, const EGLDeviceEXT *devices, int count)
{
    const PFNEGLQUERYDEVICEATTRIBEXTPROC query = EGL(o, eglQueryDeviceAttribEXT);
    EGLAttrib number;
    for (int i = 0; query && i < count; i++)
        if (query(devices[i], EGL_CUDA_DEVICE_NV, &number) && number == 0)
            return devices[i];
    return EGL_NO_DEVICE_EXT;
}

static bool connect_to_any(offscreen *o, bool prefer_cuda)
{
    const PFNEGLQUERYDEVICESEXTPROC list = EGL(o, eglQueryDevicesEXT);
    EGLDeviceEXT devices[MAX_DEVICES];
    EGLint count = 0;
    if (!list || !list(MAX_DEVICES, devices, &count))
        return false;
    EGLDeviceEXT preferred = prefer_cuda ? first_cuda_device(o, devices, count) : EGL_NO_DEVICE_EXT;
    bool connected = preferred && connect(o, preferred);
    for (int i = 0; i < count && !connected; i++)
        connected = connect(o, devices[i]);
    return connected;
}

fv_status offscreen_create(bool prefer_cuda, offscreen **out, fv_error *e)
{
    offscreen *o = calloc(1, sizeof *o);
    if (!o)
        return fv_fail_memory(e);
    *out = o;
    void *library = fv_library_open("libEGL.so.1");
    if (!library || !fv_library_find(library, "eglGetProcAddress", &o->find))
        return fv_fail(e, FV_ERR_UNAVAILABLE,
                       "libEGL.so.1 is not found; install it (libegl1 on Debian and Ubuntu), or "
                       "use fringeview export");
    if (!connect_to_any(o, prefer_cuda))
        return fv_fail(e, FV_ERR_UNAVAILABLE,
                       "EGL has no device with OpenGL 3.3; install the GPU's driver, or Mesa "
                       "(libegl-mesa0 and libgl1-mesa-dri), or use fringeview export");
    return FV_OK;
}
