#version 330 core
// The kinds are those of shape_kind in canvas.c.

in vec2 position;
flat in vec4 shape;
flat in vec2 style; // kind; radius, or the row of the colour map
flat in vec4 color;

uniform sampler2D atlas;
uniform sampler2D colormap;

out vec4 result;

// How far along the segment from shape.xy to shape.zw this pixel lies, from 0 to 1.
float along()
{
    vec2 run = shape.zw - shape.xy;
    return clamp(dot(position - shape.xy, run) / max(dot(run, run), 1e-6), 0.0, 1.0);
}

void main()
{
    int kind = int(style.x);
    float cover = 1.0;
    result = color;
    if (kind == 0) { // a box with round corners
        vec2 core = clamp(position, shape.xy + style.y, shape.zw - style.y);
        cover = style.y + 0.5 - distance(position, core) + float(style.y == 0.0);
    } else if (kind == 1) { // a line with round ends
        cover = style.y + 0.5 - distance(position, mix(shape.xy, shape.zw, along()));
    } else if (kind == 2) { // the colour map along a segment
        int level = int(along() * 255.0 + 0.5);
        result.rgb = mix(texelFetch(colormap, ivec2(level, floor(style.y)), 0).rgb,
                         texelFetch(colormap, ivec2(level, ceil(style.y)), 0).rgb, fract(style.y));
    } else { // a glyph at shape.xy, upright or turned left, from shape.zw in the atlas
        vec2 inside = position - shape.xy;
        cover = texelFetch(atlas, ivec2(shape.zw + (kind == 3 ? inside : vec2(-inside.y, inside.x))),
                           0).r;
    }
    result.a *= clamp(cover, 0.0, 1.0);
}
