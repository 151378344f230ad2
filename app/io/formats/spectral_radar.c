/* Thorlabs Spectral Radar: a header, the frames, then the dark offsets and the chirp. */
#include "io/formats/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_BYTES 512
#define FRAME_HEADER_BYTES 40

enum {
    AT_FRAMES = 16,
    AT_LINES = 20,
    AT_SAMPLES = 36,
    AT_WAVELENGTH_NM = 64,
    AT_WIDTH_MM = 72,
    AT_BACKGROUND_LINES = 84,
    AT_DEPTH_STEP_MM = 104
};

static int64_t integer_at(const fv_probe *p, size_t offset)
{
    int32_t value;
    memcpy(&value, p->head + offset, sizeof value);
    return value;
}

static double real_at(const fv_probe *p, size_t offset)
{
    float value;
    memcpy(&value, p->head + offset, sizeof value);
    return value;
}

/* In floating point, which no header can overflow. */
static double file_bytes(const fv_layout *layout, int64_t frames)
{
    const double samples = (double)layout->values;
    const double lines = (double)(layout->background_lines + layout->lines);
    return HEADER_BYTES + (double)frames * (FRAME_HEADER_BYTES + 2 * lines * samples) + 8 * samples;
}

static fv_status read_layout(const fv_probe *p, fv_layout *out, fv_error *e)
{
    const int64_t frames = integer_at(p, AT_FRAMES);
    const fv_layout stated = {integer_at(p, AT_SAMPLES), integer_at(p, AT_LINES),
                              (int16_t)integer_at(p, AT_BACKGROUND_LINES), FRAME_HEADER_BYTES,
                              FV_U16};
    /* Every known file has as many lines as samples, so only the size tells the fields apart. */
    *out = stated;
    if (file_bytes(out, frames) != (double)p->size) {
        out->values = stated.lines;
        out->lines = stated.values;
    }
    if (file_bytes(out, frames) == (double)p->size && frames > 0 && out->values >= FV_MIN_SAMPLES &&
        out->values <= FV_MAX_SAMPLES)
        return FV_OK;
    fv_shape unused;
    if (p->size >= HEADER_BYTES)
        FV_TRY(fv_layout_shape(&stated, p->settings, p->path, &unused, e));
    return fv_fail(e, FV_ERR_DATA,
                   "%s: the file has %" PRId64 " bytes, but its header (%" PRId64
                   " frames of %" PRId64 " + %" PRId64 " lines of %" PRId64
                   " samples) needs %.0f; copy it again, or read it as headerless with --header %d "
                   "--frame-header %d and its layout",
                   p->path, p->size, frames, stated.background_lines, stated.lines, stated.values,
                   file_bytes(&stated, frames), HEADER_BYTES, FRAME_HEADER_BYTES);
}

static fv_status read_chirp(const fv_probe *p, size_t samples, fv_settings *known, fv_error *e)
{
    const size_t bytes = samples * sizeof(float);
    float *chirp = malloc(bytes);
    if (!chirp)
        return fv_fail_memory(e);
    fv_status status = fv_file_read(p->file, p->size - (int64_t)bytes, chirp, bytes, e);
    if (status == FV_OK)
        status = fv_know_chirp(p, known, chirp, samples, e);
    free(chirp);
    return status;
}

fv_status fv_spectral_radar_open(fv_probe *p, fv_source *out, fv_error *e)
{
    out->info.format = "spectral-radar";
    fv_layout stated;
    FV_TRY(read_layout(p, &stated, e));
    const fv_flat flat = {fv_header_layout(p, &stated), HEADER_BYTES,
                          p->size - HEADER_BYTES - 8 * stated.values};
    if (flat.layout.values == stated.values)
        FV_TRY(read_chirp(p, (size_t)stated.values, out->known, e));
    FV_TRY(fv_know_number(out->known, "center-wavelength", real_at(p, AT_WAVELENGTH_NM), e));
    FV_TRY(fv_know_number(out->known, "depth-step", 1e3 * real_at(p, AT_DEPTH_STEP_MM), e));
    FV_TRY(fv_know_number(out->known, "line-step",
                          1e3 * real_at(p, AT_WIDTH_MM) / (double)stated.lines, e));
    return fv_flat_open(p, &flat, out, e);
}
