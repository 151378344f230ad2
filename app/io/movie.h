/* A movie from RGB frames, which ffmpeg encodes as they come. It appears whole or not at all. */
#ifndef FV_IO_MOVIE_H
#define FV_IO_MOVIE_H

#include "core/error.h"

typedef struct fv_movie fv_movie;

/* Whether it ends in .mp4 or .gif. */
FV_FOR_PROGRAM bool fv_is_movie(const char *path);

/* Refuses another ending, and a size or rate that the format cannot hold, with FV_ERR_ARG. Without
 * ffmpeg it gives FV_ERR_UNAVAILABLE and the cure. The caller checks that `path` is no input. */
FV_FOR_PROGRAM fv_status fv_movie_create(const char *path, int width, int height, double fps,
                                         fv_movie **out, fv_error *e);

/* Three bytes a pixel, top row first, with no gaps. It waits until ffmpeg has taken them. */
FV_FOR_PROGRAM fv_status fv_movie_append(fv_movie *m, const uint8_t *rgb, fv_error *e);

/* Waits until ffmpeg has written all. Optional: commit does so too. */
fv_status fv_movie_finish(fv_movie *m, fv_error *e);

/* Gives the file its name. Without it, destroy stops ffmpeg and leaves nothing behind. */
FV_FOR_PROGRAM fv_status fv_movie_commit(fv_movie *m, fv_error *e);
FV_FOR_PROGRAM void fv_movie_destroy(fv_movie *m);

#endif
