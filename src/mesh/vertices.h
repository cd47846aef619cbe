/* Merges the draft's corners into the mesh's vertices. */
#pragma once

#include "mesh/draft.h"

struct vertices {
    size_t count;
    float (*positions)[3], (*normals)[3];
    uint16_t (*colors)[4];
    float (*uvs)[4];
    int16_t (*tangents)[4];
    uint32_t *bindings;
    uint32_t *indices; /* The corners of triangles, then of lines, then points; as in the draft. */
};

/* Needs the draft's centre and radius. Frees `twins`, from shells_init, as soon as it can.
 * The caller owns the arrays. */
void vertices_make(struct vertices *vertices, const struct draft *draft, uint32_t *twins,
                   const struct buffer *repeats);
