#include "view/model/uncropped.h"

typedef struct work {
    uncropped *into;
    fv_demand demand;
} work;

void uncropped_release(uncropped *u)
{
    if (u->device)
        u->device->ops->release(u->image.values);
    fv_recon_destroy(u->recon);
    *u = (uncropped){0};
}

static fv_status follow_settings(uncropped *u, const document *d, fv_error *e)
{
    fv_settings *settings;
    FV_TRY(fv_settings_copy(d->settings, &settings, e));
    fv_settings_unset(settings, "depth");
    fv_settings_on_notice(settings, NULL, NULL); /* the picture has given them */
    const fv_status status = u->recon
                                 ? fv_recon_update(u->recon, settings, e)
                                 : fv_recon_create_on(d->device, &d->shape, settings, &u->recon, e);
    fv_settings_destroy(settings);
    FV_TRY(status);
    const fv_image_info *all = fv_recon_image_info(u->recon);
    u->device = d->device;
    u->device->ops->release(u->image.values);
    u->image = (grid){NULL, {all->depth, all->lines, 1}, {1, 1, 1}, 1, 0, {-d->image.first_depth}};
    void *values;
    FV_TRY(u->device->ops->allocate(grid_bytes(&u->image), &values, e));
    u->image.values = values;
    return FV_OK;
}

static fv_status reconstruct(void *user, fv_error *e)
{
    const work *w = user;
    FV_TRY(fv_recon_demand(w->into->recon, &w->demand, e));
    return w->into->device->ops->wait(w->into->device, e);
}

static fv_status make_image(uncropped *u, document *d, const scan *shown, fv_error *e)
{
    if (u->settings_version != d->version) {
        u->settings_version = d->version;
        FV_TRY(follow_settings(u, d, e));
    }
    if (!u->recon || u->image.version == shown->image.version)
        return FV_OK;
    work w = {u, document_demand(d)};
    w.demand.first = document_image(d, shown->frame);
    w.demand.images = 1;
    w.demand.image = u->image.values;
    w.demand.on_screen = true;
    FV_TRY(document_check_image(d, w.demand.first, e));
    FV_TRY(document_work(d, reconstruct, &w, e));
    u->image.version = shown->image.version;
    return FV_OK;
}

fv_status uncropped_update(uncropped *u, document *d, const scan *shown, fv_error *e)
{
    fv_error problem;
    const fv_status status = make_image(u, d, shown, &problem);
    if (status == FV_ERR_CANCELLED)
        return fv_fail(e, status, "%s", problem.message);
    if (status != FV_OK && status != FV_ERR_FRAME) {
        mailbox_post(d->mailbox, TONE_WARNING, "what --depth leaves out cannot be measured: %s",
                     problem.message);
        uncropped_release(u);
        u->settings_version = d->version;
    }
    return FV_OK;
}
