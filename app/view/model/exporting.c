#include "view/model/exporting.h"

#include <stdlib.h>
#include <string.h>

static bool advance(void *user, int64_t done, int64_t total)
{
    exporting *x = user;
    const int percent = total > 0 ? (int)(100 * done / total) : 0;
    if (atomic_exchange(&x->percent, percent) != percent)
        mailbox_ring(x->mailbox);
    return !x->cancelled;
}

static void remark(void *user, const char *message)
{
    exporting *x = user;
    x->remarks++;
    mailbox_notice(x->mailbox, message);
}

static void run(void *user)
{
    exporting *x = user;
    x->status = x->device->ops->enter(x->device, &(int){0}, &x->problem);
    if (x->status == FV_OK)
        x->status = fv_export(x->recording, x->settings, x->path, advance, x, &x->problem);
    x->finished = true;
    mailbox_ring(x->mailbox);
}

static fv_status start(exporting *x, const fv_settings *settings, const char *path, fv_error *e)
{
    if (snprintf(x->path, sizeof x->path, "%s", path) >= (int)sizeof x->path)
        return fv_fail(e, FV_ERR_FILE, "%.200s...: the path is too long; use a shorter one", path);
    FV_TRY(fv_settings_copy(settings, &x->settings, e));
    fv_settings_on_notice(x->settings, remark, x);
    return fv_thread_start(run, x, &x->thread, e);
}

fv_status exporting_start(const document *d, const fv_settings *settings, const char *path,
                          exporting **out, fv_error *e)
{
    exporting *x = calloc(1, sizeof *x);
    if (!x)
        return fv_fail_memory(e);
    x->recording = d->recording;
    x->device = d->device;
    x->mailbox = d->mailbox;
    const fv_status status = start(x, settings, path, e);
    if (status == FV_OK)
        *out = x;
    else
        exporting_destroy(x);
    return status;
}

void exporting_stop(exporting *x)
{
    x->cancelled = true;
    fv_thread_join(x->thread);
    x->thread = NULL;
}

void exporting_destroy(exporting *x)
{
    if (!x)
        return;
    exporting_stop(x);
    if (x->owns_recording)
        fv_recording_destroy(x->recording);
    fv_settings_destroy(x->settings);
    free(x);
}
