/* Automatic framing. The camera orbits the model's centre on a rigid arm, whose length and sideways
 * offset are chosen once, so that every frame of a timeline fits and the model keeps its size. */
#pragma once

#include "base/buffer.h"
#include "mesh/mesh.h"
#include "scene/timeline.h"

/* The most meshes in a scene: its own, and one that its effect names. */
enum { SCENE_MAX_MESHES = 2 };

enum { FRAMING_MAX_POSES = 256 };

/* The space that a model takes up over a whole timeline. */
struct extent {
    struct mesh_info rest; /* Of the chosen part, in the chosen clip's rest pose. */
    size_t hull_count;
    const float (*hull)[3]; /* In the unit space of `rest`. */
};

/* All but `rest` is in the effect space of the rest pose. */
struct framing {
    struct vec eye;  /* From the pivot, along the camera's own axes. */
    double target_z; /* The target's z on those axes. Its x and y are the eye's. */
    struct vec pivot;
    double ground; /* The height of the lowest point. */
    struct mesh_info rest;
};

/* Writes the moments at which framing needs the model's pose, and returns how many there are. */
size_t framing_times(const struct timeline *timeline, const struct asset *asset,
                     double times[FRAMING_MAX_POSES]);

/* The same for the effect's pieces, which may change with time on a model that does not. */
size_t framing_effect_times(const struct timeline *timeline, const struct asset *asset,
                            double times[FRAMING_MAX_POSES]);

/* Whether the effect's pieces should be measured first, and if so, in what scene. That scene
 * depends on nothing but what moves the pieces, so it can be the key of a cache. */
bool framing_wants_bounds(const struct timeline *timeline, const struct mesh_info *rest,
                          struct scene *scene);

/* The first extent is of the scene's own mesh. `bounds` holds float[3] in its unit space, or is
 * NULL. */
struct framing framing_fit(const struct timeline *timeline, const struct extent *extents,
                           size_t count, const struct buffer *bounds);

/* The scene at frame `index`, with an exact eye and target. */
void framing_scene(const struct framing *framing, const struct timeline *timeline, int64_t index,
                   const struct asset *asset, struct scene *scene);
