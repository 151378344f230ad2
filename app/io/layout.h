/* How stored frames are laid out, as a header or the flags say it. */
#ifndef FV_IO_LAYOUT_H
#define FV_IO_LAYOUT_H

#include "fringeview.h"

/* Sizes are wide, so that they hold whatever a header claims until fv_layout_shape checks it. */
typedef struct fv_layout {
    int64_t values; /* in a line, of all channels */
    int64_t lines, background_lines;
    int64_t frame_header; /* bytes */
    fv_type type;         /* may be packed */
    bool big_endian;
} fv_layout;

/* `layout` under those of samples, lines, background-lines, frame-header, type and big-endian that
 * the settings give. */
fv_layout fv_layout_override(fv_layout layout, const fv_settings *settings);

/* The stored shape. Fails, naming `name`, if it is past the limits. */
fv_status fv_layout_shape(const fv_layout *layout, const fv_settings *settings, const char *name,
                          fv_shape *out, fv_error *e);

static inline bool fv_type_is_packed(fv_type type)
{
    return type == FV_MONO12P || type == FV_MONO12PACKED;
}

int64_t fv_stored_bytes(fv_type type, int64_t values);
size_t fv_stored_frame_bytes(const fv_shape *stored); /* without a frame header */

#endif
