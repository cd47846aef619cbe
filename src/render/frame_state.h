/* One frame, set up for drawing: its meshes, its camera, and the draws that make it. */
#pragma once

#include "render/frame.h"
#include "render/gpu_cache.h"
#include "render/matcaps.h"
#include "render/programs.h"
#include "scene/view.h"

/* The GL resources that are kept from frame to frame. */
struct render_context {
    struct programs programs;
    struct gpu_cache cache;
    struct matcaps matcaps;
    struct effect cut;     /* shaders/lib/cut.glsl */
    GLuint element_buffer; /* Holds the indices of the current frame's draw list. */
    int64_t max_emitted;
};

/* A mesh as one frame draws it. */
struct instance {
    const struct mesh *mesh;
    uint64_t id;
    size_t level;
    struct basis upright;
    struct vec extent; /* Half of its bounding box, in effect space. */
};

struct draw {
    struct shader_key shader;
    const struct instance *instance;
    const struct geometry *geometry;
    struct mesh_material material; /* With the scene's overrides. */
    enum mesh_primitive primitive;
    bool cull;
    bool opened; /* A closed shell that an effect has cut into, so its inside shows, in shade. */
    bool sorted; /* It blends, and its primitives run from far to near. */
    double view_depth; /* Of a sorted draw, on average. */
    int number;        /* Its place in the list before sorting. */
    GLuint matcap;     /* 0 when lighting is computed for each fragment. */
    GLuint indices;
    size_t first_index, index_count;
};

/* Must not move once made. */
struct frame_state {
    struct render_context *context;
    const struct scene *scene;
    const struct effect *effect;
    struct effect_inputs inputs;
    enum effect_surface surface;
    bool is_picture; /* False when the draws are captured as triangles. */
    double cell_size;
    struct view view;
    struct instance instances[SCENE_MAX_MESHES];
    size_t instance_count;
    struct buffer draws; /* struct draw, in the order to draw them */
};

/* Borrows everything. */
void frame_state_init(struct frame_state *state, struct render_context *context,
                      const struct effect *effect, const struct frame *frame,
                      const struct mesh *meshes);
void frame_state_finish(struct frame_state *state);
