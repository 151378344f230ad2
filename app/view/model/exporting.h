/* An export on a thread of its own, so that the window stays in use. */
#ifndef FV_VIEW_MODEL_EXPORTING_H
#define FV_VIEW_MODEL_EXPORTING_H

#include "core/platform.h"
#include "view/model/document.h"

typedef struct exporting {
    fv_recording *recording;
    bool owns_recording; /* which it may be given, since it can outlast the document */
    fv_settings *settings;
    char path[FV_PATH_MAX];
    fv_device *device;
    mailbox *mailbox; /* rings as it advances */
    fv_thread *thread;
    atomic_int percent, remarks;
    atomic_bool cancelled, finished;
    fv_status status; /* once it has finished */
    fv_error problem;
} exporting;

fv_status exporting_start(const document *d, const fv_settings *settings, const char *path,
                          exporting **out, fv_error *e);
void exporting_stop(exporting *x);    /* cancels it, which leaves no file, and waits */
void exporting_destroy(exporting *x); /* stops it too */

#endif
