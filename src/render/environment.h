/* Gives shaders/lib/environment.glsl the prefiltered map of the scene's environment. */
#pragma once

#include <GLES3/gl32.h>

#include "base/blob.h"
#include "scene/scene.h"

enum { ENVIRONMENT_UNIT = 1 };

/* Holds the environment that was used last. Starts zeroed, but for the pack. */
struct environment_atlas {
    const struct blob *pack; /* See scene/environments.h. */
    uint32_t index;          /* Of the environment in the texture. */
    GLuint texture;
};

struct frame_state;

/* Whether a map lights the scene, and not the studio. Its programs then need its feature. */
bool environment_is_used(const struct scene *scene);

/* Binds the map to ENVIRONMENT_UNIT, uploading it if need be, and sets the uniforms of `program`,
 * which must be in use. Leaves texture unit 0 active. Does nothing in the studio. */
void environment_bind(GLuint program, const struct frame_state *state);

/* Frees the texture. The atlas can still be used. */
void environment_atlas_clear(struct environment_atlas *atlas);
