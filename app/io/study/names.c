/* Whether a study's outputs would meet each other, or an input. Every file claims its path, in a
 * form that all spellings share, and then sorting brings rivals together. Letter case never tells
 * two apart, since the results are bound to be copied to a disk where it does not. */
#include "io/inputs.h"
#include "io/study/parts.h"

#include <stdlib.h>
#include <string.h>

#define NOBODY SIZE_MAX

typedef struct claim {
    bool written;
    size_t owner; /* the recording whose export writes it */
    const char *path;
    char key[]; /* and then the path */
} claim;

typedef struct claims {
    claim **at;
    size_t count, room;
} claims;

/* ---- One form for all spellings ---- */

/* Of ASCII, Latin-1, Latin Extended-A, Greek and Cyrillic. */
static unsigned lower(unsigned c)
{
    if ((c >= 'A' && c <= 'Z') || (c >= 0xC0 && c <= 0xDE && c != 0xD7) ||
        (c >= 0x391 && c <= 0x3AB) || (c >= 0x410 && c <= 0x42F))
        return c + 0x20;
    if ((c >= 0x139 && c <= 0x148) || (c >= 0x179 && c <= 0x17E))
        return c + c % 2;
    if (c >= 0x100 && c <= 0x177)
        return c | 1;
    return c >= 0x400 && c <= 0x40F ? c + 0x50 : c;
}

static void fold_case(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (*at < 0x80) {
            *at = fv_path_is_separator((char)*at) ? '/' : (unsigned char)lower(*at);
        } else if (at[0] >= 0xC2 && at[0] <= 0xDF && (at[1] & 0xC0) == 0x80) {
            const unsigned c = lower((at[0] & 0x1FU) << 6 | (at[1] & 0x3FU));
            *at++ = (unsigned char)(0xC0 | c >> 6);
            *at = (unsigned char)(0x80 | (c & 0x3F));
        }
    }
}

/* Through the links of as much of the path as exists. */
static void resolve(const char *path, char out[FV_PATH_MAX])
{
    char part[FV_PATH_MAX];
    snprintf(part, sizeof part, "%s", path);
    while (!fv_path_absolute(*part ? part : ".", out)) {
        const size_t before = strlen(part);
        part[fv_path_trimmed(part)] = '\0';
        part[fv_path_name(part) - part] = '\0';
        if (strlen(part) == before) { /* a drive that is missing */
            snprintf(out, FV_PATH_MAX, "%s", part);
            break;
        }
    }
    for (const char *name = path + strlen(part); *name;) {
        int length = 0;
        while (name[length] && !fv_path_is_separator(name[length]))
            length++;
        const size_t used = fv_path_trimmed(out);
        out[used] = '\0';
        if (length == 2 && strncmp(name, "..", 2) == 0)
            out[fv_path_name(out) - out] = '\0';
        else if (length > (*name == '.'))
            snprintf(out + used, FV_PATH_MAX - used, "/%.*s", length, name);
        name += length + (name[length] != '\0');
    }
}

/* ---- Claims ---- */

static fv_status add_claim(claims *all, const char *path, bool written, size_t owner, fv_error *e)
{
    if (all->count == all->room) {
        claim **at = realloc(all->at, (2 * all->room + 16) * sizeof(claim *));
        if (!at)
            return fv_fail_memory(e);
        *all = (claims){at, all->count, 2 * all->room + 16};
    }
    char key[FV_PATH_MAX];
    resolve(path, key);
    fold_case(key);
    const size_t key_bytes = strlen(key) + 1, path_bytes = strlen(path) + 1;
    claim *c = malloc(sizeof *c + key_bytes + path_bytes);
    if (!c)
        return fv_fail_memory(e);
    *c = (claim){written, owner};
    memcpy(c->key, key, key_bytes);
    c->path = memcpy(c->key + key_bytes, path, path_bytes);
    all->at[all->count++] = c;
    return FV_OK;
}

static fv_status claim_inputs_of(const fv_study *s, size_t index, claims *all, fv_error *e)
{
    fv_recording *r = fv_study_open(s, s->recordings.at[index]);
    fv_status status = FV_OK;
    const char *input;
    for (size_t i = 0; r && status == FV_OK && (input = fv_recording_input(r, i)); i++)
        status = add_claim(all, input, false, NOBODY, e);
    fv_recording_destroy(r);
    return status;
}

/* Whether a file is there that no export made. */
static bool is_foreign(const char *output)
{
    char record[FV_PATH_MAX];
    return fv_path_kind_of(output) != FV_PATH_MISSING &&
           !fv_path_sibling(output, 0, FV_EXPORT_RECORD_ENDING, record);
}

/* What a recording reads besides is known only once it is open, which may take long. */
static fv_status claim_all(const fv_study *s, const fv_study_params *p, claims *all, fv_error *e)
{
    bool must_open = p->table && is_foreign(p->table);
    for (size_t i = 0; i < s->outputs.count; i++) {
        char record[FV_PATH_MAX];
        snprintf(record, sizeof record, "%s" FV_EXPORT_RECORD_ENDING, s->outputs.at[i]);
        FV_TRY(add_claim(all, s->recordings.at[i], false, NOBODY, e));
        FV_TRY(add_claim(all, s->outputs.at[i], true, i, e));
        FV_TRY(add_claim(all, record, s->done[i] != FV_DONE, i, e));
        must_open = must_open || is_foreign(s->outputs.at[i]);
    }
    const char *input;
    for (size_t i = 0; (input = fv_settings_input(p->settings, i)); i++)
        FV_TRY(add_claim(all, input, false, NOBODY, e));
    for (size_t i = 0; must_open && i < s->recordings.count; i++)
        FV_TRY(claim_inputs_of(s, i, all, e));
    return p->table ? add_claim(all, p->table, true, NOBODY, e) : FV_OK;
}

/* ---- Rivals ---- */

/* Of equal keys, those that are written come first, in the order of their recordings. */
static int by_key(const void *a, const void *b)
{
    const claim *x = *(claim *const *)a, *y = *(claim *const *)b;
    const int order = strcmp(x->key, y->key);
    if (order || x->written != y->written)
        return order ? order : y->written - x->written;
    return (x->owner > y->owner) - (x->owner < y->owner);
}

static int with_key(const void *key, const void *element)
{
    return strcmp(key, (*(claim *const *)element)->key);
}

static const char *source_of(const fv_study *s, const claim *c)
{
    return c->owner == NOBODY ? "the table" : s->recordings.at[c->owner];
}

static fv_status fail_rivals(const fv_study *s, const claim *written, const claim *other,
                             fv_error *e)
{
    if (!other->written)
        return fv_fail(e, FV_ERR_ARG,
                       "%s: it is an input, and %s would go to %s; inputs are never written, so "
                       "choose another folder or name for the outputs",
                       other->path, source_of(s, written), written->path);
    if (fv_path_same(source_of(s, written), source_of(s, other)))
        return fv_fail(e, FV_ERR_ARG, "%s: it is named twice; name it or its folder once",
                       source_of(s, other));
    const bool same = strcmp(written->path, other->path) == 0;
    return fv_fail(e, FV_ERR_ARG,
                   "%s and %s would both go to %s%s; rename one, export them apart, or tell them "
                   "apart with {folder} and {name} in -o",
                   source_of(s, written), source_of(s, other), written->path,
                   same ? "" : ", where letter case does not count");
}

/* The output that would have `c` among its numbered pictures, if it had that many; or NULL. */
static const claim *find_series(const claims *all, const claim *c)
{
    const char *ending = fv_path_ending(c->key), *number = ending;
    while (number > c->key && number[-1] >= '0' && number[-1] <= '9')
        number--;
    if (strcmp(ending, ".png") != 0 || ending - number < 4 || number[-1] != '_')
        return NULL;
    char key[FV_PATH_MAX];
    snprintf(key, sizeof key, "%.*s.png", (int)(number - 1 - c->key), c->key);
    claim *const *found = bsearch(key, all->at, all->count, sizeof(claim *), with_key);
    return found && (*found)->written ? *found : NULL;
}

static fv_status find_rivals(const fv_study *s, const claims *all, fv_error *e)
{
    for (size_t i = 0; i < all->count; i++) {
        const claim *c = all->at[i], *series = find_series(all, c);
        if (c->written && i + 1 < all->count && strcmp(c->key, all->at[i + 1]->key) == 0)
            return fail_rivals(s, c, all->at[i + 1], e);
        if (series)
            return fv_fail(e, FV_ERR_ARG,
                           "%s: the numbered pictures of %s could take this name too; give each "
                           "recording a folder, as in -o \"out/{name}/frame.png\"",
                           c->path, source_of(s, series));
    }
    return FV_OK;
}

fv_status fv_study_check_names(const fv_study *s, const fv_study_params *p, fv_error *e)
{
    claims all = {0};
    fv_status status = claim_all(s, p, &all, e);
    if (status == FV_OK && all.count) {
        qsort(all.at, all.count, sizeof(claim *), by_key);
        status = find_rivals(s, &all, e);
    }
    for (size_t i = 0; i < all.count; i++)
        free(all.at[i]);
    free(all.at);
    return status;
}
