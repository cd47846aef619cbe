/* Sets the current program's uniforms. Each call sets all of its uniforms, so that no frame
 * depends on the one before. */
#pragma once

#include "render/draw.h"

/* Sets the camera, the instance's transform, the light and the effect's parameters. */
void uniforms_set_frame(GLuint program, const struct frame_state *state,
                        const struct instance *instance);

/* Sets the draw's material. Without `with_alpha`, its alpha counts only for a shade function. */
void uniforms_set_material(GLuint program, const struct frame_state *state, const struct draw *draw,
                           bool with_alpha);
