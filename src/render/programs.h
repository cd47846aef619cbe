/* Linked GL programs, each made once. A zeroed set is empty. */
#pragma once

#include <GLES3/gl32.h>

#include "effect/glsl.h"

struct programs {
    struct buffer entries;
};

/* Makes the recipe's program current, and returns it; 0 on failure. */
GLuint programs_use(struct programs *programs, const struct glsl_recipe *recipe, struct error *err);
void programs_finish(struct programs *programs);
