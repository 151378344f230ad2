// A flat view. A pixel is the mean of the texels under it, weighted by area. They are brought into
// the range first, or the dark around a thin layer would drown it. Angles are averaged as directions.
// slice.c puts the version before this, and defines CYCLIC and UNDERLAID.

in vec2 place;

uniform sampler2D values, structure;
uniform sampler2D colormap;
uniform int row;         // of the colour map, over black structure; the next is over white
uniform bool transposed; // the textures' first side runs down the screen
uniform float period;    // after which the values come round again, if they are CYCLIC
uniform vec3 no_data;

// Of the values and of the structure.
uniform vec2 first[2]; // with the next two, in texels along the texture's sides
uniform vec2 in_sight[2];
uniform vec2 pixel[2];
uniform vec2 range[2]; // black, and the distance to white

out vec4 result;

const float TURN = 6.2831853;

float level_of(float value, int layer)
{
    return clamp((value - range[layer].x) / range[layer].y, 0.0, 1.0);
}

// The level, and the share of the pixel that has values.
vec2 gather(sampler2D texels, int layer, bool cyclic)
{
    vec2 middle = first[layer] + (transposed ? place.yx : place) * in_sight[layer];
    vec2 from = middle - pixel[layer] / 2.0, to = middle + pixel[layer] / 2.0;
    ivec2 start = max(ivec2(from), 0), end = min(ivec2(to) + 1, textureSize(texels, 0));
    float sum = 0.0, area = 0.0, unknown = 0.0;
    // In a window of a few pixels some are skipped, or one loop could outlast the GPU's watchdog.
    ivec2 stride = ivec2(pixel[layer] / 128.0) + 1;
    vec2 direction = vec2(1e-20, 0.0);
    for (int y = start.y; y < end.y; y += stride.y) {
        for (int x = start.x; x < end.x; x += stride.x) {
            float value = texelFetch(texels, ivec2(x, y), 0).r;
            vec2 overlap = min(to, vec2(x + 1, y + 1)) - max(from, vec2(x, y));
            float weight = overlap.x * overlap.y;
            if (isnan(value)) {
                unknown += weight;
                continue;
            }
            area += weight;
            sum += weight * level_of(value, layer);
            if (cyclic)
                direction += weight * vec2(cos(value * TURN / period), sin(value * TURN / period));
        }
    }
    if (area <= 0.0)
        return vec2(0.0);
    return vec2(cyclic ? level_of(atan(direction.y, direction.x) * period / TURN, layer) : sum / area,
                area / (area + unknown));
}

void main()
{
    vec2 seen = gather(values, 0, CYCLIC);
    int level = int(seen.x * 255.0 + 0.5);
    vec3 color = texelFetch(colormap, ivec2(level, row), 0).rgb;
    result = vec4(seen.y > 0.5 ? color : no_data, 1.0);
#if UNDERLAID
    vec2 under = gather(structure, 1, false);
    color = mix(color, texelFetch(colormap, ivec2(level, row + 1), 0).rgb, under.x);
    result.rgb = mix(under.y > 0.5 ? vec3(under.x) : no_data, color, seen.y);
#endif
}
