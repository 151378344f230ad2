#include "io/write/painter.h"

#include "math/axis.h"
#include "math/numeric.h"
#include "settings/colormap.h"
#include "settings/quantities.h"
#include "settings/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_CUT_OFF 0.05 /* of the values, without a notice */

enum { NO_VALUE = FV_COLORMAP_SIZE };

struct fv_painter {
    fv_image_info image;
    fv_settings *settings;
    fv_pixels pixels;
    uint8_t colors[NO_VALUE + 1][3];
    double cycle;       /* after which both the values and the colours repeat; else 0 */
    bool chooses_range; /* the user gave none */
    bool shows_lengths; /* of surfaces, whose range has no floor of noise */
    int64_t values, above, below;
    uint16_t *levels; /* of one row of an image */
    uint8_t *canvas;
};

/* With no map asked for, NaN is black. With one it has a colour that the map lacks. */
static void fill_colors(fv_painter *p)
{
    const bool asked = fv_settings_given(p->settings, "colormap");
    const fv_colormap map = asked ? fv_settings_int(p->settings, "colormap") : FV_COLORMAP_grey;
    const uint8_t blue[] = {48, 96, 176}, grey[] = {128, 128, 128};
    fv_colormap_fill(map, p->colors);
    if (asked)
        memcpy(p->colors[NO_VALUE], map <= FV_COLORMAP_inverted ? blue : grey, 3);
    if (map == FV_COLORMAP_wheel)
        p->cycle = fv_period_of(p->image.output);
}

/* The coarser axis is stretched, so that no value is lost. */
static fv_status find_true_size(fv_painter *p, const char *path, fv_error *e)
{
    const double across_um = p->image.line_step_um, down_um = p->image.depth_step_um;
    const char *down = fv_settings_given(p->settings, "enface") ? "--frame-step" : "--depth-step";
    if (!(across_um > 0 && down_um > 0))
        return fv_fail(e, FV_ERR_DATA,
                       "%s: --true-aspect needs the spacing, which is not known; give %s%s%s in "
                       "micrometres, or --no-true-aspect",
                       path, across_um > 0 ? "" : "--line-step",
                       across_um > 0 || down_um > 0 ? "" : " and ", down_um > 0 ? "" : down);
    const double pixel_um = fmin(across_um, down_um);
    const double width = round(p->image.lines * across_um / pixel_um);
    const double height = round(p->image.depth * down_um / pixel_um);
    if (width * height > FV_MAX_FRAME_SAMPLES)
        return fv_fail(e, FV_ERR_DATA,
                       "%s: at true aspect it would have %.0f x %.0f pixels, past the limit of %d; "
                       "check --line-step and %s, or crop it",
                       path, width, height, FV_MAX_FRAME_SAMPLES, down);
    p->pixels.width = (int)width;
    p->pixels.height = (int)height;
    return FV_OK;
}

static size_t row_bytes(const fv_painter *p)
{
    return (size_t)p->pixels.width * (size_t)p->pixels.channels;
}

static fv_status start(fv_painter *p, const char *path, fv_error *e)
{
    fill_colors(p);
    if (fv_settings_int(p->settings, "true-aspect"))
        FV_TRY(find_true_size(p, path, e));
    p->levels = calloc((size_t)p->image.lines, sizeof *p->levels);
    p->pixels.at = p->canvas = malloc(row_bytes(p) * (size_t)p->pixels.height);
    return p->levels && p->canvas ? FV_OK : fv_fail_memory(e);
}

fv_status fv_painter_create(const char *path, const fv_image_info *image, fv_settings *settings,
                            bool rgb, fv_painter **out, fv_error *e)
{
    fv_painter *p = *out = malloc(sizeof *p);
    if (!p)
        return fv_fail_memory(e);
    const int channels = rgb || fv_settings_given(settings, "colormap") ? 3 : 1;
    *p = (fv_painter){*image,
                      settings,
                      {NULL, image->lines, image->depth, channels},
                      .chooses_range = !fv_settings_given(settings, "range")};
    const fv_status status = start(p, path, e);
    if (status != FV_OK) {
        fv_painter_destroy(p);
        *out = NULL;
    }
    return status;
}

void fv_painter_destroy(fv_painter *p)
{
    if (!p)
        return;
    free(p->levels);
    free(p->canvas);
    free(p);
}

fv_pixels fv_painter_pixels(const fv_painter *p)
{
    return p->pixels;
}

/* ---- The range ---- */

static size_t value_count(const fv_painter *p)
{
    return p->image.bytes / sizeof(float);
}

fv_status fv_painter_span(fv_painter *p, const float *images, int64_t count, fv_error *e)
{
    p->shows_lengths = true;
    if (fv_settings_given(p->settings, "range"))
        return FV_OK;
    double range[2] = {INFINITY, -INFINITY};
    for (size_t i = 0; i < (size_t)count * value_count(p); i++) {
        range[0] = fmin(range[0], ceilf(images[i]) - 1);
        range[1] = fmax(range[1], ceilf(images[i]));
    }
    return range[0] < range[1] ? fv_settings_set_numbers(p->settings, "range", range, 2, e) : FV_OK;
}

static bool is_blank(const fv_painter *p, const float *image)
{
    const float nothing = fv_scale_is(p->image.output, FV_SCALE_DECIBELS) ? FV_FLOOR_DB : 0;
    for (size_t i = 0; i < value_count(p); i++)
        if (isfinite(image[i]) && image[i] != nothing)
            return false;
    return true;
}

/* The first image that shows anything sets the range for all, so that they can be compared. */
static fv_status find_range(const fv_painter *p, const float *image, span *out, fv_error *e)
{
    const bool settled = fv_settings_given(p->settings, "range");
    double range[2] = {-p->cycle / 2, p->cycle / 2};
    const size_t skipped = (size_t)fv_dc_rows(&p->image) * (size_t)p->image.lines;
    if (settled)
        memcpy(range, fv_settings_numbers(p->settings, "range").at, sizeof range);
    else if (p->cycle == 0)
        fv_auto_range(image + skipped, value_count(p) - skipped, p->image.output, range);
    *out = (span){range[0], range[1]};
    return settled || is_blank(p, image)
               ? FV_OK
               : fv_settings_set_numbers(p->settings, "range", range, 2, e);
}

/* A range that was typed for the signal, and then saved, seldom suits lengths. */
void fv_painter_remark(const fv_painter *p, const char *path)
{
    const bool has_floor = !p->shows_lengths && !fv_scale_is(p->image.output, FV_SCALE_SIGNED);
    const double share = (double)(p->above + (has_floor ? 0 : p->below)) / (double)p->values;
    if ((p->chooses_range || p->shows_lengths) && share > MOST_CUT_OFF)
        fv_notice(p->settings,
                  "%s: the range %s cuts off %.0f%% of the values; widen it with --range", path,
                  fv_settings_text(p->settings, "range"), 100 * share);
}

/* ---- Painting ---- */

static void find_levels(fv_painter *p, const float *row, span range)
{
    const double gain = 255 / span_length(range), middle = span_at(range, 0.5), cycle = p->cycle;
    int values = 0, above = 0, below = 0;
    for (int i = 0; i < p->image.lines; i++) {
        const double value = cycle > 0 ? middle + remainder(row[i] - middle, cycle) : row[i];
        const double level = (value - range.from) * gain + 0.5;
        p->levels[i] = isnan(level) ? NO_VALUE : (uint16_t)clamp(level, 0, 255);
        values += !isnan(level);
        above += level >= 256;
        below += level < 0;
    }
    p->values += values;
    p->above += above;
    p->below += below;
}

/* The one of `count` values that lies under the middle of a pixel. Values are never blended, which
 * would make up false ones where an angle wraps or beside a NaN. */
static int value_under(int pixel, int pixels, int count)
{
    return count == pixels ? pixel
                           : (int)((2 * (int64_t)pixel + 1) * count / (2 * (int64_t)pixels));
}

static void paint_row(const fv_painter *p, uint8_t *row)
{
    const int width = p->pixels.width, lines = p->image.lines;
    const bool grey = p->pixels.channels == 1;
    for (int x = 0; x < width; x++) {
        const uint8_t *color = p->colors[p->levels[value_under(x, width, lines)]];
        if (grey)
            row[x] = *color;
        else
            memcpy(row + 3 * (size_t)x, color, 3);
    }
}

fv_status fv_painter_paint(fv_painter *p, const float *image, fv_error *e)
{
    span range;
    FV_TRY(find_range(p, image, &range, e));
    for (int y = 0; y < p->pixels.height; y++) {
        const int depth = value_under(y, p->pixels.height, p->image.depth);
        find_levels(p, image + (size_t)depth * (size_t)p->image.lines, range);
        paint_row(p, p->canvas + (size_t)y * row_bytes(p));
    }
    return FV_OK;
}
