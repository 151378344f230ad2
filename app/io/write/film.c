/* An export's pictures as the frames of a movie. */
#include "io/movie.h"
#include "io/write/format.h"

static fv_status start(fv_writer *w, fv_error *e)
{
    FV_TRY(fv_painter_create(w->path, &w->image, w->settings, true, &w->painter, e));
    const fv_pixels size = fv_painter_pixels(w->painter);
    fv_movie *movie;
    FV_TRY(fv_movie_create(w->path, size.width, size.height, fv_settings_number(w->settings, "fps"),
                           &movie, e));
    w->state = movie;
    return FV_OK;
}

static fv_status append(fv_writer *w, const float *image, fv_error *e)
{
    FV_TRY(fv_painter_paint(w->painter, image, e));
    return fv_movie_append(w->state, fv_painter_pixels(w->painter).at, e);
}

static fv_status finish(fv_writer *w, fv_error *e)
{
    return fv_movie_finish(w->state, e);
}

static fv_status commit(fv_writer *w, fv_error *e)
{
    return fv_movie_commit(w->state, e);
}

static void destroy(fv_writer *w)
{
    fv_movie_destroy(w->state);
}

const fv_format fv_format_movie = {.name = "a movie",
                                   .start = start,
                                   .append = append,
                                   .finish = finish,
                                   .commit = commit,
                                   .destroy = destroy};
