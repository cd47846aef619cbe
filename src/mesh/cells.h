/* Covers any surface with well-shaped triangles of about one size.
 *
 * Seeds are scattered over the surface, no two too close: on its vertices first, then along its
 * edges, so that corners and outlines survive, then within its faces. Wherever the Voronoi regions
 * of three seeds meet, those three make a cell: a restricted Delaunay triangulation. */
#pragma once

#include "base/parallel.h"
#include "mesh/mesh.h"
#include "mesh/seeds.h"

struct cell {
    struct surface_point corners[3];
    struct surface_point middle; /* Where the regions met. */
};

/* Appends struct cell in the order of their middles' triangles. `size` is in unit space. */
void cells_find(const struct mesh *mesh, double size, struct thread_pool *threads,
                struct buffer *cells);

/* Estimates how many cells cells_find would make. */
double cells_estimate(const struct mesh_info *info, double size);
