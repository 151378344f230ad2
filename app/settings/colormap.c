#include "settings/colormap.h"

#include "core/error.h"
#include "math/axis.h"
#include "settings/quantities.h"
#include "settings/settings.h"

#define MOST_STOPS 9

typedef enum blend { PLAIN, EVEN, TWO_WAY } blend;

typedef struct recipe {
    blend blend;
    int count;
    uint32_t stops[MOST_STOPS];
} recipe;

typedef struct triple {
    double at[3];
} triple;

#define COLORMAP(name, blend, ...)                                                                 \
    {blend, (int)FV_COUNT(((uint32_t[]){__VA_ARGS__})), {__VA_ARGS__}},
static const recipe recipes[] = {
#include "data/colormaps.inc"
};
#undef COLORMAP

const char *fv_colormap_names(void)
{
    return fv_option_find("colormap")->value;
}

/* Oklab, as Björn Ottosson defined it: linear sRGB to cone responses, a cube root, and a second
 * matrix. Blending the roots gives the same colours, so that matrix is not needed. */
static const double to_cones[3][3] = {{0.4122214708, 0.5363325363, 0.0514459929},
                                      {0.2119034982, 0.6806995451, 0.1073969566},
                                      {0.0883024619, 0.2817188376, 0.6299787005}};
static const double from_cones[3][3] = {{4.0767416621, -3.3077115913, 0.2309699292},
                                        {-1.2684380046, 2.6097574011, -0.3413193965},
                                        {-0.0041960863, -0.7034186147, 1.7076147010}};
static const double to_luminance[3] = {0.2126, 0.7152, 0.0722};

static double dot(const double row[3], triple t)
{
    return row[0] * t.at[0] + row[1] * t.at[1] + row[2] * t.at[2];
}

static triple roots_of(triple srgb)
{
    triple linear, roots;
    for (int i = 0; i < 3; i++) {
        const double v = srgb.at[i];
        linear.at[i] = v <= 0.04045 ? v / 12.92 : pow((v + 0.055) / 1.055, 2.4);
    }
    for (int i = 0; i < 3; i++)
        roots.at[i] = cbrt(dot(to_cones[i], linear));
    return roots;
}

static triple linear_of(triple roots)
{
    triple cones, linear;
    for (int i = 0; i < 3; i++)
        cones.at[i] = pow(roots.at[i], 3);
    for (int i = 0; i < 3; i++)
        linear.at[i] = dot(from_cones[i], cones);
    return linear;
}

static double encode(double linear)
{
    return linear <= 0.0031308 ? linear * 12.92 : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}

/* CIE L*, and the luminance that has it. */
static double lightness_of(triple roots)
{
    const double luminance = dot(to_luminance, linear_of(roots));
    return luminance > 0.008856 ? 116 * cbrt(luminance) - 16 : 903.3 * luminance;
}

static double luminance_for(double lightness)
{
    return lightness > 8 ? pow((lightness + 16) / 116, 3) : lightness / 903.3;
}

/* In the space that the recipe blends in. */
static triple stop_at(const recipe *r, int index)
{
    triple srgb;
    for (int i = 0; i < 3; i++)
        srgb.at[i] = (r->stops[index] >> (16 - 8 * i) & 0xff) / 255.0;
    return r->blend == PLAIN ? srgb : roots_of(srgb);
}

static double lightness_at(const recipe *r, double position)
{
    const int last = r->count - 1, from = r->blend == TWO_WAY ? last / 2 : 0;
    const int to = position < from ? 0 : last;
    return span_at((span){lightness_of(stop_at(r, from)), lightness_of(stop_at(r, to))},
                   span_fraction((span){from, to}, position));
}

static triple color_at(const recipe *r, double position)
{
    const int index = pixel_at(position, r->count - 1);
    const triple before = stop_at(r, index), after = stop_at(r, index + 1);
    triple mixed;
    for (int i = 0; i < 3; i++)
        mixed.at[i] = span_at((span){before.at[i], after.at[i]}, position - index);
    if (r->blend == PLAIN)
        return mixed;
    triple color = linear_of(mixed);
    const double gain = luminance_for(lightness_at(r, position)) / dot(to_luminance, color);
    for (int i = 0; i < 3; i++)
        color.at[i] = encode(gain * color.at[i]);
    return color;
}

void fv_colormap_fill(fv_colormap map, uint8_t rgb[FV_COLORMAP_SIZE][3])
{
    const recipe *r = &recipes[map];
    for (int level = 0; level < FV_COLORMAP_SIZE; level++) {
        const triple color = color_at(r, level * (r->count - 1) / (FV_COLORMAP_SIZE - 1.0));
        for (int i = 0; i < 3; i++)
            rgb[level][i] = (uint8_t)lround(255 * clamp(color.at[i], 0, 1));
    }
}

fv_colormap fv_colormap_for(fv_output output)
{
    return (fv_colormap)fv_choice_index(fv_colormap_names(), fv_quantity_of(output)->colormap);
}
