/* The headers of NumPy and Spectral Radar files. */
#include "harness.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 7 || (memcmp(data, "\x93NUMPY", 6) != 0 && memcmp(data, "SD01RAW", 7) != 0))
        return 0;
    fuzz_file("input", data, size);
    return 0;
}
