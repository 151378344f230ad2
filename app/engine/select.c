/* Which images the settings ask for, and how they fall into volumes. */
#include "engine/recon.h"

#include <inttypes.h>

static fv_status select_frames(const fv_chain *c, int64_t frames, fv_selection *out, fv_error *e)
{
    const fv_settings *s = c->plan->settings;
    int64_t ends[2];
    FV_TRY(fv_settings_span(s, "frames", frames, "frames", ends, e));
    const int64_t count = ends[1] - ends[0];
    const int each = c->image.frames_per_image, repeats = c->plan->frames.repeats;
    out->first_frame = ends[0];
    out->images = count / each;
    if (out->images == 0)
        return fv_fail(e, FV_ERR_DATA,
                       "an image needs %d frames, and there are %" PRId64
                       "; lower --average or --repeats",
                       each, count);
    if (ends[0] % repeats || (ends[1] % repeats && ends[1] < frames))
        fv_notice(s, "--frames %s splits a group of %d repeats%s; start and end at multiples of %d",
                  fv_settings_text(s, "frames"), repeats,
                  each > 1 && ends[0] % repeats ? ", so images mix different places" : "", repeats);
    if (count % each)
        fv_notice(s, "each image takes %d frames, so the last %" PRId64 " are left out", each,
                  count % each);
    return FV_OK;
}

/* A stage that sees other frames sees only those that are chosen. */
static void notice_part(const fv_chain *c, int64_t frames, const fv_selection *chosen)
{
    const int each = c->image.frames_per_image;
    const fv_link *l = c->links;
    while (l <= c->last && !l->needs.halo && !l->needs.surveys_volume)
        l++;
    if (l <= c->last && chosen->images < frames / each)
        fv_notice(
            c->plan->settings,
            "%s takes --frames %s as the whole volume, so its values can differ from those of "
            "all frames; --volume-frames says where volumes end",
            l->stage->name, fv_settings_text(c->plan->settings, "frames"));
}

static fv_status select_volumes(const fv_chain *c, fv_selection *out, fv_error *e)
{
    const fv_settings *s = c->plan->settings;
    out->as_maps = c->last->form.is_map;
    out->volume_images = out->images;
    if (!fv_settings_given(s, "volume-frames"))
        return FV_OK;
    const int64_t each = out->volume_images = fv_settings_int(s, "volume-frames");
    const int64_t left = out->images % each, frames = each * c->image.frames_per_image;
    if (out->as_maps && out->images < each)
        return fv_fail(e, FV_ERR_DATA,
                       "--volume-frames is %" PRId64 ", but there are only %" PRId64
                       " images, which make no whole volume; lower it",
                       each, out->images);
    if (out->first_frame % frames)
        fv_notice(s,
                  "--frames %s starts within a volume of %" PRId64 " frames, and volumes are "
                  "counted from there",
                  fv_settings_text(s, "frames"), frames);
    if (left)
        fv_notice(s,
                  "the last volume is not whole: it has %" PRId64 " of the %" PRId64
                  " images of --volume-frames%s",
                  left, each, out->as_maps ? ", and is left out" : "");
    out->images -= out->as_maps ? left : 0;
    return FV_OK;
}

fv_status fv_recon_select(const fv_recon *r, int64_t frames, fv_selection *out, fv_error *e)
{
    if (!r || !out || out->size != sizeof *out)
        return fv_fail(e, FV_ERR_ARG,
                       "the reconstructor or the selection is NULL, or its size is not set");
    for (const fv_link *l = r->chain->links; l <= r->chain->last; l++)
        if (l->needs.survey)
            FV_TRY(fv_settings_span(r->chain->plan->settings, l->needs.survey, frames, "frames",
                                    (int64_t[2]){0}, e));
    FV_TRY(select_frames(r->chain, frames, out, e));
    if (!fv_settings_given(r->chain->plan->settings, "volume-frames"))
        notice_part(r->chain, frames, out);
    return select_volumes(r->chain, out, e);
}
