/* What a worker is asked to make, and what that cost. Neither holds pointers. */
#pragma once

#include "image/image.h"
#include "scene/framing.h"

struct frame {
    struct scene scene; /* With an exact eye and target. */
    bool bounds_only;   /* Asks for the points of effect_bounds.h instead of a file. */
    struct encoding encoding;
    size_t mesh_count;
    uint64_t mesh_ids[SCENE_MAX_MESHES]; /* Never used again for other content. */
};

struct frame_times {
    double load_ms;    /* Making meshes resident, and choosing triangles. */
    double draw_ms;    /* Drawing and reading back. */
    double resolve_ms; /* Scaling down, glow and background. */
    double encode_ms;
};
