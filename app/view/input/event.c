/* The names of keys. */
#include "view/input/event.h"

#include "core/error.h"
#include "core/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

typedef struct named {
    const char *name;
    int key;
} named;

static const named modifiers[] = {{"Ctrl+", WITH_CTRL}, {"Alt+", WITH_ALT}, {"Shift+", WITH_SHIFT}};

static const named keys[] = {
    {"Right", KEY_RIGHT},
    {"Left", KEY_LEFT},
    {"Up", KEY_UP},
    {"Down", KEY_DOWN},
    {"PageUp", KEY_PAGE_UP},
    {"PageDown", KEY_PAGE_DOWN},
    {"Home", KEY_HOME},
    {"End", KEY_END},
    {"Escape", KEY_ESCAPE},
    {"Enter", KEY_ENTER},
    {"Backspace", KEY_BACKSPACE},
    {"Tab", KEY_TAB},
    {"Delete", KEY_DELETE},
    {"Space", ' '},
};

int key_parse(const char *name)
{
    for (size_t i = 0; i < FV_COUNT(modifiers); i++)
        if (fv_name_starts(name, modifiers[i].name)) {
            const int key = key_parse(name + strlen(modifiers[i].name));
            return key && !(key & modifiers[i].key) ? key | modifiers[i].key : 0;
        }
    for (size_t i = 0; i < FV_COUNT(keys); i++)
        if (fv_name_compare(name, keys[i].name) == 0)
            return keys[i].key;
    return name[0] > ' ' && name[0] <= '~' && !name[1] ? toupper((unsigned char)name[0]) : 0;
}

void key_name(int key, char out[32])
{
    int length = 0;
    for (size_t i = 0; i < FV_COUNT(modifiers); i++)
        if (key & modifiers[i].key)
            length += snprintf(out + length, 32 - (size_t)length, "%s", modifiers[i].name);
    const char letter[] = {(char)(key & KEY_BITS), '\0'}, *name = letter;
    for (size_t i = 0; i < FV_COUNT(keys); i++)
        if (keys[i].key == (key & KEY_BITS))
            name = keys[i].name;
    snprintf(out + length, 32 - (size_t)length, "%s", name);
}
