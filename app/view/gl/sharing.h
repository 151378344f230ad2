/* A GL buffer that CUDA writes into. */
#ifndef FV_VIEW_GL_SHARING_H
#define FV_VIEW_GL_SHARING_H

#include "fringeview.h"

typedef struct cudaGraphicsResource sharing;

/* The CUDA device that drives the current GL context. */
fv_status sharing_device(int *device, fv_error *e);

fv_status sharing_create(unsigned buffer, sharing **out, fv_error *e);
void sharing_destroy(sharing *s); /* before the buffer is deleted */

/* The buffer's old contents are lost. GL must leave it alone until it is unmapped. */
fv_status sharing_map(sharing *s, void *stream, float **d_pixels, fv_error *e);
fv_status sharing_unmap(sharing *s, void *stream, fv_error *e);

/* The likely cause of a failure to share, and its cure, in one line. `vendor` and `renderer` are
 * GL's, and `failure` is the message of one of the calls above. */
void sharing_explain(const char *vendor, const char *renderer, bool in_wsl, const char *failure,
                     fv_error *out);

#endif
