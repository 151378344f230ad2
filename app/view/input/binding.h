/* What a key does. Each subject has a table of these, which ends with {0}. */
#ifndef FV_VIEW_INPUT_BINDING_H
#define FV_VIEW_INPUT_BINDING_H

#include "view/input/event.h"

typedef struct state state;

/* Takes what to act on, and for a pair of keys which way: 1 or -1. */
typedef void action(state *s, int what, int way);

/* A row with no key is a heading. A row with a second key, for the other way, acts again while a
 * key is held. */
typedef struct binding {
    const char *help;
    int key, back;
    action *act;
    int what;
} binding;

#define SHIFT(key) (WITH_SHIFT | (key))
#define CTRL(key) (WITH_CTRL | (key))
#define ALT(key) (WITH_ALT | (key))
#define FIELD(name) ((int)offsetof(state, name))

action key_toggle; /* a FIELD that is a bool */
action key_ask;    /* for a request */

#endif
