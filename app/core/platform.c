/* The part of platform.h that is the same on every system. */
#include "core/error.h"
#include "core/system.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *remedy(int code)
{
    switch (code) {
    case ENOENT:
    case ENOTDIR:
        return "check the path";
    case EACCES:
    case EPERM:
    case EROFS:
        return "check its permissions and those of its folder";
    case ENOSPC:
#ifdef EDQUOT
    case EDQUOT:
#endif
    case EFBIG:
        return "free some space or choose another disk";
    case ENAMETOOLONG:
        return "use a shorter name";
    case EBUSY:
        return "close it in the program that has it open";
    case EILSEQ:
        return "leave < > : \" | ? * out of the name";
    default:
        return "check the file and its disk";
    }
}

fv_status fv_fail_errno(fv_error *e, const char *path, const char *action)
{
    const int code = errno;
    return fv_fail(e, FV_ERR_FILE, "%s: cannot %s: %s; %s", path, action,
                   code == EBUSY    ? "it is in use"
                   : code == EILSEQ ? "the disk takes no such name"
                                    : strerror(code),
                   remedy(code));
}

/* ---- Paths ---- */

bool fv_path_same(const char *a, const char *b)
{
    fv_file_id first, second;
    return fv_path_id(a, &first) && fv_path_id(b, &second) && first.device == second.device &&
           first.number == second.number;
}

const char *fv_path_name(const char *path)
{
    const char *root_end = path + fv_system_root_length(path), *name = path + strlen(path);
    while (name > root_end && !fv_path_is_separator(name[-1]))
        name--;
    return name;
}

bool fv_path_is_absolute(const char *path)
{
    return fv_path_is_separator(*path) || fv_system_root_length(path) > 0;
}

const char *fv_path_ending(const char *path)
{
    const char *dot = strrchr(fv_path_name(path), '.');
    return dot ? dot : path + strlen(path);
}

size_t fv_path_trimmed(const char *path)
{
    size_t length = strlen(path);
    while (length > fv_system_root_length(path) + 1 && fv_path_is_separator(path[length - 1]))
        length--;
    return length;
}

void fv_path_beside(const char *path, const char *name, char out[FV_PATH_MAX])
{
    snprintf(out, FV_PATH_MAX, "%.*s%s", (int)(fv_path_name(path) - path), path, name);
}

static const char *joint_after(const char *folder)
{
    const size_t length = strlen(folder);
    const bool bare_drive =
        length == fv_system_root_length(folder) && !fv_path_is_separator(*folder);
    if (bare_drive || fv_path_is_separator(folder[length - 1]))
        return "";
    return fv_path_is_separator('\\') && strchr(folder, '\\') ? "\\" : "/";
}

bool fv_path_join(const char *folder, const char *name, char out[FV_PATH_MAX])
{
    return snprintf(out, FV_PATH_MAX, "%s%s%s", folder, joint_after(folder), name) < FV_PATH_MAX;
}

fv_status fv_folder_make(const char *path, fv_error *e)
{
    char part[FV_PATH_MAX];
    for (size_t end = fv_system_root_length(path) + 1, length = strlen(path); end <= length;
         end++) {
        if (end < length && !fv_path_is_separator(path[end]))
            continue;
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        const int code = fv_system_make_folder(part) ? 0 : errno;
        if (code != 0 && fv_path_kind_of(part) != FV_PATH_FOLDER) {
            errno = code;
            return fv_fail_errno(e, part, "make the folder");
        }
    }
    return FV_OK;
}

/* ---- Reading ---- */

struct fv_file {
    fv_handle handle;
    int64_t size;
    char path[];
};

fv_status fv_file_open(const char *path, fv_file **out, fv_error *e)
{
    *out = NULL;
    const fv_handle handle = fv_system_open(path);
    if (handle == FV_NO_HANDLE)
        return fv_fail_errno(e, path, "open it");
    const int64_t size = fv_system_size(handle);
    if (size < 0) {
        fv_system_close(handle);
        return fv_fail(e, FV_ERR_FILE, "%s: not a regular file; name a file on a disk", path);
    }
    const size_t path_bytes = strlen(path) + 1;
    fv_file *f = malloc(sizeof *f + path_bytes);
    if (!f) {
        fv_system_close(handle);
        return fv_fail_memory(e);
    }
    f->handle = handle;
    f->size = size;
    memcpy(f->path, path, path_bytes);
    *out = f;
    return FV_OK;
}

void fv_file_close(fv_file *f)
{
    if (f)
        fv_system_close(f->handle);
    free(f);
}

int64_t fv_file_size(const fv_file *f)
{
    return f->size;
}

fv_status fv_file_read(const fv_file *f, int64_t offset, void *into, size_t bytes, fv_error *e)
{
    for (size_t done = 0; done < bytes;) {
        const int64_t got =
            fv_system_read(f->handle, offset + (int64_t)done, (char *)into + done, bytes - done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return fv_fail(e, FV_ERR_FRAME,
                           "%s: it ends %zu bytes too early; it was cut off, so copy it again",
                           f->path, bytes - done);
        else if (errno != EINTR)
            return fv_fail_errno(e, f->path, "read it");
    }
    return FV_OK;
}

const void *fv_file_map(const fv_file *f)
{
    return fv_system_map(f->handle, f->size);
}

/* ---- Writing ---- */

struct fv_draft {
    fv_handle handle;
    bool committed;
    char *hidden;
    char path[];
};

/* Gives the length of the new file's name, which is in the form for libraries, or 0. */
static size_t create_beside(const char *path, fv_handle *handle, char hidden[FV_PATH_MAX])
{
    char name[FV_PATH_MAX], room[FV_PATH_MAX];
    for (uint64_t number = (uint64_t)(fv_seconds() * 1e9);; number++) {
        errno = ENAMETOOLONG;
        if (snprintf(name, sizeof name, "%.*s.fringeview-%" PRId64 "-%" PRIx64 ".part",
                     (int)(fv_path_name(path) - path), path, fv_system_process_id(),
                     number) >= FV_PATH_MAX)
            return 0;
        if ((*handle = fv_system_create(name)) != FV_NO_HANDLE)
            return (size_t)snprintf(hidden, FV_PATH_MAX, "%s", fv_path_for_library(name, room));
        if (errno != EEXIST)
            return 0;
    }
}

fv_status fv_draft_create(const char *path, fv_draft **out, fv_error *e)
{
    *out = NULL;
    const fv_path_kind kind = fv_path_kind_of(path);
    if (kind == FV_PATH_FOLDER || kind == FV_PATH_OTHER)
        return fv_fail(e, FV_ERR_FILE, "%s: cannot write it: it is a %s; name a file", path,
                       kind == FV_PATH_FOLDER ? "folder" : "device or a pipe");
    if (!fv_system_may_write(path))
        return fv_fail_errno(e, path, kind == FV_PATH_FILE ? "replace it" : "write it");
    fv_handle handle;
    char hidden[FV_PATH_MAX];
    const size_t path_bytes = strlen(path) + 1, length = create_beside(path, &handle, hidden);
    if (length == 0)
        return fv_fail_errno(e, path, "write it");
    fv_draft *d = *out = malloc(sizeof *d + path_bytes + length + 1);
    if (!d) {
        fv_system_close(handle);
        fv_path_remove(hidden);
        return fv_fail_memory(e);
    }
    *d = (fv_draft){.handle = handle};
    memcpy(d->path, path, path_bytes);
    d->hidden = memcpy(d->path + path_bytes, hidden, length + 1);
    return FV_OK;
}

fv_status fv_draft_write(fv_draft *d, const void *data, size_t bytes, fv_error *e)
{
    return fv_system_write(d->handle, data, bytes) ? FV_OK : fv_fail_errno(e, d->path, "write it");
}

const char *fv_draft_path(const fv_draft *d)
{
    return d->hidden;
}

fv_status fv_draft_check_room(const fv_draft *d, size_t bytes, fv_error *e)
{
    char folder[FV_PATH_MAX];
    fv_path_beside(d->path, ".", folder);
    if (!fv_system_may_grow(d->handle, bytes))
        errno = EFBIG;
    else if (!fv_system_has_room(folder, bytes))
        errno = ENOSPC;
    else
        return FV_OK;
    return fv_fail_errno(e, d->path, "write it");
}

fv_status fv_draft_close(fv_draft *d, fv_error *e)
{
    const fv_handle handle = d->handle;
    d->handle = FV_NO_HANDLE;
    return handle == FV_NO_HANDLE || fv_system_close(handle)
               ? FV_OK
               : fv_fail_errno(e, d->path, "write it");
}

fv_status fv_draft_commit(fv_draft *d, fv_error *e)
{
    if (!fv_system_rename(d->handle, d->hidden, d->path))
        return fv_fail_errno(e, d->path, "write it");
    d->committed = true;
    return FV_OK;
}

void fv_draft_destroy(fv_draft *d)
{
    if (!d)
        return;
    fv_draft_close(d, NULL);
    if (!d->committed)
        fv_path_remove(d->hidden);
    free(d);
}

fv_status fv_file_write(const char *path, const void *data, size_t bytes, fv_error *e)
{
    fv_draft *draft;
    FV_TRY(fv_draft_create(path, &draft, e));
    fv_status status = fv_draft_write(draft, data, bytes, e);
    if (status == FV_OK)
        status = fv_draft_commit(draft, e);
    fv_draft_destroy(draft);
    return status;
}

/* ---- Scratch files ---- */

struct fv_scratch {
    fv_handle handle;
    char path[FV_PATH_MAX];
};

static fv_status fail_scratch(int code, fv_error *e)
{
    char folder[FV_PATH_MAX];
    fv_system_temporary_files(folder);
    return fv_fail(e, FV_ERR_FILE,
                   "cannot write a temporary copy in %s: %s; set %s to a folder with room", folder,
                   strerror(code), fv_system_temporary_variable);
}

fv_status fv_scratch_create(int64_t bytes, fv_scratch **out, fv_error *e)
{
    *out = NULL;
    char folder[FV_PATH_MAX];
    fv_system_temporary_files(folder);
    if (!fv_system_has_room(folder, (uint64_t)bytes))
        return fail_scratch(ENOSPC, e);
    fv_scratch *s = malloc(sizeof *s);
    if (!s)
        return fv_fail_memory(e);
    s->handle = fv_system_scratch(s->path);
    if (s->handle == FV_NO_HANDLE) {
        const int code = errno;
        free(s);
        return fail_scratch(code, e);
    }
    *out = s;
    return FV_OK;
}

fv_status fv_scratch_write(fv_scratch *s, const void *data, size_t bytes, fv_error *e)
{
    return fv_system_write(s->handle, data, bytes) ? FV_OK : fail_scratch(errno, e);
}

const char *fv_scratch_path(const fv_scratch *s)
{
    return s->path;
}

void fv_scratch_destroy(fv_scratch *s)
{
    if (s)
        fv_system_close(s->handle);
    free(s);
}

/* ---- Shared memory ---- */

fv_status fv_fail_shared_name(fv_error *e, const char *name)
{
    return fv_fail(e, FV_ERR_FILE,
                   "%s: it is in use; choose another name, or end the viewer that has it", name);
}

fv_status fv_fail_shared_guest(fv_error *e, const char *name)
{
    return fv_fail(e, FV_ERR_FILE, "%s: it has a sender already; end that one first", name);
}

/* ---- Numbers ---- */

void fv_real_format(double value, char out[32])
{
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out, 32, "%.*g", digits, value);
        if (strtod(out, NULL) == value)
            break;
    }
    char *mark = out + strspn(out, "-0123456789"); /* the locale's, of any length */
    if (isfinite(value) && *mark && *mark != 'e') {
        const char *fraction = mark + strcspn(mark, "0123456789");
        *mark = '.';
        memmove(mark + 1, fraction, strlen(fraction) + 1);
    }
}

/* ---- Other programs ---- */

static fv_status start_process(const char *const *argv, bool piped, fv_process **out, fv_error *e)
{
    *out = NULL;
    const size_t name_bytes = strlen(argv[0]) + 1;
    fv_process *p = malloc(sizeof *p + name_bytes);
    if (!p)
        return fv_fail_memory(e);
    *p = (fv_process){.input = FV_NO_HANDLE, .kept = {FV_NO_HANDLE, FV_NO_HANDLE}};
    memcpy(p->name, argv[0], name_bytes);
    if (fv_system_spawn(p, argv, piped)) {
        *out = p;
        return FV_OK;
    }
    const int code = errno;
    fv_process_wait(p);
    errno = code;
    const fv_status status = fv_fail_errno(e, argv[0], "start it");
    return code == ENOENT ? FV_ERR_UNAVAILABLE : status;
}

fv_status fv_process_start(const char *const *argv, fv_process **out, fv_error *e)
{
    return start_process(argv, false, out, e);
}

fv_status fv_process_start_piped(const char *const *argv, fv_process **out, fv_error *e)
{
    return start_process(argv, true, out, e);
}

fv_status fv_process_write(fv_process *p, const void *data, size_t bytes, fv_error *e)
{
    if (fv_system_feed(p->input, data, bytes))
        return FV_OK;
    return fv_fail(e, FV_ERR_FILE, "%s ended before its input did", p->name);
}

int fv_process_finish(fv_process *p)
{
    if (p->input != FV_NO_HANDLE)
        fv_system_close(p->input);
    p->input = FV_NO_HANDLE;
    if (p->id)
        p->status = fv_system_reap(p->id);
    p->id = 0;
    return p->status;
}

static const char *printed(fv_process *p, int stream)
{
    enum { MOST_BYTES = 16 << 20 };
    const int64_t size = fv_system_size(p->kept[stream]),
                  bytes = size < MOST_BYTES ? size : MOST_BYTES;
    if (size <= 0)
        return "";
    free(p->text[stream]);
    char *text = p->text[stream] = calloc((size_t)bytes + 1, 1);
    return text && fv_system_read(p->kept[stream], size - bytes, text, (size_t)bytes) >= 0 ? text
                                                                                           : "";
}

const char *fv_process_output(fv_process *p)
{
    return printed(p, 0);
}

const char *fv_process_errors(fv_process *p)
{
    return printed(p, 1);
}

int fv_process_wait(fv_process *p)
{
    if (!p)
        return -1;
    const int status = fv_process_finish(p);
    for (int stream = 0; stream < 2; stream++) {
        if (p->kept[stream] != FV_NO_HANDLE)
            fv_system_close(p->kept[stream]);
        free(p->text[stream]);
    }
    free(p);
    return status;
}

int fv_program_run(const char *const *argv)
{
    fv_process *p;
    return fv_process_start(argv, &p, NULL) == FV_OK ? fv_process_wait(p) : -1;
}

const char *fv_string_at(const char *strings, size_t index)
{
    for (; strings && *strings && index > 0; index--)
        strings += strlen(strings) + 1;
    return strings && *strings ? strings : NULL;
}
