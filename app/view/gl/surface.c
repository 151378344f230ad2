#include "view/gl/surface.h"

#ifdef __SANITIZE_ADDRESS__
#include <dlfcn.h>

/* Mesa keeps a few tables for good. Were it unloaded with the context, they would count as leaks.
 */
__attribute__((visibility("default"))) int dlclose(void *handle)
{
    (void)handle;
    return 0;
}
#endif

static fv_status load_functions(fv_error *e)
{
    /* A GLEW built for GLX complains under EGL and Wayland, but has loaded GL by then. */
    const GLenum result = glewInit();
    if (result != GLEW_OK && result != GLEW_ERROR_NO_GLX_DISPLAY)
        return fv_fail(e, FV_ERR_UNAVAILABLE,
                       "GLEW cannot load OpenGL (%s); reinstall the graphics driver",
                       glewGetErrorString(result));
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    return gl_check("start", e);
}

fv_status surface_create(const surface_params *params, surface **out, fv_error *e)
{
    *out = NULL;
    surface *s = NULL;
    fv_status status =
        params->headless ? headless_create(params, &s, e) : window_create(params, &s, e);
    if (status == FV_OK)
        status = load_functions(e);
    if (status == FV_OK)
        *out = s;
    else if (s)
        s->ops->destroy(s);
    return status;
}
