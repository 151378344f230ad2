#include "core/pool.h"

#include "core/error.h"
#include "core/platform.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct helper {
    fv_pool *pool;
    fv_thread *thread;
    int index;
} helper;

struct fv_pool {
    int threads;
    fv_lock *lock;
    uint64_t round; /* counts the loops, so that a helper joins each one once */
    int busy;
    bool closing;
    fv_pool_fn *work;
    void *user;
    int64_t items;
    atomic_int_fast64_t next;
    helper helpers[]; /* 0 stands for the caller */
};

static void take_items(fv_pool *p, int worker)
{
    for (int64_t item; (item = atomic_fetch_add(&p->next, 1)) < p->items;)
        p->work(p->user, item, worker);
}

static void help(void *user)
{
    const helper *h = user;
    fv_pool *p = h->pool;
    fv_lock_take(p->lock);
    for (uint64_t joined = 0; !p->closing;) {
        if (joined == p->round) {
            fv_lock_wait(p->lock);
            continue;
        }
        joined = p->round;
        fv_lock_release(p->lock);
        take_items(p, h->index);
        fv_lock_take(p->lock);
        if (--p->busy == 0)
            fv_lock_wake_all(p->lock);
    }
    fv_lock_release(p->lock);
}

fv_status fv_pool_create(int threads, fv_pool **out, fv_error *e)
{
    *out = NULL;
    fv_pool *p = calloc(1, sizeof *p + (size_t)threads * sizeof(helper));
    if (!p)
        return fv_fail_memory(e);
    p->threads = threads;
    fv_status status = fv_lock_create(&p->lock, e);
    for (int i = 1; i < threads && status == FV_OK; i++) {
        p->helpers[i] = (helper){.pool = p, .index = i};
        status = fv_thread_start(help, &p->helpers[i], &p->helpers[i].thread, e);
    }
    if (status == FV_OK)
        *out = p;
    else
        fv_pool_destroy(p);
    return status;
}

void fv_pool_destroy(fv_pool *p)
{
    if (p && p->lock) {
        fv_lock_take(p->lock);
        p->closing = true;
        fv_lock_wake_all(p->lock);
        fv_lock_release(p->lock);
        for (int i = 1; i < p->threads; i++)
            fv_thread_join(p->helpers[i].thread);
        fv_lock_destroy(p->lock);
    }
    free(p);
}

int fv_pool_threads(const fv_pool *p)
{
    return p->threads;
}

void fv_pool_run(fv_pool *p, int64_t items, fv_pool_fn *work, void *user)
{
    p->work = work;
    p->user = user;
    p->items = items;
    atomic_store(&p->next, 0);
    if (p->threads == 1 || items <= 1) {
        take_items(p, 0);
        return;
    }
    fv_lock_take(p->lock);
    p->busy = p->threads - 1;
    p->round++;
    fv_lock_wake_all(p->lock);
    fv_lock_release(p->lock);
    take_items(p, 0);
    fv_lock_take(p->lock);
    while (p->busy > 0)
        fv_lock_wait(p->lock);
    fv_lock_release(p->lock);
}
