/* Live frames on disk: their bytes one after another, and beside them the settings that read them.
 * Nothing in either file counts the frames, so they open wherever the writing stopped. */
#ifndef FV_IO_LIVE_RECORDER_H
#define FV_IO_LIVE_RECORDER_H

#include "fringeview.h"

typedef struct fv_recorder fv_recorder;

/* The files appear with the first frame. A name that is taken, now or by then, is refused. */
fv_status fv_recorder_create(const char *path, const fv_settings *settings, fv_recorder **out,
                             fv_error *e);
fv_status fv_recorder_append(fv_recorder *r, const void *frame, size_t bytes, fv_error *e);
fv_status fv_recorder_finish(fv_recorder *r, fv_error *e);
void fv_recorder_destroy(fv_recorder *r);

#endif
