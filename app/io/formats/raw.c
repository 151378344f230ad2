/* Headerless files. The flags give the layout, the data gives what they leave out, and a flag that
 * the data speaks against gets a warning. */
#include "io/formats/formats.h"

#include "io/guess/guess.h"
#include "settings/settings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define ONE_FRAME_LINES 4096 /* up to which a file with no sign of frames is one frame */
#define DOUBT_BITS 0.3       /* by which another type must beat the one that was typed */
#define FLAGS_BYTES 160

typedef struct raw {
    const fv_probe *probe;
    fv_flat flat;
    int channels;
    unsigned guessed;
    bool frames_show; /* whether the guess of the lines rests on the data */
} raw;

static bool is_given(const raw *r, const char *key)
{
    return fv_settings_given(r->probe->settings, key);
}

static fv_stream stream_of(const raw *r)
{
    const fv_layout *layout = &r->flat.layout;
    fv_stream s = {r->probe->file, r->flat.offset, r->flat.bytes, layout->type, layout->big_endian};
    if (layout->frame_header && layout->lines) {
        s.frame_header = layout->frame_header;
        s.frame_bytes = fv_stored_bytes(layout->type, (layout->background_lines + layout->lines) *
                                                          layout->values);
        s.bytes = s.bytes / (s.frame_header + s.frame_bytes) * s.frame_bytes;
    }
    return s;
}

/* The flags for lines of `values` values of this stream. */
static const char *flags_for(const raw *r, const fv_stream *s, int64_t values,
                             char out[FLAGS_BYTES])
{
    int used = snprintf(out, FLAGS_BYTES, "--samples %" PRId64 " --type %s%s", values / r->channels,
                        fv_type_name(s->type), s->big_endian ? " --big-endian" : "");
    if (s->offset != (int64_t)fv_settings_number(r->probe->settings, "header"))
        snprintf(out + used, FLAGS_BYTES - (size_t)used, " --header %" PRId64, s->offset);
    return out;
}

static int64_t lines_in_frame(const raw *r)
{
    const fv_layout *layout = &r->flat.layout;
    return layout->lines ? layout->background_lines + layout->lines : 1;
}

/* ---- Guessing ---- */

static fv_status refuse(const raw *r, const fv_type_guess *type, const fv_length_guess *length,
                        fv_error *e)
{
    const char *path = r->probe->path;
    if (type->bits < 0.01)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: cannot guess its layout, since its values never change; check the "
                       "recording, or give --samples, --lines and --type",
                       path);
    char list[4 * FLAGS_BYTES] = "", flags[FLAGS_BYTES];
    for (size_t i = 0; i < (length->sure ? 2 : FV_GUESS_CHOICES); i++) {
        const int64_t values = length->choices[length->sure ? 0 : i];
        const fv_stream *s = length->sure && i ? &type->next : &type->best;
        const int64_t scaled =
            fv_stored_bytes(type->best.type, 2 * values) / fv_stored_bytes(s->type, 2);
        if (scaled >= (int64_t)FV_MIN_SAMPLES * r->channels)
            snprintf(
                list + strlen(list), sizeof list - strlen(list), "%s%s",
                *list ? "; or " : ". The likeliest candidates: ", flags_for(r, s, scaled, flags));
    }
    return fv_fail(e, FV_ERR_DATA,
                   "%s: it has no header, and the data is too weak to guess %s; give --samples, "
                   "--lines and --type%s",
                   path, length->sure ? "its sample type" : "the length of its lines", list);
}

static fv_status guess_line(raw *r, fv_error *e)
{
    fv_layout *layout = &r->flat.layout;
    const char *path = r->probe->path;
    if (r->probe->request.follower || layout->frame_header)
        return fv_fail(e, FV_ERR_DATA, "%s: it has no header that says its layout; give --samples",
                       path);
    r->guessed = FV_GUESSED_SAMPLES | (is_given(r, "type") ? 0 : FV_GUESSED_TYPE) |
                 (is_given(r, "big-endian") ? 0 : FV_GUESSED_BYTE_ORDER);
    const fv_stream whole = stream_of(r);
    fv_type_guess type;
    fv_length_guess length;
    fv_start_guess start;
    FV_TRY(fv_guess_type(&whole, r->guessed, &type, e));
    FV_TRY(fv_guess_length(&type.best, lines_in_frame(r), &length, e));
    if (!type.sure || !length.sure)
        return refuse(r, &type, &length, e);
    FV_TRY(fv_guess_start(&type.best, length.choices[0], &start, e));
    char flags[FLAGS_BYTES];
    if (start.slips)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: its lines do not keep their place, so other bytes lie between its "
                       "frames; give --frame-header and --lines, likeliest with %s",
                       path, flags_for(r, &type.best, length.choices[0], flags));
    layout->values = length.choices[0];
    layout->type = type.best.type;
    layout->big_endian = type.best.big_endian;
    const int64_t offset = type.best.offset + fv_stored_bytes(layout->type, start.header);
    if (offset != r->flat.offset && !is_given(r, "header")) {
        r->guessed |= FV_GUESSED_HEADER;
        r->flat.bytes -= offset - r->flat.offset;
        r->flat.offset = offset;
    }
    return FV_OK;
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

static fv_status guess_frame(raw *r, fv_error *e)
{
    fv_layout *layout = &r->flat.layout;
    const fv_request *request = &r->probe->request;
    fv_stream s = stream_of(r);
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

/* The guess goes into the settings, so that saving them fixes it. */
static fv_status announce(const raw *r, fv_source *out, fv_error *e)
{
    const fv_layout *layout = &r->flat.layout;
    const int64_t samples = layout->values / r->channels;
    out->info.guessed = r->guessed;
    FV_TRY(fv_know_number(out->known, "samples", (double)samples, e));
    FV_TRY(fv_know_number(out->known, "lines", (double)layout->lines, e));
    FV_TRY(fv_settings_set(out->known, "type", fv_type_name(layout->type), e));
    if (layout->big_endian)
        FV_TRY(fv_settings_set(out->known, "big-endian", "true", e));
    if (r->guessed & FV_GUESSED_HEADER)
        FV_TRY(fv_know_number(out->known, "header", (double)r->flat.offset, e));

    char flags[FLAGS_BYTES] = "";
    const fv_stream s = stream_of(r);
    if (r->guessed & FV_GUESSED_SAMPLES)
        flags_for(r, &s, layout->values, flags);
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

/* ---- Doubting the flags ---- */

/* Sets *doubted if the data has other lines than the flags say. */
static fv_status doubt_line(const raw *r, bool *doubted, fv_error *e)
{
    const fv_layout *layout = &r->flat.layout;
    fv_stream likely = stream_of(r);
    fv_type_guess type;
    fv_length_guess length;
    double typed_bits;
    FV_TRY(fv_guess_cost(&likely, &typed_bits, e));
    FV_TRY(fv_guess_type(&likely, FV_GUESSED_TYPE | FV_GUESSED_BYTE_ORDER, &type, e));
    const bool other_type = type.sure && type.bits + DOUBT_BITS < typed_bits;
    if (other_type)
        likely = type.best;
    FV_TRY(fv_guess_length(&likely, 1, &length, e));
    *doubted = length.sure && (other_type || length.choices[0] != layout->values);
    char flags[FLAGS_BYTES];
    if (*doubted)
        fv_notice(r->probe->settings,
                  "%s: warning: it is read as %" PRId64 " %s%s samples a line, but the data looks "
                  "like %s",
                  r->probe->path, layout->values / r->channels,
                  layout->big_endian ? "big-endian " : "", fv_type_name(layout->type),
                  flags_for(r, &likely, length.choices[0], flags));
    return FV_OK;
}

static fv_status doubt_frame(const raw *r, fv_error *e)
{
    const fv_layout *layout = &r->flat.layout;
    const fv_stream s = stream_of(r);
    int64_t lines;
    FV_TRY(fv_guess_lines(&s, layout->values, lines_in_frame(r), &lines, e));
    if (lines != lines_in_frame(r) && lines > layout->background_lines)
        fv_notice(r->probe->settings,
                  "%s: warning: it is read as %" PRId64 " lines a frame, but the data looks like "
                  "--lines %" PRId64,
                  r->probe->path, layout->lines, lines - layout->background_lines);
    return FV_OK;
}

fv_status fv_raw_open(fv_probe *p, fv_source *out, fv_error *e)
{
    out->info.format = "raw";
    raw r = {p, .channels = fv_settings_int(p->settings, "channels")};
    r.flat.layout = fv_layout_override((fv_layout){.type = FV_U16}, p->settings);
    r.flat.offset = (int64_t)fv_settings_number(p->settings, "header");
    r.flat.bytes = p->size - r.flat.offset;
    if (r.flat.bytes <= 0)
        return fv_fail(e, FV_ERR_DATA, "%s: --header skips all of its %" PRId64 " bytes; lower it",
                       p->path, p->size);
    bool doubted = false;
    if (!is_given(&r, "samples"))
        FV_TRY(guess_line(&r, e));
    else if (!p->request.follower)
        FV_TRY(doubt_line(&r, &doubted, e));
    if (!is_given(&r, "lines"))
        FV_TRY(guess_frame(&r, e));
    else if (!p->request.follower && !doubted)
        FV_TRY(doubt_frame(&r, e));
    FV_TRY(fv_flat_open(p, &r.flat, out, e));
    return r.guessed ? announce(&r, out, e) : FV_OK;
}
