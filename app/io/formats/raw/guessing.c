/* The layout that the flags leave out, from the data. */
#include "io/formats/raw/raw.h"

#include "settings/settings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define ONE_FRAME_LINES 4096 /* up to which a file with no sign of frames is one frame */

static fv_status refuse(const fv_raw *r, const fv_type_guess *type, const fv_length_guess *length,
                        fv_error *e)
{
    const char *path = r->probe->path;
    if (type->bits < 0.01)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: cannot guess its layout, since its values never change; check the "
                       "recording, or give --samples, --lines and --type",
                       path);
    char list[4 * FV_FLAGS_BYTES] = "", flags[FV_FLAGS_BYTES];
    for (size_t i = 0; i < (length->sure ? 2 : FV_GUESS_CHOICES); i++) {
        const int64_t values = length->choices[length->sure ? 0 : i];
        const fv_stream *s = length->sure && i ? &type->next : &type->best;
        const int64_t scaled =
            fv_stored_bytes(type->best.type, 2 * values) / fv_stored_bytes(s->type, 2);
        if (scaled >= (int64_t)FV_MIN_SAMPLES * r->channels)
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s",
                     *list ? "; or " : ". The likeliest candidates: ",
                     fv_raw_flags(r, s, scaled, flags));
    }
    return fv_fail(e, FV_ERR_DATA,
                   "%s: it has no header, and the data is too weak to guess %s; give --samples, "
                   "--lines and --type%s",
                   path, length->sure ? "its sample type" : "the length of its lines", list);
}

/* Takes what lies before the lines and between the frames out of the data. */
static fv_status skip_headers(fv_raw *r, const fv_stream *s, fv_error *e)
{
    fv_layout *layout = &r->flat.layout;
    const fv_settings *settings = r->probe->settings;
    fv_header_guess found;
    FV_TRY(fv_guess_headers(s, layout->values, &found, e));
    const int64_t offset = s->offset + fv_stored_bytes(s->type, found.header);
    if (offset != r->flat.offset && !fv_settings_given(settings, "header")) {
        r->guessed |= FV_GUESSED_HEADER;
        r->flat.bytes -= offset - r->flat.offset;
        r->flat.offset = offset;
    }
    const int64_t lines = found.lines - layout->background_lines;
    if (lines > 0 && (!layout->lines || layout->lines == lines) &&
        !fv_settings_given(settings, "frame-header")) {
        r->guessed |= FV_GUESSED_HEADER | (layout->lines ? 0 : FV_GUESSED_LINES);
        r->frames_show = true;
        layout->frame_header = fv_stored_bytes(s->type, found.frame_header);
        layout->lines = lines;
    }
    const fv_stream data = layout->frame_header ? fv_raw_stream(r) : *s;
    bool slips;
    FV_TRY(fv_guess_slip(&data, layout->values, &slips, e));
    char flags[FV_FLAGS_BYTES];
    if (slips || found.unexplained)
        return fv_fail(
            e, FV_ERR_DATA,
            "%s: cannot guess where its lines start, since other bytes seem to lie before "
            "or between them; give --header, --frame-header and --lines, likeliest with %s",
            r->probe->path, fv_raw_flags(r, s, layout->values, flags));
    return FV_OK;
}

fv_status fv_raw_guess_line(fv_raw *r, fv_error *e)
{
    fv_layout *layout = &r->flat.layout;
    const fv_probe *p = r->probe;
    if (p->request.follower || layout->frame_header)
        return fv_fail(e, FV_ERR_DATA, "%s: it has no header that says its layout; give --samples",
                       p->path);
    r->guessed = FV_GUESSED_SAMPLES |
                 (fv_settings_given(p->settings, "type") ? 0 : FV_GUESSED_TYPE) |
                 (fv_settings_given(p->settings, "big-endian") ? 0 : FV_GUESSED_BYTE_ORDER);
    const fv_stream whole = fv_raw_stream(r);
    fv_type_guess type;
    fv_length_guess length;
    FV_TRY(fv_guess_type(&whole, r->guessed, &type, e));
    FV_TRY(fv_guess_length(&type.best, fv_raw_frame_lines(r), 0, &length, e));
    if (!type.sure || !length.sure)
        return refuse(r, &type, &length, e);
    layout->values = length.choices[0];
    layout->type = type.best.type;
    layout->big_endian = type.best.big_endian;
    return skip_headers(r, &type.best, e);
}

/* A size of frame that people choose, and that leaves no line over if there is one. */
static int64_t customary_lines(int64_t total)
{
    static const int usual[] = {512, 1000, 500, 256};
    const int64_t square = llround(sqrt((double)total));
    if (square * square == total && square <= ONE_FRAME_LINES)
        return square;
    for (size_t i = 0; i < FV_COUNT(usual); i++)
        if (total % usual[i] == 0)
            return usual[i];
    for (int64_t lines = ONE_FRAME_LINES; lines >= 64; lines--)
        if (total % lines == 0)
            return lines;
    return total <= 4 * (int64_t)ONE_FRAME_LINES ? total : usual[0];
}

fv_status fv_raw_guess_frame(fv_raw *r, fv_error *e)
{
    fv_layout *layout = &r->flat.layout;
    const fv_request *request = &r->probe->request;
    fv_stream s = fv_raw_stream(r);
    s.bytes -= layout->frame_header;
    const int64_t total = fv_stream_values(&s) / layout->values;
    const bool few = total <= ONE_FRAME_LINES + layout->background_lines;
    if (layout->frame_header && fv_stored_bytes(layout->type, total * layout->values) != s.bytes)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it is not one frame, and --frame-header hides how many lines one has; "
                       "give --lines",
                       request->path);
    int64_t lines = 0;
    if (!layout->frame_header && !(few && (request->one_of_many || request->follower)))
        FV_TRY(fv_guess_lines(&s, layout->values, 0, &lines, e));
    r->frames_show = lines > layout->background_lines;
    if (!r->frames_show)
        lines = few || layout->frame_header ? total : customary_lines(total);
    /* With too few, one line makes the message say how many bytes a frame takes. */
    layout->lines = lines > layout->background_lines ? lines - layout->background_lines : 1;
    r->guessed |= FV_GUESSED_LINES;
    return FV_OK;
}

fv_status fv_raw_announce(const fv_raw *r, fv_source *out, fv_error *e)
{
    const fv_layout *layout = &r->flat.layout;
    const int64_t samples = layout->values / r->channels;
    out->info.guessed = r->guessed;
    FV_TRY(fv_know_number(out->known, "samples", (double)samples, e));
    FV_TRY(fv_know_number(out->known, "lines", (double)layout->lines, e));
    FV_TRY(fv_settings_set(out->known, "type", fv_type_name(layout->type), e));
    if (layout->big_endian)
        FV_TRY(fv_settings_set(out->known, "big-endian", "true", e));
    if (r->guessed & FV_GUESSED_HEADER) {
        FV_TRY(fv_know_number(out->known, "header", (double)r->flat.offset, e));
        FV_TRY(fv_know_number(out->known, "frame-header", (double)layout->frame_header, e));
    }

    char flags[FV_FLAGS_BYTES] = "";
    const fv_stream s = fv_raw_stream(r);
    if (r->guessed & FV_GUESSED_SAMPLES)
        fv_raw_flags(r, &s, layout->values, flags);
    if (r->guessed & FV_GUESSED_LINES)
        snprintf(flags + strlen(flags), sizeof flags - strlen(flags), "%s--lines %" PRId64,
                 *flags ? " " : "", layout->lines);
    const bool blind = r->guessed & FV_GUESSED_LINES && !r->frames_show;
    fv_notice(r->probe->settings,
              "%s: guessed %s%s; give these flags, or others, to fix the layout", r->probe->path,
              flags,
              !blind                  ? ""
              : out->info.frames == 1 ? " (the file as one frame)"
                                      : " (from its size alone: the data shows no frames)");
    return FV_OK;
}
