/* Our code around libtiff and matio. */
#include "harness.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= 6 && memcmp(data, "MATLAB", 6) == 0)
        fuzz_file("input.mat", data, size);
    else if (size >= 2 && (memcmp(data, "II", 2) == 0 || memcmp(data, "MM", 2) == 0))
        fuzz_file("input.tif", data, size);
    return 0;
}
