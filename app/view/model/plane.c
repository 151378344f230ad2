#include "view/model/plane.h"

#include <stdlib.h>

/* The device copies boxes, so a ruler is read as a chain of them, each around so many points. */
enum { LINK = 64, LINK_VALUES = LINK * LINK, MOST_LINKS = SCAN_SCRATCH_COUNT / LINK_VALUES };

static int value_index(const grid *g, axis a, int pixel)
{
    return (pixel - g->origin[a]) / g->factor[a];
}

static span values_under(const grid *g, const measure *m, axis a)
{
    const span pixels = measure_span(m, a);
    return (span){value_index(g, a, (int)pixels.from), value_index(g, a, (int)pixels.to - 1) + 1};
}

bool plane_holds(const plane *p, const measure *m)
{
    bool holds = true;
    for (int side = ACROSS; side <= DOWN; side++) {
        const axis a = pane_axis(m->ends[0].pane, side);
        holds = holds && measure_span(m, a).from >= p->grid->origin[a] &&
                values_under(p->grid, m, a).to <= p->grid->size[a];
    }
    return holds;
}

static fv_status queue_box(const plane *p, const measure *m, fv_boxes *b, float *out, fv_error *e)
{
    int most = SCAN_SCRATCH_COUNT;
    *b = p->boxes;
    for (int side = DOWN; side >= ACROSS; side--) {
        const axis a = pane_axis(m->ends[0].pane, side);
        most /= boxes_spread(b, a, values_under(p->grid, m, a), most);
    }
    fv_device *d = p->through->device;
    return d->ops->reduce(d, b, p->grid->values, out, e);
}

static fv_status wait_for(const plane *p, fv_error *e)
{
    return p->through->device->ops->wait(p->through->device, e);
}

fv_status plane_fetch_box(const plane *p, const measure *box, size_t *count, fv_error *e)
{
    fv_boxes b;
    FV_TRY(queue_box(p, box, &b, p->through->scratch, e));
    *count = fv_boxes_count(&b);
    return wait_for(p, e);
}

int ruler_points(const measure *ruler)
{
    int steps = 0;
    for (axis a = 0; a < AXIS_COUNT; a++)
        steps = larger(steps, abs(ruler->ends[1].at[a] - ruler->ends[0].at[a]));
    return steps + 1;
}

spot ruler_point(const measure *ruler, int index)
{
    const int steps = larger(ruler_points(ruler) - 1, 1);
    spot found = ruler->ends[0];
    for (axis a = 0; a < AXIS_COUNT; a++)
        found.at[a] +=
            (int)floor((double)(ruler->ends[1].at[a] - found.at[a]) * index / steps + 0.5);
    return found;
}

static int offset_in(const fv_boxes *b, const grid *g, spot where)
{
    int offset = 0;
    for (int a = AXIS_COUNT - 1; a >= 0; a--)
        if ((axis)a != pane_axis(where.pane, THROUGH))
            offset = offset * b->axis[a].count + value_index(g, a, where.at[a]) - b->axis[a].first;
    return offset;
}

static fv_status fetch_links(const plane *p, const measure *ruler, int first, int end,
                             float *values, fv_error *e)
{
    fv_boxes links[MOST_LINKS];
    float(*fetched)[LINK_VALUES] = (void *)p->through->scratch;
    for (int link = 0, i = first; i < end; link++, i += LINK) {
        const measure part = {
            {ruler_point(ruler, i), ruler_point(ruler, smaller(i + LINK, end) - 1)}};
        FV_TRY(queue_box(p, &part, &links[link], fetched[link], e));
    }
    FV_TRY(wait_for(p, e));
    for (int i = first; i < end; i++) {
        const int link = (i - first) / LINK;
        values[i] = fetched[link][offset_in(&links[link], p->grid, ruler_point(ruler, i))];
    }
    return FV_OK;
}

fv_status plane_fetch_ruler(const plane *p, const measure *ruler, float *values, fv_error *e)
{
    const int count = ruler_points(ruler), most = MOST_LINKS * LINK;
    for (int first = 0; first < count; first += most)
        FV_TRY(fetch_links(p, ruler, first, smaller(first + most, count), values, e));
    return FV_OK;
}
