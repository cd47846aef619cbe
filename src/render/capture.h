/* Lists the triangles of a frame's draws, for a file or for measuring. */
#pragma once

#include "render/frame_state.h"

/* A triangle in the first mesh's file coordinates, relative to capture_desc.origin. */
struct captured {
    float corners[3][3];
    float face_normal[3];
    float normals[3][3];
    uint16_t colors[3][4]; /* Linear, with emission added. Only when with_colors. */
};

struct capture_desc {
    struct vec origin;
    bool with_colors, pieces_only;
    /* Takes some of the triangles. None has zero area. */
    bool (*sink)(void *context, const struct captured *triangles, size_t count, struct error *err);
    void *context;
};

bool capture_run(const struct frame_state *state, const struct capture_desc *desc,
                 struct error *err);
