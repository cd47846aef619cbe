/* The triangles that an effect runs on, each with three vertices of its own. */
#pragma once

#include "mesh/cells.h"

/* Arrays have one element for each corner, and mean what they do in struct mesh. */
struct pieces {
    size_t corner_count;
    float (*positions)[3], (*normals)[3];
    uint16_t (*colors)[4];
    float (*uvs)[4];
    uint32_t *ranks;            /* The index `i` of the corner's triangle. */
    float *folds;               /* NULL until pieces_measure_folds. */
    float (*rest_positions)[3]; /* NULL unless the pieces are posed. */

    uint32_t *parts;    /* One for each piece; NULL when the mesh has none. */
    struct cell *cells; /* Where each piece lies on the mesh; NULL for its own triangles. */

    size_t batch_count; /* Triangles only. Their indices count corners. */
    struct mesh_batch *batches;
};

/* Takes the mesh's own triangles when `cell_size` is 0. Otherwise makes cells, whose attributes are
 * interpolated from the surface under them, and whose ranks count from `first_rank`. */
void pieces_init(struct pieces *pieces, const struct mesh *mesh, double cell_size,
                 uint32_t first_rank, struct thread_pool *threads);
void pieces_finish(struct pieces *pieces);

/* Copies pieces of the mesh `rest` to where `posed`, the same mesh in another pose, has taken their
 * points of its surface. */
void pieces_init_posed(struct pieces *moved, const struct pieces *pieces, const struct mesh *rest,
                       const struct mesh *posed);

/* The size of their arrays, at most. */
size_t pieces_bytes(const struct pieces *pieces);

/* Gives each corner the angle, in radians, between the two faces on the edge from it to the next
 * corner. An edge with no face on its other side gets OPEN_EDGE. */
void pieces_measure_folds(struct pieces *pieces);
#define OPEN_EDGE 4.0f
