/* A stage as triangles: what its draws emit, caught by transform feedback. */
#pragma once

#include "render/stage.h"

/* In the first mesh's file coordinates. */
struct captured {
    float corners[3][3];
    float normal[3];
};

/* Takes some of the triangles. None has zero area. */
typedef bool capture_sink(void *context, const struct captured *triangles, size_t count,
                          struct error *err);

/* Needs a complete framebuffer to be current, though it draws nothing. */
bool capture_run(const struct stage *stage, capture_sink *sink, void *context, struct error *err);
