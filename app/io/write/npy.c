/* NumPy's .npy, version 1. */
#include "io/write/format.h"

#include <inttypes.h>
#include <string.h>

enum { HEADER_BYTES = 128, PREFIX_BYTES = 10 };

static void fill_header(const fv_writer *w, unsigned char *header)
{
    char text[HEADER_BYTES];
    const int length =
        snprintf(text, sizeof text,
                 "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRId64 ", %d, %d), }",
                 w->image.output == FV_OUTPUT_COMPLEX ? "<c8" : "<f4", w->written, w->image.depth,
                 w->image.lines);
    const unsigned char prefix[PREFIX_BYTES] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - PREFIX_BYTES, 0};
    memset(header, ' ', HEADER_BYTES);
    memcpy(header, prefix, sizeof prefix);
    memcpy(header + PREFIX_BYTES, text, (size_t)length);
    header[HEADER_BYTES - 1] = '\n';
}

const fv_format fv_format_npy = {
    .name = "NumPy",
    .holds_complex = true,
    .header_bytes = HEADER_BYTES,
    .fill_header = fill_header,
};
