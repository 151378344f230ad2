/* A surface that nobody sees. It draws into a target. */
#include "view/gl/offscreen.h"
#include "view/gl/surface.h"

#include <stdlib.h>

typedef struct headless {
    surface base;
    offscreen *context;
    target screen;
    int width, height;
} headless;

static void destroy(surface *s)
{
    offscreen_destroy(((headless *)s)->context);
    free(s);
}

static void wait(surface *s, double timeout_s)
{
    mailbox_wait(s->params.mailbox, timeout_s);
}

static void resize(surface *s, int width, int height)
{
    headless *h = (headless *)s;
    h->width = width;
    h->height = height;
    s->params.handle(s->params.user,
                     &(event){.kind = EVENT_RESIZE, .x = width, .y = height, .density = 1});
}

static void entitle(surface *s, const char *title)
{
    (void)s, (void)title;
}

static fv_status bind(surface *s, fv_error *e)
{
    headless *h = (headless *)s;
    return target_bind(&h->screen, h->width, h->height, e);
}

static void present(surface *s)
{
    (void)s;
    glFinish();
}

static const surface_ops ops = {destroy, wait, resize, entitle, bind, present};

fv_status headless_create(const surface_params *params, surface **out, fv_error *e)
{
    headless *h = calloc(1, sizeof *h);
    if (!h)
        return fv_fail_memory(e);
    h->base = (surface){&ops, *params};
    *out = &h->base;
    FV_TRY(offscreen_create(params->prefer_cuda, &h->context, e));
    resize(&h->base, params->width, params->height);
    return FV_OK;
}
