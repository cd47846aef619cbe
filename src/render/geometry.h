/* Vertices in GL buffers, for an effect's shaders: its pieces, or a mesh that it cuts. */
#pragma once

#include <GLES3/gl32.h>

#include "base/error.h"
#include "mesh/pieces.h"

/* The locations of pass.vert. */
enum attribute {
    ATTRIBUTE_POSITION,
    ATTRIBUTE_NORMAL,
    ATTRIBUTE_RANK,
    ATTRIBUTE_MARK,
    ATTRIBUTE_REST, /* The position in the rest pose. Without a buffer, it is the position. */
    ATTRIBUTE_COUNT,
};

/* What classify.vert says of a triangle, beside a bit for each pass that wants it. */
enum triangle_class {
    CLASS_OUTSIDE = 16, /* Of the region. It then has no other bit. */
    CLASS_KEPT = 32,    /* By a "cut" effect. */
};

struct geometry {
    size_t vertex_count, bytes;
    GLuint buffers[ATTRIBUTE_COUNT]; /* 0 for what it lacks. */
    bool is_mesh;
    GLuint answers; /* A word for each piece; or for each vertex of a mesh, which is its mark. */
};

void geometry_init_mesh(struct geometry *geometry, const struct mesh *mesh);
void geometry_init_pieces(struct geometry *geometry, const struct pieces *pieces);
void geometry_finish(struct geometry *geometry);

/* Takes the positions and normals of the same mesh in another pose. */
void geometry_update_mesh(struct geometry *geometry, const struct mesh *mesh);

/* Adds the positions of the same mesh in its rest pose, unless it has them. */
void geometry_add_rest(struct geometry *geometry, const float (*rest_positions)[3]);

/* Sets up the attributes of pass.vert. */
void geometry_bind(const struct geometry *geometry);
void geometry_unbind(void);

/* These run the current program, and return what it says until geometry_unmap_answers; NULL when GL
 * fails. The first is classify.vert on each piece, and the second kept.vert on each vertex of a
 * mesh. */
const uint32_t *geometry_classify(const struct geometry *geometry, struct error *err);
const float *geometry_find_kept(const struct geometry *geometry, bool at_rest, struct error *err);
void geometry_unmap_answers(void);
