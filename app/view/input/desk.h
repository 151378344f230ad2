/* What the user asks of files, and the cards that lie over the window. */
#ifndef FV_VIEW_INPUT_DESK_H
#define FV_VIEW_INPUT_DESK_H

#include "view/input/binding.h"
#include "view/rect.h"

#define MOST_RECENT 9 /* one for each digit */
#define MOST_CHOICES 3

typedef enum overlay {
    OVERLAY_NONE,
    OVERLAY_HELP,
    OVERLAY_LOG,
    OVERLAY_NOTICE,
    OVERLAY_RECENT
} overlay;

/* A strip that tells of work or makes an offer, while the window stays in use. Of those that are
 * up, the first shows. */
typedef enum banner {
    BANNER_DIALOG,
    BANNER_EXPORT,
    BANNER_TUNING,
    BANNER_AMBIGUOUS,
    BANNER_CALIBRATED,
    BANNER_NONE
} banner;

typedef enum desk_request {
    DESK_OPEN = 1 << 0,
    DESK_EXPORT = 1 << 1,
    DESK_LIST_RECENT = 1 << 2,
    DESK_OPEN_RECENT = 1 << 3,
    DESK_FORGET_RECENT = 1 << 4,
    DESK_RESTORE_TUNING = 1 << 5,
    DESK_FORGET_TUNING = 1 << 6,
    DESK_TAKE_CALIBRATION = 1 << 7
} desk_request;

typedef struct desk_state {
    unsigned requests;
    bool up[BANNER_NONE]; /* taking down that of a dialog or an export cancels it */
    int recent_count, recent_at;
    int help_page;
} desk_state;

extern const binding desk_keys[];

/* Has the first look at each event. True if that was all there is to do with it. */
bool desk_take(state *s, const event *happened);

/* Closes a card or stops a piece of work. False if there was none. */
bool desk_escape(state *s);

/* Whether it was asked for, which it then no longer is. */
bool desk_asked(state *s, desk_request wanted);

banner desk_banner(const state *s); /* that shows */

/* A banner's button, which stands for a key. */
typedef struct banner_button {
    const char *label;
    int key;
    desk_request request; /* or 0 if the key does what it always does */
} banner_button;

const banner_button *banner_choice(banner b, int index); /* NULL past the last */

#endif
