#include "io/formats/thorlabs/members.h"

#include "io/formats/unpacked.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

#define MAX_MEMBERS 262144
#define CURSORS 8
#define SKIP_BYTES 32768

/* A handle of the zip is for one thread, and a deflated member can only be read forwards. */
typedef struct cursor {
    bool taken;
    zip_t *zip;
    zip_file_t *file;
    const fv_member *member;
    int64_t position;
} cursor;

struct fv_members {
    const char *path;
    bool zipped;
    fv_member *at;
    size_t count, room;
    fv_lock *lock; /* over `taken` and each member's `check` */
    cursor cursors[CURSORS];
};

static void close_member(cursor *c)
{
    if (c->file)
        zip_fclose(c->file);
    c->file = NULL;
    c->member = NULL;
}

void fv_members_destroy(fv_members *m)
{
    if (!m)
        return;
    for (cursor *c = m->cursors; c < m->cursors + CURSORS; c++) {
        close_member(c);
        if (c->zip)
            zip_discard(c->zip);
    }
    for (size_t i = 0; i < m->count; i++)
        free(m->at[i].path);
    free(m->at);
    fv_lock_destroy(m->lock);
    free(m);
}

/* ---- Listing ---- */

const char *fv_member_name(const char *path)
{
    const char *name = fv_path_name(path), *backslash = strrchr(name, '\\');
    return backslash ? backslash + 1 : name;
}

static fv_status add_member(fv_members *m, const char *path, fv_member member, fv_error *e)
{
    if (m->count == MAX_MEMBERS)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it is past the limit of %d members; split the recording", m->path,
                       MAX_MEMBERS);
    if (m->count == m->room) {
        fv_member *more = realloc(m->at, (2 * m->room + 16) * sizeof *more);
        if (!more)
            return fv_fail_memory(e);
        m->at = more;
        m->room = 2 * m->room + 16;
    }
    member.path = malloc(strlen(path) + 1);
    if (!member.path)
        return fv_fail_memory(e);
    member.name = fv_member_name(memcpy(member.path, path, strlen(path) + 1));
    m->at[m->count++] = member;
    return FV_OK;
}

static bool is_wanted(const char *path)
{
    const char *name = fv_member_name(path);
    return fv_name_compare(name, "Header.xml") == 0 ||
           (*name != '.' && fv_name_ends(name, ".data"));
}

static fv_status open_zip(const fv_members *m, cursor *c, fv_error *e)
{
    int code = 0;
    char room[FV_PATH_MAX];
    c->zip = zip_open(fv_path_for_library(m->path, room), ZIP_RDONLY, &code);
    if (c->zip)
        return FV_OK;
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    fv_describe(e, "%s: this zip is damaged or cut off (%s); copy it again", m->path,
                zip_error_strerror(&error));
    zip_error_fini(&error);
    return FV_ERR_DATA;
}

static fv_status list_zip(fv_members *m, int64_t zip_bytes, fv_error *e)
{
    FV_TRY(open_zip(m, m->cursors, e));
    zip_t *zip = m->cursors->zip;
    double total = 0;
    for (int64_t i = 0; i < zip_get_num_entries(zip, 0); i++) {
        zip_stat_t entry;
        if (zip_stat_index(zip, (uint64_t)i, 0, &entry) != 0 || !is_wanted(entry.name))
            continue;
        total += (double)entry.size;
        FV_TRY(fv_check_expansion(m->path, total, zip_bytes, e));
        if (!zip_compression_method_supported(entry.comp_method, false))
            return fv_fail(
                e, FV_ERR_DATA,
                "%s: %s has a compression (number %d) that libzip lacks here; unpack the "
                "file, and open the folder",
                m->path, entry.name, entry.comp_method);
        const fv_member member = {.bytes = (int64_t)entry.size,
                                  .deflated = entry.comp_method != ZIP_CM_STORE,
                                  .index = (uint64_t)i};
        FV_TRY(add_member(m, entry.name, member, e));
    }
    return FV_OK;
}

typedef struct walk {
    fv_members *members;
    const fv_probe *probe;
    const char *folder; /* ends in a separator */
    bool top;
} walk;

static fv_status list_entry(void *user, const char *name, fv_error *e)
{
    const walk *w = user;
    char path[FV_PATH_MAX];
    const bool data = w->top && fv_name_compare(name, "data") == 0;
    snprintf(path, sizeof path, "%s%s%s", w->folder, name, data ? "/" : "");
    if (data && fv_path_kind_of(path) == FV_PATH_FOLDER)
        return fv_folder_visit(path, list_entry, &(walk){w->members, w->probe, path}, e);
    if (!is_wanted(name) || !fv_name_ends(name, ".data"))
        return FV_OK;
    FV_TRY(fv_probe_add_input(w->probe, path, e));
    return add_member(w->members, path, (fv_member){.bytes = fv_path_bytes(path)}, e);
}

static fv_status list_folder(fv_members *m, const fv_probe *p, fv_error *e)
{
    char folder[FV_PATH_MAX];
    fv_path_beside(p->path, "", folder);
    FV_TRY(add_member(m, p->path, (fv_member){.bytes = p->size}, e));
    m->at[0].name = "Header.xml"; /* whatever the user has called it */
    return fv_folder_visit(*folder ? folder : ".", list_entry, &(walk){m, p, folder, true}, e);
}

static int by_name(const void *a, const void *b)
{
    return fv_name_compare(((const fv_member *)a)->name, ((const fv_member *)b)->name);
}

fv_status fv_members_open(const fv_probe *p, fv_members **out, fv_error *e)
{
    fv_members *m = *out = calloc(1, sizeof *m);
    if (!m)
        return fv_fail_memory(e);
    m->path = p->path;
    m->zipped = memcmp(p->head, "PK", 2) == 0;
    FV_TRY(fv_lock_create(&m->lock, e));
    FV_TRY(m->zipped ? list_zip(m, p->size, e) : list_folder(m, p, e));
    if (m->count)
        qsort(m->at, m->count, sizeof *m->at, by_name);
    for (size_t i = 1; i < m->count; i++)
        if (by_name(&m->at[i - 1], &m->at[i]) == 0)
            return fv_fail(e, FV_ERR_DATA, "%s: it has both %s and %s; keep one recording in it",
                           m->path, m->at[i - 1].path, m->at[i].path);
    return FV_OK;
}

fv_member *fv_members_at(const fv_members *m, size_t index)
{
    return index < m->count ? &m->at[index] : NULL;
}

fv_member *fv_members_find(const fv_members *m, const char *name)
{
    return m->count ? bsearch(&(fv_member){.name = name}, m->at, m->count, sizeof *m->at, by_name)
                    : NULL;
}

static fv_status note_header(void *user, const char *name, fv_error *e)
{
    (void)e;
    if (fv_name_compare(name, "Header.xml") == 0)
        snprintf(user, sizeof "/Header.xml", "/%s", name);
    return FV_OK;
}

bool fv_thorlabs_header_in(const char *folder, char out[FV_PATH_MAX])
{
    char ending[sizeof "/Header.xml"] = "";
    fv_folder_visit(folder, note_header, ending, NULL);
    return *ending &&
           fv_path_sibling(folder, strlen(folder) - fv_path_trimmed(folder), ending, out);
}

/* ---- Reading ---- */

/* The free cursor that has the least way to go. Call it with the lock. */
static cursor *take_cursor(fv_members *m, const fv_member *member, int64_t offset)
{
    cursor *best = NULL;
    while (!best) {
        int64_t furthest = -2;
        for (cursor *c = m->cursors; c < m->cursors + CURSORS; c++) {
            if (c->taken)
                continue;
            const int64_t done = c->member == member && c->position <= offset ? c->position : -1;
            best = done > furthest ? c : best;
            furthest = done > furthest ? done : furthest;
        }
        if (!best)
            fv_lock_wait(m->lock);
    }
    best->taken = true;
    return best;
}

/* Reads on to `end`, into `into` unless that is NULL. */
static bool advance(cursor *c, int64_t end, char *into)
{
    char skipped[SKIP_BYTES];
    for (const int64_t start = c->position; c->position < end;) {
        const int64_t left = end - c->position;
        const int64_t got = zip_fread(c->file, into ? into + (c->position - start) : skipped,
                                      (uint64_t)(into || left < SKIP_BYTES ? left : SKIP_BYTES));
        if (got <= 0)
            return false;
        c->position += got;
    }
    return true;
}

static fv_status read_zipped(const fv_members *m, cursor *c, const fv_member *member, bool checked,
                             int64_t offset, void *into, size_t bytes, fv_error *e)
{
    if (!c->zip)
        FV_TRY(open_zip(m, c, e));
    if (c->member != member || c->position > offset) {
        close_member(c);
        c->file = zip_fopen_index(c->zip, member->index, 0);
        c->member = member;
        c->position = 0;
    }
    if (c->file && checked && !member->deflated && offset > c->position &&
        zip_fseek(c->file, offset, SEEK_SET) == 0)
        c->position = offset;
    /* libzip compares the CRC only when it is asked for a byte past the end. */
    char past;
    if (c->file && advance(c, offset, NULL) && advance(c, offset + (int64_t)bytes, into) &&
        (checked || (advance(c, member->bytes, NULL) && zip_fread(c->file, &past, 1) == 0)))
        return FV_OK;
    const zip_error_t *error = c->file ? zip_file_get_error(c->file) : zip_get_error(c->zip);
    fv_describe(e, "%s: %s is damaged (%s); copy the file again", m->path, member->path,
                !zip_error_code_zip(error) ? "its size is not the one stated"
                : c->file                  ? zip_file_strerror(c->file)
                                           : zip_strerror(c->zip));
    close_member(c);
    return FV_ERR_FRAME;
}

fv_status fv_members_read(fv_members *m, fv_member *member, int64_t offset, void *into,
                          size_t bytes, fv_error *e)
{
    if (!m->zipped)
        return fv_path_read(member->path, offset, into, bytes, e);
    fv_lock_take(m->lock);
    cursor *c = take_cursor(m, member, offset);
    const int check = member->check;
    fv_lock_release(m->lock);
    const fv_status status =
        check == FV_MEMBER_DAMAGED
            ? fv_fail(e, FV_ERR_FRAME, "%s: %s fails its CRC; copy the file again", m->path,
                      member->path)
            : read_zipped(m, c, member, check == FV_MEMBER_SOUND, offset, into, bytes, e);
    fv_lock_take(m->lock);
    if (status == FV_OK || status == FV_ERR_FRAME)
        member->check = status == FV_OK ? FV_MEMBER_SOUND : FV_MEMBER_DAMAGED;
    c->taken = false;
    fv_lock_wake_all(m->lock);
    fv_lock_release(m->lock);
    return status;
}
