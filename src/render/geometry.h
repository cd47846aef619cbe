/* Vertices in GL buffers: a mesh, or the pieces that an effect runs on. */
#pragma once

#include <GLES3/gl32.h>

#include "mesh/pieces.h"

/* The shaders' attribute locations. */
enum attribute {
    ATTRIBUTE_POSITION,
    ATTRIBUTE_NORMAL,
    ATTRIBUTE_COLOR,
    ATTRIBUTE_UV,
    ATTRIBUTE_RANK,
    ATTRIBUTE_MARK,
    ATTRIBUTE_COUNT,
};

/* What choose.vert says of one triangle or vertex. */
struct verdict {
    uint32_t passes;
    float kept, nearness;
};

struct geometry {
    size_t vertex_count, bytes;
    GLuint buffers[ATTRIBUTE_COUNT]; /* 0 for what it lacks. */
    GLuint indices;                  /* 0 for pieces. */
    GLuint verdicts; /* For each piece, or each vertex of a mesh, whose marks they become. */
    size_t batch_count;
    struct mesh_batch *batches;
};

void geometry_init_mesh(struct geometry *geometry, const struct mesh *mesh);
void geometry_init_pieces(struct geometry *geometry, const struct pieces *pieces);
void geometry_finish(struct geometry *geometry);

/* Sets up the attributes of mesh.vert. */
void geometry_bind(const struct geometry *geometry);

/* Runs the current program, a choose.vert, on each piece or each vertex of a mesh. Returns the
 * verdicts, which last until geometry_end_verdicts; NULL when GL fails. */
const struct verdict *geometry_begin_verdicts(const struct geometry *geometry);
void geometry_end_verdicts(void);
