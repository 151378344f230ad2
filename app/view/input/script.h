/* The text of --keys, as steps. docs/viewer.md gives the words. */
#ifndef FV_VIEW_INPUT_SCRIPT_H
#define FV_VIEW_INPUT_SCRIPT_H

#include "fringeview.h"
#include "view/input/state.h"

#define MAX_SCRIPT_BYTES (16 << 20)
#define MAX_STEP_TIMES 1000000

typedef enum step_kind {
    STEP_EVENT,
    STEP_POINT,        /* moves the pointer to pixel (event.x, event.y) of the images, in `pane` */
    STEP_CLICK,        /* a press and a release */
    STEP_DROP,         /* `path` */
    STEP_OPEN,         /* the same, but a failure ends the run */
    STEP_EXPORT,       /* to `path`; it waits, and a failure ends the run */
    STEP_START_EXPORT, /* to `path`, as the dialog does */
    STEP_SETTLE,       /* until nothing is left to compute */
    STEP_WAIT,         /* for event.x seconds */
    STEP_RECEIVED,     /* until live input has brought event.x frames */
    STEP_MARK          /* notes the state in the report */
} step_kind;

typedef struct step {
    step_kind kind;
    int times;
    event event;
    pane pane;
    const char *path; /* borrowed from the script until its next step */
} step;

typedef struct script script;

/* Checks all of `text`, which it borrows, so that a slip is reported before anything runs. */
fv_status script_create(const char *text, script **out, fv_error *e);
void script_destroy(script *s);

bool script_next(script *s, step *out); /* false after the last */

/* Reads "WxH", each from `least` to MAX_WINDOW_SIZE. */
bool size_parse(const char *text, int least, int *width, int *height);

#endif
