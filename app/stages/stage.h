/* A step between the transform's complex depths and an image. docs/architecture.md says how to add
 * one. A stage's file holds its kernels too, which see only block.h of this. */
#ifndef FV_STAGES_STAGE_H
#define FV_STAGES_STAGE_H

#include "stages/block.h"

#ifndef FV_KERNELS

#include "device/grid.h"
#include "recon/fold.h"
#include "recon/plan.h"
#include "settings/quantities.h"
#include "settings/settings.h"

/* What the frames are that a stage takes or gives. */
typedef struct fv_form {
    int lines, first_depth, depth;
    int frames_per_image; /* recorded ones; the engine keeps count */
    fv_output output;
    const char *unit; /* NULL for the quantity's own */
    double line_step_um;
    bool is_map;  /* each is a row of its volume's en face maps, of which each depth is one */
    int surfaces; /* that go with them */
} fv_form;

/* The engine spares the work on depths that nothing reads, as far as the stages allow. */
typedef enum fv_depths {
    FV_MAKES_ALL,  /* of its form */
    FV_MAKES_ANY,  /* of those, whichever its block asks for */
    FV_EACH_ALONE, /* the same, and reads only those that it makes */
    FV_PICKS       /* the same, and changes none; so it is left out if its input has no others */
} fv_depths;

/* Start from {0}, which is a stage that is off. */
typedef struct fv_needs {
    int group;         /* frames that make one */
    int halo;          /* frames that it sees on each side, as far as the volume goes */
    bool whole_volume; /* it runs on all of one at once */
    bool is_view;      /* it writes no values, and only changes the block's other fields */
    fv_depths depths;
    int reads[2];         /* the bins that it reads, if not all and not FV_EACH_ALONE */
    const char *survey;   /* the key of a span of recorded frames that it must see first */
    bool surveys_volume;  /* it must see all of a volume first, in blocks and in order */
    size_t scratch_bytes; /* for each frame that it takes */
    size_t kept_bytes;    /* which stay from one call to the next */
    size_t noted_bytes;   /* the same, for each frame of a volume that it takes */
    bool sees_complex;    /* beside its input, the complex depths that it was made of */
    bool by_frames;       /* a frame's work cannot be shared out among threads */
    bool second_channel;  /* it sees channel 1 too, whose values count among its scratch */
} fv_needs;

typedef struct fv_work {
    fv_device *device;
    fv_block in, out;
    int before;       /* frames of `in` that are halo */
    int place, among; /* of in's first frame in its volume, or its survey, and the frames of that */
    void *scratch, *kept, *noted;
    bool fresh; /* it has not run since its plan, so `kept` holds only what a survey left */
    int round;  /* of a survey, from 0 */
    bool again; /* set it in a survey's last block, to see all once more */
    fv_block complex_in; /* if it sees them; with surveys_volume, only in the survey */
    float *second; /* channel 1's values, laid out as in's, with no stripes left to take off */

    /* A stage that takes seconds calls this between its launches. It fails if the user cancels. */
    fv_status (*heed)(void *puller, fv_error *e);
    void *puller;
} fv_work;

typedef struct fv_stage {
    const char *name; /* for messages */
    fv_rows options;
    size_t state_bytes; /* what `plan` leaves for the other calls; it starts as zeros */

    /* Turns the form that it takes into the one that it gives, unless the settings leave it off. */
    fv_status (*plan)(const fv_plan *plan, fv_form *form, fv_needs *needs, void *state,
                      fv_error *e);

    /* Queues the work. The result must not depend on how the frames are cut into blocks. It may
     * leave `mirrored` and `places` pending on its output. A bad frame in a halo or a volume is
     * NaN. */
    fv_status (*run)(const void *state, fv_work *w, fv_error *e);

    /* Optional: says how the transform could do the same, if it could. */
    bool (*fold)(const void *state, const void *kept, fv_fold *fold);

    /* With no `out` and no halo. It may wait for the device, and note in `state` what it found. */
    fv_status (*survey)(void *state, fv_work *w, fv_error *e);
} fv_stage;

#define FV_OPTIONS(array)                                                                          \
    {                                                                                              \
        array, FV_COUNT(array)                                                                     \
    }

/* In the order in which they run, and then NULL. */
const fv_stage *const *fv_stages(void);

/* One box for each value of a real block. */
static inline fv_boxes fv_block_boxes(const fv_block *b)
{
    return grid_boxes(&(grid){.size = {b->depth, b->lines, b->frames}, .frames_filled = b->frames});
}

/* Takes `count` things from the scratch at *at, which stays aligned for all that kernels read. */
#define FV_TAKE(at, type, count) ((type *)fv_take(at, (size_t)(count) * sizeof(type)))
#define FV_TAKEN(type, count) (((size_t)(count) * sizeof(type) + 255) / 256 * 256)

static inline void *fv_take(void **at, size_t bytes)
{
    char *start = *at;
    *at = start + FV_TAKEN(char, bytes);
    return start;
}

#endif

#endif
