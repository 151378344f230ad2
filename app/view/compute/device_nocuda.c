#include "view/compute/compute.h"

fv_status compute_create_cuda(int number, compute **out, fv_error *e)
{
    (void)out;
    return fv_cuda_select(number, &(fv_device_info){0}, e); /* which says why not */
}
