#include "device/cufft_library.h"

#include <cufft.h>

#define QUOTED(number) #number
#define TEXT_OF(macro) QUOTED(macro)

#ifdef _WIN32
#define FILE_NAME "cufft64_" TEXT_OF(CUFFT_VER_MAJOR) ".dll"
#define IN_TOOLKIT "/bin/"
#define IN_WHEEL "/../nvidia/cufft/bin/"
#else
#define FILE_NAME "libcufft.so." TEXT_OF(CUFFT_VER_MAJOR)
#define IN_TOOLKIT "/lib64/"
#define IN_WHEEL (CUFFT_VER_MAJOR == 11 ? "/../nvidia/cufft/lib/" : "/../nvidia/cu13/lib/")
#endif

/* The extra brings the cuFFT of the ready-made wheels. Only on Linux may a build have another. */
#if defined(_WIN32) || CUFFT_VER_MAJOR > 11
#define REQUIREMENT "\"fringeview[cuda]\""
#else
#define REQUIREMENT "nvidia-cufft-cu12"
#endif

static bool load(fv_cufft_library *c, const char *folder, const char *below, const char *origin)
{
    cufftResult (*property)(libraryPropertyType, int *);
    snprintf(c->path, sizeof c->path, "%s%s" FILE_NAME, folder, below);
    c->origin = origin;
    c->handle = fv_library_open(c->path);
    if (!c->handle || !fv_library_find(c->handle, "cufftGetProperty", &property))
        return false;
    property(MAJOR_VERSION, &c->version[0]);
    property(MINOR_VERSION, &c->version[1]);
    property(PATCH_LEVEL, &c->version[2]);
    return true;
}

static bool program_folder(char out[FV_PATH_MAX])
{
    if (!fv_program_path(out))
        return false;
    out[fv_path_name(out) - out] = '\0';
    return true;
}

/* What was put there for this installation comes before what the whole machine has. */
fv_status fv_cufft_load(fv_cufft_library *out, fv_error *e)
{
    char folder[FV_PATH_MAX];
    *out = (fv_cufft_library){0};
    if ((program_folder(folder) && load(out, folder, "", "beside the program")) ||
        (fv_module_folder(folder) && (load(out, folder, "/", "beside the library") ||
                                      load(out, folder, IN_WHEEL, "from NVIDIA's wheel"))) ||
        load(out, "", "", "from the system's search path") ||
        (fv_environment("CUDA_PATH", folder) && load(out, folder, IN_TOOLKIT, "from the toolkit")))
        return FV_OK;
#ifndef _WIN32
    if (load(out, FV_CUDA_LIBRARY_FOLDER, "/", "from the toolkit") ||
        load(out, "/usr/local/cuda", IN_TOOLKIT, "from the toolkit"))
        return FV_OK;
#endif
    return fv_fail(e, FV_ERR_UNAVAILABLE,
                   "CUDA is not available: " FILE_NAME " is not found; install the toolkit of "
                   "CUDA %d, or copy that file beside the program, or for the Python package run: "
                   "pip install " REQUIREMENT,
                   CUFFT_VER_MAJOR + 1);
}
