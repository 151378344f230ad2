/* What a ThorImage file says of itself beyond its layout, as settings. */
#ifndef FV_IO_FORMATS_THORLABS_FACTS_H
#define FV_IO_FORMATS_THORLABS_FACTS_H

#include "io/formats/thorlabs/header.h"
#include "io/formats/thorlabs/members.h"

/* The chirp, and the background if the layout has no lines for it. */
fv_status fv_thorlabs_know_curves(const fv_probe *p, fv_members *members,
                                  const fv_thorlabs_header *h, const fv_layout *layout,
                                  fv_settings *known, fv_error *e);

/* Wavelength, spacing, repeats and averaging. */
fv_status fv_thorlabs_know_numbers(const fv_thorlabs_header *h, fv_settings *known, fv_error *e);

#endif
