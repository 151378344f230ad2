/* What a user does. A window and a script both make these. */
#ifndef FV_VIEW_INPUT_EVENT_H
#define FV_VIEW_INPUT_EVENT_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_WINDOW_SIZE 16384

/* A key is a printable ASCII character, letters as capitals, or one of these. To it are added the
 * modifiers that are held. Shift is not added where it only serves to type a sign. */
enum {
    KEY_RIGHT = 128,
    KEY_LEFT,
    KEY_UP,
    KEY_DOWN,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_HOME,
    KEY_END,
    KEY_ESCAPE,
    KEY_ENTER,
    KEY_TAB,
    KEY_BACKSPACE,
    KEY_DELETE,

    WITH_SHIFT = 1 << 8,
    WITH_CTRL = 1 << 9,
    WITH_ALT = 1 << 10,
    KEY_BITS = WITH_SHIFT - 1
};

typedef enum event_kind {
    EVENT_KEY,     /* key, repeat */
    EVENT_MOVE,    /* the pointer, to x and y in pixels of the framebuffer */
    EVENT_PRESS,   /* secondary: not the left button */
    EVENT_RELEASE, /* of any button */
    EVENT_WHEEL,   /* by y notches, away from the user */
    EVENT_RESIZE,  /* to x by y pixels, at `density` pixels to a point */
    EVENT_DROP,    /* paths */
    EVENT_EXPOSE,
    EVENT_CLOSE
} event_kind;

typedef struct event {
    event_kind kind;
    int key;
    bool repeat, secondary;
    double x, y, density;
    const char *const *paths; /* borrowed for the call that takes the event */
    size_t path_count;
} event;

typedef void event_fn(void *user, const event *happened);

/* Names such as "Right", "Shift+D" and "+", in any letter case. Parsing gives 0 for no key. */
int key_parse(const char *name);
void key_name(int key, char out[32]);

#endif
