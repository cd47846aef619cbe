/* Captures the triangles that a frame's draws emit, by transform feedback. */
#pragma once

#include "render/frame_state.h"

/* A triangle in the first mesh's file coordinates, relative to capture_desc.origin. */
struct captured {
    float corners[3][3];
    float face_normal[3];
    float normals[3][3], colors[3][4]; /* Linear, with emission added. Only when with_attributes. */
};

struct capture_desc {
    struct vec origin;
    bool with_attributes, pieces_only;
    /* Takes some of the triangles. None has zero area. */
    bool (*sink)(void *context, const struct captured *triangles, size_t count, struct error *err);
    void *context;
};

/* Needs a complete framebuffer to be current, though it draws nothing. */
bool capture_run(const struct frame_state *state, const struct capture_desc *desc,
                 struct error *err);
