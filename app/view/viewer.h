/* The viewer: events change its state, an update computes what the state asks for, and drawing
 * shows it. A window and a headless run go through the same calls. */
#ifndef FV_VIEW_VIEWER_H
#define FV_VIEW_VIEWER_H

#include "core/platform.h"
#include "view/draw/painter.h"
#include "view/history.h"
#include "view/stage.h"

/* Everything in it is borrowed until viewer_destroy. */
typedef struct viewer_params {
    fv_recording *recording;
    fv_live *live;            /* or NULL */
    const char *const *paths; /* of the recording; none for the phantom */
    size_t path_count;
    const fv_settings *flags; /* that dropped files are opened with */
    mailbox *mailbox;
    bool headless;
    int width, height;
    interop interop;
    size_t cache_bytes, volume_bytes; /* 0 for what suits the machine */
    desk_params desk;
} viewer_params;

struct viewer {
    viewer_params params;
    state state;
    stage stage;
    painter *painter;
    fv_recording *dropped; /* the document's recording, if it is ours to destroy */
    char **dropped_paths;  /* that it came from, if not those of params; they end with NULL */
    char **waiting_drop;   /* the same, of a drop that came while the engine was at work */
    document *document;

    scan scan;
    spectra spectra;
    timeline timeline;
    volume volume;
    spot cursor;
    double cursor_value;
    peak peak;
    span automatic_range;  /* the last that was chosen from the data */
    bool range_from_blank; /* from a frame with one value throughout, which tells nothing */
    fv_live_counts counts;

    history history;
    kept_view kept;
    measuring measuring;
    figures figures;
    desk desk;

    bool stale;   /* the screen is behind */
    bool busy;    /* more will be computed with no further event */
    double due_s; /* when the next update has work, unless the mailbox rings before */
    double next_frame_s, traced_s, drawn_s, first_picture_s;
    int64_t notices_seen, draws;
    int shown_width, shown_height; /* the last size that was not 0 */
    char title[512];
};

fv_status viewer_create(const viewer_params *params, viewer **out, fv_error *e);
void viewer_destroy(viewer *v);

void viewer_handle(void *user, const event *happened); /* an event_fn */

/* Computes what the state asks for, or a short part of it. A failure is one that the viewer cannot
 * go on from; the others become notices. */
fv_status viewer_update(viewer *v, fv_error *e);

fv_status viewer_draw(viewer *v, fv_error *e); /* if the screen is behind */

/* The settings in force, with the display's. The caller destroys them. */
fv_status viewer_settings(const viewer *v, fv_settings **out, fv_error *e);
fv_status viewer_save_settings(viewer *v, const char *path, fv_error *e);

/* The frame's number for the user: with live input, counted from the start of the input. */
int64_t viewer_frame(const viewer *v);

/* ---- For the viewer's own files ---- */

sight viewer_sight(const viewer *v);

#define TEXT_REFRESH_S 0.1 /* for plots and counts while frames stream by */

static inline void viewer_due_at(viewer *v, double time_s)
{
    v->due_s = fmin(v->due_s, time_s);
}

/* Shows a notice in a box, until the next key or click. */
void viewer_announce(viewer *v, tone kind, const char *message);

/* Opens what was dropped on the window: a recording, or settings for the one that is open. While
 * the engine is at work, that waits for viewer_open_waiting. */
void viewer_drop(viewer *v, const char *const *paths, size_t count);
void viewer_open_waiting(viewer *v);

/* With these settings and no others, since a key of the layout changes the frames. */
fv_status viewer_reopen(viewer *v, const fv_settings *settings, fv_error *e);

bool viewer_tend(void *user); /* for an errand; takes the viewer */

/* For a `document` that the viewer takes over. With `same_recording`, the view stays as it is. */
void viewer_show_document(viewer *v, document *d, bool same_recording);
void viewer_take_display_settings(viewer *v, bool same_recording);

/* Has the panel and the extent follow the document's settings. */
void viewer_follow_document(viewer *v);

/* Has the range chosen afresh, unless the user has set it since the last time. */
void viewer_renew_range(viewer *v);

/* Parts of an update. What fails in them becomes a notice. */
void viewer_adjust(viewer *v); /* puts the panel's values in force, and REQUEST_BACKGROUND */
void viewer_advance(viewer *v, double now);
void viewer_travel(viewer *v); /* undoes and redoes as the state asks */
void viewer_record(viewer *v); /* makes what has changed a step of the history */
fv_status viewer_compare(viewer *v, fv_error *e);
void viewer_end_comparison(viewer *v);
void viewer_save_requested(viewer *v);

/* NAME-001.ENDING in the working folder, or the first such name that is free. */
fv_status viewer_free_name(const viewer *v, const char *ending, char path[FV_PATH_MAX],
                           fv_error *e);

/* Saves under that name, and says how it went. */
typedef fv_status save_fn(viewer *v, const char *path, fv_error *e);
void viewer_save_numbered(viewer *v, const char *ending, save_fn *save, const char *remark);

#endif
