/* One frame, set up for drawing: its meshes, its camera, and the draws that make it. */
#pragma once

#include "render/frame.h"
#include "render/programs.h"
#include "render/residents.h"
#include "render/swatches.h"
#include "scene/view.h"

/* What outlives a frame. */
struct studio {
    struct programs programs;
    struct residents residents;
    struct swatches swatches;
    struct effect cut; /* shaders/lib/cut.glsl */
    GLuint chosen;     /* The element buffer of the current stage's chosen triangles. */
    int64_t max_emitted;
};

/* A mesh in its place. */
struct actor {
    const struct mesh *mesh;
    uint64_t id;
    size_t level;
    struct basis upright;
    struct vec extent; /* Half of its bounding box, in effect space. */
};

struct draw {
    struct glsl_recipe recipe;
    const struct actor *actor;
    const struct geometry *geometry;
    struct mesh_material material; /* With the scene's overrides. */
    enum mesh_primitive primitive;
    bool cull;
    bool opened; /* A closed shell that an effect has cut into, so its inside shows, in shade. */
    bool sorted; /* It blends, and its primitives run from far to near. */
    double nearness; /* Of a sorted draw, on average. */
    int number;      /* In the order chosen. */
    GLuint swatch;   /* 0 when its light must be worked out. */
    GLuint indices;
    size_t first_index, index_count;
};

/* Must not move once made. */
struct stage {
    struct studio *studio;
    const struct scene *scene;
    const struct effect *effect;
    struct effect_inputs inputs;
    enum effect_surface surface;
    double cell_size;
    struct view view;
    struct actor actors[SCENE_MAX_MESHES];
    size_t actor_count;
    struct buffer draws; /* struct draw, in the order to draw them */
};

/* Borrows everything. Needs stage_finish even after a failure. */
bool stage_init(struct stage *stage, struct studio *studio, const struct effect *effect,
                const struct frame *frame, const struct mesh *meshes, struct error *err);
void stage_finish(struct stage *stage);

/* A draw of a whole batch, with no effect, and from both sides unless its material has one. */
struct draw stage_plain_draw(const struct stage *stage, const struct actor *actor,
                             const struct geometry *geometry, const struct mesh_batch *batch);
