/* What a worker is asked to make, and what that cost. Neither holds pointers. */
#pragma once

#include "image/image.h"
#include "scene/framing.h"

/* A picture of more pixels than this is drawn in bands. */
enum { PICTURE_BAND_PIXELS = 1024 * 1040 };

enum frame_kind {
    FRAME_FILE, /* A picture or an export. */
    FRAME_REST, /* These two are described in extent.h. */
    FRAME_HULL,
    FRAME_EFFECT_BOUNDS, /* The points of effect_bounds.h. */
};

struct frame {
    enum frame_kind kind;
    struct scene scene;    /* With an exact eye and target. */
    struct mesh_info rest; /* These two are as in struct framing. */
    double ground;
    struct encoding encoding;

    size_t time_count; /* The moments to measure at, unless it is a file. */
    double times[FRAMING_MAX_POSES];

    size_t mesh_count;
    uint64_t mesh_ids[SCENE_MAX_MESHES]; /* Never used again for other content. */
};

struct frame_times {
    double load_ms;    /* Posing, making mipmaps, and choosing triangles. */
    double draw_ms;    /* Emitting, rasterising and lighting. */
    double resolve_ms; /* Glass, ground, glow and background. */
    double encode_ms;
};
