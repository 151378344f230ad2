/* Everything that standard C lacks: files, threads, time, signals. Paths are UTF-8 on Windows,
 * where they may have either slash and any length up to FV_PATH_MAX. */
#ifndef FV_CORE_PLATFORM_H
#define FV_CORE_PLATFORM_H

#include "fringeview.h"

#include <stdatomic.h>
#include <stdio.h>

#define FV_PATH_MAX 4096

/* ---- Paths ---- */

typedef enum fv_path_kind {
    FV_PATH_MISSING,
    FV_PATH_FILE,
    FV_PATH_FOLDER,
    FV_PATH_OTHER
} fv_path_kind;

/* What all names of one file share, links included. */
typedef struct fv_file_id {
    uint64_t device, number;
} fv_file_id;

bool fv_path_id(const char *path, fv_file_id *out); /* false if it is missing */
bool fv_path_same(const char *a, const char *b);    /* both exist and are one file */

fv_path_kind fv_path_kind_of(const char *path);
const char *fv_path_name(const char *path);   /* what follows the last separator */
const char *fv_path_ending(const char *path); /* of its name, from the last dot on; else "" */
bool fv_path_absolute(const char *path, char out[FV_PATH_MAX]); /* of a file that exists */

bool fv_path_is_separator(char c);
bool fv_path_is_absolute(const char *path); /* on Windows: it has a drive, a share or a root */
size_t fv_path_trimmed(const char *path);   /* its length less the separators that end it */
bool fv_path_remove(const char *path);      /* a file, or an empty folder */

/* `name` in the folder of `path`. With "" it is that folder as typed, which may be "". */
void fv_path_beside(const char *path, const char *name, char out[FV_PATH_MAX]);
bool fv_path_join(const char *folder, const char *name, char out[FV_PATH_MAX]); /* if it fits */

/* Of a file or a folder; false if it is missing. */
bool fv_path_stamp(const char *path, int64_t *bytes, int64_t *modified_unix_ns);

/* The form of `path` for libraries that take UTF-8 on every system, as libzip and HDF5 do. It is
 * `path` itself or lies in `room`. */
const char *fv_path_for_library(const char *path, char room[FV_PATH_MAX]);

#ifdef _WIN32
bool fv_path_wide(const char *path, wchar_t out[FV_PATH_MAX]); /* for those that take UTF-16 */
#endif

/* fopen and fseek, for any path and any size. `mode` must have a "b". */
FILE *fv_stream_open(const char *path, const char *mode);
bool fv_stream_seek(FILE *stream, int64_t offset, int origin);
int64_t fv_stream_tell(FILE *stream);

bool fv_environment(const char *name, char out[FV_PATH_MAX]); /* false if unset or empty */

/* Where this user's fringeview keeps what it remembers. The folder need not exist yet. */
bool fv_state_folder(char out[FV_PATH_MAX]);

/* The folder of the library or the program that calls it, with no separator at its end. */
bool fv_module_folder(char out[FV_PATH_MAX]);

fv_status fv_folder_make(const char *path, fv_error *e); /* with its parents; it may exist */

/* Calls `visit` with each name in the folder, in no order, until one call fails. */
fv_status fv_folder_visit(const char *path, fv_status (*visit)(void *, const char *, fv_error *),
                          void *user, fv_error *e);

/* ---- Reading ---- */

typedef struct fv_file fv_file;

fv_status fv_file_open(const char *path, fv_file **out, fv_error *e); /* regular files only */
void fv_file_close(fv_file *f);
int64_t fv_file_size(const fv_file *f); /* when it was opened */

/* Reads exactly `bytes`; FV_ERR_FRAME if the file ends first. Threads: any number at once. */
fv_status fv_file_read(const fv_file *f, int64_t offset, void *into, size_t bytes, fv_error *e);

/* All its bytes, to read even after it is closed; NULL on failure. For a file that no other program
 * can shorten. */
const void *fv_file_map(const fv_file *f);
void fv_file_unmap(const void *bytes, int64_t size); /* accepts NULL */

/* If standard input is a pipe, makes it hold more, so that the two ends take turns less often. */
void fv_stdin_widen(void);

/* Waits up to `timeout_s` for standard input. *got is 0 after a time-out, and -1 at the end. */
fv_status fv_stdin_read(void *into, size_t bytes, double timeout_s, int64_t *got, fv_error *e);

/* ---- Writing ---- */

void fv_stdout_keep_bytes(void); /* stops Windows from translating the ends of lines */

/* A file that takes its name only when it is whole. Until then it is a hidden file beside it. */
typedef struct fv_draft fv_draft;

fv_status fv_draft_create(const char *path, fv_draft **out, fv_error *e);
fv_status fv_draft_write(fv_draft *d, const void *data, size_t bytes, fv_error *e); /* appends */
const char *fv_draft_path(const fv_draft *d); /* for libraries that open the file themselves */
fv_status fv_draft_check_room(const fv_draft *d, size_t bytes,
                              fv_error *e);          /* for that many more */
fv_status fv_draft_close(fv_draft *d, fv_error *e);  /* optional: frees the descriptor early */
fv_status fv_draft_commit(fv_draft *d, fv_error *e); /* gives it its name; it may be written on */
void fv_draft_destroy(fv_draft *d);                  /* removes it, unless committed */

/* A turn at naming files in the folder of `path`, which one thread of one process has at a time.
 * NULL on a disk that has no locks. The turn of a process that dies is over. */
typedef struct fv_turn fv_turn;

fv_turn *fv_turn_take(const char *path);
void fv_turn_end(fv_turn *t); /* accepts NULL */

/* A whole small file in one call. */
fv_status fv_file_write(const char *path, const void *data, size_t bytes, fv_error *e);

/* ---- Memory that two processes of one user share ---- */

/* It has a host, who makes it, and one guest at a time. The system keeps track of both, so either
 * may die at any moment. */
typedef struct fv_shared fv_shared;

/* Zeroed, and all there, so that no later use can fail. No guest sees it before the invitation.
 * Fails if a living host has the name, and removes what dead ones left. */
fv_status fv_shared_create(const char *name, size_t bytes, fv_shared **out, fv_error *e);
fv_status fv_shared_invite(fv_shared *s, fv_error *e);

/* *out is NULL if no host invites. Fails if it has a guest. `unhurried` takes the time to map every
 * page, and to wait for a guest that is dying. */
fv_status fv_shared_join(const char *name, bool unhurried, fv_shared **out, fv_error *e);

void *fv_shared_memory(const fv_shared *s, size_t *bytes); /* starts at a page */
bool fv_shared_has_peer(const fv_shared *s);
void fv_shared_leave(fv_shared *s);   /* makes way for the next; the memory stays */
void fv_shared_destroy(fv_shared *s); /* leaves too; accepts NULL */

/* A word of that memory, which one side waits on and the other rings. To miss no ring, the waiter
 * stores FV_BELL_ARMED, then looks once more at what it waits for, and then waits. A wait may end
 * early. */
typedef _Atomic uint32_t fv_bell;
#define FV_BELL_ARMED 1

void fv_bell_wait(fv_shared *s, fv_bell *bell, double timeout_s);
void fv_bell_ring(fv_shared *s, fv_bell *bell);

/* A file among the temporary ones. It is gone however the process ends. */
typedef struct fv_scratch fv_scratch;

/* Fails if the disk lacks room for `bytes`, which may be 0. */
fv_status fv_scratch_create(int64_t bytes, fv_scratch **out, fv_error *e);
fv_status fv_scratch_write(fv_scratch *s, const void *data, size_t bytes,
                           fv_error *e);          /* appends */
const char *fv_scratch_path(const fv_scratch *s); /* for fv_file_open alone */
void fv_scratch_destroy(fv_scratch *s);           /* what has opened it may read on */

/* ---- Threads ---- */

typedef struct fv_thread fv_thread;

fv_status fv_thread_start(void (*run)(void *), void *user, fv_thread **out, fv_error *e);
void fv_thread_join(fv_thread *t); /* and frees it; accepts NULL */
int fv_cpu_count(void);            /* that this process may use */

/* A mutex with its condition variable. */
typedef struct fv_lock fv_lock;

fv_status fv_lock_create(fv_lock **out, fv_error *e);
void fv_lock_destroy(fv_lock *l);
void fv_lock_take(fv_lock *l);
void fv_lock_release(fv_lock *l);
void fv_lock_wait(fv_lock *l);
void fv_lock_wait_for(fv_lock *l, double timeout_s);
void fv_lock_wake_all(fv_lock *l);

/* One lock for the whole process. A fork waits until it is free, so the child never finds a library
 * in mid call. Its holder must not call the user's code, which may be waiting in such a fork. */
void fv_process_lock_take(void);
void fv_process_lock_release(void);

/* ---- Memory, time and numbers ---- */

void *fv_aligned_create(size_t bytes); /* for the widest vector instructions; NULL on failure */
void fv_aligned_destroy(void *memory);
size_t fv_peak_memory_bytes(void);

double fv_seconds(void); /* monotonic, and the same for every process of a machine */
void fv_sleep(double seconds);

/* strtod, and the shortest text that it reads back exactly, with a point whatever the locale. */
double fv_real_parse(const char *text, char **end);
void fv_real_format(double value, char out[32]);

/* `utf16` starts with its byte order mark; `utf8` has room for 2 * bytes. False if it is broken. */
bool fv_utf16_decode(const char *utf16, size_t bytes, char *utf8, size_t *length);

/* ---- Shared libraries ---- */

/* By a bare name, which the system looks for, or by a path, beside which it also finds what the
 * library needs. NULL if it does not load. It stays loaded for the life of the process. */
void *fv_library_open(const char *name);

/* Stores the function's address in the function pointer that `pointer` points to. */
bool fv_library_find(void *library, const char *name, void *pointer);

/* ---- Other programs ---- */

/* Started with no shell. argv ends with NULL, and a bare argv[0] is looked for on the PATH.
 * FV_ERR_UNAVAILABLE says that there is no such program, and nothing else does. */
typedef struct fv_process fv_process;

/* It shares this process's streams and its Ctrl-C. */
fv_status fv_process_start(const char *const *argv, fv_process **out, fv_error *e);

/* It shares neither: its input comes from fv_process_write, and what it prints is kept. */
fv_status fv_process_start_piped(const char *const *argv, fv_process **out, fv_error *e);

/* Waits until it has taken the bytes. FV_ERR_FILE, and no signal, if it reads no more. */
fv_status fv_process_write(fv_process *p, const void *data, size_t bytes, fv_error *e);

void fv_process_interrupt(fv_process *p); /* as Ctrl-C does */
void fv_process_kill(fv_process *p);      /* accepts NULL, and one that has ended */
bool fv_process_running(fv_process *p);
size_t fv_process_memory_bytes(const fv_process *p); /* its resident peak so far; 0 if ended */

/* Ends its input and waits. Gives its exit status, or -1 if a signal ended it, at every call. */
int fv_process_finish(fv_process *p);

/* What a piped one has printed so far, never NULL: up to the last 16 MiB of its standard output or
 * error. Valid until the next such call for that stream, or until `p` is freed. */
const char *fv_process_output(fv_process *p);
const char *fv_process_errors(fv_process *p);

int fv_process_wait(fv_process *p); /* finishes and frees it; -1 for NULL */

/* Start and wait in one. */
int fv_program_run(const char *const *argv);

/* ---- The system's file dialog, which never blocks its caller ---- */

typedef struct fv_dialog_filter {
    const char *name, *patterns; /* "Pictures", "*.png *.tif"; "*" is every file */
} fv_dialog_filter;

typedef struct fv_dialog_request {
    bool save; /* one name, with a question before overwriting; else any files that exist */
    const char *title;
    const char *path; /* the name to suggest, or a folder with a separator at its end, or NULL */
    const fv_dialog_filter *filters;
    size_t filter_count;
} fv_dialog_request;

typedef struct fv_dialog fv_dialog;

/* Copies the request. FV_ERR_UNAVAILABLE, with the cure, if the system has no dialog. */
fv_status fv_dialog_start(const fv_dialog_request *request, fv_dialog **out, fv_error *e);
fv_status fv_dialog_poll(fv_dialog *d, bool *closed, fv_error *e); /* a failure closes it too */

/* What was chosen in a closed one; NULL past the last, and so at 0 if the user cancelled. */
const char *fv_dialog_path(const fv_dialog *d, size_t index);
void fv_dialog_destroy(fv_dialog *d); /* cancels an open one; accepts NULL */

/* ---- For the program; the library leaves the process alone ---- */

/* Comes first in main. On Windows it makes the arguments and the console UTF-8,
 * and makes the standard streams binary. */
void fv_program_begin(int *argc, char ***argv);

/* Closes a console that Windows opened for this process alone, as after a double click. */
void fv_console_leave(void);

/* Shows a message box and waits, if standard error leads nowhere. */
void fv_alert(const char *message);

bool fv_is_terminal(FILE *stream);
bool fv_program_path(char out[FV_PATH_MAX]);
void fv_system_describe(char out[256]); /* its name and version, for a report */

/* Makes an empty folder among the temporary files. */
fv_status fv_temporary_folder(char out[FV_PATH_MAX], fv_error *e);

/* Keeps SIGINT, SIGTERM and SIGHUP pending, so that work can end in order, and makes a closed pipe
 * or a size limit a failed write. Call it before any thread starts. */
void fv_interrupts_hold(void);

/* Whether one is pending, now or within `timeout_s`. Once true, it stays true. */
bool fv_interrupted(double timeout_s);

#endif
