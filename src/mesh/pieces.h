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

    size_t batch_count; /* Triangles only. Their indices count corners. */
    struct mesh_batch *batches;
};

/* The mesh's own triangles. */
void pieces_init(struct pieces *pieces, const struct mesh *mesh);
void pieces_finish(struct pieces *pieces);
