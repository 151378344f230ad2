/* The store of values, one for each row of the option table. */
#include "settings/settings.h"

#include "core/platform.h"
#include "fringeview.h"
#include "settings/scope.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef struct value {
    const char *key; /* with the next, NULL unless given */
    char *text;
    fv_numbers numbers;
    double *curve;
    size_t curve_count;
    fv_scope scope;
    char scope_text[FV_SCOPE_TEXT];
    char *file;
} value;

#define FILE_KEY "background-file"

struct fv_settings {
    fv_notice_fn *notice;
    void *user;
    char **inputs;
    size_t input_count;
    fv_opened opened;
    size_t count;
    value values[];
};

static void *duplicate(const void *data, size_t bytes)
{
    void *copy = malloc(bytes);
    return copy ? memcpy(copy, data, bytes) : NULL;
}

static void clear(value *v)
{
    free(v->text);
    free(v->curve);
    free(v->file);
    *v = (value){0};
}

static fv_status store(fv_settings *s, const fv_option *option, const char *text,
                       const fv_numbers *numbers, const double *curve, size_t count, fv_error *e)
{
    value *into = &s->values[fv_option_index(option)];
    value fresh = {option->key, duplicate(text, strlen(text) + 1), *numbers,
                   curve ? duplicate(curve, count * sizeof *curve) : NULL, count};
    if (!fresh.text || (curve && !fresh.curve)) {
        clear(&fresh);
        return fv_fail_memory(e);
    }
    clear(into);
    *into = fresh;
    return FV_OK;
}

fv_status fv_settings_create(fv_settings **out, fv_error *e)
{
    const size_t count = fv_option_count();
    *out = calloc(1, sizeof **out + count * sizeof(value));
    if (!*out)
        return fv_fail_memory(e);
    (*out)->count = count;
    return FV_OK;
}

fv_status fv_settings_create_like(const fv_settings *like, fv_settings **out, fv_error *e)
{
    FV_TRY(fv_settings_create(out, e));
    fv_settings_notice_like(*out, like);
    return FV_OK;
}

static fv_status copy_of(const value *v, value *into, fv_error *e)
{
    *into = *v;
    into->text = duplicate(v->text, strlen(v->text) + 1);
    into->curve = v->curve ? duplicate(v->curve, v->curve_count * sizeof *v->curve) : NULL;
    into->file = v->file ? duplicate(v->file, strlen(v->file) + 1) : NULL;
    const bool whole = into->text && !into->curve == !v->curve && !into->file == !v->file;
    return whole ? FV_OK : fv_fail_memory(e);
}

fv_status fv_settings_copy(const fv_settings *s, fv_settings **out, fv_error *e)
{
    FV_TRY(fv_settings_create_like(s, out, e));
    (*out)->opened = s->opened;
    fv_status status = FV_OK;
    for (size_t i = 0; i < s->count && status == FV_OK; i++)
        status = s->values[i].text ? copy_of(&s->values[i], &(*out)->values[i], e) : FV_OK;
    for (size_t i = 0; i < s->input_count && status == FV_OK; i++)
        status = fv_settings_add_input(*out, s->inputs[i], e);
    if (status != FV_OK) {
        fv_settings_destroy(*out);
        *out = NULL;
    }
    return status;
}

void fv_settings_destroy(fv_settings *s)
{
    if (!s)
        return;
    for (size_t i = 0; i < s->count; i++)
        if (s->values[i].key)
            clear(&s->values[i]);
    for (size_t i = 0; i < s->input_count; i++)
        free(s->inputs[i]);
    free(s->inputs);
    free(s);
}

void fv_settings_on_notice(fv_settings *s, fv_notice_fn *notice, void *user)
{
    s->notice = notice;
    s->user = user;
}

void fv_settings_notice_like(fv_settings *s, const fv_settings *like)
{
    fv_settings_on_notice(s, like->notice, like->user);
}

void fv_notice(const fv_settings *s, const char *format, ...)
{
    if (!s->notice)
        return;
    fv_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    s->notice(s->user, text.message);
}

fv_status fv_settings_add_input(fv_settings *s, const char *path, fv_error *e)
{
    for (size_t i = 0; i < s->input_count; i++)
        if (strcmp(s->inputs[i], path) == 0)
            return FV_OK;
    char **inputs = realloc(s->inputs, (s->input_count + 1) * sizeof *inputs);
    if (!inputs)
        return fv_fail_memory(e);
    s->inputs = inputs;
    inputs[s->input_count] = duplicate(path, strlen(path) + 1);
    if (!inputs[s->input_count])
        return fv_fail_memory(e);
    s->input_count++;
    return FV_OK;
}

const char *fv_settings_input(const fv_settings *s, size_t index)
{
    return index < s->input_count ? s->inputs[index] : NULL;
}

/* NULL unless it is given. */
static value *given_value(const fv_settings *s, const char *key)
{
    for (const value *v = s->values; key && v < s->values + s->count; v++)
        if (v->key && *v->key == *key && strcmp(v->key, key) == 0)
            return (value *)v;
    return NULL;
}

const fv_option *fv_settings_resampling(const fv_settings *s)
{
    for (size_t i = 0; i < s->count; i++)
        if (s->values[i].text && fv_option_resamples(fv_option_at(i)))
            return fv_option_at(i);
    return NULL;
}

/* The given option that excludes this one, if there is one. */
static const fv_option *rival_of(const fv_settings *s, const fv_option *option)
{
    const fv_option *given = fv_option_resamples(option) ? fv_settings_resampling(s) : NULL;
    return given == option ? NULL : given;
}

fv_scope fv_settings_stated_scope(const fv_settings *s, const char *key)
{
    const value *v = given_value(s, key);
    return v ? v->scope : (fv_scope){0};
}

void fv_settings_set_scope(fv_settings *s, const char *key, fv_scope scope)
{
    value *v = given_value(s, key);
    if (!v)
        return;
    v->scope = scope;
    fv_scope_format(scope, v->scope_text);
}

fv_opened fv_settings_opened(const fv_settings *s)
{
    return s->opened;
}

void fv_settings_set_opened(fv_settings *s, fv_opened opened)
{
    s->opened = opened;
}

const char *fv_settings_file(const fv_settings *s, const char *key)
{
    const value *v = given_value(s, key);
    return v ? v->file : NULL;
}

bool fv_settings_awaits_layout(const fv_settings *s, const char *key)
{
    const value *v = given_value(s, key);
    return v && v->file &&
           (!v->curve || fv_settings_int(s, "shift") || fv_settings_int(s, "transpose") ||
            fv_settings_int(s, "channels") > 1);
}

fv_status fv_settings_set_file(fv_settings *s, const char *key, const char *name, fv_error *e)
{
    value *v = &s->values[fv_option_index(fv_option_find(key))];
    if (name && !v->text)
        FV_TRY(store(s, fv_option_find(key), name, &(fv_numbers){0}, NULL, 0, e));
    free(v->file);
    v->file = name ? duplicate(name, strlen(name) + 1) : NULL;
    return v->file || !name ? FV_OK : fv_fail_memory(e);
}

void fv_describe_unknown_key(const char *key, fv_error *e)
{
    const fv_option *nearest = fv_option_at(0), *other;
    for (size_t i = 1; (other = fv_option_at(i)); i++)
        if (fv_key_distance(key, other->key) < fv_key_distance(key, nearest->key))
            nearest = other;
    if (2 * (size_t)fv_key_distance(key, nearest->key) > strlen(key))
        fv_describe(e, "unknown key '%.200s'; fringeview export --help lists the keys", key);
    else
        fv_describe(e, "unknown key '%.200s'; did you mean '%s'?", key, nearest->key);
}

static fv_status find_to_set(const fv_settings *s, const char *key, const fv_option **out,
                             fv_error *e)
{
    if (!s || !key)
        return fv_fail(e, FV_ERR_ARG, "settings or key is NULL");
    *out = fv_option_find(key);
    if (!*out)
        return fv_fail_key(key, e);
    const fv_option *rival = rival_of(s, *out);
    if (rival)
        return fv_fail(e, FV_ERR_ARG, "--%s and --%s both give the resampling; keep one",
                       rival->key, key);
    return FV_OK;
}

/* A curve option also takes the words before FILE in its row, and wavelengths takes two ends. */
static fv_status set_curve_text(fv_settings *s, const fv_option *option, const char *text,
                                fv_curve_reader *reader, fv_error *e)
{
    const int word = fv_choice_index(option->value, text);
    if (word >= 0) {
        const fv_numbers numbers = {1, {word}};
        char plain[32];
        fv_option_format(&(fv_option){.kind = FV_OPTION_CHOICE, .value = option->value}, &numbers,
                         plain, sizeof plain);
        return store(s, option, plain, &numbers, NULL, 0, e);
    }
    if (strcmp(option->key, "wavelengths") == 0) {
        char *middle, *end;
        fv_numbers ends = {2, {fv_real_parse(text, &middle)}};
        if (middle != text && *middle == ':' && fv_path_kind_of(text) == FV_PATH_MISSING) {
            ends.at[1] = fv_real_parse(middle + 1, &end);
            if (*end || !(ends.at[0] > 0 && ends.at[1] > 0 && isfinite(ends.at[0] + ends.at[1])) ||
                ends.at[0] == ends.at[1])
                return fv_fail(e, FV_ERR_ARG,
                               "--wavelengths is '%.200s'; expected two different wavelengths "
                               "above 0, as in 800:900",
                               text);
            return store(s, option, text, &ends, NULL, 0, e);
        }
    }
    return reader ? reader(s, option->key, text, e)
                  : fv_fail(e, FV_ERR_ARG, "--%s is '%.200s'; expected %s", option->key, text,
                            option->value);
}

fv_status fv_settings_put(fv_settings *s, const char *key, const char *text,
                          fv_curve_reader *reader, fv_error *e)
{
    const fv_option *option = s ? fv_scope_option(key) : NULL;
    fv_numbers numbers;
    if (option) {
        fv_scope scope;
        FV_TRY(fv_scope_parse(option, text, &scope, e));
        fv_settings_set_scope(s, option->key, scope);
        return FV_OK;
    }
    if (s && key && strcmp(key, FILE_KEY) == 0)
        return given_value(s, "background") ? fv_settings_set_file(s, "background", text, e)
                                            : FV_OK;
    FV_TRY(find_to_set(s, key, &option, e));
    FV_TRY(fv_option_parse(option, text, &numbers, e));
    if (option->kind == FV_OPTION_CURVE)
        return set_curve_text(s, option, text, reader, e);
    if (strcmp(key, "rolling-width") == 0 && fmod(numbers.at[0], 2) == 0)
        return fv_fail(e, FV_ERR_ARG,
                       "--rolling-width is %s; expected an odd number, so that it has a middle",
                       text);
    char plain[160];
    fv_option_format(option, &numbers, plain, sizeof plain);
    return store(s, option, numbers.count ? plain : text, &numbers, NULL, 0, e);
}

fv_status fv_settings_set_numbers(fv_settings *s, const char *key, const double *numbers, int count,
                                  fv_error *e)
{
    const fv_option *option;
    fv_numbers given = {.count = count};
    FV_TRY(find_to_set(s, key, &option, e));
    if (!numbers || count < 1 || count > (int)FV_COUNT(given.at))
        return fv_fail(e, FV_ERR_ARG, "--%s has %d numbers; expected %s", key, count,
                       option->value);
    memcpy(given.at, numbers, (size_t)count * sizeof *numbers);
    char text[160];
    fv_option_format(option, &given, text, sizeof text);
    return fv_settings_put(s, key, text, NULL, e);
}

fv_status fv_settings_set_named_curve(fv_settings *s, const char *key, const char *name,
                                      const double *values, size_t count, fv_error *e)
{
    const fv_option *option;
    FV_TRY(find_to_set(s, key, &option, e));
    if (option->kind != FV_OPTION_CURVE)
        return fv_fail(e, FV_ERR_ARG, "--%s takes no curve; expected %s", key, option->value);
    const bool of_lines = fv_option_subject(option) == FV_SUBJECT_SCAN;
    const int fewest = of_lines ? 2 : FV_MIN_SAMPLES;
    if (!values || count < (size_t)fewest || count > FV_MAX_SAMPLES)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: %zu values for --%s; expected one for each %s, %d to %d", name, count,
                       key, of_lines ? "line" : "sample", fewest, FV_MAX_SAMPLES);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return fv_fail(e, FV_ERR_DATA, "%s: value %zu for --%s is not finite; correct it", name,
                           i, key);
    return store(s, option, name, &(fv_numbers){0}, values, count, e);
}

fv_status fv_settings_set_curve(fv_settings *s, const char *key, const double *values, size_t count,
                                fv_error *e)
{
    return fv_settings_set_named_curve(s, key, "the given curve", values, count, e);
}

/* Whether the key decides what a typed calibration describes. */
static bool sets_scopes(const char *key)
{
    return strcmp(key, "crop-samples") == 0 || strcmp(key, "kclock") == 0;
}

void fv_settings_unset(fv_settings *s, const char *key)
{
    value *v = given_value(s, key);
    if (v && sets_scopes(key))
        fv_settings_pin(s);
    if (v)
        clear(v);
}

fv_status fv_settings_copy_value(fv_settings *s, const fv_settings *from, const char *key,
                                 fv_error *e)
{
    const fv_option *option = fv_option_find(key), *rival = rival_of(s, option);
    const value *v = given_value(from, key);
    FV_TRY(store(s, option, v->text, &v->numbers, v->curve, v->curve_count, e));
    if (rival)
        fv_settings_unset(s, rival->key);
    fv_settings_set_scope(s, key, v->scope);
    return fv_settings_set_file(s, key, v->file, e);
}

/* A stage that `over` switches off loses the key that would vary it, or keep it on. */
static void switch_off(fv_settings *s, const fv_settings *over)
{
    static const char *const pairs[][2] = {{"flip", "flip-even"},
                                           {"fixed-pattern", "stripes-from"}};
    for (size_t i = 0; i < FV_COUNT(pairs); i++)
        if (given_value(over, pairs[i][0]) && !fv_settings_int(over, pairs[i][0]))
            fv_settings_unset(s, pairs[i][1]);
}

fv_status fv_settings_merge(fv_settings *s, const fv_settings *over, fv_error *e)
{
    if (s == over)
        return FV_OK;
    if (given_value(over, "crop-samples") || given_value(over, "kclock"))
        fv_settings_pin(s);
    switch_off(s, over);
    for (size_t i = 0; i < s->count; i++) {
        const value *v = &over->values[i], *under = &s->values[i];
        const bool yields =
            fv_scope_is_weak(v->scope) && under->text && !fv_scope_is_weak(under->scope);
        if (v->text && !yields)
            FV_TRY(fv_settings_copy_value(s, over, fv_option_at(i)->key, e));
    }
    if (over->opened.samples)
        s->opened = over->opened;
    for (size_t i = 0; i < over->input_count; i++)
        FV_TRY(fv_settings_add_input(s, over->inputs[i], e));
    return FV_OK;
}

/* The text of KEY-for and of the background's file; NULL for other keys, and if there is none. */
static const char *attribute_of(const fv_settings *s, const char *key)
{
    if (key && strcmp(key, FILE_KEY) == 0)
        return fv_settings_file(s, "background");
    const fv_option *option = fv_scope_option(key);
    const value *v = option ? given_value(s, option->key) : NULL;
    return v && *v->scope_text ? v->scope_text : NULL;
}

bool fv_settings_given(const fv_settings *s, const char *key)
{
    return given_value(s, key) || attribute_of(s, key);
}

const char *fv_settings_text(const fv_settings *s, const char *key)
{
    const value *v = given_value(s, key);
    if (v)
        return v->text;
    if (attribute_of(s, key))
        return attribute_of(s, key);
    const fv_option *option = fv_option_find(key);
    return option && option->fallback ? option->fallback : "";
}

fv_numbers fv_settings_numbers(const fv_settings *s, const char *key)
{
    const value *v = given_value(s, key);
    if (v)
        return v->numbers;
    const fv_option *option = fv_option_find(key);
    fv_numbers numbers = {0};
    if (option && option->fallback)
        fv_option_parse(option, option->fallback, &numbers, NULL);
    return numbers;
}

double fv_settings_number(const fv_settings *s, const char *key)
{
    return fv_settings_numbers(s, key).at[0];
}

const double *fv_settings_curve(const fv_settings *s, const char *key, size_t *count)
{
    const value *v = given_value(s, key);
    *count = v ? v->curve_count : 0;
    return v ? v->curve : NULL;
}

bool fv_settings_same_value(const fv_settings *a, const fv_settings *b, const char *key)
{
    size_t a_count, b_count;
    const double *a_curve = fv_settings_curve(a, key, &a_count);
    const double *b_curve = fv_settings_curve(b, key, &b_count);
    if (!a_curve || !b_curve)
        return a_curve == b_curve &&
               strcmp(fv_settings_text(a, key), fv_settings_text(b, key)) == 0;
    bool same = a_count == b_count;
    for (size_t i = 0; same && i < a_count; i++)
        same = a_curve[i] == b_curve[i];
    return same;
}

int fv_settings_threads(const fv_settings *s)
{
    return fv_settings_given(s, "threads") ? fv_settings_int(s, "threads") : fv_cpu_count();
}

fv_status fv_settings_span(const fv_settings *s, const char *key, int64_t size, const char *items,
                           int64_t span[2], fv_error *e)
{
    const fv_numbers n = fv_settings_numbers(s, key);
    span[0] = (int64_t)n.at[0];
    span[1] = n.count && isfinite(n.at[1]) ? (int64_t)n.at[1] : size;
    if (span[0] >= size || span[1] > size)
        return fv_fail(e, FV_ERR_DATA,
                       "--%s is %s, but the %s are 0:%" PRId64 "; choose a span within them", key,
                       fv_settings_text(s, key), items, size);
    return FV_OK;
}
