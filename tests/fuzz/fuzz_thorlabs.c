/* Thorlabs .oct: a whole zip, or else the Header.xml of a folder, where no checksum guards it. */
#include "harness.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= 2 && memcmp(data, "PK", 2) == 0) {
        fuzz_file("input.oct", data, size);
        return 0;
    }
    fv_settings *settings = fuzz_settings();
    fuzz_write("unpacked/Header.xml", data, size);
    fuzz_recording("unpacked", settings);
    fv_settings_destroy(settings);
    return 0;
}
