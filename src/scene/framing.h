/* Automatic framing. The camera orbits the model's centre on a rigid arm, whose length and sideways
 * offset are chosen once, so that every frame of a timeline fits and the model keeps its size. */
#pragma once

#include "base/buffer.h"
#include "mesh/mesh.h"
#include "scene/timeline.h"

/* The most meshes in a scene: its own, and one that its effect names. */
enum { SCENE_MAX_MESHES = 2 };

/* Along the camera's own axes, in effect space. */
struct framing {
    struct vec eye;
    double target_z;
};

/* Whether the effect's pieces should be measured first, and if so, in what scene. That scene
 * depends on nothing but what moves the pieces, so it can be the key of a cache. */
bool framing_wants_bounds(const struct timeline *timeline, const struct mesh_info *info,
                          struct scene *scene);

/* The first mesh is the scene's own. `bounds` holds float[3] in its unit space, or is NULL. */
struct framing framing_fit(const struct timeline *timeline, const struct mesh *const *meshes,
                           size_t mesh_count, const struct buffer *bounds);

/* The scene at frame `index`, with an exact eye and target. */
void framing_scene(const struct framing *framing, const struct timeline *timeline, int64_t index,
                   const struct mesh_info *info, struct scene *scene);
