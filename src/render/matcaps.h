/* Matcaps: for a material that is the same all over, lighting comes down to a table by normal.
 * Looking that up costs llvmpipe a fraction of working the light out. A zeroed set is empty. */
#pragma once

#include "render/programs.h"

enum { MATCAP_COUNT = 20, MATCAP_UNIT = 5 };

struct matcap_key {
    float color[3], metallic, roughness, exposure;
};

struct matcaps {
    struct matcap_key keys[MATCAP_COUNT];
    GLuint textures[MATCAP_COUNT];
    uint64_t last_used[MATCAP_COUNT], clock;
};

/* Finds a matcap, or bakes it in place of the least recently used. Returns 0 on failure. Changes
 * GL's state, except for the framebuffer binding and the viewport. */
GLuint matcaps_get(struct matcaps *matcaps, struct programs *programs, const struct matcap_key *key,
                   struct error *err);
void matcaps_finish(struct matcaps *matcaps);
