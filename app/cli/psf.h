/* The three forms in which `psf` reports what it has measured. */
#ifndef FV_CLI_PSF_H
#define FV_CLI_PSF_H

#include "calibrate/roll_off.h"

void psf_print(const fv_roll_off *t);
fv_status psf_print_json(const fv_roll_off *t, fv_error *e);
fv_status psf_plot(const fv_roll_off *t, const char *path, fv_error *e);

#endif
