#include "view/model/underlay.h"

#include "settings/quantities.h"
#include "settings/scan_curve.h"

void underlay_release(underlay *u)
{
    if (!u->recon)
        return;
    scan_release(&u->scan);
    volume_release(&u->volume);
    fv_recon_destroy(u->recon);
    *u = (underlay){.computed = u->computed};
}

/* An image is of the same recorded frames as the map's, and has the same background. */
static fv_status derive(const document *d, fv_settings *s, fv_error *e)
{
    const fv_output output = d->image.output;
    fv_scan_curve curve;
    FV_TRY(fv_scan_curve_of(s, d->shape.lines, &curve, e));
    const bool keeps_its_lines =
        fv_is_over_time(output) || (output == FV_OUTPUT_DOPPLER && fv_scan_is_uneven(&curve));
    if (keeps_its_lines && fv_settings_number(s, "register") != 0)
        return fv_fail(e, FV_ERR_ARG,
                       "--register moves it sideways, but not --output %s; drop one of them",
                       fv_quantity_of(output)->word);
    fv_settings_on_notice(s, NULL, NULL); /* the map's own have been given */
    if (!fv_settings_given(s, "background"))
        FV_TRY(fv_settings_set(s, "background", fv_recon_background(d->recon), e));
    FV_TRY(fv_settings_set(s, "output", "db", e));
    return fv_settings_set_numbers(s, "average", &(double){d->image.frames_per_image}, 1, e);
}

static fv_status follow_settings(underlay *u, const document *d, fv_error *e)
{
    if (u->recon && u->settings_version == d->version)
        return FV_OK;
    if (!u->recon) {
        u->scan = scan_empty();
        u->volume = volume_empty();
    }
    fv_settings *settings;
    FV_TRY(fv_settings_copy(d->settings, &settings, e));
    fv_status status = derive(d, settings, e);
    if (status == FV_OK)
        status = u->recon ? fv_recon_update(u->recon, settings, e)
                          : fv_recon_create_on(d->device, &d->shape, settings, &u->recon, e);
    fv_settings_destroy(settings);
    u->scan.recon = u->recon;
    u->settings_version = d->version;
    u->range = (span){0, 0};
    return status;
}

fv_status underlay_update(underlay *u, document *d, pixel_buffer *pixels, const state *s,
                          const scan *map, const volume *maps, fv_error *e)
{
    FV_TRY(follow_settings(u, d, e));
    const int frame = s->cross[AXIS_FRAME];
    const int64_t version = u->scan.image.version;
    if (!map->missing && map->frame == frame)
        FV_TRY(scan_update(&u->scan, d, pixels, s, 0, volume_frame(&u->volume, d, frame), e));
    u->computed += u->scan.image.version - version;
    bool blank = false;
    if (!u->scan.missing && span_length(u->range) <= 0)
        FV_TRY(scan_choose_range(&u->scan, fv_recon_image_info(u->recon), &u->range, &blank, e));
    if (blank)
        u->range.to = u->range.from;
    return s->volume && (volume_complete(maps) || s->live) && u->scan.scratch
               ? volume_update(&u->volume, d, pixels, s, &u->scan, e)
               : FV_OK;
}

bool underlay_complete(const underlay *u, const state *s)
{
    return !u->recon || !s->volume || !u->scan.scratch ||
           (volume_complete(&u->volume) && u->volume.settings_version == u->settings_version);
}

const picture *underlay_picture(const underlay *u, const state *s, int view)
{
    if (!u->recon || !underlay_applies(s) || view == VIEW_3D ||
        (view == PANE_ENFACE && s->value[CONTROL_PROJECTION] >= PROJECTION_SURFACE))
        return NULL;
    const picture *p = view == PANE_BSCAN     ? &u->scan.picture
                       : view == PANE_SECTION ? &u->volume.section
                                              : &u->volume.enface;
    const bool current = view == PANE_BSCAN ? !u->scan.missing : underlay_complete(u, s) || s->live;
    return p->texture && current && span_length(underlay_range(u, view)) > 0 ? p : NULL;
}

span underlay_range(const underlay *u, pane which)
{
    const span own = u->volume.enface_range;
    return which == PANE_ENFACE && own.from < own.to ? own : u->range;
}
