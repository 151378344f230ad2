#include "view/model/kept.h"

#include <string.h>

#define SAME_PLACE 1e-6 /* of the axis */

void kept_release(kept_view *k)
{
    if (k->settings)
        scan_release(&k->scan);
    fv_recon_destroy(k->recon);
    fv_settings_destroy(k->settings);
    *k = (kept_view){0};
}

fv_status kept_take(kept_view *k, document *d, fv_error *e)
{
    kept_release(k);
    k->scan = scan_empty();
    memcpy(k->value, d->value, sizeof k->value);
    FV_TRY(fv_settings_copy(d->settings, &k->settings, e));
    fv_settings_on_notice(k->settings, NULL, NULL); /* they have been given */
    FV_TRY(fv_recon_create_on(d->device, &d->shape, k->settings, &k->recon, e));
    k->image = *fv_recon_image_info(k->recon);
    d->other_group = k->image.frames_per_image;
    return FV_OK;
}

static double moved(double position, axis a, const extent *from, const extent *to)
{
    return (from->origin[a] + position * from->pitch[a] - to->origin[a]) / to->pitch[a];
}

static span moved_span(span s, axis a, const extent *from, const extent *to)
{
    return (span){moved(s.from, a, from, to), moved(s.to, a, from, to)};
}

/* Both are drawn under one colour bar, and between one pair of axes. */
static const char *obstacle_of(const kept_view *k, const document *d, const extent *then,
                               const extent *now)
{
    if (k->image.output != d->image.output || strcmp(k->image.unit, d->image.unit) != 0)
        return "another output";
    if (d->live && k->image.frames_per_image != d->image.frames_per_image)
        return "other groups of frames";
    for (axis a = AXIS_DEPTH; a <= AXIS_LINE; a++) {
        const span covered = moved_span((span){0, then->size[a]}, a, then, now);
        const double slack = fmax(then->pitch[a] / now->pitch[a], 1) + SAME_PLACE;
        if (covered.from > slack || covered.to < now->size[a] - slack)
            return "a smaller part of the frame";
    }
    return NULL;
}

/* `twin` is the document with the kept settings, and has an errand of its own. */
static fv_status update_scan(kept_view *k, document *d, document *twin, pixel_buffer *pixels,
                             const state *seen, int line, fv_error *e)
{
    d->errand.tending = d->errand.tend && fv_recon_looks_around(k->recon);
    const fv_status status = scan_update(&k->scan, twin, pixels, seen, line, (ready_frame){0}, e);
    d->errand.tending = false;
    d->arrivals = twin->arrivals;
    return status;
}

fv_status kept_update(kept_view *k, document *d, pixel_buffer *pixels, const state *s, spot cursor,
                      fv_error *e)
{
    FV_TRY(document_fit_cache(d, e));
    document twin = *d;
    twin.settings = k->settings;
    twin.recon = k->recon;
    twin.image = k->image;
    twin.version = 1;
    const extent then = document_extent(&twin), now = s->extent;
    k->cursor_value = NAN;
    k->picture.texture = 0;
    k->obstacle = obstacle_of(k, d, &then, &now);
    if (k->obstacle)
        return FV_OK;
    state seen = *s;
    int at[AXIS_COUNT];
    for (axis a = AXIS_DEPTH; a <= AXIS_LINE; a++) {
        const span zoom = moved_span(s->zoom[a], a, &now, &then);
        at[a] = pixel_at(moved(cursor.at[a] + 0.5, a, &now, &then), then.size[a]);
        seen.zoom[a].from = clamp(zoom.from, 0, then.size[a] - 1);
        seen.zoom[a].to = clamp(zoom.to, seen.zoom[a].from + 1, then.size[a]);
    }
    seen.cross[AXIS_FRAME] =
        pixel_at(moved(s->cross[AXIS_FRAME], AXIS_FRAME, &now, &then), then.size[AXIS_FRAME]);
    FV_TRY(update_scan(k, d, &twin, pixels, &seen, at[AXIS_LINE], e));
    if (k->scan.missing)
        return FV_OK;
    k->picture = k->scan.picture;
    for (axis a = AXIS_DEPTH; a <= AXIS_LINE; a++)
        k->picture.covers[a] = moved_span(k->picture.covers[a], a, &then, &now);
    if (cursor.pane == PANE_BSCAN)
        k->cursor_value = k->scan.ascan[at[AXIS_DEPTH]];
    return FV_OK;
}
