/* The system's calls on Linux. */
#include "core/error.h"
#include "core/system.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <link.h>
#include <linux/futex.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* ---- Paths ---- */

fv_path_kind fv_path_kind_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return FV_PATH_MISSING;
    if (S_ISDIR(status.st_mode))
        return FV_PATH_FOLDER;
    return S_ISREG(status.st_mode) ? FV_PATH_FILE : FV_PATH_OTHER;
}

bool fv_path_id(const char *path, fv_file_id *out)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *out = (fv_file_id){status.st_dev, status.st_ino};
    return true;
}

bool fv_path_absolute(const char *path, char out[FV_PATH_MAX])
{
    return realpath(path, out) != NULL;
}

bool fv_path_is_separator(char c)
{
    return c == '/';
}

bool fv_path_stamp(const char *path, int64_t *bytes, int64_t *modified_unix_ns)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *bytes = status.st_size;
    *modified_unix_ns =
        (int64_t)((uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec);
    return true;
}

bool fv_path_remove(const char *path)
{
    return remove(path) == 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): Windows writes to it
const char *fv_path_for_library(const char *path, char room[FV_PATH_MAX])
{
    (void)room;
    return path;
}

FILE *fv_stream_open(const char *path, const char *mode)
{
    char private[8];
    snprintf(private, sizeof private, "%se", mode);
    return fopen(path, private);
}

bool fv_stream_seek(FILE *stream, int64_t offset, int origin)
{
    return fseeko(stream, offset, origin) == 0;
}

int64_t fv_stream_tell(FILE *stream)
{
    return ftello(stream);
}

bool fv_environment(const char *name, char out[FV_PATH_MAX])
{
    const char *value = getenv(name);
    return value && *value && snprintf(out, FV_PATH_MAX, "%s", value) < FV_PATH_MAX;
}

bool fv_state_folder(char out[FV_PATH_MAX])
{
    char base[FV_PATH_MAX];
    if (fv_environment("XDG_STATE_HOME", base) && fv_path_is_absolute(base))
        return snprintf(out, FV_PATH_MAX, "%s/fringeview", base) < FV_PATH_MAX;
    return fv_environment("HOME", base) &&
           snprintf(out, FV_PATH_MAX, "%s/.local/state/fringeview", base) < FV_PATH_MAX;
}

bool fv_module_folder(char out[FV_PATH_MAX])
{
    static const char inside = 0;
    Dl_info info;
    struct link_map *module;
    if (!dladdr1(&inside, &info, (void **)&module, RTLD_DL_LINKMAP))
        return false;
    if (*module->l_name) /* the loader noted it, so a later change of folder does no harm */
        return dlinfo(module, RTLD_DI_ORIGIN, out) == 0;
    if (!fv_program_path(out))
        return false;
    out[fv_path_name(out) - out - 1] = '\0';
    return true;
}

bool fv_system_make_folder(const char *path)
{
    return mkdir(path, 0777) == 0;
}

size_t fv_system_root_length(const char *path)
{
    (void)path;
    return 0;
}

fv_status fv_folder_visit(const char *path, fv_status (*visit)(void *, const char *, fv_error *),
                          void *user, fv_error *e)
{
    DIR *folder = opendir(path);
    if (!folder)
        return fv_fail_errno(e, path, "list the folder");
    fv_status status = FV_OK;
    for (const struct dirent *entry; status == FV_OK && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            status = visit(user, entry->d_name, e);
    closedir(folder);
    return status;
}

/* ---- Reading ---- */

fv_handle fv_system_open(const char *path)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int64_t fv_system_size(fv_handle h)
{
    struct stat status;
    return fstat((int)h, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

int64_t fv_system_read(fv_handle h, int64_t offset, void *into, size_t bytes)
{
    return pread((int)h, into, bytes, offset);
}

const void *fv_system_map(fv_handle h, int64_t size)
{
    const void *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, (int)h, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

void fv_file_unmap(const void *bytes, int64_t size)
{
    if (bytes)
        munmap((void *)bytes, (size_t)size);
}

bool fv_system_close(fv_handle h)
{
    return close((int)h) == 0;
}

void fv_stdin_widen(void)
{
    enum { WIDEST_FOR_ANY_USER = 1 << 20 };
    if (fcntl(STDIN_FILENO, F_GETPIPE_SZ) < WIDEST_FOR_ANY_USER)
        fcntl(STDIN_FILENO, F_SETPIPE_SZ, WIDEST_FOR_ANY_USER);
}

fv_status fv_stdin_read(void *into, size_t bytes, double timeout_s, int64_t *got, fv_error *e)
{
    *got = 0;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, (int)ceil(timeout_s * 1e3)) <= 0)
        return FV_OK;
    const ssize_t count = read(STDIN_FILENO, into, bytes);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN ? FV_OK
                                                 : fv_fail_errno(e, "standard input", "read it");
    *got = count ? count : -1;
    return FV_OK;
}

/* ---- Writing ---- */

bool fv_system_write(fv_handle h, const void *data, size_t bytes)
{
    for (const char *at = data, *end = at + bytes; at < end;) {
        const ssize_t put = write((int)h, at, (size_t)(end - at));
        if (put < 0 && errno != EINTR)
            return false;
        at += put > 0 ? put : 0;
    }
    return true;
}

fv_handle fv_system_create(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

bool fv_system_may_write(const char *path)
{
    return access(path, W_OK) == 0 || errno == ENOENT;
}

bool fv_system_may_grow(fv_handle h, size_t bytes)
{
    const int64_t size = fv_system_size(h);
    struct rlimit limit;
    return size < 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
           (rlim_t)size + bytes <= limit.rlim_cur;
}

bool fv_system_has_room(const char *folder, uint64_t bytes)
{
    struct statvfs disk;
    return statvfs(folder, &disk) != 0 || disk.f_blocks == 0 ||
           disk.f_bavail * disk.f_frsize >= bytes;
}

bool fv_system_rename(fv_handle h, const char *from, const char *to)
{
    /* A network disk reports a failed write only when a descriptor of the file is closed. */
    const int twin = h == FV_NO_HANDLE ? -1 : dup((int)h);
    return (twin < 0 || close(twin) == 0) && rename(from, to) == 0;
}

void fv_stdout_keep_bytes(void)
{
}

/* The lock is on a file of its own, because a network disk shares no lock on a folder. */
struct fv_turn {
    int descriptor;
    char path[FV_PATH_MAX];
};

static bool is_named(int descriptor, const char *path)
{
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && lstat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

static int open_locked(const char *path)
{
    const int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int descriptor = open(path, flags | O_RDWR | O_CREAT, 0666);
    if (descriptor < 0)
        descriptor = open(path, flags | O_RDONLY); /* another user's */
    while (descriptor >= 0 && flock(descriptor, LOCK_EX) != 0)
        if (errno != EINTR) {
            close(descriptor);
            unlink(path);
            return -1;
        }
    return descriptor;
}

fv_turn *fv_turn_take(const char *path)
{
    fv_turn *t = malloc(sizeof *t);
    if (!t)
        return NULL;
    fv_path_beside(path, ".fringeview.lock", t->path);
    while ((t->descriptor = open_locked(t->path)) >= 0) {
        if (is_named(t->descriptor, t->path))
            return t;
        close(t->descriptor); /* the turn before has removed it */
    }
    free(t);
    return NULL;
}

void fv_turn_end(fv_turn *t)
{
    if (!t)
        return;
    unlink(t->path);
    flock(t->descriptor, LOCK_UN); /* a forked child would keep it past the close */
    close(t->descriptor);
    free(t);
}

/* ---- Threads ---- */

struct fv_thread {
    pthread_t handle;
    void (*run)(void *);
    void *user;
};

static void *run_thread(void *thread)
{
    const fv_thread *t = thread;
    t->run(t->user);
    return NULL;
}

fv_status fv_thread_start(void (*run)(void *), void *user, fv_thread **out, fv_error *e)
{
    *out = NULL;
    fv_thread *t = malloc(sizeof *t);
    if (!t)
        return fv_fail_memory(e);
    t->run = run;
    t->user = user;
    const int code = pthread_create(&t->handle, NULL, run_thread, t);
    if (code != 0) {
        free(t);
        return fv_fail(e, FV_ERR_MEMORY, "cannot start a thread: %s; lower --threads",
                       strerror(code));
    }
    *out = t;
    return FV_OK;
}

void fv_thread_join(fv_thread *t)
{
    if (t)
        pthread_join(t->handle, NULL);
    free(t);
}

int fv_cpu_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

struct fv_lock {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

fv_status fv_lock_create(fv_lock **out, fv_error *e)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return fv_fail_memory(e);
    **out = (fv_lock){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return FV_OK;
}

void fv_lock_destroy(fv_lock *l)
{
    if (!l)
        return;
    pthread_cond_destroy(&l->changed);
    pthread_mutex_destroy(&l->mutex);
    free(l);
}

void fv_lock_take(fv_lock *l)
{
    pthread_mutex_lock(&l->mutex);
}

void fv_lock_release(fv_lock *l)
{
    pthread_mutex_unlock(&l->mutex);
}

void fv_lock_wait(fv_lock *l)
{
    pthread_cond_wait(&l->changed, &l->mutex);
}

static struct timespec to_timespec(double seconds)
{
    const double whole = floor(seconds);
    return (struct timespec){.tv_sec = (time_t)whole, .tv_nsec = (long)((seconds - whole) * 1e9)};
}

void fv_lock_wait_for(fv_lock *l, double timeout_s)
{
    const struct timespec until = to_timespec(fv_seconds() + timeout_s);
    pthread_cond_clockwait(&l->changed, &l->mutex, CLOCK_MONOTONIC, &until);
}

void fv_lock_wake_all(fv_lock *l)
{
    pthread_cond_broadcast(&l->changed);
}

/* ---- Memory that two processes of one user share ---- */

#define SHARED_FOLDER "/dev/shm"

/* Each is a lock on that byte of the file. */
enum { ROLE_HOST, ROLE_INVITING, ROLE_GUEST, ROLES };

struct fv_shared {
    int descriptor;
    bool is_host;
    void *memory, *roles[ROLES];
    size_t bytes;
    char path[256];
};

static int shared_path(const char *name, char path[256])
{
    return snprintf(path, 256, SHARED_FOLDER "/fringeview-%lu-%s", (unsigned long)geteuid(), name);
}

static int open_shared(const char *path, int flags)
{
    return open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
}

static struct flock lock_of(int role)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = role, .l_len = 1};
}

static bool is_taken(int descriptor, int role)
{
    struct flock lock = lock_of(role);
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* The lock lasts while its file is open, and a mapped page keeps that open. Unlike a descriptor,
 * the page does not pass to a forked child, which could outlive this process. */
static bool take_role(fv_shared *s, int role)
{
    const int descriptor = open_shared(s->path, 0);
    if (descriptor < 0)
        return false;
    struct flock lock = lock_of(role);
    void *page = is_named(s->descriptor, s->path) && fcntl(descriptor, F_OFD_SETLK, &lock) == 0
                     ? mmap(NULL, 1, PROT_NONE, MAP_SHARED, descriptor, 0)
                     : MAP_FAILED;
    if (page != MAP_FAILED) {
        madvise(page, 1, MADV_DONTFORK);
        s->roles[role] = page;
    }
    close(descriptor);
    return page != MAP_FAILED;
}

/* Only the host removes the name, so this takes that role for the moment. */
static void remove_if_abandoned(const char *path)
{
    const int descriptor = open_shared(path, 0);
    if (descriptor < 0)
        return;
    struct flock lock = lock_of(ROLE_HOST);
    if (fcntl(descriptor, F_OFD_SETLK, &lock) == 0 && is_named(descriptor, path))
        unlink(path);
    close(descriptor);
}

static fv_status sweep(void *unused, const char *name, fv_error *e)
{
    (void)unused, (void)e;
    char ours[256], path[FV_PATH_MAX];
    snprintf(path, sizeof path, SHARED_FOLDER "/%s", name);
    if (strncmp(path, ours, (size_t)shared_path("", ours)) == 0)
        remove_if_abandoned(path);
    return FV_OK;
}

static fv_status map_shared(fv_shared *s, size_t bytes, bool every_page, fv_error *e)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | (every_page ? MAP_POPULATE : 0), s->descriptor, 0);
    if (memory == MAP_FAILED)
        return fv_fail_errno(e, s->path, "map it");
    s->memory = memory;
    s->bytes = bytes;
    return FV_OK;
}

static fv_status make_as_host(fv_shared *s, size_t bytes, fv_error *e)
{
    fv_folder_visit(SHARED_FOLDER, sweep, NULL, NULL);
    for (const double until_s = fv_seconds() + FV_DYING_S;; fv_sleep(0.01)) {
        s->descriptor = open_shared(s->path, O_CREAT | O_EXCL);
        if (s->descriptor < 0 && errno != EEXIST)
            return fv_fail_errno(e, s->path, "make it");
        if (s->descriptor >= 0 && take_role(s, ROLE_HOST))
            break;
        if (s->descriptor >= 0)
            close(s->descriptor); /* another's sweep came in between */
        s->descriptor = -1;
        remove_if_abandoned(s->path);
        if (fv_seconds() > until_s)
            return fv_fail_shared_name(e, s->path);
    }
    int code;
    while ((code = posix_fallocate(s->descriptor, 0, (off_t)bytes)) == EINTR)
        continue;
    if (code != 0)
        return fv_fail(e, FV_ERR_MEMORY,
                       "%s: cannot take %zu MiB of shared memory: %s; make room in " SHARED_FOLDER
                       ", or give a container a larger --shm-size",
                       s->path, (bytes >> 20) + 1, strerror(code));
    return map_shared(s, bytes, true, e);
}

/* Leaves s->memory NULL if no host invites. */
static fv_status join_as_guest(fv_shared *s, bool unhurried, fv_error *e)
{
    struct stat status;
    s->descriptor = open_shared(s->path, 0);
    if (s->descriptor < 0 || fstat(s->descriptor, &status) != 0)
        return errno == ENOENT ? FV_OK : fv_fail_errno(e, s->path, "open it");
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077))
        return fv_fail(e, FV_ERR_FILE,
                       "%s: it is not this user's alone; remove it, or choose another name",
                       s->path);
    const double until_s = fv_seconds() + (unhurried ? FV_DYING_S : 0);
    for (; is_taken(s->descriptor, ROLE_INVITING); fv_sleep(0.01)) {
        if (take_role(s, ROLE_GUEST))
            return fstat(s->descriptor, &status) == 0
                       ? map_shared(s, (size_t)status.st_size, unhurried, e)
                       : fv_fail_errno(e, s->path, "open it");
        if (!is_named(s->descriptor, s->path))
            break;
        if (fv_seconds() >= until_s)
            return fv_fail_shared_guest(e, s->path);
    }
    remove_if_abandoned(s->path);
    return FV_OK;
}

static fv_shared *name_shared(const char *name, bool is_host)
{
    fv_shared *s = malloc(sizeof *s);
    if (s) {
        *s = (fv_shared){.descriptor = -1, .is_host = is_host};
        shared_path(name, s->path);
    }
    return s;
}

static fv_status keep_if_mapped(fv_shared *s, fv_status status, fv_shared **out)
{
    *out = s && s->memory ? s : NULL;
    if (!*out)
        fv_shared_destroy(s);
    return status;
}

fv_status fv_shared_create(const char *name, size_t bytes, fv_shared **out, fv_error *e)
{
    fv_shared *s = name_shared(name, true);
    return keep_if_mapped(s, s ? make_as_host(s, bytes, e) : fv_fail_memory(e), out);
}

fv_status fv_shared_join(const char *name, bool unhurried, fv_shared **out, fv_error *e)
{
    fv_shared *s = name_shared(name, false);
    return keep_if_mapped(s, s ? join_as_guest(s, unhurried, e) : fv_fail_memory(e), out);
}

fv_status fv_shared_invite(fv_shared *s, fv_error *e)
{
    return take_role(s, ROLE_INVITING) ? FV_OK : fv_fail_errno(e, s->path, "lock it");
}

void *fv_shared_memory(const fv_shared *s, size_t *bytes)
{
    *bytes = s->bytes;
    return s->memory;
}

bool fv_shared_has_peer(const fv_shared *s)
{
    return is_taken(s->descriptor, s->is_host ? ROLE_GUEST : ROLE_INVITING);
}

void fv_shared_leave(fv_shared *s)
{
    if (s->roles[ROLE_HOST] && is_named(s->descriptor, s->path))
        unlink(s->path);
    if (s->roles[ROLE_GUEST])
        remove_if_abandoned(s->path);
    for (int role = 0; role < ROLES; role++) {
        if (s->roles[role])
            munmap(s->roles[role], 1);
        s->roles[role] = NULL;
    }
}

void fv_shared_destroy(fv_shared *s)
{
    if (!s)
        return;
    fv_shared_leave(s);
    if (s->memory)
        munmap(s->memory, s->bytes);
    if (s->descriptor >= 0)
        close(s->descriptor);
    free(s);
}

void fv_bell_wait(fv_shared *s, fv_bell *bell, double timeout_s)
{
    (void)s;
    const struct timespec span = to_timespec(timeout_s);
    syscall(SYS_futex, bell, FUTEX_WAIT, FV_BELL_ARMED, &span, NULL, 0);
}

void fv_bell_ring(fv_shared *s, fv_bell *bell)
{
    (void)s;
    if (*bell && atomic_exchange(bell, 0))
        syscall(SYS_futex, bell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

/* ---- Memory, time and numbers ---- */

void *fv_aligned_create(size_t bytes)
{
    return aligned_alloc(64, (bytes + 63) / 64 * 64);
}

void fv_aligned_destroy(void *memory)
{
    free(memory);
}

size_t fv_peak_memory_bytes(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (size_t)usage.ru_maxrss * 1024 : 0;
}

double fv_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void fv_sleep(double seconds)
{
    const struct timespec span = to_timespec(fmax(seconds, 0));
    nanosleep(&span, NULL);
}

double fv_real_parse(const char *text, char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

bool fv_utf16_decode(const char *utf16, size_t bytes, char *utf8, size_t *length)
{
    size_t room = 2 * bytes;
    char *from = (char *)utf16, *to = utf8;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    const bool converted = iconv(converter, &from, &bytes, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *length = (size_t)(to - utf8);
    return converted;
}

/* ---- Shared libraries ---- */

void *fv_library_open(const char *name)
{
    return dlopen(name, RTLD_LAZY | RTLD_LOCAL);
}

bool fv_library_find(void *library, const char *name, void *pointer)
{
    void *address = dlsym(library, name);
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

/* ---- For the program ---- */

// NOLINTNEXTLINE(readability-non-const-parameter): Windows writes to it
void fv_program_begin(int *argc, char ***argv)
{
    (void)argc, (void)argv;
}

void fv_console_leave(void)
{
}

void fv_alert(const char *message)
{
    (void)message;
}

void fv_system_describe(char out[256])
{
    struct utsname system = {0};
    uname(&system);
    snprintf(out, 256, "%s %s, %s", system.sysname, system.release, system.machine);
}

bool fv_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

bool fv_program_path(char out[FV_PATH_MAX])
{
    return fv_path_absolute("/proc/self/exe", out);
}

/* ---- Other programs ---- */

int64_t fv_system_process_id(void)
{
    return getpid();
}

bool fv_system_spawn(fv_process *p, const char *const *argv, bool piped)
{
    int ends[2] = {-1, -1};
    if (piped &&
        ((p->kept[0] = memfd_create("output", MFD_CLOEXEC)) < 0 ||
         (p->kept[1] = memfd_create("errors", MFD_CLOEXEC)) < 0 || pipe2(ends, O_CLOEXEC) != 0))
        return false;
    p->input = ends[1];
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    if (piped) {
        posix_spawn_file_actions_adddup2(&streams, ends[0], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&streams, (int)p->kept[0], STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&streams, (int)p->kept[1], STDERR_FILENO);
    }
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | (piped ? POSIX_SPAWN_SETPGROUP : 0));
    pid_t id;
    const int code =
        posix_spawnp(&id, argv[0], &streams, &attributes, (char *const *)argv, environ);
    p->id = code == 0 ? id : 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    if (piped)
        close(ends[0]);
    errno = code;
    return code == 0;
}

bool fv_system_feed(fv_handle pipe, const void *data, size_t bytes)
{
    sigset_t broken, before;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken, &before);
    const bool written = fv_system_write(pipe, data, bytes);
    if (!written)
        sigtimedwait(&broken, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return written;
}

void fv_process_interrupt(fv_process *p)
{
    if (p->id)
        kill((pid_t)p->id, SIGINT);
}

void fv_process_kill(fv_process *p)
{
    if (p && p->id) /* a piped one leads a group, with whatever it has started */
        kill((pid_t)(p->kept[0] >= 0 ? -p->id : p->id), SIGKILL);
}

bool fv_process_running(fv_process *p)
{
    siginfo_t ended = {0};
    return p->id && waitid(P_PID, (id_t)p->id, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           !ended.si_pid;
}

size_t fv_process_memory_bytes(const fv_process *p)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%ld/status", (long)p->id);
    FILE *status = fopen(text, "r");
    size_t kib = 0;
    while (status && !kib && fgets(text, sizeof text, status))
        if (strncmp(text, "VmHWM:", 6) == 0)
            kib = strtoul(text + 6, NULL, 10);
    if (status)
        fclose(status);
    return kib * 1024;
}

int fv_system_reap(intptr_t id)
{
    int status = 0;
    pid_t ended;
    while ((ended = waitpid((pid_t)id, &status, 0)) < 0 && errno == EINTR)
        continue;
    return ended > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/* ---- The file dialog ---- */

struct fv_dialog {
    fv_process *zenity;
    char *chosen; /* each path ends with a NUL, and an empty one follows the last */
};

fv_status fv_dialog_start(const fv_dialog_request *request, fv_dialog **out, fv_error *e)
{
    enum { MOST_FILTERS = 24 };
    char title[256], path[FV_PATH_MAX + 16], filters[MOST_FILTERS][512];
    snprintf(title, sizeof title, "--title=%s", request->title);
    const char *argv[MOST_FILTERS + 8] = {"zenity", "--file-selection", title,
                                          request->save ? "--save" : "--multiple",
                                          request->save ? "--confirm-overwrite" : "--separator=\n"};
    size_t count = 5;
    if (request->path) {
        snprintf(path, sizeof path, "--filename=%s", request->path);
        argv[count++] = path;
    }
    for (size_t i = 0; i < request->filter_count && i < MOST_FILTERS; i++) {
        snprintf(filters[i], sizeof filters[i], "--file-filter=%s | %s", request->filters[i].name,
                 request->filters[i].patterns);
        argv[count++] = filters[i];
    }
    *out = NULL;
    fv_dialog *d = calloc(1, sizeof *d);
    if (!d)
        return fv_fail_memory(e);
    const fv_status status = fv_process_start_piped(argv, &d->zenity, e);
    if (status == FV_OK)
        *out = d;
    else
        free(d);
    if (status == FV_ERR_UNAVAILABLE)
        fv_describe(e, "the file dialog needs zenity; install it, as by: sudo apt install zenity");
    return status;
}

fv_status fv_dialog_poll(fv_dialog *d, bool *closed, fv_error *e)
{
    enum { CANCELLED = 1 };
    *closed = !fv_process_running(d->zenity);
    if (!*closed || d->chosen)
        return FV_OK;
    const int status = fv_process_finish(d->zenity);
    const char *errors = fv_process_errors(d->zenity);
    if (status == CANCELLED && !strstr(errors, "open display"))
        return FV_OK;
    errors += strspn(errors, "\n");
    if (status != 0)
        return fv_fail(e, FV_ERR_UNAVAILABLE,
                       "the file dialog failed (%.*s); check that zenity --file-selection runs",
                       (int)strcspn(errors, "\n"), errors);
    const char *lines = fv_process_output(d->zenity);
    d->chosen = calloc(strlen(lines) + 2, 1);
    if (!d->chosen)
        return fv_fail_memory(e);
    for (size_t i = 0; lines[i]; i++)
        if (lines[i] != '\n')
            d->chosen[i] = lines[i];
    return FV_OK;
}

const char *fv_dialog_path(const fv_dialog *d, size_t index)
{
    return fv_string_at(d->chosen, index);
}

void fv_dialog_destroy(fv_dialog *d)
{
    if (!d)
        return;
    fv_process_kill(d->zenity);
    fv_process_wait(d->zenity);
    free(d->chosen);
    free(d);
}

/* ---- Interrupts ---- */

static sigset_t interrupts(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as by nohup */
        sigaddset(&set, SIGHUP);
    return set;
}

void fv_interrupts_hold(void)
{
    const sigset_t set = interrupts();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool fv_interrupted(double timeout_s)
{
    const sigset_t set = interrupts();
    const struct timespec span = to_timespec(timeout_s);
    sigset_t pending;
    if (sigpending(&pending) == 0 &&
        (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
         sigismember(&pending, SIGHUP)))
        return true;
    const int taken = timeout_s > 0 ? sigtimedwait(&set, NULL, &span) : -1;
    if (taken > 0)
        kill(getpid(), taken); /* waiting took it, so make it pending again */
    return taken > 0;
}

/* ---- Temporary files ---- */

const char fv_system_temporary_variable[] = "TMPDIR";

void fv_system_temporary_files(char folder[FV_PATH_MAX])
{
    if (!fv_environment(fv_system_temporary_variable, folder))
        snprintf(folder, FV_PATH_MAX, "/tmp");
}

static char *temporary_pattern(char out[FV_PATH_MAX])
{
    char folder[FV_PATH_MAX];
    fv_system_temporary_files(folder);
    snprintf(out, FV_PATH_MAX, "%s/fringeview-XXXXXX", folder);
    return out;
}

fv_status fv_temporary_folder(char out[FV_PATH_MAX], fv_error *e)
{
    return mkdtemp(temporary_pattern(out)) ? FV_OK : fv_fail_errno(e, out, "make the folder");
}

fv_handle fv_system_scratch(char path[FV_PATH_MAX])
{
    const int descriptor = mkostemp(temporary_pattern(path), O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(path);
        snprintf(path, FV_PATH_MAX, "/proc/self/fd/%d", descriptor);
    }
    return descriptor;
}

/* ---- The process's lock ---- */

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): it guards global state
static pthread_mutex_t process_lock = PTHREAD_MUTEX_INITIALIZER;

void fv_process_lock_take(void)
{
    pthread_mutex_lock(&process_lock);
}

void fv_process_lock_release(void)
{
    pthread_mutex_unlock(&process_lock);
}

__attribute__((constructor)) static void hold_lock_over_forks(void)
{
    pthread_atfork(fv_process_lock_take, fv_process_lock_release, fv_process_lock_release);
}
