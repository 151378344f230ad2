/* Self-calibration on a thread of its own, so that the window keeps responding. */
#ifndef FV_VIEW_MODEL_CALIBRATION_H
#define FV_VIEW_MODEL_CALIBRATION_H

#include "fringeview.h"
#include "view/model/document.h"

#define ALL_FRAMES (-1)

typedef struct calibration calibration;

/* Works on one frame with the settings in force, or on ALL_FRAMES as `fringeview calibrate` does.
 * It rings the document's mailbox as it advances, and must be destroyed before the document. */
fv_status calibration_start(document *d, int frame, calibration **out, fv_error *e);
void calibration_destroy(calibration *c); /* cancels it */

int calibration_percent(const calibration *c);
bool calibration_finished(const calibration *c);

/* Once it has finished, puts the result in force. */
fv_status calibration_apply(calibration *c, document *d, fv_calibration *report, fv_error *e);

#endif
