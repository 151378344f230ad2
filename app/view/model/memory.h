/* What is remembered between runs, in the state folder: the latest recordings, and tuning that was
 * not saved. Each is a file of its own, which appears whole, so viewers need not take turns. */
#ifndef FV_VIEW_MODEL_MEMORY_H
#define FV_VIEW_MODEL_MEMORY_H

#include "core/platform.h"

#define MEMORY_HASH_START UINT64_C(0xcbf29ce484222325)

uint64_t memory_hash(uint64_t hash, const void *data, size_t bytes);

/* A list of paths in one allocation, which ends it with NULL; NULL if memory is short. */
char **paths_copy(const char *const *paths, size_t count);
size_t paths_count(char *const *paths);

/* The same, valid from any working folder. NULL if there are none, or a folder is gone. */
char **paths_absolute(const char *const *paths, size_t count);

/* These take a list from paths_absolute. */
fv_status memory_note(const char *folder, char *const *paths, fv_error *e);
void memory_forget(const char *folder, char *const *paths);

/* Gives up to `most` lists of paths, the latest first, which the caller frees. */
int memory_recent(const char *folder, char **lists[], int most);

/* Where the tuning of that recording belongs, for as long as none of its files changes. */
void memory_tuning_path(const char *folder, char *const *paths, char out[FV_PATH_MAX]);
fv_status memory_keep_tuning(const char *folder, const char *path, const fv_settings *settings,
                             const char *comment, fv_error *e);

#endif
