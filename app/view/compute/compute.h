/* The memory that holds the viewer's frames and images, and the few operations on it. It is the
 * host's or a CUDA device's, and the rest of the viewer need not know which. */
#ifndef FV_VIEW_COMPUTE_COMPUTE_H
#define FV_VIEW_COMPUTE_COMPUTE_H

#include "fringeview.h"
#include "kernels/boxes.h"
#include "view/axis.h"

typedef struct compute compute;

typedef struct compute_ops {
    void (*destroy)(compute *c);

    /* A thread other than the creator's calls this first. */
    fv_status (*enter)(compute *c, fv_error *e);

    fv_status (*allocate)(size_t bytes, void **out, fv_error *e);
    void (*release)(void *memory);

    /* These two are done only after `wait`. They also take memory from fv_buffer_create. */
    fv_status (*copy)(compute *c, void *to, const void *from, size_t bytes, fv_error *e);
    fv_status (*reduce)(compute *c, const fv_boxes *boxes, const float *grid, float *out,
                        fv_error *e);
    fv_status (*wait)(compute *c, fv_error *e);

    /* A copy that is done on return, and does not hold up the others. For other threads. */
    fv_status (*load)(compute *c, void *to, const void *from, size_t bytes, fv_error *e);
} compute_ops;

struct compute {
    const compute_ops *ops;
    fv_backend backend;
    void *stream; /* for fv_job */
    char name[256];
    size_t cache_bytes, volume_bytes; /* the most to spend on raw frames, and on voxels */
};

fv_status compute_create_cpu(int threads, compute **out, fv_error *e);

/* Takes one line of `samples` through cuFFT on the device, which loads all that a first frame
 * needs. A failure gives the cause and the cure. */
fv_status compute_try_cuda(int device, int samples, fv_error *e);

fv_status compute_create_cuda(int number, compute **out, fv_error *e);

/* Values in a compute's memory. */
typedef struct grid {
    float *values;
    int size[AXIS_COUNT];
    int factor[AXIS_COUNT]; /* pixels of the images that one value stands for */
    int frames_filled;      /* the frames beyond have no values yet */
    int64_t version;        /* changes with the values */
} grid;

size_t grid_bytes(const grid *g);

/* One box for each value, to be narrowed by the calls below. */
fv_boxes grid_boxes(const grid *g);

/* Values `from` to `to` of an axis, in boxes of `size`. */
void boxes_cover(fv_boxes *b, axis a, int from, int to, int size);

/* At most `most` single values, evenly spread over `part`. Returns their number. */
int boxes_spread(fv_boxes *b, axis a, span part, int most);

/* The values that stand for pixels `from` to `to` of the images, in one box. */
void boxes_gather(fv_boxes *b, const grid *g, axis a, int from, int to);

#endif
