/* A study: many recordings, each with an output of its own. */
#ifndef FV_IO_STUDY_H
#define FV_IO_STUDY_H

#include "core/error.h"

typedef struct fv_study_params {
    const char *const *named; /* files, and folders of recordings or of one recording's frames */
    size_t count;
    const char *pattern; /* an output's path, with {name} or {folder} in it */
    const char *table;   /* one more file that will be written, or NULL */
    const fv_settings *settings;
    bool skip_done, calibrates;
} fv_study_params;

/* With `skip_done`: whether an earlier export of a recording, with these settings, is there. */
typedef enum fv_done {
    FV_NOT_DONE,
    FV_DONE,
    FV_DONE_UNCALIBRATED /* it stands only if the calibration changes nothing */
} fv_done;

typedef struct fv_study_item {
    const char *recording, *output;
    fv_done done;
} fv_study_item;

typedef struct fv_study fv_study;

/* Finds the recordings and names their outputs, and writes nothing. FV_ERR_ARG if two outputs would
 * collide, or one with an input. A recording that cannot be opened is no failure yet. */
FV_FOR_PROGRAM fv_status fv_study_create(const fv_study_params *params, fv_study **out,
                                         fv_error *e);
FV_FOR_PROGRAM void fv_study_destroy(fv_study *s);

FV_FOR_PROGRAM size_t fv_study_count(const fv_study *s);
FV_FOR_PROGRAM fv_study_item fv_study_at(const fv_study *s, size_t index); /* borrowed from s */

#endif
