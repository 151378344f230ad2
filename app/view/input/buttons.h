/* The buttons: their labels and keys. */
#ifndef FV_VIEW_INPUT_BUTTONS_H
#define FV_VIEW_INPUT_BUTTONS_H

typedef enum button {
    BUTTON_VOLUME,
    BUTTON_PLOTS,
    BUTTON_FIGURE,
    BUTTON_RULER,
    BUTTON_BOX,
    BUTTON_SLAB,
    BUTTON_FIT,
    BUTTON_ASPECT,
    BUTTON_OPEN,
    BUTTON_EXPORT,
    BUTTON_HELP,
    BUTTON_BACKGROUND,
    BUTTON_CALIBRATE,
    BUTTON_AUTO_RANGE,
    BUTTON_SAVE,
    BUTTON_SCREENSHOT,
    BUTTON_PLAY,
    BUTTON_UNDERLAY, /* from here on, they show only where they apply */
    BUTTON_TURN,
    BUTTON_COUNT
} button;

/* A button does nothing but press its key. */
int button_key(button b);
const char *button_label(button b);

#endif
