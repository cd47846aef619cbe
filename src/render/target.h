/* The framebuffer that tiles are drawn into. A zeroed target is empty. */
#pragma once

#include <GLES3/gl32.h>

#include "base/buffer.h"
#include "image/image.h"

enum target_layer { LAYER_COLOR, LAYER_GLOW, LAYER_DEPTH, LAYER_COUNT };

struct target {
    GLuint framebuffer, layers[LAYER_COUNT];
    int width, height;
    struct buffer samples;
};

/* Makes it current at this size, in samples. The glow layer is drawn to only when asked for. */
void target_bind(struct target *target, int width, int height, bool glow);

/* Premultiplied samples, which last until the next call. */
struct image target_read(struct target *target, enum target_layer layer);

void target_finish(struct target *target);
