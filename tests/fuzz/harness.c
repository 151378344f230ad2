#include "harness.h"

#include "core/shape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A small file may rightly promise a large frame, but reading those would stall the search. */
#define LARGEST_FRAME_BYTES (4 << 20)

void fuzz_require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s\n", what);
    abort();
}

void fuzz_write(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        abort();
    const bool put = fwrite(data, 1, size, file) == size;
    fuzz_require(fclose(file) == 0 && put, "writing the input");
}

char *fuzz_text(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    if (!text)
        abort();
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(data[i] == '/' ? '\\' : data[i]);
    return text;
}

static void read_notice(void *user, const char *message)
{
    (void)user;
    fuzz_require(strlen(message) > 0, "a notice has words");
}

fv_settings *fuzz_settings(void)
{
    fv_settings *settings;
    fuzz_require(fv_settings_create(&settings, NULL) == FV_OK, "creating settings");
    fv_settings_on_notice(settings, read_notice, NULL);
    return settings;
}

static void read_frame(fv_recording *recording, int64_t frame)
{
    const size_t bytes = fv_frame_bytes(&fv_recording_info(recording)->shape);
    void *raw = bytes <= LARGEST_FRAME_BYTES ? malloc(bytes) : NULL;
    fv_error e = {""};
    if (raw && fv_recording_read(recording, frame, 1, raw, &e) != FV_OK)
        fuzz_require(*e.message != '\0', "a failed read has a message");
    free(raw);
}

void fuzz_recording(const char *path, const fv_settings *settings)
{
    fv_recording *recording;
    fv_error e = {""};
    if (fv_recording_open(&path, 1, settings, &recording, &e) != FV_OK) {
        fuzz_require(*e.message != '\0', "a refusal has a message");
        return;
    }
    const fv_info *info = fv_recording_info(recording);
    fuzz_require(fv_shape_check(&info->shape, NULL) == FV_OK, "the shape is within the limits");
    fuzz_require(info->frames >= 1 && info->frames <= FV_MAX_FRAMES, "so are the frames");
    read_frame(recording, 0);
    read_frame(recording, info->frames - 1);
    fv_recording_destroy(recording);
}

void fuzz_file(const char *path, const uint8_t *data, size_t size)
{
    fv_settings *settings = fuzz_settings();
    fuzz_write(path, data, size);
    fuzz_recording(path, settings);
    fv_settings_destroy(settings);
}
