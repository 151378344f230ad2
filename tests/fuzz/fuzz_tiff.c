/* Our code around libtiff. */
#include "harness.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= 2 && (memcmp(data, "II", 2) == 0 || memcmp(data, "MM", 2) == 0))
        fuzz_file("input.tif", data, size);
    return 0;
}
