/* Chooses a stage's draws: the plain surface, and the triangles that each pass of the effect wants.
 */
#pragma once

#include "render/stage.h"

/* Fills stage->draws, and the element buffer that they share. */
bool casting_run(struct stage *stage, struct error *err);
