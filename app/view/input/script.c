#include "view/input/script.h"

#include "core/error.h"
#include "core/platform.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define LARGEST_NUMBER 1e9

struct script {
    const char *rest;
    char word[FV_PATH_MAX];
};

typedef struct form {
    const char *name;
    const char *numbers; /* as a message shows them; one more than there are commas */
    step step;
} form;

static const form forms[] = {
    {"move", "X,Y", {STEP_EVENT, .event = {EVENT_MOVE}}},
    {"bscan", "LINE,DEPTH", {STEP_POINT, .pane = PANE_BSCAN}},
    {"section", "FRAME,DEPTH", {STEP_POINT, .pane = PANE_SECTION}},
    {"enface", "LINE,FRAME", {STEP_POINT, .pane = PANE_ENFACE}},
    {"press", NULL, {STEP_EVENT, .event = {EVENT_PRESS}}},
    {"press-right", NULL, {STEP_EVENT, .event = {EVENT_PRESS, .secondary = true}}},
    {"release", NULL, {STEP_EVENT, .event = {EVENT_RELEASE}}},
    {"click", NULL, {STEP_CLICK}},
    {"wheel", "NOTCHES", {STEP_EVENT, .event = {EVENT_WHEEL}}},
    {"wait", "SECONDS", {STEP_WAIT}},
    {"received", "FRAMES", {STEP_RECEIVED}},
    {"settle", NULL, {STEP_SETTLE}},
    {"mark", NULL, {STEP_MARK}},
};

/* A whole number from the start of *text, which it steps past; -1 if there is none. */
static long take_count(const char **text)
{
    if (!isdigit((unsigned char)**text))
        return -1;
    char *end;
    const long count = strtol(*text, &end, 10);
    *text = end;
    return count;
}

bool size_parse(const char *text, int least, int *width, int *height)
{
    const long across = take_count(&text);
    if (*text != 'x' && *text != 'X')
        return false;
    text++;
    const long down = take_count(&text);
    if (*text || across < least || down < least || across > MAX_WINDOW_SIZE ||
        down > MAX_WINDOW_SIZE)
        return false;
    *width = (int)across;
    *height = (int)down;
    return true;
}

static bool take_number(const char **text, char ending, double *number)
{
    char *end;
    *number = fv_real_parse(*text, &end);
    const bool valid = end != *text && *end == ending && fabs(*number) <= LARGEST_NUMBER;
    *text = end + 1;
    return valid;
}

static fv_status parse_form(const form *f, const char *value, step *out, fv_error *e)
{
    *out = f->step;
    if (!f->numbers)
        return value ? fv_fail(e, FV_ERR_ARG, "expected just %s", f->name) : FV_OK;
    const bool pair = strchr(f->numbers, ',') != NULL;
    double *first = out->event.kind == EVENT_WHEEL ? &out->event.y : &out->event.x;
    if (!value || !take_number(&value, pair ? ',' : '\0', first) ||
        (pair && !take_number(&value, '\0', &out->event.y)) || (!pair && out->event.x < 0))
        return fv_fail(e, FV_ERR_ARG, "expected %s:%s", f->name, f->numbers);
    return FV_OK;
}

static fv_status parse_size(const char *value, step *out, fv_error *e)
{
    int width, height;
    if (!size_parse(value, 0, &width, &height))
        return fv_fail(e, FV_ERR_ARG, "expected size:WxH, each up to %d", MAX_WINDOW_SIZE);
    *out = (step){STEP_EVENT, .event = {EVENT_RESIZE, .x = width, .y = height, .density = 1}};
    return FV_OK;
}

static fv_status parse_step(const char *word, step *out, fv_error *e)
{
    *out = (step){STEP_EVENT, .event = {EVENT_KEY, key_parse(word)}};
    if (out->event.key)
        return FV_OK;
    const size_t length = strcspn(word, ":");
    const char *value = word[length] ? word + length + 1 : NULL;
    if (value && strncmp(word, "size:", length + 1) == 0)
        return parse_size(value, out, e);
    for (size_t i = 0; i < FV_COUNT(forms); i++)
        if (strncmp(word, forms[i].name, length) == 0 && !forms[i].name[length])
            return parse_form(&forms[i], value, out, e);
    return fv_fail(e, FV_ERR_ARG,
                   "expected keys such as \"Right PageDown Shift+D Space\", or words such as "
                   "bscan:LINE,DEPTH and click");
}

static fv_status parse_word(char *word, step *out, fv_error *e)
{
    static const struct {
        const char *start;
        step_kind kind;
    } files[] = {{"drop:", STEP_DROP},
                 {"open:", STEP_OPEN},
                 {"export:", STEP_EXPORT},
                 {"start-export:", STEP_START_EXPORT}};
    for (size_t i = 0; i < FV_COUNT(files); i++)
        if (strncmp(word, files[i].start, strlen(files[i].start)) == 0) {
            *out = (step){files[i].kind, 1, .path = word + strlen(files[i].start)};
            return *out->path ? FV_OK : fv_fail(e, FV_ERR_ARG, "expected %sFILE", files[i].start);
        }
    char *star = *word ? strchr(word + 1, '*') : NULL;
    long times = 1;
    if (star && star[1]) {
        const char *count = star + 1;
        times = take_count(&count);
        if (*count || times < 1 || times > MAX_STEP_TIMES)
            return fv_fail(e, FV_ERR_ARG, "expected 1 to %d times after *", MAX_STEP_TIMES);
        *star = '\0';
    }
    FV_TRY(parse_step(word, out, e));
    out->times = (int)times;
    return FV_OK;
}

/* Up to a blank that is not between double quotes, which are dropped. */
static fv_status take_word(script *s, fv_error *e)
{
    size_t length = 0;
    bool quoted = false;
    for (; *s->rest && (quoted || !strchr(BLANKS, *s->rest)); s->rest++) {
        if (length + 1 == sizeof s->word)
            return fv_fail(e, FV_ERR_ARG, "it is too long");
        if (*s->rest == '"')
            quoted = !quoted;
        else
            s->word[length++] = *s->rest;
    }
    s->word[length] = '\0';
    return quoted ? fv_fail(e, FV_ERR_ARG, "its quote is not closed") : FV_OK;
}

static bool has_more(script *s)
{
    s->rest += strspn(s->rest, BLANKS);
    return *s->rest != '\0';
}

static fv_status take_step(script *s, step *out, fv_error *e)
{
    const char *start = s->rest;
    fv_error why;
    if (take_word(s, &why) == FV_OK && parse_word(s->word, out, &why) == FV_OK)
        return FV_OK;
    return fv_fail(e, FV_ERR_ARG, "--keys has '%.*s'; %s", (int)fmin((double)(s->rest - start), 80),
                   start, why.message);
}

fv_status script_create(const char *text, script **out, fv_error *e)
{
    *out = NULL;
    const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    script trial = {text};
    step ignored;
    while (has_more(&trial))
        FV_TRY(take_step(&trial, &ignored, e));
    *out = malloc(sizeof **out);
    if (!*out)
        return fv_fail_memory(e);
    (*out)->rest = text;
    return FV_OK;
}

void script_destroy(script *s)
{
    free(s);
}

bool script_next(script *s, step *out)
{
    return has_more(s) && take_step(s, out, NULL) == FV_OK;
}
