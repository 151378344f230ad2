#include "device/cufft_library.h"

fv_status fv_cufft_load(fv_cufft_library *out, fv_error *e)
{
    (void)out;
    return fv_cuda_query(&(fv_cuda_info){0}, e);
}
