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

/* While it gives way, it leaves the processor and the GPU to others nearly all the time. */
void calibration_give_way(calibration *c, bool gives_way);

int calibration_percent(const calibration *c);
bool calibration_finished(const calibration *c);
bool calibration_is_whole(const calibration *c); /* of ALL_FRAMES */

/* These are for one that has finished. */
const fv_calibration *calibration_report(const calibration *c); /* NULL if it failed */
fv_status calibration_apply(calibration *c, document *d, fv_calibration *report, fv_error *e);

#endif
