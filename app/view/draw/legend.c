#include "view/draw/legend.h"

#include "settings/quantities.h"

#include <string.h>

#define DARKEST_SHADE 0.15 /* so that a value over black structure can still be told */

/* Of the way from 0 to the range's end, where flow begins to show and where it hides all. */
static const span fading = {0.15, 0.4};

static cover cover_of(fv_output output)
{
    const bool of_all_tissue =
        fv_is_polarisation(output) || output == FV_OUTPUT_ATTENUATION || output == FV_OUTPUT_PHASE;
    return of_all_tissue ? COVER_SHADED : COVER_FADING;
}

static void take_enface(legend *l, const sight *v, const state *s)
{
    static const char *const projections[] = {"mean", "max"};
    const int projection = (int)s->value[CONTROL_PROJECTION];
    const span own = state_enface_range(s);
    l->range = own.from < own.to ? own : l->range;
    if (projection < PROJECTION_SURFACE) {
        l->projection = v->image->output == FV_OUTPUT_AXIS ? "mid-slab" : projections[projection];
        return;
    }
    /* A length has neither two signs nor ends that meet. */
    if (l->colormap == FV_COLORMAP_flow || l->colormap == FV_COLORMAP_wheel)
        l->colormap = FV_COLORMAP_ocean;
    l->period = 0;
    l->quantity = projection == PROJECTION_SURFACE ? "Surface depth" : "Thickness";
    l->unit = fv_depth_unit(v->image->depth_step_um);
}

legend legend_of(const sight *v, const state *s, int view)
{
    const fv_output output = v->image->output;
    legend l = {state_range(s),
                fv_period_of(output),
                (fv_colormap)s->value[CONTROL_COLORMAP],
                underlay_picture(&v->figures->underlay, s, view) ? cover_of(output) : COVER_NONE,
                fv_quantity_of(output)->title,
                v->image->unit,
                ""};
    if (view == PANE_ENFACE)
        take_enface(&l, v, s);
    return l;
}

static void fill_rows(struct dye d, uint8_t rows[2][FV_COLORMAP_SIZE][3])
{
    fv_colormap_fill((fv_colormap)d.colormap, rows[0]);
    for (int level = 0; level < FV_COLORMAP_SIZE; level++) {
        const double strength = fabs((double)level - d.zero) / larger(d.zero, 255 - d.zero);
        const double hidden =
            d.cover == COVER_FADING ? clamp(span_fraction(fading, strength), 0, 1) : 1;
        for (int i = 0; i < 3; i++) {
            const double own = hidden * rows[0][level][i];
            rows[0][level][i] =
                (uint8_t)lround(d.cover == COVER_SHADED ? DARKEST_SHADE * own : own);
            rows[1][level][i] = (uint8_t)lround(own + (1 - hidden) * 255);
        }
    }
}

void palette_use(palette *p, const legend legends[VIEW_COUNT])
{
    const bool fresh = !p->texture;
    glActiveTexture(GL_TEXTURE1);
    gl_texture_bind(GL_TEXTURE_2D, &p->texture, GL_NEAREST);
    if (fresh)
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, FV_COLORMAP_SIZE, palette_row(VIEW_COUNT), 0,
                     GL_RGB, GL_UNSIGNED_BYTE, NULL);
    uint8_t rows[2][FV_COLORMAP_SIZE][3];
    const struct dye *filled = NULL;
    for (int view = 0; view < VIEW_COUNT; view++) {
        const legend *l = &legends[view];
        const double zero = l->cover == COVER_FADING ? span_fraction(l->range, 0) : 0;
        const struct dye wanted = {l->colormap, l->cover, (int)lround(255 * clamp(zero, 0, 1))};
        if (!fresh && memcmp(&wanted, &p->dyes[view], sizeof wanted) == 0)
            continue;
        if (!filled || memcmp(&wanted, filled, sizeof wanted) != 0)
            fill_rows(wanted, rows);
        p->dyes[view] = wanted;
        filled = &p->dyes[view];
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, palette_row(view), FV_COLORMAP_SIZE, 2, GL_RGB,
                        GL_UNSIGNED_BYTE, rows);
    }
    glActiveTexture(GL_TEXTURE0);
}
