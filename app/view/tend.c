/* The window while a slow stage computes: it takes events, and draws what it has. */
#include "view/viewer.h"

#include "core/platform.h"

#define TENDING_S 0.1

bool viewer_tend(void *user)
{
    viewer *v = user;
    const state *s = &v->state;
    surface *on = v->stage.surface;
    on->ops->wait(on, TENDING_S);
    desk_tend(v);
    v->stale = true;
    const bool changes = s->desk.requests || s->travel;
    bool wanted = viewer_draw(v, NULL) == FV_OK && !s->quit && !v->waiting_drop && !changes &&
                  !fv_interrupted(0);
    for (control c = 0; c < SETTING_COUNT; c++)
        wanted = wanted && s->value[c] == v->document->value[c];
    return wanted;
}
