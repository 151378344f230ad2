#include "cli/cli.h"
#include "core/error.h"
#include "core/platform.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *cli_json_text(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    /* A file's name need not be UTF-8, and JSON must be. */
    char plain[FV_PATH_MAX];
    snprintf(plain, sizeof plain, "%s", text);
    for (char *c = plain; *c; c++)
        if (*c & 0x80)
            *c = '?';
    return json_string(plain);
}

json_t *cli_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

fv_status cli_json_write(json_t *root, const char *path, fv_error *e)
{
    char *text = root ? json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(12)) : NULL;
    json_decref(root);
    if (!text)
        return fv_fail_memory(e);
    const size_t length = strlen(text);
    text[length] = '\n';
    fv_status status = FV_OK;
    if (path)
        status = fv_file_write(path, text, length + 1, e);
    else
        fwrite(text, 1, length + 1, stdout);
    free(text);
    return status;
}
