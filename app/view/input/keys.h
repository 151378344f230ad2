/* Tables of bindings give the keys their work and their help. */
#ifndef FV_VIEW_INPUT_KEYS_H
#define FV_VIEW_INPUT_KEYS_H

#include "view/input/state.h"

void keys_apply(state *s, int key, bool repeat);

const char *key_purpose(int key); /* its help, or NULL */

typedef struct key_help {
    char keys[64]; /* "" for a heading */
    const char *text;
} key_help;

bool keys_help(size_t index, key_help *out); /* false past the last row */

#endif
