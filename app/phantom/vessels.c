/* Trunks arch from the optic disc around the fovea, and branches grow from them to points that are
 * spread evenly over the field. */
#include "phantom/vessels.h"

#include "core/error.h"
#include "phantom/random.h"

#include <math.h>
#include <string.h>

#define STEP_MM 0.06
#define TIP_RADIUS_MM 0.021
#define AVASCULAR_MM 0.5 /* around the fovea */
enum { BRANCHES = 150 };

typedef struct point {
    double x, y;
} point;

/* From p to the straight piece between a and b. */
static double distance_squared(point p, point a, point b)
{
    const double dx = b.x - a.x, dy = b.y - a.y, px = p.x - a.x, py = p.y - a.y;
    const double t = fmin(1, fmax(0, (px * dx + py * dy) / (dx * dx + dy * dy)));
    return (px - t * dx) * (px - t * dx) + (py - t * dy) * (py - t * dy);
}

static point place_of(const fv_twig *twig)
{
    return (point){twig->x, twig->y};
}

/* Grows a winding cubic Bezier curve from the twig `from`. */
static void add_branch(fv_tree *tree, int from, const point to[3], uint64_t *random)
{
    const point start = place_of(&tree->twigs[from]);
    const double length = hypot(to[2].x - start.x, to[2].y - start.y);
    const double phase[2] = {3 * fv_random_signed(random), 3 * fv_random_signed(random)};
    const int steps = 2 + (int)(length / STEP_MM);
    for (int i = 1; i <= steps && tree->count < (int)FV_COUNT(tree->twigs); i++) {
        const double t = (double)i / steps, s = 1 - t, way = t * length;
        const double w[4] = {s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t};
        const double wind = 0.035 * fmin(1, 4 * way);
        const fv_twig *parent = &tree->twigs[from];
        fv_twig twig = {.x = w[0] * start.x + w[1] * to[0].x + w[2] * to[1].x + w[3] * to[2].x +
                             wind * sin(6.1 * way + phase[0]),
                        .y = w[0] * start.y + w[1] * to[0].y + w[2] * to[1].y + w[3] * to[2].y +
                             wind * sin(7.9 * way + phase[1]),
                        .parent = from};
        twig.path = parent->path + hypot(twig.x - parent->x, twig.y - parent->y);
        from = tree->count++;
        tree->twigs[from] = twig;
    }
}

static void add_trunks(fv_tree *tree, bool veins, uint64_t *random)
{
    const double wide = veins ? 1.14 : 0.9, x = FV_DISC_X, y = FV_DISC_Y;
    for (int side = -1; side <= 1; side += 2) {
        const double reach = side * wide;
        const point arcade[3] = {{x - 0.3 / wide, y + 2.3 * reach},
                                 {2.4, FV_FOVEA_Y + 2.9 * reach},
                                 {-0.2, FV_FOVEA_Y + 1.5 * reach}};
        const point nasal[3] = {
            {x + 0.1, y + 0.8 * reach}, {x + 0.4, y + 1.4 * reach}, {6.2, y + 2.1 * reach * wide}};
        add_branch(tree, 0, arcade, random);
        add_branch(tree, 0, nasal, random);
    }
}

/* Counting part of the way from the root makes branches leave forwards, at a sharp angle. */
static int best_fork(const fv_tree *tree, point to)
{
    const point fovea = {FV_FOVEA_X, FV_FOVEA_Y};
    int best = 0;
    double least = INFINITY;
    for (int i = 0; i < tree->count; i++) {
        const fv_twig *t = &tree->twigs[i];
        const double dx = to.x - t->x, dy = to.y - t->y;
        const double cost = sqrt(dx * dx + dy * dy) + 0.22 * t->path;
        if (cost < least &&
            distance_squared(fovea, place_of(t), to) > AVASCULAR_MM * AVASCULAR_MM) {
            least = cost;
            best = i;
        }
    }
    return best;
}

static void reach_for(fv_tree *tree, point to, uint64_t *random)
{
    const int from = best_fork(tree, to);
    const fv_twig *fork = &tree->twigs[from], *before = &tree->twigs[fork->parent];
    const point way = {to.x - fork->x, to.y - fork->y};
    const double length = hypot(way.x, way.y), ahead = 0.15 * length / STEP_MM;
    const point curve[3] = {{fork->x + 0.2 * way.x + ahead * (fork->x - before->x),
                             fork->y + 0.2 * way.y + ahead * (fork->y - before->y)},
                            {to.x - 0.3 * way.x, to.y - 0.3 * way.y},
                            to};
    if (length > 0.25)
        add_branch(tree, from, curve, random);
}

/* Murray's law: the cube of a radius is the sum of its branches' cubes. */
static void set_radii(fv_tree *tree, double tip_mm)
{
    double tips[FV_COUNT(tree->twigs)] = {0};
    for (int i = tree->count - 1; i > 0; i--) {
        tips[i] = fmax(tips[i], 1);
        tips[tree->twigs[i].parent] += tips[i];
        tree->twigs[i].radius = tip_mm * cbrt(tips[i]);
    }
}

void fv_tree_grow(fv_tree *tree, bool veins)
{
    uint64_t random = veins;
    tree->count = 1;
    tree->twigs[0] = (fv_twig){.x = FV_DISC_X + (veins ? -0.05 : 0.1), .y = FV_DISC_Y};
    add_trunks(tree, veins, &random);
    for (int i = 0; i < BRANCHES; i++) {
        /* Steps by powers of the plastic number fill a square evenly, however many are taken. */
        const double n = i + (veins ? 500 : 0), span = FV_FIELD_MM + 0.6;
        const point to = {fmod(0.7548776662 * n, 1) * span - 0.3,
                          fmod(0.5698402910 * n, 1) * span - 0.3};
        if (hypot(to.x - FV_FOVEA_X, to.y - FV_FOVEA_Y) > AVASCULAR_MM)
            reach_for(tree, to, &random);
    }
    set_radii(tree, TIP_RADIUS_MM * (veins ? 1.15 : 1));
}

void fv_tree_cross(const fv_tree *tree, double y, int lines, fv_crossing *out)
{
    const double step = FV_FIELD_MM / lines;
    memset(out, 0, (size_t)lines * sizeof *out);
    for (int i = 1; i < tree->count; i++) {
        const fv_twig *a = &tree->twigs[i], *b = &tree->twigs[a->parent];
        const double r = a->radius;
        if (y < fmin(a->y, b->y) - r || y > fmax(a->y, b->y) + r)
            continue;
        const int first = (int)fmax(0, (fmin(a->x, b->x) - r) / step);
        const int last = (int)fmin(lines - 1, (fmax(a->x, b->x) + r) / step);
        for (int line = first; line <= last; line++) {
            const double inside =
                r * r - distance_squared((point){(line + 0.5) * step, y}, place_of(a), place_of(b));
            if (inside > out[line].chord * out[line].chord)
                out[line] = (fv_crossing){r, sqrt(inside)};
        }
    }
}
