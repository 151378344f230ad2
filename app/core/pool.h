/* Threads that share out the items of a loop. */
#ifndef FV_CORE_POOL_H
#define FV_CORE_POOL_H

#include "fringeview.h"

typedef struct fv_pool fv_pool;

/* `worker` is below the pool's number of threads, and no two calls share one at a time. */
typedef void fv_pool_fn(void *user, int64_t item, int worker);

/* The caller is one of the threads, so a pool of one starts none. */
fv_status fv_pool_create(int threads, fv_pool **out, fv_error *e);
void fv_pool_destroy(fv_pool *p);
int fv_pool_threads(const fv_pool *p);

/* Calls `work` for each item, which start in rising order, and returns when all are done. */
void fv_pool_run(fv_pool *p, int64_t items, fv_pool_fn *work, void *user);

#endif
