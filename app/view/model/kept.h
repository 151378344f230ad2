/* Settings that are kept for a comparison, and the frame on screen as they make it. */
#ifndef FV_VIEW_MODEL_KEPT_H
#define FV_VIEW_MODEL_KEPT_H

#include "view/model/scan.h"

/* Start from {0}. It outlasts a document, for another with the same frames. */
typedef struct kept_view {
    fv_settings *settings;
    double value[SETTING_COUNT];
    fv_recon *recon;
    fv_image_info image;
    scan scan;

    const char *obstacle; /* why they cannot be shown beside those in force, or NULL */
    picture picture;      /* the scan's, placed among the pixels of the settings in force */
    double cursor_value;
} kept_view;

fv_status kept_take(kept_view *k, document *d, fv_error *e); /* those in force */
void kept_release(kept_view *k);

fv_status kept_update(kept_view *k, document *d, pixel_buffer *pixels, const state *s, spot cursor,
                      fv_error *e);

#endif
