/* The viewer's work on files, and its calibration. */
#ifndef FV_VIEW_DESK_H
#define FV_VIEW_DESK_H

#include "view/model/calibration.h"
#include "view/model/exporting.h"

typedef struct viewer viewer;

typedef struct recent_entry {
    char **paths;
    bool missing;
} recent_entry;

/* Start from {0}. */
typedef struct desk {
    calibration *calibration; /* while one runs */
    calibration *offered;     /* an ambiguous one, which has finished */
    bool due, unasked;        /* one is to start by itself; the one that runs has */
    int64_t draws_before;     /* this recording's first picture */
    fv_calibration verdict;   /* of the last in force; its summary is "" if there was none */
    int calibrated_percent;
    double banner_until_s;

    fv_dialog *dialog;
    bool dialog_exports;
    exporting *exporting; /* while one runs */
    int exported_percent;
    int64_t exports;    /* that were written */
    fv_error unwritten; /* why the last one was not */

    recent_entry recent[MOST_RECENT]; /* as of the last listing */
    char **paths;                     /* of the recording, if it is remembered */
    char tuning_path[FV_PATH_MAX];    /* where its tuning is kept until it is saved */
    uint64_t saved, kept;             /* fingerprints of the tuning; `kept` is 0 if none is */
    double look_s;                    /* when to see next whether it has changed */
} desk;

typedef struct desk_params {
    bool calibrate;           /* at the start, whatever the recording has */
    bool sharpen;             /* by itself, each recording that has no calibration */
    bool dialogs;             /* there is a user to answer them */
    const char *state_folder; /* or NULL, and then nothing is remembered */
} desk_params;

fv_status desk_start(viewer *v, fv_error *e);    /* once the first document shows */
void desk_shown(viewer *v, bool same_recording); /* after each later document is put up */
void desk_update(viewer *v);                     /* in each update, before the pictures */
void desk_saved(viewer *v);                      /* the settings in force are now in a file */
void desk_close(viewer *v);                      /* before the document is destroyed */
void desk_release(viewer *v);

/* The part of an update that leaves the device and the document alone. */
void desk_tend(viewer *v);

/* Starts to export the frames, or if the keys are in the en face view, its map. */
fv_status desk_export(viewer *v, const char *path, fv_error *e);

/* ---- drop.c ---- */

/* A recording, or settings for the one that is open. A failure changes nothing. */
fv_status desk_open(viewer *v, const char *const *paths, size_t count, fv_error *e);

/* Opens the recording again with the viewer's flags and these settings, and no others. */
fv_status desk_restore(viewer *v, const char *path, fv_error *e);

const char *const *desk_paths(const viewer *v, size_t *count); /* of the recording */

/* ---- desk_calibration.c ---- */

void desk_plan_calibration(viewer *v); /* for a recording that has just been opened */
void desk_calibrate(viewer *v);
void desk_end_calibration(viewer *v);
void desk_set_idle(viewer *v, bool idle); /* one that nobody asked for runs only then */

/* ---- desk_export.c ---- */

fv_status desk_check_export(const viewer *v, fv_error *e); /* whether one can start */
fv_status desk_ask_for_export(viewer *v, fv_error *e);     /* starts the dialog */
void desk_follow_export(viewer *v);

/* ---- desk_memory.c ---- */

void desk_remember(viewer *v); /* a recording that has just been opened */
void desk_tend_memory(viewer *v);
void desk_keep_tuning(viewer *v);
void desk_release_recent(viewer *v);

/* The user's tuning is what differs from the last call of desk_tuning_stands. */
bool desk_is_tuned(const viewer *v);
void desk_tuning_stands(viewer *v);

#endif
