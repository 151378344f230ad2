/* Headerless files, whose layout the flags give. */
#include "io/formats/formats.h"

#include "settings/settings.h"

#include <inttypes.h>

fv_status fv_raw_open(fv_probe *p, fv_source *out, fv_error *e)
{
    out->info.format = "raw";
    fv_flat flat = {fv_layout_override((fv_layout){.type = FV_U16}, p->settings),
                    (int64_t)fv_settings_number(p->settings, "header")};
    flat.bytes = p->size - flat.offset;
    if (flat.bytes <= 0)
        return fv_fail(e, FV_ERR_DATA, "%s: --header skips all of its %" PRId64 " bytes; lower it",
                       p->path, p->size);
    fv_layout *layout = &flat.layout;
    if (!layout->values)
        return fv_fail(e, FV_ERR_DATA, "%s: it has no header; give --samples and --lines", p->path);
    if (!layout->lines)
        layout->lines =
            (flat.bytes - layout->frame_header) / fv_stored_bytes(layout->type, layout->values) -
            layout->background_lines;
    return fv_flat_open(p, &flat, out, e);
}
