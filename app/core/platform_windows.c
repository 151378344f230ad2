/* The system's calls on Windows 10 and later. All take UTF-16, so no code page has a say. */
#include "core/error.h"
#include "core/system.h"

#define COBJMACROS
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <math.h>
#include <process.h>
#include <psapi.h>
#include <shellapi.h>
#include <shobjidl.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define LONG_FORM L"\\\\?\\"
#define LONG_SHARE LONG_FORM L"UNC"
#define DEVICE_FORM L"\\\\.\\"
#define SCANNER_S 1.0 /* how long a virus scanner or the indexer may hold a new file */

static int errno_of(DWORD code)
{
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_NO_UNICODE_TRANSLATION:
        return ENOENT;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_ACCESS_DENIED:
    case ERROR_NETWORK_ACCESS_DENIED:
    case ERROR_LOGON_FAILURE:
        return EACCES;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case ERROR_DISK_QUOTA_EXCEEDED:
        return ENOSPC;
    case ERROR_FILE_TOO_LARGE:
        return EFBIG;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_BAD_EXE_FORMAT:
        return ENOEXEC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    default:
        return EIO;
    }
}

/* Passes on the result of a call, and sets errno if it failed. */
static bool succeeded(bool result)
{
    if (!result)
        errno = errno_of(GetLastError());
    return result;
}

static bool widen(const char *text, wchar_t out[FV_PATH_MAX])
{
    return succeeded(
        MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, out, FV_PATH_MAX));
}

static bool narrow(const wchar_t *text, char out[FV_PATH_MAX])
{
    return succeeded(WideCharToMultiByte(CP_UTF8, 0, text, -1, out, FV_PATH_MAX, NULL, NULL));
}

static bool starts(const wchar_t *text, const wchar_t *start)
{
    return wcsncmp(text, start, wcslen(start)) == 0;
}

static DWORD milliseconds(double seconds)
{
    return (DWORD)ceil(fmin(fmax(seconds, 0), 1e6) * 1e3);
}

static void close_if_open(HANDLE *h)
{
    if (*h)
        CloseHandle(*h);
    *h = NULL;
}

/* ---- Paths ---- */

bool fv_path_is_separator(char c)
{
    return c == '/' || c == '\\';
}

size_t fv_system_root_length(const char *path)
{
    if ((*path | 0x20) >= 'a' && (*path | 0x20) <= 'z' && path[1] == ':')
        return 2;
    if (!fv_path_is_separator(path[0]) || !fv_path_is_separator(path[1]))
        return 0;
    size_t end = 1; /* \\server\share and \\?\C: have two names, \\?\UNC\server\share four */
    for (int names = strncmp(path + 2, "?\\UNC\\", 6) == 0 ? 4 : 2; names > 0 && path[end]; names--)
        end += 1 + strcspn(path + end + 1, "/\\");
    return end;
}

static bool full_path(const char *path, wchar_t out[FV_PATH_MAX])
{
    wchar_t wide[FV_PATH_MAX];
    if (!widen(path, wide))
        return false;
    const DWORD room = FV_PATH_MAX - FV_COUNT(LONG_SHARE);
    SetLastError(ERROR_FILENAME_EXCED_RANGE);
    const DWORD length = GetFullPathNameW(wide, room, out, NULL);
    return succeeded(length > 0 && length < room);
}

/* The long form works whether or not the machine and the process have opted for long paths. */
bool fv_path_wide(const char *path, wchar_t out[FV_PATH_MAX])
{
    enum { LONGEST_FOLDER = MAX_PATH - 13 };
    wchar_t full[FV_PATH_MAX];
    if (!full_path(path, full))
        return false;
    const bool plain =
        wcslen(full) <= LONGEST_FOLDER || starts(full, LONG_FORM) || starts(full, DEVICE_FORM);
    const bool share = !plain && full[0] == L'\\';
    wcscpy(out, plain ? L"" : share ? LONG_SHARE : LONG_FORM);
    wcscat(out, full + share);
    return true;
}

const char *fv_path_for_library(const char *path, char room[FV_PATH_MAX])
{
    wchar_t wide[FV_PATH_MAX];
    return fv_path_wide(path, wide) && starts(wide, LONG_FORM) && narrow(wide, room) ? room : path;
}

static fv_handle open_path(const char *path, DWORD access, DWORD share, DWORD creation, DWORD flags)
{
    wchar_t wide[FV_PATH_MAX];
    if (!fv_path_wide(path, wide))
        return FV_NO_HANDLE;
    HANDLE h = CreateFileW(wide, access, share, NULL, creation, flags, NULL);
    return succeeded(h != INVALID_HANDLE_VALUE) ? (fv_handle)h : FV_NO_HANDLE;
}

/* Follows links. A device, such as NUL or a pipe, is not opened: that alone may disturb it. */
static fv_path_kind look_at(const char *path, BY_HANDLE_FILE_INFORMATION *info)
{
    *info = (BY_HANDLE_FILE_INFORMATION){0};
    wchar_t full[FV_PATH_MAX];
    if (!full_path(path, full))
        return FV_PATH_MISSING;
    if (starts(full, DEVICE_FORM) && !wcschr(full, L':'))
        return FV_PATH_OTHER;
    const fv_handle h =
        open_path(path, FILE_READ_ATTRIBUTES, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (h == FV_NO_HANDLE)
        return FV_PATH_MISSING;
    const bool on_disk =
        GetFileType((HANDLE)h) == FILE_TYPE_DISK && GetFileInformationByHandle((HANDLE)h, info);
    fv_system_close(h);
    if (!on_disk)
        return FV_PATH_OTHER;
    return info->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FV_PATH_FOLDER : FV_PATH_FILE;
}

static uint64_t joined(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

fv_path_kind fv_path_kind_of(const char *path)
{
    return look_at(path, &(BY_HANDLE_FILE_INFORMATION){0});
}

bool fv_path_id(const char *path, fv_file_id *out)
{
    BY_HANDLE_FILE_INFORMATION info;
    if (look_at(path, &info) == FV_PATH_MISSING)
        return false;
    *out = (fv_file_id){info.dwVolumeSerialNumber, joined(info.nFileIndexHigh, info.nFileIndexLow)};
    wchar_t full[FV_PATH_MAX];
    if (out->number == 0 && full_path(path, full)) /* some network disks number no file */
        for (const wchar_t *c = CharUpperW(full); *c; c++)
            out->number = out->number * 1000003 + *c;
    return true;
}

bool fv_path_absolute(const char *path, char out[FV_PATH_MAX])
{
    wchar_t full[FV_PATH_MAX];
    return fv_path_kind_of(path) != FV_PATH_MISSING && full_path(path, full) && narrow(full, out);
}

bool fv_path_stamp(const char *path, int64_t *bytes, int64_t *modified_unix_ns)
{
    const uint64_t ticks_to_1970 = 116444736000000000;
    BY_HANDLE_FILE_INFORMATION info;
    if (look_at(path, &info) == FV_PATH_MISSING)
        return false;
    const FILETIME time = info.ftLastWriteTime;
    *bytes = (int64_t)joined(info.nFileSizeHigh, info.nFileSizeLow);
    *modified_unix_ns =
        (int64_t)((joined(time.dwHighDateTime, time.dwLowDateTime) - ticks_to_1970) * 100);
    return true;
}

bool fv_path_remove(const char *path)
{
    wchar_t wide[FV_PATH_MAX];
    return fv_path_wide(path, wide) && (DeleteFileW(wide) || RemoveDirectoryW(wide));
}

FILE *fv_stream_open(const char *path, const char *mode)
{
    wchar_t wide[FV_PATH_MAX], private[FV_PATH_MAX];
    return fv_path_wide(path, wide) && widen(mode, private) ? _wfopen(wide, wcscat(private, L"N"))
                                                            : NULL;
}

bool fv_stream_seek(FILE *stream, int64_t offset, int origin)
{
    return _fseeki64(stream, offset, origin) == 0;
}

int64_t fv_stream_tell(FILE *stream)
{
    return _ftelli64(stream);
}

bool fv_environment(const char *name, char out[FV_PATH_MAX])
{
    wchar_t wide[FV_PATH_MAX], value[FV_PATH_MAX];
    const DWORD length = widen(name, wide) ? GetEnvironmentVariableW(wide, value, FV_PATH_MAX) : 0;
    return length > 0 && length < FV_PATH_MAX && narrow(value, out);
}

bool fv_state_folder(char out[FV_PATH_MAX])
{
    char base[FV_PATH_MAX];
    return fv_environment("LOCALAPPDATA", base) &&
           snprintf(out, FV_PATH_MAX, "%s\\fringeview", base) < FV_PATH_MAX;
}

static bool module_path(HMODULE module, char out[FV_PATH_MAX])
{
    wchar_t wide[FV_PATH_MAX];
    const DWORD length = GetModuleFileNameW(module, wide, FV_PATH_MAX);
    return length > 0 && length < FV_PATH_MAX && narrow(wide, out);
}

bool fv_module_folder(char out[FV_PATH_MAX])
{
    static const wchar_t inside = 0;
    HMODULE module;
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            &inside, &module) ||
        !module_path(module, out))
        return false;
    out[fv_path_name(out) - out - 1] = '\0';
    return true;
}

bool fv_system_make_folder(const char *path)
{
    wchar_t wide[FV_PATH_MAX];
    return fv_path_wide(path, wide) && succeeded(CreateDirectoryW(wide, NULL));
}

fv_status fv_folder_visit(const char *path, fv_status (*visit)(void *, const char *, fv_error *),
                          void *user, fv_error *e)
{
    char name[FV_PATH_MAX];
    wchar_t pattern[FV_PATH_MAX];
    WIN32_FIND_DATAW entry;
    fv_path_join(path, "*", name);
    if (!fv_path_wide(name, pattern))
        return fv_fail_errno(e, path, "list the folder");
    HANDLE search =
        FindFirstFileExW(pattern, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL, 0);
    if (!succeeded(search != INVALID_HANDLE_VALUE)) /* the root of an empty disk has not even "." */
        return GetLastError() == ERROR_FILE_NOT_FOUND ? FV_OK
                                                      : fv_fail_errno(e, path, "list the folder");
    fv_status status = FV_OK;
    do {
        if (narrow(entry.cFileName, name) && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            status = visit(user, name, e);
    } while (status == FV_OK && succeeded(FindNextFileW(search, &entry)));
    if (status == FV_OK && GetLastError() != ERROR_NO_MORE_FILES)
        status = fv_fail_errno(e, path, "list the folder");
    FindClose(search);
    return status;
}

/* ---- Reading and writing ---- */

static DWORD at_once(size_t bytes)
{
    enum { MOST_BYTES = 16 << 20 }; /* network disks refuse much more */
    return bytes < MOST_BYTES ? (DWORD)bytes : MOST_BYTES;
}

fv_handle fv_system_open(const char *path)
{
    return open_path(path, GENERIC_READ, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

fv_handle fv_system_create(const char *path)
{
    return open_path(path, GENERIC_WRITE, SHARE_ALL, CREATE_NEW, FILE_ATTRIBUTE_NORMAL);
}

int64_t fv_system_size(fv_handle h)
{
    FILE_STANDARD_INFO info;
    return h != FV_NO_HANDLE && GetFileType((HANDLE)h) == FILE_TYPE_DISK &&
                   GetFileInformationByHandleEx((HANDLE)h, FileStandardInfo, &info, sizeof info) &&
                   !info.Directory
               ? info.EndOfFile.QuadPart
               : -1;
}

int64_t fv_system_read(fv_handle h, int64_t offset, void *into, size_t bytes)
{
    OVERLAPPED at = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD got;
    if (succeeded(ReadFile((HANDLE)h, into, at_once(bytes), &got, &at)))
        return got;
    return GetLastError() == ERROR_HANDLE_EOF ? 0 : -1;
}

const void *fv_system_map(fv_handle h, int64_t size)
{
    HANDLE section = CreateFileMappingW((HANDLE)h, NULL, PAGE_READONLY, 0, 0, NULL);
    const void *bytes = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, (size_t)size) : NULL;
    close_if_open(&section);
    return bytes;
}

void fv_file_unmap(const void *bytes, int64_t size)
{
    (void)size;
    if (bytes)
        UnmapViewOfFile(bytes);
}

bool fv_system_write(fv_handle h, const void *data, size_t bytes)
{
    DWORD put;
    for (const char *at = data, *end = at + bytes; at < end; at += put)
        if (!succeeded(WriteFile((HANDLE)h, at, at_once((size_t)(end - at)), &put, NULL)))
            return false;
    return true;
}

bool fv_system_close(fv_handle h)
{
    return succeeded(CloseHandle((HANDLE)h));
}

/* A file that another program has open cannot be replaced, and it is kind to say so early. */
bool fv_system_may_write(const char *path)
{
    if (strpbrk(fv_path_name(path), "<>:\"|?*")) { /* after a colon it would be a hidden stream */
        errno = EILSEQ;
        return false;
    }
    for (const double until_s = fv_seconds() + SCANNER_S;; fv_sleep(0.02)) {
        const fv_handle h = open_path(path, FILE_WRITE_DATA | DELETE, 0, OPEN_EXISTING, 0);
        if (h != FV_NO_HANDLE)
            return fv_system_close(h);
        if (errno != EBUSY || fv_seconds() > until_s)
            return errno == ENOENT;
    }
}

bool fv_system_may_grow(fv_handle h, size_t bytes)
{
    (void)h, (void)bytes;
    return true;
}

bool fv_system_has_room(const char *folder, uint64_t bytes)
{
    wchar_t wide[FV_PATH_MAX];
    ULARGE_INTEGER room;
    return !fv_path_wide(folder, wide) ||
           !GetDiskFreeSpaceExW(wcscat(wide, L"\\"), &room, NULL, NULL) || room.QuadPart >= bytes;
}

bool fv_system_rename(fv_handle h, const char *from, const char *to)
{
    (void)h; /* it shares the right to delete, and so may stay open */
    wchar_t old_name[FV_PATH_MAX], new_name[FV_PATH_MAX];
    if (!fv_path_wide(from, old_name) || !fv_path_wide(to, new_name))
        return false;
    for (const double until_s = fv_seconds() + SCANNER_S;; fv_sleep(0.02)) {
        if (succeeded(MoveFileExW(old_name, new_name, MOVEFILE_REPLACE_EXISTING)))
            return true;
        if (errno == EACCES) /* the answer for a target that is open; its rights were checked */
            errno = EBUSY;
        if (errno != EBUSY || fv_seconds() > until_s)
            return false;
    }
}

/* The turn is the only handle of a file that is shared with nobody. */
fv_turn *fv_turn_take(const char *path)
{
    char lock[FV_PATH_MAX];
    fv_path_beside(path, ".fringeview.lock", lock);
    for (double until_s = fv_seconds() + SCANNER_S; fv_seconds() < until_s; fv_sleep(0.002)) {
        const fv_handle h =
            open_path(lock, GENERIC_WRITE, 0, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE);
        if (h != FV_NO_HANDLE)
            return (fv_turn *)h;
        if (errno == EBUSY)
            until_s = fv_seconds() + SCANNER_S;
        else if (errno != EACCES) /* which is also the answer while it is being deleted */
            break;
    }
    return NULL;
}

void fv_turn_end(fv_turn *t)
{
    if (t)
        CloseHandle(t);
}

/* ---- Temporary files ---- */

const char fv_system_temporary_variable[] = "TMP";

void fv_system_temporary_files(char folder[FV_PATH_MAX])
{
    wchar_t wide[FV_PATH_MAX];
    if (!GetTempPathW(FV_PATH_MAX, wide) || !narrow(wide, folder))
        snprintf(folder, FV_PATH_MAX, ".\\");
}

static const char *temporary_name(char out[FV_PATH_MAX])
{
    char folder[FV_PATH_MAX];
    fv_system_temporary_files(folder);
    snprintf(out, FV_PATH_MAX, "%sfringeview-%lu-%.0f", folder, GetCurrentProcessId(),
             fv_seconds() * 1e7);
    return out;
}

fv_status fv_temporary_folder(char out[FV_PATH_MAX], fv_error *e)
{
    while (!fv_system_make_folder(temporary_name(out)))
        if (errno != EEXIST)
            return fv_fail_errno(e, out, "make the folder");
    return FV_OK;
}

/* It keeps its name until the last handle is closed. With no right to write but at the end, a
 * read does not move the place of the next write. */
fv_handle fv_system_scratch(char path[FV_PATH_MAX])
{
    fv_handle h;
    do
        h = open_path(temporary_name(path), GENERIC_READ | FILE_APPEND_DATA, SHARE_ALL, CREATE_NEW,
                      FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
    while (h == FV_NO_HANDLE && errno == EEXIST);
    return h;
}

/* ---- Threads ---- */

struct fv_thread {
    HANDLE handle;
    void (*run)(void *);
    void *user;
};

static unsigned __stdcall run_thread(void *thread)
{
    const fv_thread *t = thread;
    t->run(t->user);
    return 0;
}

fv_status fv_thread_start(void (*run)(void *), void *user, fv_thread **out, fv_error *e)
{
    enum { STACK_BYTES = 8 << 20 }; /* as on Linux, whatever the host program asks for */
    fv_thread *t = *out = malloc(sizeof *t);
    if (!t)
        return fv_fail_memory(e);
    *t = (fv_thread){NULL, run, user};
    t->handle = (HANDLE)_beginthreadex(NULL, STACK_BYTES, run_thread, t,
                                       STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (t->handle)
        return FV_OK;
    free(t);
    *out = NULL;
    return fv_fail(e, FV_ERR_MEMORY, "cannot start a thread; lower --threads");
}

void fv_thread_join(fv_thread *t)
{
    if (!t)
        return;
    WaitForSingleObject(t->handle, INFINITE);
    CloseHandle(t->handle);
    free(t);
}

int fv_cpu_count(void)
{
    DWORD_PTR allowed, all; /* 0 for a process that spans several groups of 64 */
    return GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed
               ? __builtin_popcountll(allowed)
               : (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

struct fv_lock {
    SRWLOCK mutex;
    CONDITION_VARIABLE changed;
};

fv_status fv_lock_create(fv_lock **out, fv_error *e)
{
    *out = calloc(1, sizeof **out);
    return *out ? FV_OK : fv_fail_memory(e);
}

void fv_lock_destroy(fv_lock *l)
{
    free(l);
}

void fv_lock_take(fv_lock *l)
{
    AcquireSRWLockExclusive(&l->mutex);
}

void fv_lock_release(fv_lock *l)
{
    ReleaseSRWLockExclusive(&l->mutex);
}

void fv_lock_wait(fv_lock *l)
{
    SleepConditionVariableSRW(&l->changed, &l->mutex, INFINITE, 0);
}

void fv_lock_wait_for(fv_lock *l, double timeout_s)
{
    SleepConditionVariableSRW(&l->changed, &l->mutex, milliseconds(timeout_s), 0);
}

void fv_lock_wake_all(fv_lock *l)
{
    WakeAllConditionVariable(&l->changed);
}

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): it guards global state
static fv_lock process_lock;

void fv_process_lock_take(void)
{
    fv_lock_take(&process_lock);
}

void fv_process_lock_release(void)
{
    fv_lock_release(&process_lock);
}

/* ---- The standard streams ---- */

enum { AHEAD_BYTES = 1 << 20 };

/* A read from a pipe cannot time out, so a thread reads ahead into a circle. Like standard input
 * itself, there is one for the life of the process. */
static struct {
    fv_lock lock;
    fv_thread *reader;
    uint64_t filled, taken;
    DWORD failure; /* ERROR_HANDLE_EOF at the end */
    char bytes[AHEAD_BYTES];
} ahead; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static size_t in_one_piece(uint64_t from, uint64_t bytes)
{
    const size_t to_end = AHEAD_BYTES - from % AHEAD_BYTES;
    return bytes < to_end ? bytes : to_end;
}

static void read_ahead(void *unused)
{
    (void)unused;
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    fv_lock_take(&ahead.lock);
    while (!ahead.failure) {
        while (ahead.filled - ahead.taken == AHEAD_BYTES)
            fv_lock_wait(&ahead.lock);
        const size_t room = in_one_piece(ahead.filled, AHEAD_BYTES - (ahead.filled - ahead.taken));
        fv_lock_release(&ahead.lock);
        DWORD got = 0;
        const DWORD code =
            ReadFile(input, ahead.bytes + ahead.filled % AHEAD_BYTES, (DWORD)room, &got, NULL)
                ? 0
                : GetLastError();
        fv_lock_take(&ahead.lock);
        ahead.filled += got;
        /* No bytes are the end, but for an empty write to a pipe that is still open. */
        if (code == ERROR_BROKEN_PIPE ||
            (!code && !got && !PeekNamedPipe(input, NULL, 0, NULL, NULL, NULL)))
            ahead.failure = ERROR_HANDLE_EOF;
        else if (code != ERROR_MORE_DATA)
            ahead.failure = code;
        fv_lock_wake_all(&ahead.lock);
    }
    fv_lock_release(&ahead.lock);
}

void fv_stdin_widen(void)
{
}

fv_status fv_stdin_read(void *into, size_t bytes, double timeout_s, int64_t *got, fv_error *e)
{
    fv_lock_take(&ahead.lock);
    fv_status status = ahead.reader ? FV_OK : fv_thread_start(read_ahead, NULL, &ahead.reader, e);
    if (ahead.filled == ahead.taken && !ahead.failure)
        fv_lock_wait_for(&ahead.lock, timeout_s);
    const uint64_t held = ahead.filled - ahead.taken;
    const size_t count = in_one_piece(ahead.taken, held < bytes ? held : bytes);
    memcpy(into, ahead.bytes + ahead.taken % AHEAD_BYTES, count);
    ahead.taken += count;
    *got = !held && ahead.failure == ERROR_HANDLE_EOF ? -1 : (int64_t)count;
    if (*got == 0 && ahead.failure) {
        errno = errno_of(ahead.failure);
        status = fv_fail_errno(e, "standard input", "read it");
    }
    fv_lock_wake_all(&ahead.lock);
    fv_lock_release(&ahead.lock);
    return status;
}

void fv_stdout_keep_bytes(void)
{
    if (_fileno(stdout) >= 0)
        _setmode(_fileno(stdout), _O_BINARY);
}

/* ---- Memory that two processes of one user share ---- */

/* An object is gone with its last handle, so to have a role is to hold the one handle of an object
 * named after it. The host's object is a sign that points to all the others. Their names are new
 * for each host, since a guest may outlast one. */
typedef struct sign {
    uint64_t bytes;
    _Atomic uint64_t token; /* 0 before the invitation */
} sign;

struct fv_shared {
    bool is_host;
    uint64_t token;
    size_t bytes;
    HANDLE sign, role, section, wakes[2]; /* the guest's bell and the host's */
    void *memory;
    char name[128];
};

static const wchar_t *part_name(const fv_shared *s, const char *part, wchar_t out[FV_PATH_MAX])
{
    char name[256];
    snprintf(name, sizeof name, "Local\\fringeview-%s/%llx/%s", s->name, *part ? s->token : 0,
             part);
    widen(name, out);
    return out;
}

static HANDLE if_new(HANDLE h)
{
    if (succeeded(h && GetLastError() != ERROR_ALREADY_EXISTS))
        return h;
    close_if_open(&h);
    return NULL;
}

static HANDLE create_section(const fv_shared *s, const char *part, uint64_t bytes)
{
    wchar_t name[FV_PATH_MAX];
    return if_new(CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE,
                                     (DWORD)(bytes >> 32), (DWORD)bytes, part_name(s, part, name)));
}

static HANDLE open_section(const fv_shared *s, const char *part)
{
    wchar_t name[FV_PATH_MAX];
    HANDLE h = OpenFileMappingW(FILE_MAP_READ | FILE_MAP_WRITE, FALSE, part_name(s, part, name));
    return succeeded(h) ? h : NULL;
}

static HANDLE create_event(const fv_shared *s, const char *part)
{
    wchar_t name[FV_PATH_MAX];
    return CreateEventW(NULL, FALSE, FALSE, part_name(s, part, name));
}

bool fv_shared_has_peer(const fv_shared *s)
{
    wchar_t name[FV_PATH_MAX];
    HANDLE h = OpenEventW(SYNCHRONIZE, FALSE, part_name(s, s->is_host ? "guest" : "host", name));
    return h && CloseHandle(h);
}

static fv_status map_shared(fv_shared *s, bool every_page, fv_error *e)
{
    if (!succeeded((s->wakes[0] = create_event(s, "wake-guest")) &&
                   (s->wakes[1] = create_event(s, "wake-host")) &&
                   (s->memory = MapViewOfFile(s->section, FILE_MAP_WRITE, 0, 0, s->bytes))))
        return fv_fail_errno(e, s->name, "map it");
    for (size_t at = 0; every_page && at < s->bytes; at += 4096)
        (void)((const volatile char *)s->memory)[at];
    return FV_OK;
}

static fv_status make_as_host(fv_shared *s, fv_error *e)
{
    for (const double until_s = fv_seconds() + FV_DYING_S;
         !(s->sign = create_section(s, "", sizeof(sign))); fv_sleep(0.01))
        if (fv_seconds() > until_s)
            return fv_fail_shared_name(e, s->name);
    s->token = (uint64_t)(fv_seconds() * 1e7);
    s->section = create_section(s, "memory", s->bytes);
    if (!s->section)
        return fv_fail(e, FV_ERR_MEMORY,
                       "%s: cannot take %zu MiB of shared memory; close other programs, or enlarge "
                       "the paging file",
                       s->name, (s->bytes >> 20) + 1);
    return map_shared(s, true, e);
}

fv_status fv_shared_invite(fv_shared *s, fv_error *e)
{
    sign *shown = NULL;
    if (!succeeded((s->role = create_event(s, "host")) &&
                   (shown = MapViewOfFile(s->sign, FILE_MAP_WRITE, 0, 0, sizeof *shown))))
        return fv_fail_errno(e, s->name, "lock it");
    shown->bytes = s->bytes;
    shown->token = s->token;
    UnmapViewOfFile(shown);
    return FV_OK;
}

/* Leaves s->memory NULL if no host invites. */
static fv_status join_as_guest(fv_shared *s, bool unhurried, fv_error *e)
{
    const double glance_s = 0.1; /* the host's look for a guest keeps the last one's role alive */
    HANDLE section = open_section(s, "");
    if (!section && errno != ENOENT)
        return fv_fail(e, FV_ERR_FILE,
                       "%s: it is another user's; run the viewer and the sender as one user, and "
                       "both or neither as administrator",
                       s->name);
    const sign *shown = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, sizeof *shown) : NULL;
    close_if_open(&section);
    if (!shown)
        return FV_OK;
    s->token = shown->token;
    s->bytes = shown->bytes;
    UnmapViewOfFile(shown);
    const double until_s = fv_seconds() + (unhurried ? FV_DYING_S : glance_s);
    for (; s->token && fv_shared_has_peer(s); fv_sleep(0.01)) {
        if ((s->role = if_new(create_event(s, "guest"))))
            return (s->section = open_section(s, "memory")) ? map_shared(s, unhurried, e) : FV_OK;
        if (fv_seconds() >= until_s)
            return fv_fail_shared_guest(e, s->name);
    }
    return FV_OK;
}

static fv_status enter_shared(fv_shared start, const char *name, bool unhurried, fv_shared **out,
                              fv_error *e)
{
    fv_shared *s = *out = malloc(sizeof *s);
    if (!s)
        return fv_fail_memory(e);
    *s = start;
    snprintf(s->name, sizeof s->name, "shm:%s", name);
    const fv_status status = s->is_host ? make_as_host(s, e) : join_as_guest(s, unhurried, e);
    if (!s->memory) {
        fv_shared_destroy(s);
        *out = NULL;
    }
    return status;
}

fv_status fv_shared_create(const char *name, size_t bytes, fv_shared **out, fv_error *e)
{
    return enter_shared((fv_shared){.is_host = true, .bytes = bytes}, name, true, out, e);
}

fv_status fv_shared_join(const char *name, bool unhurried, fv_shared **out, fv_error *e)
{
    return enter_shared((fv_shared){0}, name, unhurried, out, e);
}

void *fv_shared_memory(const fv_shared *s, size_t *bytes)
{
    *bytes = s->bytes;
    return s->memory;
}

void fv_shared_leave(fv_shared *s)
{
    close_if_open(&s->role);
    close_if_open(&s->sign);
}

void fv_shared_destroy(fv_shared *s)
{
    if (!s)
        return;
    fv_shared_leave(s);
    if (s->memory)
        UnmapViewOfFile(s->memory);
    close_if_open(&s->section);
    close_if_open(&s->wakes[0]);
    close_if_open(&s->wakes[1]);
    free(s);
}

void fv_bell_wait(fv_shared *s, fv_bell *bell, double timeout_s)
{
    if (*bell == FV_BELL_ARMED)
        WaitForSingleObject(s->wakes[s->is_host], milliseconds(timeout_s));
}

void fv_bell_ring(fv_shared *s, fv_bell *bell)
{
    if (*bell && atomic_exchange(bell, 0))
        SetEvent(s->wakes[!s->is_host]);
}

/* ---- Memory, time and numbers ---- */

void *fv_aligned_create(size_t bytes)
{
    return _aligned_malloc((bytes + 63) / 64 * 64, 64);
}

void fv_aligned_destroy(void *memory)
{
    _aligned_free(memory);
}

static size_t peak_of(HANDLE process)
{
    PROCESS_MEMORY_COUNTERS counters;
    return K32GetProcessMemoryInfo(process, &counters, sizeof counters)
               ? counters.PeakWorkingSetSize
               : 0;
}

size_t fv_peak_memory_bytes(void)
{
    return peak_of(GetCurrentProcess());
}

double fv_seconds(void)
{
    LARGE_INTEGER now, per_s;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&per_s);
    return (double)now.QuadPart / (double)per_s.QuadPart;
}

/* Sleep alone keeps to a tick of 16 ms, which would make a sender's frames come in bursts. */
void fv_sleep(double seconds)
{
    const LARGE_INTEGER from_now = {.QuadPart = -(LONGLONG)(fmax(seconds, 0) * 1e7)};
    HANDLE timer =
        CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep(milliseconds(seconds));
    close_if_open(&timer);
}

double fv_real_parse(const char *text, char **end)
{
    if (*localeconv()->decimal_point == '.') /* a locale is slow to make */
        return strtod(text, end);
    _locale_t plain = _create_locale(LC_ALL, "C");
    const double value = _strtod_l(text, end, plain);
    _free_locale(plain);
    return value;
}

bool fv_utf16_decode(const char *utf16, size_t bytes, char *utf8, size_t *length)
{
    wchar_t *units = bytes % 2 ? NULL : malloc(bytes);
    if (!units)
        return false;
    memcpy(units, utf16, bytes);
    const bool swapped = units[0] == 0xFFFE;
    const int count = (int)(bytes / 2) - 1;
    for (int i = 1; swapped && i <= count; i++)
        units[i] = __builtin_bswap16(units[i]);
    *length = (size_t)WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, units + 1, count, utf8,
                                          (int)(2 * bytes), NULL, NULL);
    free(units);
    return *length > 0 || count == 0;
}

/* ---- Shared libraries ---- */

/* Looks beside this module and along the PATH. Windows' own search would take in the current
 * folder, where a file that came with somebody's data may lie. */
static bool find_code(const char *name, const wchar_t *ending, wchar_t out[FV_PATH_MAX])
{
    enum { LONGEST_VARIABLE = 32768 };
    if (fv_path_name(name) != name)
        return fv_path_wide(name, out);
    char folder[FV_PATH_MAX];
    wchar_t wide[FV_PATH_MAX],
        *folders = calloc(FV_PATH_MAX + LONGEST_VARIABLE + 1, sizeof *folders);
    DWORD length = 0;
    if (folders && widen(name, wide) && fv_module_folder(folder) && widen(folder, folders)) {
        wcscat(folders, L";");
        GetEnvironmentVariableW(L"PATH", folders + wcslen(folders), LONGEST_VARIABLE);
        length = SearchPathW(folders, wide, ending, FV_PATH_MAX, out, NULL);
    }
    free(folders);
    errno = ENOENT;
    return length > 0 && length < FV_PATH_MAX;
}

void *fv_library_open(const char *name)
{
    wchar_t wide[FV_PATH_MAX];
    DWORD before;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &before); /* no message box */
    HMODULE library = NULL; /* first one that is loaded already, or is the system's */
    if (fv_path_name(name) == name && widen(name, wide))
        library = LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!library && find_code(name, L".dll", wide))
        library = LoadLibraryExW(
            wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
    SetThreadErrorMode(before, NULL);
    return library;
}

bool fv_library_find(void *library, const char *name, void *pointer)
{
    FARPROC address = GetProcAddress(library, name);
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

/* ---- Other programs ---- */

int64_t fv_system_process_id(void)
{
    return GetCurrentProcessId();
}

/* The one string from which a C runtime gets these arguments back: backslashes count double
 * before a quote, and only there. */
static wchar_t *command_line(const char *const *argv)
{
    size_t room = 1;
    for (size_t i = 0; argv[i]; i++)
        room += 2 * strlen(argv[i]) + 3;
    char *text = malloc(room), *to = text;
    wchar_t *line = text ? calloc(room, sizeof *line) : NULL;
    for (size_t i = 0; line && argv[i]; i++) {
        *to++ = '"';
        for (const char *c = argv[i]; *c; c++) {
            const char after = c[strspn(c, "\\")];
            if (*c == '"' || (*c == '\\' && (after == '"' || !after)))
                *to++ = '\\';
            *to++ = *c;
        }
        *to++ = '"';
        *to++ = ' ';
    }
    if (line)
        MultiByteToWideChar(CP_UTF8, 0, text, (int)(to - text) - 1, line, (int)room);
    free(text);
    return line;
}

/* With `streams`, it inherits those three and no handle of another thread's child. */
static bool create_process(fv_process *p, const wchar_t *program, wchar_t *line, HANDLE streams[3])
{
    STARTUPINFOEXW start = {.StartupInfo.cb = sizeof start};
    void *attributes[32];
    bool started = true;
    if (streams) {
        start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
        start.StartupInfo.hStdInput = streams[0];
        start.StartupInfo.hStdOutput = streams[1];
        start.StartupInfo.hStdError = streams[2];
        start.lpAttributeList = (LPPROC_THREAD_ATTRIBUTE_LIST)attributes;
        for (int i = 0; i < 3; i++)
            SetHandleInformation(streams[i], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
        if (!succeeded(InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0,
                                                         &(SIZE_T){sizeof attributes})))
            return false;
        started =
            UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                      streams, 3 * sizeof *streams, NULL, NULL);
    }
    PROCESS_INFORMATION child;
    started = succeeded(
        started && CreateProcessW(program, line, NULL, NULL, TRUE,
                                  EXTENDED_STARTUPINFO_PRESENT | (streams ? CREATE_NO_WINDOW : 0),
                                  NULL, NULL, &start.StartupInfo, &child));
    if (streams)
        DeleteProcThreadAttributeList(start.lpAttributeList);
    if (started) {
        CloseHandle(child.hThread);
        p->id = (intptr_t)child.hProcess;
    }
    return started;
}

bool fv_system_spawn(fv_process *p, const char *const *argv, bool piped)
{
    wchar_t program[FV_PATH_MAX];
    char name[FV_PATH_MAX];
    HANDLE reading = NULL, writing;
    if (!find_code(argv[0], L".exe", program))
        return false;
    if (piped) {
        if ((p->kept[0] = fv_system_scratch(name)) == FV_NO_HANDLE ||
            (p->kept[1] = fv_system_scratch(name)) == FV_NO_HANDLE ||
            !succeeded(CreatePipe(&reading, &writing, NULL, AHEAD_BYTES))) {
            errno = errno == ENOENT ? EIO : errno; /* it is not the program that is missing */
            return false;
        }
        p->input = (fv_handle)writing;
    }
    HANDLE streams[] = {reading, (HANDLE)p->kept[0], (HANDLE)p->kept[1]};
    wchar_t *line = command_line(argv);
    const bool started = line && create_process(p, program, line, piped ? streams : NULL);
    free(line);
    close_if_open(&reading);
    return started;
}

bool fv_system_feed(fv_handle pipe, const void *data, size_t bytes)
{
    return fv_system_write(pipe, data, bytes);
}

/* Windows cannot send Ctrl-C to one process, so one that holds interrupts has a named event. */
static const wchar_t *interrupt_name(DWORD process_id, wchar_t out[64])
{
    swprintf(out, 64, L"Local\\fringeview.interrupt.%lu", process_id);
    return out;
}

void fv_process_interrupt(fv_process *p)
{
    wchar_t name[64];
    HANDLE event = p->id ? OpenEventW(EVENT_MODIFY_STATE, FALSE,
                                      interrupt_name(GetProcessId((HANDLE)p->id), name))
                         : NULL;
    if (!event || !SetEvent(event))
        fv_process_kill(p);
    close_if_open(&event);
}

void fv_process_kill(fv_process *p)
{
    if (p && p->id)
        TerminateProcess((HANDLE)p->id, STATUS_CONTROL_C_EXIT);
}

bool fv_process_running(fv_process *p)
{
    return p->id && WaitForSingleObject((HANDLE)p->id, 0) == WAIT_TIMEOUT;
}

size_t fv_process_memory_bytes(const fv_process *p)
{
    return p->id ? peak_of((HANDLE)p->id) : 0;
}

int fv_system_reap(intptr_t id)
{
    DWORD status = STATUS_CONTROL_C_EXIT;
    WaitForSingleObject((HANDLE)id, INFINITE);
    GetExitCodeProcess((HANDLE)id, &status);
    CloseHandle((HANDLE)id);
    return status >> 28 == 0xC ? -1 : (int)status; /* the system's own codes for a violent end */
}

/* ---- The file dialog ---- */

enum { MOST_FILTERS = 24 };

struct fv_dialog {
    fv_thread *thread;
    bool save;
    wchar_t title[FV_PATH_MAX], folder[FV_PATH_MAX], name[FV_PATH_MAX];
    wchar_t filter_texts[MOST_FILTERS][2][FV_PATH_MAX];
    COMDLG_FILTERSPEC filters[MOST_FILTERS];
    UINT filter_count;
    HRESULT result;
    char *chosen; /* see fv_string_at */
    size_t chosen_bytes;
};

static HRESULT keep_choice(fv_dialog *d, IShellItem *item)
{
    wchar_t *wide = NULL;
    char *chosen = realloc(d->chosen, d->chosen_bytes + FV_PATH_MAX + 1);
    HRESULT result =
        chosen ? IShellItem_GetDisplayName(item, SIGDN_FILESYSPATH, &wide) : E_OUTOFMEMORY;
    d->chosen = chosen ? chosen : d->chosen;
    if (SUCCEEDED(result) && narrow(wide, chosen + d->chosen_bytes)) {
        d->chosen_bytes += strlen(chosen + d->chosen_bytes) + 1;
        chosen[d->chosen_bytes] = '\0';
    } else {
        result = E_FAIL;
    }
    CoTaskMemFree(wide);
    IShellItem_Release(item);
    return result;
}

static HRESULT keep_choices(fv_dialog *d, IFileDialog *dialog)
{
    IShellItem *item;
    if (d->save)
        return SUCCEEDED(IFileDialog_GetResult(dialog, &item)) ? keep_choice(d, item) : E_FAIL;
    IShellItemArray *items;
    HRESULT result = IFileOpenDialog_GetResults((IFileOpenDialog *)dialog, &items);
    if (FAILED(result))
        return result;
    for (DWORD i = 0; SUCCEEDED(result) && SUCCEEDED(IShellItemArray_GetItemAt(items, i, &item));
         i++)
        result = keep_choice(d, item);
    IShellItemArray_Release(items);
    return result;
}

static HRESULT ask(fv_dialog *d, IFileDialog *dialog)
{
    IFileDialog_SetOptions(
        dialog, FOS_NOCHANGEDIR | FOS_FORCEFILESYSTEM | FOS_PATHMUSTEXIST |
                    (d->save ? FOS_OVERWRITEPROMPT : FOS_ALLOWMULTISELECT | FOS_FILEMUSTEXIST));
    IFileDialog_SetTitle(dialog, d->title);
    IFileDialog_SetFileName(dialog, d->name);
    if (d->filter_count && !d->save) /* else "a.npy" may come back with the filter's ending added */
        IFileDialog_SetFileTypes(dialog, d->filter_count, d->filters);
    IShellItem *folder;
    if (*d->folder && SUCCEEDED(SHCreateItemFromParsingName(d->folder, NULL, &IID_IShellItem,
                                                            (void **)&folder))) {
        IFileDialog_SetFolder(dialog, folder);
        IShellItem_Release(folder);
    }
    const HRESULT result = IFileDialog_Show(dialog, NULL);
    if (result == HRESULT_FROM_WIN32(ERROR_CANCELLED))
        return S_OK;
    return SUCCEEDED(result) ? keep_choices(d, dialog) : result;
}

static void run_dialog(void *user)
{
    fv_dialog *d = user;
    IFileDialog *dialog;
    if (FAILED(d->result = CoInitializeEx(NULL, COINIT_APARTMENTTHREADED)))
        return;
    d->result = CoCreateInstance(
        d->save ? &CLSID_FileSaveDialog : &CLSID_FileOpenDialog, NULL, CLSCTX_INPROC_SERVER,
        d->save ? &IID_IFileSaveDialog : &IID_IFileOpenDialog, (void **)&dialog);
    if (SUCCEEDED(d->result)) {
        d->result = ask(d, dialog);
        IFileDialog_Release(dialog);
    }
    CoUninitialize();
}

static void copy_request(fv_dialog *d, const fv_dialog_request *request)
{
    const char *path = request->path ? request->path : "", *name = fv_path_name(path);
    char folder[FV_PATH_MAX];
    fv_path_beside(path, ".", folder);
    if (*path)
        full_path(folder, d->folder);
    d->save = request->save;
    widen(request->title, d->title);
    widen(name, d->name);
    for (UINT i = 0; i < request->filter_count && i < MOST_FILTERS; d->filter_count = ++i) {
        wchar_t *label = d->filter_texts[i][0], *patterns = d->filter_texts[i][1];
        widen(request->filters[i].name, label);
        widen(request->filters[i].patterns, patterns);
        for (wchar_t *space; (space = wcschr(patterns, L' '));)
            *space = L';';
        d->filters[i] = (COMDLG_FILTERSPEC){label, patterns};
    }
}

fv_status fv_dialog_start(const fv_dialog_request *request, fv_dialog **out, fv_error *e)
{
    *out = NULL;
    fv_dialog *d = calloc(1, sizeof *d);
    if (!d)
        return fv_fail_memory(e);
    copy_request(d, request);
    const fv_status status = fv_thread_start(run_dialog, d, &d->thread, e);
    if (status == FV_OK)
        *out = d;
    else
        free(d);
    return status;
}

fv_status fv_dialog_poll(fv_dialog *d, bool *closed, fv_error *e)
{
    *closed = WaitForSingleObject(d->thread->handle, 0) != WAIT_TIMEOUT;
    if (!*closed || SUCCEEDED(d->result))
        return FV_OK;
    return fv_fail(e, FV_ERR_UNAVAILABLE,
                   "the file dialog failed (0x%08lx); name the file on the command line",
                   (unsigned long)d->result);
}

const char *fv_dialog_path(const fv_dialog *d, size_t index)
{
    return SUCCEEDED(d->result) ? fv_string_at(d->chosen, index) : NULL;
}

/* A question before overwriting has No and no Cancel. */
static BOOL CALLBACK dismiss(HWND window, LPARAM unused)
{
    (void)unused;
    if (IsWindowVisible(window) && IsWindowEnabled(window)) {
        PostMessageW(window, WM_COMMAND, IDNO, 0);
        PostMessageW(window, WM_COMMAND, IDCANCEL, 0);
        PostMessageW(window, WM_CLOSE, 0, 0);
    }
    return TRUE;
}

void fv_dialog_destroy(fv_dialog *d)
{
    if (!d)
        return;
    while (WaitForSingleObject(d->thread->handle, 20) == WAIT_TIMEOUT)
        EnumThreadWindows(GetThreadId(d->thread->handle), dismiss, 0);
    fv_thread_join(d->thread);
    free(d->chosen);
    free(d);
}

/* ---- For the program ---- */

/* What the console's handler and atexit need, which take no argument. */
static struct {
    HANDLE interrupt;
    UINT code_page_before;
} program; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static void restore_console(void)
{
    fflush(NULL);
    SetConsoleOutputCP(program.code_page_before);
}

static BOOL WINAPI on_console_event(DWORD event)
{
    if (!program.interrupt) {
        SetConsoleOutputCP(program.code_page_before);
        return FALSE;
    }
    SetEvent(program.interrupt);
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE); /* the console is closing, and the process would end with this call */
    return TRUE;
}

static HANDLE handle_of(FILE *stream)
{
    return _fileno(stream) < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(_fileno(stream));
}

static void prepare_console(void)
{
    FILE *const streams[] = {stdin, stdout, stderr};
    for (size_t i = 0; i < FV_COUNT(streams); i++)
        if (_fileno(streams[i]) >= 0)
            _setmode(_fileno(streams[i]), _O_BINARY);
    DWORD mode;
    if (GetConsoleMode(handle_of(stderr), &mode)) /* for the progress bar */
        SetConsoleMode(handle_of(stderr), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    /* Of two in a pipeline, the second must not put back what the first has set. */
    const UINT code_page = GetConsoleOutputCP();
    if (code_page && code_page != CP_UTF8 && SetConsoleOutputCP(CP_UTF8)) {
        program.code_page_before = code_page;
        atexit(restore_console);
    }
    SetConsoleCtrlHandler(on_console_event, TRUE);
}

void fv_program_begin(int *argc, char ***argv)
{
    prepare_console();
    int count = 0;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    const size_t room = 3 * wcslen(GetCommandLineW()) + (size_t)count;
    char **words = wide ? calloc((size_t)(count + 1) * sizeof *words + room, 1) : NULL;
    if (words) {
        char *text = (char *)(words + count + 1), *end = text + room;
        for (int i = 0; i < count; i++) {
            words[i] = text;
            text +=
                WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, text, (int)(end - text), NULL, NULL);
        }
        *argc = count;
        *argv = words;
    }
    LocalFree(wide);
}

void fv_console_leave(void)
{
    DWORD users[2];
    if (GetConsoleProcessList(users, FV_COUNT(users)) != 1 || !GetConsoleWindow())
        return;
    /* A stream that kept its handle would write to whichever file is given that number next. */
    const bool loses_errors = fv_is_terminal(stderr);
    if (fv_is_terminal(stdout))
        freopen("NUL", "wb", stdout);
    if (loses_errors)
        freopen("NUL", "wb", stderr);
    if (!fv_is_terminal(stdin) || freopen("NUL", "rb", stdin))
        FreeConsole();
    if (loses_errors)
        SetStdHandle(STD_ERROR_HANDLE, NULL);
}

void fv_alert(const char *message)
{
    wchar_t wide[FV_PATH_MAX];
    if (!GetStdHandle(STD_ERROR_HANDLE) &&
        MultiByteToWideChar(CP_UTF8, 0, message, -1, wide, FV_PATH_MAX))
        MessageBoxW(NULL, wide, L"fringeview", MB_ICONERROR | MB_SETFOREGROUND);
}

bool fv_is_terminal(FILE *stream)
{
    return GetConsoleMode(handle_of(stream), &(DWORD){0});
}

bool fv_program_path(char out[FV_PATH_MAX])
{
    return module_path(NULL, out);
}

void fv_system_describe(char out[256])
{
    HMODULE ntdll = GetModuleHandleW(L"ntdll.dll");
    LONG(WINAPI * get_version)(OSVERSIONINFOW *);
    BOOLEAN(WINAPI * has_long_paths)(void);
    const char *(*wine_version)(void);
    OSVERSIONINFOW version = {sizeof version};
    if (fv_library_find(ntdll, "RtlGetVersion", &get_version))
        get_version(&version);
    const bool wine = fv_library_find(ntdll, "wine_get_version", &wine_version);
    const bool long_paths =
        fv_library_find(ntdll, "RtlAreLongPathsEnabled", &has_long_paths) && has_long_paths();
    snprintf(out, 256, "Windows %lu.%lu, build %lu%s%s, code page %u, long paths %s",
             version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber,
             wine ? ", under Wine " : "", wine ? wine_version() : "", GetACP(),
             long_paths ? "on" : "off");
}

void fv_interrupts_hold(void)
{
    wchar_t name[64];
    if (!program.interrupt)
        program.interrupt =
            CreateEventW(NULL, TRUE, FALSE, interrupt_name(GetCurrentProcessId(), name));
}

bool fv_interrupted(double timeout_s)
{
    if (program.interrupt)
        return WaitForSingleObject(program.interrupt, milliseconds(timeout_s)) == WAIT_OBJECT_0;
    Sleep(milliseconds(timeout_s));
    return false;
}
