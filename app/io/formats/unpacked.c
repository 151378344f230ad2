#include "io/formats/unpacked.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MAX_EXPANSION 100 /* spectra are noisy, and shrink a few times at most */
#define FREE_EXPANSION_BYTES (256 << 20)

fv_status fv_check_expansion(const char *path, double bytes, int64_t packed_bytes, fv_error *e)
{
    if (bytes > FREE_EXPANSION_BYTES && bytes > MAX_EXPANSION * (double)packed_bytes)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: it would expand to %.0f bytes or more, past the limit of %d times its "
                       "size; if it is sound, unpack it and open that",
                       path, bytes, MAX_EXPANSION);
    return FV_OK;
}

static fv_status copy_gzip(const fv_probe *p, gzFile file, char *room, fv_scratch *into,
                           fv_error *e)
{
    double total = 0;
    int code;
    for (;;) {
        const int got = gzread(file, room, FV_UNPACK_STEP_BYTES);
        gzerror(file, &code); /* after each read: zlib 1.3.2 forgets an early end at the next */
        if (code != Z_OK || got <= 0)
            break;
        total += got;
        FV_TRY(fv_check_expansion(p->path, total, gzoffset(file), e));
        FV_TRY(fv_scratch_write(into, room, (size_t)got, e));
    }
    if (code != Z_OK)
        return fv_fail(e, FV_ERR_DATA, "%s: this gzip file is %s; copy it again", p->path,
                       code == Z_BUF_ERROR ? "cut off" : "damaged");
    return FV_OK;
}

fv_status fv_gunzip(const fv_probe *p, void *user, char *room, fv_scratch *into, fv_error *e)
{
    (void)user;
#ifdef _WIN32
    wchar_t wide[FV_PATH_MAX];
    gzFile file = fv_path_wide(p->content, wide) ? gzopen_w(wide, "rb") : NULL;
#else
    gzFile file = gzopen(p->content, "rbe");
#endif
    if (!file)
        return fv_fail(e, FV_ERR_FILE, "%s: cannot open it; check the file", p->path);
    gzbuffer(file, FV_UNPACK_STEP_BYTES / 4);
    const fv_status status = copy_gzip(p, file, room, into, e);
    gzclose(file);
    return status;
}

/* ---- The content as a source ---- */

typedef struct unpacked {
    const char *path;
    fv_scratch *scratch;
    fv_source inner;
} unpacked;

/* Has a message name the user's file, where it names the temporary one or none. */
static fv_status renamed(const unpacked *u, fv_status status, fv_error *e)
{
    if (status == FV_OK || !e || fv_name_starts(e->message, u->path))
        return status;
    const char *hidden = u->scratch ? fv_scratch_path(u->scratch) : NULL;
    if (hidden && fv_name_starts(e->message, hidden))
        return fv_fail(e, status, "%s%s", u->path, e->message + strlen(hidden));
    return fv_fail(e, status, "%s: %s", u->path, e->message);
}

static fv_status read_frame(void *state, int64_t frame, void *raw, fv_error *e)
{
    const unpacked *u = state;
    return renamed(u, u->inner.read(u->inner.state, frame, raw, e), e);
}

static void destroy(void *state)
{
    unpacked *u = state;
    fv_source_clear(&u->inner);
    fv_scratch_destroy(u->scratch);
    free(u);
}

static fv_status open_content(const fv_probe *p, const unpacked *u, fv_reader_fn *reader,
                              fv_source *out, fv_error *e)
{
    fv_probe inner = {p->request, p->path, fv_scratch_path(u->scratch), p->settings};
    fv_status status = fv_probe_look(&inner, e);
    if (status == FV_OK)
        status = reader(&inner, out, e);
    fv_file_close(inner.file);
    return status;
}

fv_status fv_unpacked_open(const fv_probe *p, fv_unpack_fn *unpack, void *user,
                           fv_reader_fn *reader, fv_source *out, fv_error *e)
{
    unpacked *u = calloc(1, sizeof *u);
    if (!u)
        return fv_fail_memory(e);
    u->path = p->path;
    char *room = malloc(FV_UNPACK_STEP_BYTES);
    fv_status status = room ? fv_scratch_create(0, &u->scratch, e) : fv_fail_memory(e);
    if (status == FV_OK)
        status = unpack(p, user, room, u->scratch, e);
    free(room);
    if (status == FV_OK)
        status = open_content(p, u, reader, out, e);
    u->inner = *out;
    u->inner.known = NULL;
    out->state = u;
    out->read = read_frame;
    out->destroy = destroy;
    out->offset = out->stride = 0; /* the frames are not in the user's file as they are */
    return renamed(u, status, e);
}
