/* The members of a ThorImage file, whether it is a zip or was unpacked into a folder. */
#ifndef FV_IO_FORMATS_THORLABS_MEMBERS_H
#define FV_IO_FORMATS_THORLABS_MEMBERS_H

#include "io/formats/formats.h"

typedef struct fv_member {
    char *path;       /* in the zip, or on the disk */
    const char *name; /* what follows the last / or \ */
    int64_t bytes;
    bool deflated;

    uint64_t index;
    enum { FV_MEMBER_UNCHECKED, FV_MEMBER_SOUND, FV_MEMBER_DAMAGED } check;
} fv_member;

typedef struct fv_members fv_members;

/* The probe is of the zip, or of the folder's Header.xml. Destroy `out` whatever the status. */
fv_status fv_members_open(const fv_probe *p, fv_members **out, fv_error *e);
void fv_members_destroy(fv_members *m);

fv_member *fv_members_at(const fv_members *m, size_t index);       /* NULL past the last */
fv_member *fv_members_find(const fv_members *m, const char *name); /* in any letter case; or NULL */

const char *fv_member_name(const char *path);

/* The first read of a zip's member goes through all of it, to check its CRC.
 * Threads: any number at once. */
fv_status fv_members_read(fv_members *m, fv_member *member, int64_t offset, void *into,
                          size_t bytes, fv_error *e);

#endif
