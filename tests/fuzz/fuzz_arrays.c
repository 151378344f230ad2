/* Our code around libtiff and HDF5. */
#include "harness.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= 4 && memcmp(data, "\x89HDF", 4) == 0)
        fuzz_file("input.h5", data, size);
    else if (size >= 2 && (memcmp(data, "II", 2) == 0 || memcmp(data, "MM", 2) == 0))
        fuzz_file("input.tif", data, size);
    return 0;
}
