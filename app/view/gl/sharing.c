#include "view/gl/sharing.h"

#include "view/gl/gl.h"

#include <string.h>

void sharing_explain(const char *vendor, const char *renderer, bool in_wsl, const char *failure,
                     fv_error *out)
{
    const char *prime = "__NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia";
    if (in_wsl || strstr(renderer, "D3D12"))
        fv_describe(out, "WSL cannot share buffers between CUDA and OpenGL; only Linux itself can");
    else if (gl_is_software(renderer))
        fv_describe(out,
                    "OpenGL runs in software (%s); install NVIDIA's OpenGL libraries (in a "
                    "container, NVIDIA_DRIVER_CAPABILITIES=all) and set %s",
                    renderer, prime);
    else if (!strstr(vendor, "NVIDIA"))
        fv_describe(out, "OpenGL runs on another GPU (%s); set %s", renderer, prime);
    else
        fv_describe(out,
                    "%s; check that CUDA_VISIBLE_DEVICES includes the GPU that drives the "
                    "display (%s)",
                    failure, renderer);
}
