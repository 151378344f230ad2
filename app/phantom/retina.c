/* Depths and thicknesses are optical paths in micrometres. The layers follow a healthy human
 * macula in their order and rough proportions, and are no anatomical reference. */
#include "phantom/retina.h"

#include "core/error.h"
#include "fringeview.h"

#include <math.h>
#include <string.h>

typedef struct layer {
    double thickness;
    double power, fade; /* at its top; and what is left of that at its bottom */
} layer;

/* How much of each feature there is at a point, from 0 to 1. */
typedef struct site {
    double x, y;
    double pit, rim; /* of the fovea */
    double disc, cup;
    double fibres; /* the nerve fibres, which gather towards the disc */
} site;

static double bell(double distance, double width)
{
    return exp(-distance * distance / (width * width));
}

static double step_up(double value, double from, double to)
{
    const double t = fmin(1, fmax(0, (value - from) / (to - from)));
    return t * t * (3 - 2 * t);
}

/* Smooth and without a visible period, from about -1 to 1. */
static double ripple(double x, double y)
{
    return (sin(x + 1.7 * sin(0.63 * y + 1)) + sin(0.81 * y + 1.9 * sin(0.57 * x + 2)) +
            sin(0.67 * (x + y) + 1.3 * sin(0.49 * (x - y)))) /
           2;
}

static site site_at(double x, double y)
{
    const double fovea = hypot(x - FV_FOVEA_X, y - FV_FOVEA_Y);
    const double disc = hypot(x - FV_DISC_X, 0.9 * (y - FV_DISC_Y));
    return (site){.x = x,
                  .y = y,
                  .pit = bell(fovea, 0.48),
                  .rim = bell(fovea - 0.95, 0.75),
                  .disc = 1 - step_up(disc, 0.48, 0.58),
                  .cup = bell(disc, 0.33),
                  .fibres = (1 - bell(fovea, 1.5)) * (0.25 + 0.75 * bell(disc, 1.9))};
}

/* Adds a layer from `top` on, scaled by `share`. A depth at its edge gets the part it covers. */
static void paint(const fv_column *c, double top, layer l, double share, fv_phantom_label label)
{
    const double per_um = c->depth / FV_RANGE_UM;
    const double from = top * per_um + 0.5, to = from + l.thickness * per_um;
    if (share <= 0 || to <= from)
        return;
    const double decay = l.fade == 1 ? 1 : pow(l.fade, 1 / fmax(1, to - from));
    double power = l.power * share;
    for (int z = from > 0 ? (int)from : 0; z < to && z < c->depth; z++) {
        const double start = z > from ? z : from, end = z + 1 < to ? z + 1 : to;
        c->power[z] += (float)(power * (end - start));
        if (share >= 0.5 && z + 0.5 >= from && z + 0.5 < to && power > 1e-3)
            c->labels[z] = (uint8_t)label;
        power *= decay;
    }
}

/* Bundles run along the arcs that lead from the disc around the fovea. */
static double fibre_power(const site *s)
{
    const double arc = atan2(s->y - FV_DISC_Y, FV_DISC_X - s->x) -
                       0.55 * atan2(s->y - FV_FOVEA_Y, fabs(s->x - FV_FOVEA_X) + 1.2);
    return 0.42 * (1 + 0.3 * ripple(47 * arc, 2 * s->x));
}

/* The choroid is a sponge of wide, dark vessels. They are still, as is all but the two trees. */
static void paint_choroid(const fv_column *c, const site *s, double top, double share)
{
    enum { SLICES = 10 };
    const double thickness = 150 + 40 * s->rim + 15 * ripple(2 * s->x, 2 * s->y);
    double power = 0.25;
    for (int i = 0; i < SLICES; i++) {
        const double wall = ripple(17 * s->x + 0.55 * i + 3 * s->y, 9 * s->y + 1.1 * i);
        const double open = i ? step_up(wall, -0.1, 0.5) : 0;
        paint(c, top + i * thickness / SLICES,
              (layer){thickness / SLICES, power * (1 - 0.9 * open), 0.8}, share, FV_PHANTOM_TISSUE);
        power *= 0.8;
    }
    paint(c, top + thickness, (layer){170, power, 0.002}, share, FV_PHANTOM_TISSUE);
}

/* Paints all but the vessels, and gives the depth of the surface. */
static double paint_tissue(const fv_column *c, const site *s)
{
    const double inner = (1 - s->pit) * (0.8 + 0.45 * s->rim);
    const layer layers[] = {
        {6 + 85 * s->fibres, fibre_power(s), 0.7}, /* nerve fibres */
        {44 * inner * inner, 0.022, 1},            /* ganglion cells */
        {46 * inner, 0.1, 1},                      /* inner plexiform */
        {40 * inner, 0.011, 1},                    /* inner nuclear */
        {26 * inner, 0.09, 1},                     /* outer plexiform */
        {76 + 55 * s->pit, 0.004, 1},              /* outer nuclear */
        {5, 0.08, 1},                              /* limiting membrane */
        {20, 0.005, 1},                            /* inner segments */
        {9, 0.6, 1},                               /* ellipsoid zone */
        {20 + 14 * s->pit, 0.02, 1},               /* outer segments */
    };
    const double dx = s->x - 2.7, dy = s->y - 3, retina = 1 - s->disc;
    const double pigment = 600 - 11 * dx * dx - 5 * dy * dy + 7 * ripple(1.3 * s->x, 1.3 * s->y);
    double surface = pigment;
    for (size_t i = 0; i < FV_COUNT(layers); i++)
        surface -= layers[i].thickness;
    double top = surface;
    for (size_t i = 0; i < FV_COUNT(layers); top += layers[i++].thickness)
        paint(c, top, layers[i], retina, FV_PHANTOM_TISSUE);
    paint(c, pigment, (layer){FV_PHANTOM_PIGMENT_UM, 1, 1}, retina, FV_PHANTOM_PIGMENT);
    paint_choroid(c, s, pigment + FV_PHANTOM_PIGMENT_UM, retina);
    surface += 330 * fmax(0, s->cup - 0.1);
    paint(c, surface, (layer){520, 0.4, 0.001}, s->disc, FV_PHANTOM_TISSUE);
    return surface;
}

/* Blood is bright, and casts a shadow. */
static void paint_vessel(const fv_column *c, double top, fv_crossing v, fv_phantom_label label)
{
    const double per_um = c->depth / FV_RANGE_UM, um_per_mm = 620;
    const double centre = top + v.radius * um_per_mm, half = v.chord * um_per_mm;
    const int from = (int)ceil((centre - half) * per_um), to = (int)ceil((centre + half) * per_um);
    const float shadow = (float)exp(-half / 17);
    for (int z = from; z < to; z++) {
        c->power[z] = 0.5F - 0.3F * (float)(z - from) / (float)(to - from);
        c->labels[z] = (uint8_t)label;
    }
    for (int z = to; z < c->depth; z++)
        if (c->labels[z] < FV_PHANTOM_ARTERY)
            c->power[z] *= shadow;
}

void fv_retina_column(double x, double y, const fv_crossing vessels[2], const fv_column *out)
{
    memset(out->power, 0, (size_t)out->depth * sizeof *out->power);
    memset(out->labels, FV_PHANTOM_CLEAR, (size_t)out->depth);
    const site s = site_at(x, y);
    const double surface = paint_tissue(out, &s);
    if (vessels[1].chord > 0)
        paint_vessel(out, surface + 22 + 20 * s.fibres, vessels[1], FV_PHANTOM_VEIN);
    if (vessels[0].chord > 0)
        paint_vessel(out, surface + 8 + 20 * s.fibres, vessels[0], FV_PHANTOM_ARTERY);
}
