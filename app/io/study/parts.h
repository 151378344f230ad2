/* What the parts of a study's planning share. */
#ifndef FV_IO_STUDY_PARTS_H
#define FV_IO_STUDY_PARTS_H

#include "io/paths.h"
#include "io/study.h"
#include "settings/settings.h"

struct fv_study {
    fv_paths recordings, outputs;
    fv_done *done;
    fv_settings *quiet; /* the user's, for looking at a recording with no notice */
};

/* Fills in `recordings`. */
fv_status fv_study_find(fv_study *s, const fv_study_params *p, fv_error *e);

/* Refuses names that would collide. */
fv_status fv_study_check_names(const fv_study *s, const fv_study_params *p, fv_error *e);

/* With a notice if the output is there, but out of date. */
fv_done fv_study_done(const fv_study *s, const fv_study_params *p, size_t index);

/* NULL if it does not open. */
static inline fv_recording *fv_study_open(const fv_study *s, const char *path)
{
    fv_recording *r;
    fv_recording_open(&path, 1, s->quiet, &r, &(fv_error){""});
    return r;
}

#endif
