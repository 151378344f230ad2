#include "io/formats/thorlabs/facts.h"

#include "settings/settings.h"

#include <stdlib.h>
#include <string.h>

/* Sets the chirp, or the background in counts, from a member of one f32 for each sample. */
static fv_status know_member(const fv_probe *p, fv_members *members, size_t count, const char *name,
                             const char *key, double scale, fv_settings *known, fv_error *e)
{
    fv_member *member = fv_members_find(members, name);
    const size_t bytes = count * sizeof(float);
    if (!member || member->bytes != (int64_t)bytes || !(scale > 0 && scale < 1e30)) {
        if (!p->request.follower && (member || strcmp(key, "chirp") == 0))
            fv_notice(p->settings, "%s: %s %s, so it is not used; give --%s", p->path, name,
                      !member                           ? "is missing"
                      : member->bytes != (int64_t)bytes ? "has not one value for each sample"
                                                        : "lacks BinaryToElectronCountScaling",
                      key);
        return FV_OK;
    }
    float *values = malloc(bytes);
    if (!values)
        return fv_fail_memory(e);
    fv_status status = fv_members_read(members, member, 0, values, bytes, e);
    if (status == FV_OK)
        status = strcmp(key, "chirp") == 0 ? fv_know_chirp(p, known, values, count, e)
                                           : fv_know_curve(p, known, key, values, count, scale, e);
    free(values);
    return status;
}

fv_status fv_thorlabs_know_curves(const fv_probe *p, fv_members *members,
                                  const fv_thorlabs_header *h, const fv_layout *layout,
                                  fv_settings *known, fv_error *e)
{
    const size_t count = (size_t)layout->values;
    if (fv_layout_override(*layout, p->settings).values != layout->values ||
        count < FV_MIN_SAMPLES || count > FV_MAX_SAMPLES)
        return FV_OK;
    FV_TRY(know_member(p, members, count, "Chirp.data", "chirp", 1, known, e));
    if (layout->background_lines > 0)
        return FV_OK;
    return know_member(p, members, count, "ApodizationSpectrum.data", "background",
                       1 / h->electrons_per_count, known, e);
}

fv_status fv_thorlabs_know_numbers(const fv_thorlabs_header *h, fv_settings *known, fv_error *e)
{
    /* The header's pixels are those of ThorImage's picture, after the averaging. */
    const double averaged = (h->average_spectra > 1 ? h->average_spectra : 1) *
                            (h->average_lines > 1 ? h->average_lines : 1);
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"center-wavelength", h->wavelength_nm},
        {"depth-step", 1e3 * h->size_mm[0] / h->pixels[0]},
        {"line-step", 1e3 * h->size_mm[1] / h->pixels[1] / averaged},
        {"frame-step", 1e3 * h->size_mm[2] / h->pixels[2]},
        {"repeats", h->repeats > 1 ? h->repeats : 0},
        {"average-spectra", h->average_spectra > 1 ? h->average_spectra : 0},
        {"average-lines", h->average_lines > 1 ? h->average_lines : 0},
    };
    for (size_t i = 0; i < FV_COUNT(numbers); i++)
        FV_TRY(fv_know_number(known, numbers[i].key, numbers[i].value, e));
    return FV_OK;
}
