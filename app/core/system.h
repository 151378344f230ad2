/* What platform.c, the part that all systems share, needs of platform_posix.c or
 * platform_windows.c. A call that fails sets errno, so that messages are the same everywhere. */
#ifndef FV_CORE_SYSTEM_H
#define FV_CORE_SYSTEM_H

#include "core/platform.h"

typedef intptr_t fv_handle; /* of an open file or a pipe */
#define FV_NO_HANDLE ((fv_handle)(-1))

#define FV_DYING_S 1.0 /* how long a killed process may take to let go of shared memory */

fv_handle fv_system_open(const char *path);   /* to read */
fv_handle fv_system_create(const char *path); /* to write; EEXIST if it is there */
int64_t fv_system_size(fv_handle h);          /* -1 for all but a regular file */
int64_t fv_system_read(fv_handle h, int64_t offset, void *into, size_t bytes); /* as pread */
const void *fv_system_map(fv_handle h, int64_t size);
bool fv_system_write(fv_handle h, const void *data, size_t bytes); /* all of them */
bool fv_system_close(fv_handle h);

bool fv_system_may_write(const char *path); /* under that name, whether it is there or not */
bool fv_system_may_grow(fv_handle h, size_t bytes); /* by the limits set on this process */
bool fv_system_has_room(const char *folder, uint64_t bytes);
bool fv_system_rename(fv_handle h, const char *from, const char *to); /* `h` may be none */
bool fv_system_make_folder(const char *path);
size_t fv_system_root_length(const char *path); /* of its drive or share, if it has one */

extern const char fv_system_temporary_variable[];
void fv_system_temporary_files(char folder[FV_PATH_MAX]);
fv_handle fv_system_scratch(char path[FV_PATH_MAX]); /* see fv_scratch */

int64_t fv_system_process_id(void);

/* What a piped one prints goes to files, so that it never waits for a reader. */
struct fv_process {
    intptr_t id;       /* 0 once it has been waited for */
    int status;        /* from then on */
    fv_handle input;   /* these three are none unless it is piped */
    fv_handle kept[2]; /* its output and its errors */
    char *text[2];     /* as last read */
    char name[];
};

bool fv_system_spawn(fv_process *p, const char *const *argv, bool piped); /* ENOENT: not found */
bool fv_system_feed(fv_handle pipe, const void *data, size_t bytes);      /* with no signal */
int fv_system_reap(intptr_t id);

/* From platform.c, for the two. */
fv_status fv_fail_errno(fv_error *e, const char *path, const char *action);
fv_status fv_fail_shared_name(fv_error *e, const char *name);
fv_status fv_fail_shared_guest(fv_error *e, const char *name);
const char *fv_string_at(const char *strings, size_t index); /* an empty one follows the last */

#endif
