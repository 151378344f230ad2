#include "io/movie.h"

#include "core/platform.h"
#include "settings/settings.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define INSTALL "winget install ffmpeg"
#else
#define INSTALL "sudo apt install ffmpeg"
#endif

enum { MOST_WORDS = 20 };

typedef struct container {
    const char *name;
    int longest_side;
    double most_fps;
    const char *filter;
    const char *words[MOST_WORDS];
} container;

/* In the order of ENDINGS.
 *
 * Every player and slide show takes H.264 in 4:2:0, whose sides must be even. Untagged, its colours
 * would be guessed from its size.
 *
 * One palette for a whole GIF would make ffmpeg hold every frame. With one each, a frame must not
 * be stored as its change from the last. Browsers slow a GIF down that asks for over 50 a second.
 */
#define ENDINGS ".mp4|.gif"
static const container containers[] = {
    {"an MP4",
     16384,
     1000,
     "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:flags=accurate_rnd,format=yuv420p",
     {"-c:v", "libx264", "-preset", "fast", "-crf", "15", "-colorspace", "bt709",
      "-color_primaries", "bt709", "-color_trc", "iec61966-2-1", "-movflags", "+faststart", "-f",
      "mp4"}},
    {"a GIF",
     65535,
     50,
     "split[frame][copy];[copy]palettegen=stats_mode=single:reserve_transparent=0[palette];"
     "[frame][palette]paletteuse=new=1:dither=none",
     {"-gifflags", "0", "-f", "gif"}},
};

struct fv_movie {
    char path[FV_PATH_MAX];
    fv_draft *file;
    fv_process *ffmpeg;
    size_t frame_bytes;
    int64_t frames;
};

bool fv_is_movie(const char *path)
{
    return fv_choice_index(ENDINGS, fv_path_ending(path)) >= 0;
}

static fv_status start_ffmpeg(fv_movie *m, const container *c, const char *size, double fps,
                              fv_error *e)
{
    /* The prefix keeps a folder's name from being read as an option or a protocol. */
    char rate[32], target[FV_PATH_MAX + 128];
    fv_real_format(fps, rate);
    snprintf(target, sizeof target, "file:%s", fv_draft_path(m->file));
    const char *argv[2 * MOST_WORDS] = {
        "ffmpeg",   "-loglevel", "level+error", "-xerror",     "-y",     "-f",
        "rawvideo", "-pix_fmt",  "rgb24",       "-video_size", size,     "-framerate",
        rate,       "-i",        "pipe:0",      "-vf",         c->filter};
    const char **next = argv;
    while (*next)
        next++;
    for (const char *const *word = c->words; *word; word++)
        *next++ = *word;
    *next = target;
    const fv_status status = fv_process_start_piped(argv, &m->ffmpeg, e);
    if (status == FV_ERR_UNAVAILABLE)
        return fv_fail(e, status,
                       "%s: a movie needs the program ffmpeg, which is not on the PATH; install "
                       "it, as with " INSTALL,
                       m->path);
    return status;
}

static fv_status start(fv_movie *m, int width, int height, double fps, fv_error *e)
{
    const int index = fv_choice_index(ENDINGS, fv_path_ending(m->path));
    if (index < 0)
        return fv_fail(e, FV_ERR_ARG, "%s: its ending names no movie; end it in .mp4 or .gif",
                       m->path);
    const container *c = &containers[index];
    if (width < 1 || height < 1 || width > c->longest_side || height > c->longest_side)
        return fv_fail(e, FV_ERR_ARG,
                       "%s: %s cannot have %d x %d pixels; crop it to at most %d a side", m->path,
                       c->name, width, height, c->longest_side);
    if (!(fps > 0 && fps <= c->most_fps))
        return fv_fail(e, FV_ERR_ARG,
                       "%s: %s cannot play %g frames a second; give an --fps of at most %g",
                       m->path, c->name, fps, c->most_fps);
    m->frame_bytes = 3 * (size_t)width * (size_t)height;
    FV_TRY(fv_draft_create(m->path, &m->file, e));
    FV_TRY(fv_draft_close(m->file, e));
    char size[32];
    snprintf(size, sizeof size, "%dx%d", width, height);
    return start_ffmpeg(m, c, size, fps, e);
}

fv_status fv_movie_create(const char *path, int width, int height, double fps, fv_movie **out,
                          fv_error *e)
{
    *out = NULL;
    if (strlen(path) >= FV_PATH_MAX)
        return fv_fail(e, FV_ERR_FILE, "%.200s...: the path is too long; use a shorter one", path);
    fv_movie *m = calloc(1, sizeof *m);
    if (!m)
        return fv_fail_memory(e);
    snprintf(m->path, sizeof m->path, "%s", path);
    const fv_status status = start(m, width, height, fps, e);
    if (status == FV_OK)
        *out = m;
    else
        fv_movie_destroy(m);
    return status;
}

/* Its first complaint, or NULL. After a write that failed, some versions complain and exit with 0.
 * Other lines, such as the dynamic loader's, may be harmless. */
static const char *find_complaint(const char *said)
{
    const char *error = strstr(said, "[error] "), *fatal = strstr(said, "[fatal] ");
    const char *first = !error || (fatal && fatal < error) ? fatal : error;
    return first ? first + strlen("[error] ") : NULL;
}

static fv_status explain_failure(fv_movie *m, fv_error *e)
{
    const int code = fv_process_finish(m->ffmpeg);
    const char *said = fv_process_errors(m->ffmpeg), *complaint = find_complaint(said);
    /* An option that only the encoder knows is refused before the encoder is looked for. */
    if (strstr(said, "Unknown encoder") || strstr(said, "Unrecognized option"))
        return fv_fail(e, FV_ERR_UNAVAILABLE,
                       "%s: this ffmpeg lacks the encoder, which for .mp4 is libx264; install a "
                       "full build of ffmpeg, or choose another ending",
                       m->path);
    said = complaint ? complaint : *said ? said : "it gave no reason";
    char ending[32] = "was killed";
    if (code >= 0)
        snprintf(ending, sizeof ending, "failed with status %d", code);
    return fv_fail(e, FV_ERR_FILE,
                   "%s: ffmpeg %s (%.*s), so nothing is written; check the disk, and that ffmpeg "
                   "runs",
                   m->path, code ? ending : "failed", (int)strcspn(said, "\r\n"), said);
}

fv_status fv_movie_append(fv_movie *m, const uint8_t *rgb, fv_error *e)
{
    m->frames++;
    return fv_process_write(m->ffmpeg, rgb, m->frame_bytes, NULL) == FV_OK ? FV_OK
                                                                           : explain_failure(m, e);
}

fv_status fv_movie_finish(fv_movie *m, fv_error *e)
{
    if (m->frames == 0)
        return fv_fail(e, FV_ERR_ARG, "%s: a movie needs at least one frame", m->path);
    if (fv_process_finish(m->ffmpeg) != 0 || find_complaint(fv_process_errors(m->ffmpeg)))
        return explain_failure(m, e);
    fv_file *written;
    FV_TRY(fv_file_open(fv_draft_path(m->file), &written, e));
    const bool empty = fv_file_size(written) == 0;
    fv_file_close(written);
    return empty ? explain_failure(m, e) : FV_OK;
}

fv_status fv_movie_commit(fv_movie *m, fv_error *e)
{
    FV_TRY(fv_movie_finish(m, e));
    return fv_draft_commit(m->file, e);
}

void fv_movie_destroy(fv_movie *m)
{
    if (!m)
        return;
    fv_process_kill(m->ffmpeg);
    fv_process_wait(m->ffmpeg);
    fv_draft_destroy(m->file);
    free(m);
}
