/* The triangles that an effect runs on, each with three vertices of its own. */
#pragma once

#include "mesh/mesh.h"

/* Arrays have one element for each corner, and mean what they do in struct mesh. */
struct pieces {
    size_t corner_count;
    float (*positions)[3], (*normals)[3];
    uint16_t (*colors)[4];
    float (*uvs)[4];
    uint32_t *ranks; /* The index `i` of the corner's triangle. */
    float *folds;    /* NULL until pieces_measure_folds. */

    size_t batch_count; /* Triangles only. Their indices count corners. */
    struct mesh_batch *batches;
};

/* Takes the mesh's own triangles when `cell_size` is 0. Otherwise makes cells, whose attributes are
 * interpolated from the surface under them. */
void pieces_init(struct pieces *pieces, const struct mesh *mesh, double cell_size);
void pieces_finish(struct pieces *pieces);

/* Gives each corner the angle, in radians, between the two faces on the edge from it to the next
 * corner. An edge with no face on its other side gets OPEN_EDGE. */
void pieces_measure_folds(struct pieces *pieces);
#define OPEN_EDGE 4.0f
