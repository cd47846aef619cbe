/* A draw: primitives in memory that have one material, ready to be rasterised or exported. */
#pragma once

#include "base/quad.h"
#include "render/frame_state.h"

/* The arrays of a mesh, or of the pieces that an effect runs on. They are borrowed, and mean what
 * they do in struct mesh. */
struct vertex_arrays {
    size_t count;
    const float (*positions)[3], (*normals)[3];
    const uint16_t (*colors)[4];
    const float (*uvs)[4];
    const int16_t (*tangents)[4];
    const float (*rest_positions)[3]; /* Only in a frame with a region. */
};

/* What pass.geom writes for a vertex. Vectors are in effect space. */
struct emitted_vertex {
    float position[3], weight_a;
    float normal[3], weight_b;
    uint32_t sources[3]; /* The vertices that the weights apply to. */
    float data[4], piece[4];
};

struct draw {
    const struct instance *instance;
    struct mesh_material material; /* With the scene's overrides. */
    const struct material_override *override;
    const struct mipmap *maps[MAP_COUNT]; /* NULL where the material has none. */
    bool cull;
    bool opened; /* A closed shell that an effect has cut into, so its inside shows, in shade. */
    bool shaded; /* The frame's effect has a shade function for it. */

    /* Its primitives are taken, or emitted, from a batch of one of these two. The other is NULL. */
    const struct mesh *mesh;
    const struct pieces *pieces;
    const struct mesh_batch *batch;

    enum mesh_primitive primitive;
    struct vertex_arrays vertices;
    const uint32_t *indices;
    size_t count;      /* Of primitives. */
    uint32_t first_id; /* A frame's primitives are numbered from 1, in the order of their draws. */

    /* When `pass` is set, the primitives are what it emits from some triangles of `geometry`, and
     * their indices are those of emitted vertices. */
    const struct effect *effect;
    const struct effect_pass *pass;
    const struct geometry *geometry;
    const uint32_t *sources; /* Three indices for each of those triangles. */
    size_t source_count;
    const struct emitted_vertex *emitted;
    size_t emitted_count;
};

/* Whether it is made of an effect's pieces. The trimmed border of a cut surface is not. */
static inline bool draw_is_pieces(const struct frame_state *state, const struct draw *draw)
{
    return draw->pass && draw->effect == state->effect;
}

/* Whether its alpha is known only once a shade function has run. */
static inline bool draw_shades_alpha(const struct frame_state *state, const struct draw *draw)
{
    return draw->shaded && state->effect->uses_alpha;
}

/* A bit that is the same for all draws with one shade function, or 0 without one. */
static inline unsigned draw_shade_bit(const struct frame_state *state, const struct draw *draw)
{
    if (!draw->shaded)
        return 0;
    return 1U << (draw_is_pieces(state, draw) ? draw->pass - state->effect->passes
                                              : EFFECT_MAX_PASSES);
}

/* The index of one of a primitive's vertices, in `emitted` or else in `vertices`. */
static inline uint32_t draw_index(const struct draw *draw, size_t primitive, size_t corner)
{
    return draw->indices[primitive * draw->primitive + corner];
}

/* Takes the draw's vertices to effect space. */
static inline struct quad_matrix draw_placement(const struct draw *draw)
{
    if (draw->pass)
        return (struct quad_matrix){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0}};
    const struct basis *turn = &draw->instance->upright;
    const struct vec *origin = &draw->instance->origin;
    return (struct quad_matrix){{(float)turn->x.x, (float)turn->y.x, (float)turn->z.x},
                                {(float)turn->x.y, (float)turn->y.y, (float)turn->z.y},
                                {(float)turn->x.z, (float)turn->y.z, (float)turn->z.z},
                                {(float)origin->x, (float)origin->y, (float)origin->z}};
}

/* Takes them on to the projection's clip space. */
static inline struct quad_matrix draw_to_clip(const struct draw *draw,
                                              const struct projection *projection)
{
    const struct quad_matrix *matrix = &projection->matrix, placement = draw_placement(draw);
    return (struct quad_matrix){
        quad_turn(matrix, placement.x[0], placement.x[1], placement.x[2]),
        quad_turn(matrix, placement.y[0], placement.y[1], placement.y[2]),
        quad_turn(matrix, placement.z[0], placement.z[1], placement.z[2]),
        quad_transform(matrix, placement.w[0], placement.w[1], placement.w[2])};
}

/* These give one vertex before that placement. */

static inline const float *draw_position(const struct draw *draw, size_t index)
{
    return draw->pass ? draw->emitted[index].position : draw->vertices.positions[index];
}

static inline const float *draw_normal(const struct draw *draw, size_t primitive, size_t corner)
{
    if (!draw->pass)
        return draw->vertices.normals[draw_index(draw, primitive, corner)];
    return draw->emitted[draw_index(draw, primitive, draw->pass->faceted ? 2 : corner)].normal;
}
