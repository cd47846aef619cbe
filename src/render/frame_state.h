/* One frame, set up for drawing: its models in their poses, and its camera. */
#pragma once

#include "asset/pose.h"
#include "render/emitter.h"
#include "render/environment.h"
#include "render/frame.h"
#include "render/gpu_cache.h"
#include "render/programs.h"
#include "scene/view.h"

/* What is kept from frame to frame. */
struct render_context {
    struct programs programs;
    struct gpu_cache cache;
    struct environment_atlas environment;
    struct emitter emitter;
    struct thread_pool *threads;
    struct effect cut; /* shaders/lib/cut.glsl */
    int64_t max_emitted;
};

/* An asset as one frame draws it. Vectors are in effect space. */
struct instance {
    const struct asset *asset;
    uint64_t id;
    uint32_t part; /* What is drawn; see CHOOSE_PLATE. */
    struct pose pose;
    struct gpu_cache_entry *posed; /* Its first chunk in that pose; NULL without a clip. */
    uint32_t *materials;           /* The material that is drawn for each of the asset's. */

    struct mesh_info rest, space; /* The second is `rest` with the pose's bounding box. */
    struct basis upright;
    struct vec origin;              /* The centre of its bounding box. */
    struct vec extent, rest_extent; /* Half of that box, and of the one at rest. */

    bool simplifies; /* Levels of detail may be drawn, within `tolerated`. */
    struct mesh_errors tolerated;
};

static inline bool instance_is_posed(const struct instance *instance)
{
    return instance->pose.clip != NO_INDEX;
}

/* The scene's region, in the effect space of the rest pose. */
struct frame_region {
    bool is_set, invert;
    struct vec centre;
    double radius;
    double fade;   /* The width of the soft edge. */
    double margin; /* How far the triangles that the effect runs on reach from their centres. */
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
    double reach; /* How far from the surface the effect's pieces go. */
    struct frame_region region;
    struct view view;
    struct instance instances[SCENE_MAX_MESHES];
    size_t instance_count;
    double ground; /* The height that the shadow falls on. */

    /* The cube that holds the first model without its strays. All 0 if it has none, or is posed. */
    struct vec core_centre;
    double core_radius;

    struct draw_list *draws; /* Set by draw_list_begin. */
};

/* Borrows everything. */
void frame_state_init(struct frame_state *state, struct render_context *context,
                      const struct effect *effect, const struct frame *frame,
                      const struct asset *assets);
void frame_state_finish(struct frame_state *state);

/* gpu_cache_get, for something that is made from a chunk of the instance's part and clip. */
struct gpu_cache_entry *instance_cached(struct gpu_cache *cache, const struct instance *instance,
                                        enum gpu_cache_kind kind, uint32_t chunk, double size,
                                        bool *added);

/* The frame's camera, placed relative to the instance's origin. */
struct view instance_view(const struct frame_state *state, const struct instance *instance);

/* Half the width of the instance's lines or points, in pixels; 0 for triangles. */
float instance_loose_radius(const struct instance *instance, enum mesh_primitive primitive,
                            const struct projection *projection);

/* The axes of the studio, which travels with the camera. */
struct basis frame_state_studio(const struct frame_state *state);
