#include "settings/text.h"

#include "core/error.h"
#include "core/platform.h"

#include <stdlib.h>
#include <string.h>

static bool is_utf16(const void *head, size_t bytes)
{
    return bytes >= 2 && (memcmp(head, "\xFF\xFE", 2) == 0 || memcmp(head, "\xFE\xFF", 2) == 0);
}

bool fv_text_starts(const void *head, size_t bytes)
{
    if (is_utf16(head, bytes))
        return true;
    for (const unsigned char *c = head; bytes > 0; c++, bytes--)
        if (*c < ' ' && (*c < '\t' || *c > '\r'))
            return false;
    return true;
}

static fv_status read_bytes(const char *path, char **out, size_t *bytes, fv_error *e)
{
    fv_file *file;
    FV_TRY(fv_file_open(path, &file, e));
    fv_status status;
    *bytes = (size_t)fv_file_size(file);
    if (fv_file_size(file) > FV_MAX_TEXT_BYTES)
        status = fv_fail(e, FV_ERR_DATA,
                         "%s: it is past the limit of %d MiB for text; check that it is the file "
                         "you meant, or save its numbers as .npy",
                         path, FV_MAX_TEXT_BYTES >> 20);
    else if (!(*out = calloc(*bytes + 1, 1)))
        status = fv_fail_memory(e);
    else
        status = fv_file_read(file, 0, *out, *bytes, e);
    fv_file_close(file);
    return status;
}

static fv_status from_utf16(const char *path, char **text, size_t *bytes, fv_error *e)
{
    char *utf8 = calloc(2 * *bytes + 1, 1);
    if (!utf8)
        return fv_fail_memory(e);
    const bool converted = fv_utf16_decode(*text, *bytes, utf8, bytes);
    free(*text);
    *text = utf8;
    return converted ? FV_OK
                     : fv_fail(e, FV_ERR_DATA, "%s: its UTF-16 is broken; save it as UTF-8", path);
}

static void drop_mark_and_returns(char *text)
{
    char *to = text;
    for (const char *from = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0); *from; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
}

fv_status fv_text_read(const char *path, char **out, fv_error *e)
{
    char *text = NULL;
    size_t bytes = 0;
    *out = NULL;
    fv_status status = read_bytes(path, &text, &bytes, e);
    if (status == FV_OK && is_utf16(text, bytes))
        status = from_utf16(path, &text, &bytes, e);
    if (status == FV_OK && strlen(text) != bytes)
        status = fv_fail(e, FV_ERR_DATA,
                         "%s: it is not text, since it holds zero bytes; check that it is the file "
                         "you meant, and save it as UTF-8",
                         path);
    if (status != FV_OK) {
        free(text);
        return status;
    }
    drop_mark_and_returns(text);
    *out = text;
    return FV_OK;
}

char *fv_text_next_line(char **rest)
{
    char *line = *rest;
    if (*line == '\0')
        return NULL;
    *rest += strcspn(line, "\n");
    if (**rest)
        *(*rest)++ = '\0';
    return line;
}

char *fv_text_trim(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t'))
        length--;
    text[length] = '\0';
    return text;
}
