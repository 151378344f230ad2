/* The retina's arteries and veins, seen from the front. Lengths are in millimetres. */
#ifndef FV_PHANTOM_VESSELS_H
#define FV_PHANTOM_VESSELS_H

#include "fringeview.h"

#define FV_FIELD_MM 6.0
#define FV_FOVEA_X 2.3
#define FV_FOVEA_Y 3.0
#define FV_DISC_X 5.15
#define FV_DISC_Y 2.8

/* A point of a tree, and with its parent a short straight piece of vessel. */
typedef struct fv_twig {
    double x, y, radius;
    double path; /* along the tree from its root */
    int parent;  /* an earlier twig; the root is its own parent */
} fv_twig;

typedef struct fv_tree {
    int count;
    fv_twig twigs[2048];
} fv_tree;

/* Where one line meets a tree. */
typedef struct fv_crossing {
    double radius; /* of the vessel */
    double chord;  /* half of the line's way through it; 0 if it meets none */
} fv_crossing;

void fv_tree_grow(fv_tree *tree, bool veins);

/* For each of `lines` lines across the field at `y`. */
void fv_tree_cross(const fv_tree *tree, double y, int lines, fv_crossing *out);

#endif
