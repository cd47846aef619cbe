/* Swatches: for a material that is the same all over, lighting comes down to a table by normal.
 * Looking that up costs llvmpipe a fraction of working the light out. A zeroed set is empty. */
#pragma once

#include "render/programs.h"

enum { SWATCH_COUNT = 16, SWATCH_UNIT = 5 };

struct swatch_look {
    float color[3], metallic, roughness, exposure;
};

struct swatches {
    struct swatch_look looks[SWATCH_COUNT];
    GLuint textures[SWATCH_COUNT];
    uint64_t last_used[SWATCH_COUNT], clock;
};

/* Finds or paints one, in place of the least recently used. 0 on failure. Changes GL's state, but
 * for the framebuffer that is current. */
GLuint swatches_get(struct swatches *swatches, struct programs *programs,
                    const struct swatch_look *look, struct error *err);
void swatches_finish(struct swatches *swatches);
