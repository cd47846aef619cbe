/* Rasterises dense point clouds (after Schütz, Kerbl and Wimmer, 2021). Each point is moved to the
 * centre of its cell in a grid of half pixels. The nearest in a cell then hides all the others, so
 * a point costs only its projection, and discs are drawn for cells instead. */
#pragma once

#include "base/buffer.h"
#include "render/draw.h"
#include "render/visibility.h"

/* Points that pass no test but that of depth. */
struct point_grid_desc {
    const struct draw *draw;
    struct quad_matrix to_clip;
    float radius; /* In pixels. */
};

/* Whether there are so many points, and so small, that most share a cell. */
bool point_grid_suits(const struct point_grid_desc *desc, const struct projection *projection);

/* `cells` is memory that the caller keeps from frame to frame. */
void point_grid_draw(struct buffer *cells, struct thread_pool *threads,
                     const struct point_grid_desc *desc, struct visibility *target);
