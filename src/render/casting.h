/* Chooses a stage's draws: the plain surface, and the triangles that each pass wants. */
#pragma once

#include "render/selection.h"

/* Fills stage->draws, and the element buffer that they share. */
bool casting_run(struct stage *stage, struct error *err);

/* Its two steps, for the actor in hand. */
bool casting_add_surface(struct selection *selection, struct error *err);
bool casting_add_pieces(struct selection *selection, struct error *err);
