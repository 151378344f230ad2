#include "io/formats/tiff/handle.h"

#include "core/error.h"
#include "core/platform.h"

#define MODE "rmc" /* not mapped, and with strips as they are */

/* libtiff reads through these, since on Windows it opens neither every path nor a scratch file. */
static tmsize_t read_some(thandle_t handle, void *into, tmsize_t bytes)
{
    fv_tiff_handle *h = handle;
    const uint64_t size = (uint64_t)fv_file_size(h->source), left = h->at < size ? size - h->at : 0;
    const size_t count = (uint64_t)bytes < left ? (size_t)bytes : (size_t)left;
    if (fv_file_read(h->source, (int64_t)h->at, into, count, NULL) != FV_OK)
        return -1;
    h->at += count;
    return (tmsize_t)count;
}

static toff_t size_of(thandle_t handle)
{
    return (toff_t)fv_file_size(((fv_tiff_handle *)handle)->source);
}

static toff_t seek(thandle_t handle, toff_t offset, int origin)
{
    fv_tiff_handle *h = handle;
    return h->at = offset + (origin == SEEK_END ? size_of(h) : origin == SEEK_CUR ? h->at : 0);
}

static int close_source(thandle_t handle)
{
    fv_file_close(((fv_tiff_handle *)handle)->source);
    return 0;
}

/* The second is for writing, which this mode never does. */
#define CALLS read_some, read_some, seek, close_source, size_of, NULL, NULL

#if TIFFLIB_VERSION >= 20221213 /* 4.5, which has handlers for each file */

FV_PRINTF(4, 0)
static int note(TIFF *file, void *user, const char *module, const char *format, va_list arguments)
{
    (void)file;
    (void)module;
    fv_tiff_handle *h = user;
    if (h)
        vsnprintf(h->problem, sizeof h->problem, format, arguments);
    return 1;
}

static void open_source(fv_tiff_handle *h, const char *path)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return;
    TIFFOpenOptionsSetErrorHandlerExtR(options, note, h);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note, NULL);
    h->file = TIFFClientOpenExt(path, MODE, h, CALLS, options);
    TIFFOpenOptionsFree(options);
}

void fv_tiff_listen(fv_tiff_handle *h)
{
    (void)h;
}

bool fv_tiff_next_page(fv_tiff_handle *h)
{
    return TIFFReadDirectory(h->file);
}

#else

/* The handlers are the whole process's, so what is not ours goes on to those that were there. */
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
static _Thread_local fv_tiff_handle *listener;
static TIFFErrorHandler other_errors, other_warnings;
static bool installed;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

FV_PRINTF(2, 0)
static void note_error(const char *module, const char *format, va_list arguments)
{
    if (listener)
        vsnprintf(listener->problem, sizeof listener->problem, format, arguments);
    else if (other_errors)
        other_errors(module, format, arguments);
}

FV_PRINTF(2, 0)
static void note_warning(const char *module, const char *format, va_list arguments)
{
    if (!listener && other_warnings)
        other_warnings(module, format, arguments);
}

static void open_source(fv_tiff_handle *h, const char *path)
{
    fv_process_lock_take();
    if (!installed) {
        other_errors = TIFFSetErrorHandler(note_error);
        other_warnings = TIFFSetWarningHandler(note_warning);
    }
    installed = true;
    fv_process_lock_release();
    h->file = TIFFClientOpen(path, MODE, h, CALLS);
}

void fv_tiff_listen(fv_tiff_handle *h)
{
    listener = h;
}

/* libtiff compares each page with all before it, and stops at 65,535. A jump makes it forget. */
bool fv_tiff_next_page(fv_tiff_handle *h)
{
    if (TIFFCurrentDirectory(h->file) % 4096 == 4095 &&
        !TIFFSetSubDirectory(h->file, TIFFCurrentDirOffset(h->file)))
        return false;
    return TIFFReadDirectory(h->file);
}

#endif

void fv_tiff_handle_open(fv_tiff_handle *h, const char *path)
{
    h->file = NULL;
    h->at = 0;
    if (fv_file_open(path, &h->source, NULL) == FV_OK)
        open_source(h, path);
    if (!h->file)
        fv_file_close(h->source);
}
