/* Morphs, skins and places the vertices of one mesh, by the formulas of glTF 2.0. */
#pragma once

#include "asset/pose.h"

/* Posed positions are floats in a space near their mesh, which keeps them exact however far from
 * the file's origin it is: file = origin + scale * position. */
struct local_space {
    struct vec origin;
    double scale;
};

/* `mesh` is the placement's, or a subset of it. Positions are finite, and normals are of unit
 * length or zero. `normals` may be NULL, and so may `tangents`, which must be if the mesh has none.
 */
struct local_space skinning_apply(const struct pose *pose, const struct placement *placement,
                                  const struct mesh *mesh, float (*positions)[3],
                                  float (*normals)[3], int16_t (*tangents)[4]);
