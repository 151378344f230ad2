#include "view/gl/sharing.h"

#include "core/error.h"

static fv_status refuse(fv_error *e)
{
    return fv_fail(e, FV_ERR_UNAVAILABLE, "this build has no CUDA");
}

fv_status sharing_device(int *device, fv_error *e)
{
    *device = 0;
    return refuse(e);
}

fv_status sharing_create(unsigned buffer, sharing **out, fv_error *e)
{
    (void)buffer;
    *out = NULL;
    return refuse(e);
}

void sharing_destroy(sharing *s)
{
    (void)s;
}

fv_status sharing_map(sharing *s, void *stream, float **d_pixels, fv_error *e)
{
    (void)s, (void)stream;
    *d_pixels = NULL;
    return refuse(e);
}

fv_status sharing_unmap(sharing *s, void *stream, fv_error *e)
{
    (void)s, (void)stream;
    return refuse(e);
}
