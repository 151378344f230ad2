#include "view/compute/compute.h"

#include "core/error.h"

#include <stdlib.h>

static fv_status transform_line(int samples, fv_settings *settings, float *memory, fv_error *e)
{
    FV_TRY(fv_settings_set(settings, "backend", "cuda", e));
    fv_recon *recon;
    FV_TRY(fv_recon_create(&(fv_shape){samples, 1, 0, FV_F32}, settings, &recon, e));
    const fv_status status =
        fv_recon_process(recon, &(fv_job){memory, memory + samples, 1, .on_screen = true}, e);
    fv_recon_destroy(recon);
    return status;
}

fv_status compute_try_cuda(int device, int samples, fv_error *e)
{
    FV_TRY(fv_cuda_select(device, &(fv_device_info){0}, e));
    fv_settings *settings;
    FV_TRY(fv_settings_create(&settings, e));
    float *memory = calloc(2 * (size_t)samples, sizeof *memory);
    const fv_status status =
        memory ? transform_line(samples, settings, memory, e) : fv_fail_memory(e);
    free(memory);
    fv_settings_destroy(settings);
    return status;
}
