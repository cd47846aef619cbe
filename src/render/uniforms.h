/* Tells the current program about the scene. Each call sets all of its uniforms, so that no frame
 * depends on the one before. */
#pragma once

#include "render/stage.h"

/* A band of an image, in pixels from its top. */
struct tile {
    const struct view *view;
    int image_width, image_height;
    int y, height;
    int samples; /* Along one side of a pixel. */
};

/* The camera's place, the actor's, and the effect's parameters. */
void uniforms_set_stage(GLuint program, const struct stage *stage, const struct actor *actor);

/* Projects the tile onto the viewport, upside down so that it reads back top row first. */
void uniforms_set_tile(GLuint program, const struct tile *tile);

void uniforms_set_material(GLuint program, const struct mesh_material *material,
                           const struct material_override *wanted);
