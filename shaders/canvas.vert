#version 330 core
// One instance for each shape. Positions are in pixels from the top left corner.

layout(location = 0) in vec4 bounds; // left, top, right, bottom
layout(location = 1) in vec4 shape_in;
layout(location = 2) in vec2 style_in;
layout(location = 3) in vec4 color_in;

uniform vec2 screen;

out vec2 position;
flat out vec4 shape;
flat out vec2 style;
flat out vec4 color;

void main()
{
    position = mix(bounds.xy, bounds.zw, vec2(gl_VertexID & 1, gl_VertexID >> 1));
    shape = shape_in;
    style = style_in;
    color = color_in;
    gl_Position = vec4((position / screen * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
