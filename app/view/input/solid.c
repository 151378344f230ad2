#include "view/input/solid.h"

#define RADIANS_PER_DEGREE 0.017453292519943295
#define FLAT_DEPTH 0.62 /* the box's depth when its aspect is not the true one */
#define THINNEST 0.01
#define A_HAIR 1e-3
#define LEAST_SHORTENING 0.25

static void shape(solid *b, const state *s)
{
    const double *step = s->extent.step_um;
    const bool known = step[0] > 0 && step[1] > 0 && step[2] > 0;
    double sides[AXIS_COUNT] = {FLAT_DEPTH, 1, 1};
    for (axis a = 0; a < AXIS_COUNT && s->true_aspect; a++)
        sides[a] = span_length(s->zoom[a]) * (known ? step[a] : 1);
    for (axis a = 0; a < AXIS_COUNT; a++)
        b->sides[a] = fmax(sides[a] / fmax(sides[0], fmax(sides[1], sides[2])), THINNEST);
}

/* Where it may turn, the room holds it at any turn, so that it does not pulse. */
solid solid_of(const state *s)
{
    const double turn = s->camera.turn * RADIANS_PER_DEGREE;
    const double tilt = s->camera.tilt * RADIANS_PER_DEGREE;
    solid b = {.along = {{0, cos(turn), sin(turn)},
                         {cos(tilt), -sin(turn) * sin(tilt), cos(turn) * sin(tilt)},
                         {sin(tilt), sin(turn) * cos(tilt), -cos(turn) * cos(tilt)}}};
    shape(&b, s);
    const sheet *alone = &s->figures.sheet;
    if (alone->in_use && !alone->turns) {
        for (int side = ACROSS; side <= DOWN; side++)
            for (axis a = 0; a < AXIS_COUNT; a++)
                b.room[side] += fabs(b.along[side][a]) * b.sides[a];
        return b;
    }
    const double wide = hypot(b.sides[AXIS_LINE], b.sides[AXIS_FRAME]);
    const double spare = alone->in_use ? 1 : 1.03;
    b.room[ACROSS] = spare * wide;
    b.room[DOWN] = spare * (wide * fabs(sin(tilt)) + b.sides[AXIS_DEPTH] * cos(tilt));
    return b;
}

bool solid_outer_edge(const solid *b, axis a, double middle[2], double outwards[2])
{
    const double length = solid_shortening(b, a);
    if (length < LEAST_SHORTENING)
        return false;
    const double x = -b->along[DOWN][a] / length, y = b->along[ACROSS][a] / length;
    const double way = (fabs(y) > A_HAIR ? y > 0 : x < 0) ? 1 : -1;
    outwards[ACROSS] = way * x;
    outwards[DOWN] = way * y;
    /* Of two edges in one line, the depth takes the lower and the others the upper. */
    const double leaning = outwards[DOWN] + (a == AXIS_DEPTH ? A_HAIR : -A_HAIR);
    middle[ACROSS] = middle[DOWN] = 0;
    for (axis other = (a + 1) % AXIS_COUNT; other != a; other = (other + 1) % AXIS_COUNT) {
        const double out =
            b->along[ACROSS][other] * outwards[ACROSS] + b->along[DOWN][other] * leaning;
        for (int side = ACROSS; side <= DOWN; side++)
            middle[side] += copysign(0.5, out) * b->along[side][other] * b->sides[other];
    }
    return true;
}
