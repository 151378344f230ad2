/* Headerless files: the guess, and the layout flags. The input starts with pairs of bytes, an
 * option and its number, up to a 255. */
#include "harness.h"
#include "settings/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t layout_options = 1;
    while (fv_option_at(layout_options)->group == FV_GROUP_LAYOUT)
        layout_options++;
    fv_settings *settings = fuzz_settings();
    for (; size >= 2 && data[0] != 255; data += 2, size -= 2) {
        const fv_option *option = fv_option_at(data[0] % layout_options);
        const double span[] = {data[1] & 15, data[1]};
        if (option->kind == FV_OPTION_SPAN)
            fv_settings_set_numbers(settings, option->key, span, 2, NULL);
        else
            fv_settings_set_numbers(settings, option->key, span + 1, 1, NULL);
    }
    if (size > 0) {
        fuzz_write("input.raw", data + 1, size - 1);
        fuzz_recording("input.raw", settings);
    }
    fv_settings_destroy(settings);
    return 0;
}
