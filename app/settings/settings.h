/* What the rest of the library needs of settings, beyond the public calls. */
#ifndef FV_SETTINGS_SETTINGS_H
#define FV_SETTINGS_SETTINGS_H

#include "core/error.h"

size_t fv_option_count(void);
size_t fv_option_index(const fv_option *option); /* for fv_option_at */

typedef struct fv_rows {
    const fv_option *at;
    size_t count;
} fv_rows;

#define FV_ROWS(array) ((fv_rows){array, FV_COUNT(array)})

/* Each stage brings rows of its own to the option table. stages/list.c defines these two. */
size_t fv_stage_count(void);
fv_rows fv_stage_rows(size_t stage);

/* Whether the key is one of the four that give the resampling. */
bool fv_option_resamples(const fv_option *option);

/* The one of those that is given, or NULL. */
const fv_option *fv_settings_resampling(const fv_settings *s);

/* The text that fv_option_parse turns into these numbers. */
void fv_option_format(const fv_option *option, const fv_numbers *numbers, char *out, size_t size);

/* The index of `word`, in any letter case, among the words of `choices`; -1 if it is none. */
int fv_choice_index(const char *choices, const char *word);

/* Fails for a key that is no option, and suggests one that is near. */
#define fv_fail_key(key, e) (fv_describe_unknown_key(key, e), FV_ERR_ARG)
void fv_describe_unknown_key(const char *key, fv_error *e);

void fv_notice(const fv_settings *s, const char *format, ...) FV_PRINTF(2, 3);

/* Empty settings that send their notices where those of `like` go. */
fv_status fv_settings_create_like(const fv_settings *like, fv_settings **out, fv_error *e);
void fv_settings_notice_like(fv_settings *s, const fv_settings *like);

/* Reads the file that `name` gives into the curve option `key`. Opening files is the job of io. */
typedef fv_status fv_curve_reader(fv_settings *s, const char *key, const char *name, fv_error *e);

/* fv_settings_set. With no `reader`, a curve's file is refused. */
fv_status fv_settings_put(fv_settings *s, const char *key, const char *text,
                          fv_curve_reader *reader, fv_error *e);

/* The file of frames that a curve is to be read from again, once their layout is known; or NULL.
 * Until then the key may have no curve. As text, it is the value of the key KEY-file. */
const char *fv_settings_file(const fv_settings *s, const char *key);
fv_status fv_settings_set_file(fv_settings *s, const char *key, const char *name, fv_error *e);

/* Whether the key has such a file, and no curve that is sure to be right without it. */
bool fv_settings_awaits_layout(const fv_settings *s, const char *key);

/* For one key that `from` gives, and with no regard to the others. */
fv_status fv_settings_copy_value(fv_settings *s, const fv_settings *from, const char *key,
                                 fv_error *e);

/* Whether the values in force are equal, wherever their curves came from. */
bool fv_settings_same_value(const fv_settings *a, const fv_settings *b, const char *key);

/* fv_settings_set_curve, with the words that messages use for where the curve came from. */
fv_status fv_settings_set_named_curve(fv_settings *s, const char *key, const char *name,
                                      const double *values, size_t count, fv_error *e);

/* The curve files that values came from, which no output may replace. Copies and merges keep
 * them. */
FV_FOR_PROGRAM fv_status fv_settings_add_input(fv_settings *s, const char *path, fv_error *e);
FV_FOR_PROGRAM const char *fv_settings_input(const fv_settings *s, size_t index); /* or NULL */

static inline int fv_settings_int(const fv_settings *s, const char *key)
{
    return (int)fv_settings_number(s, key);
}

/* The `threads` setting, or else the number of cores. */
int fv_settings_threads(const fv_settings *s);

/* A span's start and end within `size` items; all of them if the key is not given. `items` is the
 * word for them in the message, when the span does not fit. */
fv_status fv_settings_span(const fv_settings *s, const char *key, int64_t size, const char *items,
                           int64_t span[2], fv_error *e);

#endif
