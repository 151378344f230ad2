#include "view/compute/compute.h"

size_t grid_bytes(const grid *g)
{
    return sizeof(float) * (size_t)g->size[0] * (size_t)g->size[1] * (size_t)g->size[2];
}

fv_boxes grid_boxes(const grid *g)
{
    fv_boxes b = {0};
    for (axis a = 0; a < AXIS_COUNT; a++) {
        b.axis[a].extent = a == AXIS_FRAME ? g->frames_filled : g->size[a];
        boxes_cover(&b, a, 0, g->size[a], 1);
    }
    return b;
}

void boxes_cover(fv_boxes *b, axis a, int from, int to, int size)
{
    b->axis[a] = (fv_box_axis){b->axis[a].extent, from, size, size, divide_up(to - from, size)};
}

void boxes_gather(fv_boxes *b, const grid *g, axis a, int from, int to)
{
    const int first = from / g->factor[a], end = divide_up(to, g->factor[a]);
    boxes_cover(b, a, first, end, end - first);
}

int boxes_spread(fv_boxes *b, axis a, span part, int most)
{
    boxes_cover(b, a, (int)part.from, (int)part.to, divide_up((int)span_length(part), most));
    b->axis[a].size = 1;
    return b->axis[a].count;
}
