/* Warnings of flags that the data speaks against. */
#include "io/formats/raw/raw.h"

#include "settings/settings.h"

#include <inttypes.h>

#define DOUBT_BITS 0.3 /* by which another type must beat the one that was typed */

/* Sets *doubted if the data has other lines than the flags say. */
static fv_status doubt_line(const fv_raw *r, bool *doubted, fv_error *e)
{
    const fv_layout *layout = &r->flat.layout;
    fv_stream likely = fv_raw_stream(r);
    fv_type_guess type;
    fv_length_guess length;
    double typed_bits;
    FV_TRY(fv_guess_cost(&likely, &typed_bits, e));
    FV_TRY(fv_guess_type(&likely, FV_GUESSED_TYPE | FV_GUESSED_BYTE_ORDER, &type, e));
    const bool other_type = type.sure && type.bits + DOUBT_BITS < typed_bits;
    if (other_type)
        likely = type.best;
    FV_TRY(fv_guess_length(&likely, 1, other_type ? 0 : layout->values, &length, e));
    *doubted = length.sure && (other_type || length.choices[0] != layout->values);
    char flags[FV_FLAGS_BYTES];
    if (*doubted)
        fv_notice(r->probe->settings,
                  "%s: warning: it is read as %" PRId64 " %s%s samples a line, but the data looks "
                  "like %s",
                  r->probe->path, layout->values / r->channels,
                  layout->big_endian ? "big-endian " : "", fv_type_name(layout->type),
                  fv_raw_flags(r, &likely, length.choices[0], flags));
    return FV_OK;
}

static fv_status doubt_channels(const fv_raw *r, bool *doubted, fv_error *e)
{
    const fv_stream s = fv_raw_stream(r);
    const int64_t values = r->flat.layout.values;
    int channels;
    FV_TRY(fv_guess_channels(&s, values, &channels, e));
    *doubted = channels > 1;
    if (*doubted)
        fv_notice(r->probe->settings,
                  "%s: warning: its depths mirror each other, so the data looks like --channels %d "
                  "--samples %" PRId64 "; pick one with --channel, or give --channels 1",
                  r->probe->path, channels, values / channels);
    return FV_OK;
}

static fv_status doubt_frame(const fv_raw *r, fv_error *e)
{
    const fv_layout *layout = &r->flat.layout;
    const fv_stream s = fv_raw_stream(r);
    int64_t lines;
    FV_TRY(fv_guess_lines(&s, layout->values, fv_raw_frame_lines(r), &lines, e));
    if (lines != fv_raw_frame_lines(r) && lines > layout->background_lines)
        fv_notice(r->probe->settings,
                  "%s: warning: it is read as %" PRId64 " lines a frame, but the data looks like "
                  "--lines %" PRId64,
                  r->probe->path, layout->lines, lines - layout->background_lines);
    return FV_OK;
}

fv_status fv_raw_doubt(const fv_raw *r, fv_error *e)
{
    const fv_settings *settings = r->probe->settings;
    bool doubted = false;
    if (!(r->guessed & FV_GUESSED_SAMPLES))
        FV_TRY(doubt_line(r, &doubted, e));
    if (!doubted && !fv_settings_given(settings, "channels"))
        FV_TRY(doubt_channels(r, &doubted, e));
    return doubted || r->guessed & FV_GUESSED_LINES ? FV_OK : doubt_frame(r, e);
}
