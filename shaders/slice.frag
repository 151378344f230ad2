#version 330 core
// A flat view. A pixel is the mean of the texels under it, weighted by area. They are brought into
// the range first, or the dark around a thin layer would drown it.

in vec2 place;

uniform sampler2D values;
uniform sampler2D colormap;
uniform bool transposed; // the texture's first side runs down the screen
uniform vec2 first;      // with the next, in texels along the texture's sides
uniform vec2 in_sight;
uniform vec2 pixel;
uniform vec2 range; // black, and the distance to white
uniform vec3 no_data;

out vec4 result;

void main()
{
    vec2 middle = first + (transposed ? place.yx : place) * in_sight;
    vec2 from = middle - pixel / 2.0, to = middle + pixel / 2.0;
    ivec2 start = max(ivec2(from), 0), end = min(ivec2(to) + 1, textureSize(values, 0));
    float sum = 0.0, area = 0.0, unknown = 0.0;
    // In a window of a few pixels some are skipped, or one loop could outlast the GPU's watchdog.
    ivec2 stride = ivec2(pixel / 128.0) + 1;
    for (int y = start.y; y < end.y; y += stride.y) {
        for (int x = start.x; x < end.x; x += stride.x) {
            float value = texelFetch(values, ivec2(x, y), 0).r;
            vec2 overlap = min(to, vec2(x + 1, y + 1)) - max(from, vec2(x, y));
            if (isnan(value)) {
                unknown += overlap.x * overlap.y;
            } else {
                sum += overlap.x * overlap.y * clamp((value - range.x) / range.y, 0.0, 1.0);
                area += overlap.x * overlap.y;
            }
        }
    }
    bool known = area > unknown;
    result = vec4(known ? texelFetch(colormap, ivec2(sum / area * 255.0 + 0.5, 0), 0).rgb : no_data,
                  1.0);
}
