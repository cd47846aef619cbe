/* Sets the current program's uniforms. Each call sets all of its uniforms, so that no frame
 * depends on the one before. */
#pragma once

#include "render/frame_state.h"

/* Sets the camera, the instance's transform, and the effect's parameters. */
void uniforms_set_frame(GLuint program, const struct frame_state *state,
                        const struct instance *instance);

/* Projects the tile onto the viewport, upside down so that it reads back top row first. */
void uniforms_set_tile(GLuint program, const struct tile *tile);

void uniforms_set_material(GLuint program, const struct mesh_material *material,
                           const struct material_override *wanted);
