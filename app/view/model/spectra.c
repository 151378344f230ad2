#include "view/model/spectra.h"

#include <stdlib.h>

void spectra_release(spectra *s)
{
    free(s->trace.spectrum);
    *s = (spectra){0};
}

bool spectra_stale(const spectra *s, const scan *of)
{
    return s->version != of->image.version || s->line != of->line;
}

static fv_status trace_line(spectra *s, document *d, const scan *of, const void *raw, fv_error *e)
{
    const size_t samples = (size_t)d->shape.samples;
    if (!s->trace.spectrum) {
        double *all = malloc(3 * samples * sizeof *all);
        if (!all)
            return fv_fail_memory(e);
        s->trace = (fv_trace){all, all + samples, all + 2 * samples};
    }
    s->raw_line = document_raw_line(d, of->frame, of->line);
    FV_TRY(fv_recon_trace(d->recon, raw, s->raw_line, &s->trace, e));
    s->samples = d->shape.samples;
    s->clipped = 0;
    for (size_t i = 0; i < samples && s->signal.full_scale != 0; i++)
        s->clipped += fabs(s->trace.spectrum[i]) >= s->signal.full_scale;
    return FV_OK;
}

fv_status spectra_update(spectra *s, document *d, const scan *of, fv_error *e)
{
    const bool other_frame = !s->samples || s->origin != of->origin;
    s->version = of->image.version;
    s->origin = of->origin;
    s->line = of->line;
    s->samples = 0;
    const void *raw;
    const fv_status status = of->missing ? FV_ERR_FRAME : document_raw(d, of->frame, &raw, e);
    if (status != FV_OK)
        return status == FV_ERR_FRAME ? FV_OK : status;
    if (other_frame)
        s->signal = fv_frame_signal(&d->shape, raw);
    const int background = 1 + (int)d->value[CONTROL_BACKGROUND];
    if (s->advised_for != background)
        FV_TRY(fv_recon_advise(d->recon, raw, e));
    s->advised_for = background;
    return trace_line(s, d, of, raw, e);
}
