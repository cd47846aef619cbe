/* llvmpipe compiles machine code at the first draw with each program and state. */
#pragma once

#include "render/renderer.h"

/* Draws every effect, and the common kinds of material, once. */
bool rehearsal_run(struct renderer *renderer, const struct catalog *catalog, struct error *err);
