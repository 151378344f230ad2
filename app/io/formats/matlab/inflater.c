#include "io/formats/matlab/inflater.h"

#include <stdlib.h>
#include <zlib.h>

#define INTERVAL_BYTES (8 << 20)
#define MAX_MARKS 512 /* which span 4 GiB, the most that a variable holds */
#define BUFFER_BYTES 32768

struct fv_inflater {
    const fv_file *file;
    int64_t start, end;
    z_stream now;
    int result; /* zlib's last */
    enum { UNCHECKED, SOUND, DAMAGED } check;
    z_stream marks[MAX_MARKS]; /* the state after each interval */
    int64_t mark_count;
    Bytef input[BUFFER_BYTES], skipped[BUFFER_BYTES];
};

fv_inflater *fv_inflater_create(const fv_file *file, int64_t start, int64_t end)
{
    fv_inflater *z = calloc(1, sizeof *z);
    if (!z || inflateInit(&z->now) != Z_OK) {
        free(z);
        return NULL;
    }
    z->file = file;
    z->start = start;
    z->end = end < fv_file_size(file) ? end : fv_file_size(file);
    return z;
}

void fv_inflater_destroy(fv_inflater *z)
{
    if (!z)
        return;
    for (int64_t i = 0; i < z->mark_count; i++)
        inflateEnd(&z->marks[i]);
    inflateEnd(&z->now);
    free(z);
}

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t position(const fv_inflater *z)
{
    return (int64_t)z->now.total_out;
}

/* Inflates up to `bytes`, but never past the end of an interval. */
static void step(fv_inflater *z, Bytef *into, int64_t bytes)
{
    if (z->now.avail_in == 0) {
        const int64_t at = z->start + (int64_t)z->now.total_in;
        const size_t count = (size_t)lesser(BUFFER_BYTES, z->end - at);
        z->now.next_in = z->input;
        z->now.avail_in = fv_file_read(z->file, at, z->input, count, NULL) ? 0 : (uInt)count;
    }
    z->now.next_out = into;
    z->now.avail_out = (uInt)lesser(bytes, INTERVAL_BYTES - position(z) % INTERVAL_BYTES);
    z->result = inflate(&z->now, Z_NO_FLUSH);
    if (z->result == Z_OK && position(z) == (z->mark_count + 1) * INTERVAL_BYTES &&
        z->mark_count < MAX_MARKS && inflateCopy(&z->marks[z->mark_count], &z->now) == Z_OK)
        z->mark_count++;
}

/* Stops short of `offset` if the stream ends or is damaged. */
static void seek(fv_inflater *z, int64_t offset)
{
    const int64_t intervals = lesser(offset / INTERVAL_BYTES, z->mark_count);
    if (offset < position(z) || intervals * INTERVAL_BYTES > position(z)) {
        inflateEnd(&z->now);
        z->result =
            intervals ? inflateCopy(&z->now, &z->marks[intervals - 1]) : inflateInit(&z->now);
        z->now.avail_in = 0;
    }
    while (z->result == Z_OK && position(z) < offset)
        step(z, z->skipped, lesser(offset - position(z), BUFFER_BYTES));
}

bool fv_inflater_read(fv_inflater *z, int64_t offset, void *into, size_t bytes)
{
    const int64_t end = offset + (int64_t)bytes;
    if (z->check == DAMAGED)
        return false;
    seek(z, offset);
    while (z->result == Z_OK && position(z) < end)
        step(z, (Bytef *)into + (position(z) - offset), end - position(z));
    return position(z) == end;
}

bool fv_inflater_check(fv_inflater *z)
{
    if (z->check == UNCHECKED) {
        seek(z, (int64_t)MAX_MARKS * INTERVAL_BYTES + 8);
        z->check = z->result == Z_STREAM_END ? SOUND : DAMAGED;
    }
    return z->check == SOUND;
}
