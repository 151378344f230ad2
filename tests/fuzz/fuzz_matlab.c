/* MATLAB 5 files. */
#include "harness.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= 7 && memcmp(data, "MATLAB ", 7) == 0)
        fuzz_file("input.mat", data, size);
    return 0;
}
