#version 330 core
// The 3D view: parallel rays through a box around the origin. Vectors are (depth, line, frame).

in vec2 place;

uniform sampler3D values;
uniform sampler2D colormap;
uniform vec3 right, down; // across the whole viewport
uniform vec3 forward;
uniform vec3 sides;
uniform vec3 first, in_sight; // the box in the texture
uniform vec2 range;           // black, and the distance to white
uniform bool two_way;         // the middle of the range is empty, and both ends are strong
uniform bool cyclic;          // an angle, of which no value is stronger than another
uniform bool maximum;
uniform int row;              // of the colour map
uniform float density; // of a white voxel, over a distance of 1
uniform float stride;
uniform vec3 background;

out vec4 result;

float empty_level()
{
    return cyclic ? -1.0 : two_way ? 0.5 : 0.0;
}

float level_at(vec3 point)
{
    float value = textureLod(values, first + (point / sides + 0.5) * in_sight, 0.0).r;
    return isnan(value) ? empty_level() : clamp((value - range.x) / range.y, 0.0, 1.0);
}

float strength_of(float level)
{
    if (cyclic)
        return level < 0.0 ? 0.0 : 0.7;
    return two_way ? abs(2.0 * level - 1.0) : level;
}

vec3 color_of(float level)
{
    return level < 0.0 ? vec3(0.0) : texelFetch(colormap, ivec2(level * 255.0 + 0.5, row), 0).rgb;
}

vec3 strongest(vec3 origin, float near, float far)
{
    float best = empty_level();
    for (float t = near; t < far; t += stride) {
        float level = level_at(origin + t * forward);
        if (strength_of(level) > strength_of(best))
            best = level;
    }
    return color_of(best);
}

// Front to back. What faces the light, where one step towards it is emptier, is brighter.
vec3 blended(vec3 origin, float near, float far)
{
    vec3 to_light = max(6.0 * stride, 0.01875) * normalize(vec3(-0.35, 0.0, 0.0) - normalize(right));
    vec3 sum = vec3(0.0);
    float clear = 1.0;
    for (float t = near; t < far && clear > 0.02; t += stride) {
        vec3 point = origin + t * forward;
        float level = level_at(point), strength = strength_of(level);
        if (strength < 0.05)
            continue;
        float alpha = 1.0 - exp(-density * stride * strength * strength * strength);
        float shade = 0.75 + 0.75 * (strength - strength_of(level_at(point + to_light)));
        sum += clear * alpha * shade * color_of(level);
        clear *= 1.0 - alpha;
    }
    return sum + clear * color_of(empty_level());
}

void main()
{
    vec3 origin = (place.x - 0.5) * right + (place.y - 0.5) * down;
    vec3 pace = 1.0 / (forward + vec3(equal(forward, vec3(0.0))) * 1e-9);
    vec3 enter = -origin * pace - abs(pace) * sides / 2.0, leave = enter + abs(pace) * sides;
    float near = max(enter.x, max(enter.y, enter.z)), far = min(leave.x, min(leave.y, leave.z));
    result = vec4(background, 1.0);
    if (near >= far)
        return;
    // Neighbouring rays start at different phases, which turns bands into fine grain.
    near += stride * fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403)));
    result.rgb = maximum ? strongest(origin, near, far) : blended(origin, near, far);
}
