#include "view/input/buttons.h"

#include "view/input/binding.h"

static const struct {
    const char *label;
    int key;
} buttons[BUTTON_COUNT] = {
    [BUTTON_VOLUME] = {"Volume", 'V'},
    [BUTTON_PLOTS] = {"Plots", 'G'},
    [BUTTON_FIGURE] = {"Figure", 'F'},
    [BUTTON_RULER] = {"Ruler", 'R'},
    [BUTTON_BOX] = {"Box", 'X'},
    [BUTTON_SLAB] = {"Slab", 'L'},
    [BUTTON_FIT] = {"Fit", '0'},
    [BUTTON_ASPECT] = {"Aspect", 'T'},
    [BUTTON_OPEN] = {"Open", CTRL('O')},
    [BUTTON_EXPORT] = {"Export", CTRL('E')},
    [BUTTON_HELP] = {"Keys", 'H'},
    [BUTTON_BACKGROUND] = {"Take background", 'B'},
    [BUTTON_CALIBRATE] = {"Calibrate", 'C'},
    [BUTTON_AUTO_RANGE] = {"Auto", 'A'},
    [BUTTON_SAVE] = {"Save settings", 'S'},
    [BUTTON_SCREENSHOT] = {"Screenshot", 'P'},
    [BUTTON_PLAY] = {"Play", ' '},
    [BUTTON_UNDERLAY] = {"Structure", CTRL('U')},
    [BUTTON_TURN] = {"Record", CTRL('T')},
};

int button_key(button b)
{
    return buttons[b].key;
}

const char *button_label(button b)
{
    return buttons[b].label;
}
