#include "cli/view_figures.h"

#include "io/movie.h"
#include "view/input/script.h"

fv_status view_figures_check(const cli_args *args, int most[2], fv_error *e)
{
    const char *size = cli_text(args, "view-size"), *movie = cli_text(args, "turn");
    if (size && !size_parse(size, 2, &most[ACROSS], &most[DOWN]))
        return fv_fail(e, FV_ERR_ARG, "--view-size is '%.80s'; expected WxH, each from 2 to %d",
                       size, MAX_WINDOW_SIZE);
    if (cli_text(args, "screenshot-view") && !cli_text(args, "screenshot"))
        return fv_fail(e, FV_ERR_ARG, "--screenshot-view needs a file; add --screenshot FILE.png");
    if (movie && !fv_is_movie(movie))
        return fv_fail(e, FV_ERR_ARG, "%s: a turn is a movie; end its name in .mp4 or .gif", movie);
    return FV_OK;
}

fv_status view_figures_write(const cli_args *args, viewer *v, fv_error *e)
{
    const char *still = cli_text(args, "screenshot"), *movie = cli_text(args, "turn");
    if (cli_text(args, "screenshot-view"))
        FV_TRY(viewer_write_view(v, (int)cli_number(args, "screenshot-view"), still, e));
    else if (still)
        FV_TRY(viewer_screenshot(v, still, e));
    return movie ? viewer_write_turn(v, movie, e) : FV_OK;
}
