/* What the fuzz targets share. They run in a scratch folder that seeds.py has filled. */
#ifndef FV_TESTS_FUZZ_HARNESS_H
#define FV_TESTS_FUZZ_HARNESS_H

#include "core/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, which libFuzzer reports, unless `holds`. */
void fuzz_require(bool holds, const char *what);

void fuzz_write(const char *path, const void *data, size_t size);

/* The data as a string for the caller to free. No path in it can leave the scratch folder. */
char *fuzz_text(const uint8_t *data, size_t size);

fv_settings *fuzz_settings(void);

/* Opens a recording, and reads its first and last frames. Either may fail, with a message. */
void fuzz_recording(const char *path, const fv_settings *settings);

/* The same for the data as a file of that name, with no settings. */
void fuzz_file(const char *path, const uint8_t *data, size_t size);

#endif
