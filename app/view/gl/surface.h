/* The one GL context and what it draws on: a GLFW window, or no screen at all. */
#ifndef FV_VIEW_GL_SURFACE_H
#define FV_VIEW_GL_SURFACE_H

#include "view/gl/gl.h"
#include "view/input/event.h"
#include "view/mailbox.h"

typedef struct surface_params {
    bool headless;
    bool hidden;       /* a window that is never shown */
    bool prefer_cuda;  /* headless: take the GPU that CUDA would, if there is one */
    int width, height; /* in points */
    mailbox *mailbox;
    event_fn *handle; /* takes an EVENT_RESIZE during creation, and then events during `wait` */
    void *user;
} surface_params;

typedef struct surface surface;

typedef struct surface_ops {
    void (*destroy)(surface *s);
    void (*wait)(surface *s, double timeout_s); /* for an event or a ring of the mailbox */
    void (*resize)(surface *s, int width, int height);
    void (*entitle)(surface *s, const char *title);
    fv_status (*bind)(surface *s, fv_error *e);
    void (*present)(surface *s);
} surface_ops;

struct surface {
    const surface_ops *ops;
    surface_params params;
};

/* Leaves the context current on this thread, with GL's functions loaded. */
fv_status surface_create(const surface_params *params, surface **out, fv_error *e);

/* The two kinds, for surface_create. They give *out even when they fail, to be destroyed. */
fv_status window_create(const surface_params *params, surface **out, fv_error *e);
fv_status headless_create(const surface_params *params, surface **out, fv_error *e);

#endif
