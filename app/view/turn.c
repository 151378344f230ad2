#include "view/turn.h"

#include "io/movie.h"
#include "view/draw/plate.h"
#include "view/input/sheet.h"

#include <stdlib.h>

#define SOFTWARE_PIXELS 30000 /* of the 3D view, between looks at the events */

struct turn {
    char path[FV_PATH_MAX];
    state first;
    int frames;
    int parts, part;  /* of a frame */
    painter *painter; /* with the window's, each frame would load a font and lose the 3D picture */
    plate plate;
    fv_movie *movie;
};

fv_status turn_start(viewer *v, const char *path, fv_error *e)
{
    turn *t = v->figures.turn = calloc(1, sizeof *t);
    if (!t)
        return fv_fail_memory(e);
    snprintf(t->path, sizeof t->path, "%s", path);
    t->first = sheet_state(&v->state, VIEW_3D, v->figures.most, true);
    const rect r = t->first.figures.sheet.picture;
    t->parts =
        gl_is_software(gl_text(GL_RENDERER)) ? parts_in(r.width * r.height, SOFTWARE_PIXELS) : 1;
    v->figures.turn_percent = 0;
    FV_TRY(painter_create(&t->painter, e));
    return fv_movie_create(path, t->first.width, t->first.height,
                           fv_settings_number(v->document->settings, "fps"), &t->movie, e);
}

void turn_stop(viewer *v)
{
    turn *t = v->figures.turn;
    if (!t)
        return;
    fv_movie_destroy(t->movie);
    plate_release(&t->plate);
    painter_destroy(t->painter);
    free(t);
    v->figures.turn = NULL;
}

const char *turn_path(const turn *t)
{
    return t->path;
}

/* The camera and the size stay as they were at the start. All else follows the window, as the
 * voxels do, so that the bars stay true of them. */
static state frame_of(const turn *t, const state *now)
{
    state s = *now;
    s.figures.sheet = t->first.figures.sheet;
    s.width = t->first.width;
    s.height = t->first.height;
    s.figure = t->first.figure;
    s.for_file = true;
    s.camera = t->first.camera;
    state_turn(&s, 360.0 * t->frames / TURN_FRAMES, 0);
    return s;
}

static fv_status commit(void *movie, fv_error *e)
{
    return fv_movie_commit(movie, e);
}

fv_status turn_advance(viewer *v, bool *done, fv_error *e)
{
    turn *t = v->figures.turn;
    *done = t->frames == TURN_FRAMES;
    if (*done) /* the encoder may be many frames behind */
        return errand_run(&v->document->errand, commit, t->movie, e);
    const sight seen = viewer_sight(v);
    v->figures.saved = frame_of(t, &v->state);
    t->part = (t->part + 1) % t->parts;
    if (t->part)
        return painter_prepare(t->painter, &seen, &v->figures.saved, t->parts, e);
    FV_TRY(plate_expose(&t->plate, t->painter, &seen, &v->figures.saved, e));
    v->figures.turn_percent = 100 * ++t->frames / (TURN_FRAMES + 1);
    return fv_movie_append(t->movie, t->plate.rgb, e);
}
