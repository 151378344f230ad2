/* Settings files, ours and OCTproZ's. What loads must load the same once saved. */
#include "harness.h"
#include "settings/file.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    fuzz_write("input.ini", text, size);
    fv_settings *settings = fuzz_settings();
    fv_error e = {""};
    if (fv_settings_load(settings, "input.ini", &e) != FV_OK)
        fuzz_require(*e.message != '\0', "a refusal has a message");
    else if (fv_settings_save(settings, "saved.ini", text, &e) == FV_OK)
        fuzz_require(fv_settings_match_file(settings, "saved.ini"), "saved settings load the same");
    fv_settings_destroy(settings);
    free(text);
    return 0;
}
