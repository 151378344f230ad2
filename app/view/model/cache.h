/* A recording's frames in a compute's memory, in one flat allocation that threads fill. If they
 * do not all fit, it is a ring around the frames that were last asked for. */
#ifndef FV_VIEW_MODEL_CACHE_H
#define FV_VIEW_MODEL_CACHE_H

#include "view/compute/compute.h"
#include "view/mailbox.h"

typedef struct cache cache;

/* Frames are asked for in groups of `group`, and it holds one group whatever the limit. */
fv_status cache_create(fv_recording *recording, compute *on, mailbox *m, int group, cache **out,
                       fv_error *e);
void cache_destroy(cache *c);

bool cache_suits(const cache *c, int group);
int64_t cache_capacity(const cache *c); /* in frames */

typedef struct cache_request {
    int64_t first; /* a multiple of group */
    int group;
    int most_groups;
    bool wait; /* for the first group; otherwise the mailbox rings when more has come */
} cache_request;

/* Gives the groups that are ready, side by side. They stay until the next call, by when all work
 * on them must be done. FV_ERR_FRAME means that the first group has a bad frame. */
fv_status cache_get(cache *c, const cache_request *request, const void **raw, int *groups,
                    fv_error *e);

#endif
