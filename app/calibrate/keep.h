/* What a calibration's file holds. */
#ifndef FV_CALIBRATE_KEEP_H
#define FV_CALIBRATE_KEEP_H

#include "core/error.h"

/* The file is for other recordings of the instrument too. So of a result `s`, this leaves the
 * calibration with its crop and the keys of `given`, and not what r says of itself. The background
 * stays only if it is wanted, which a mirror's is not; the depth step also if it was measured. */
FV_FOR_PROGRAM fv_status fv_calibration_keep(fv_settings *s, const fv_recording *r,
                                             const fv_settings *given, bool wants_background,
                                             bool measured_depth_step, fv_error *e);

#endif
