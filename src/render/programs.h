/* Linked GL programs, each made once. A zeroed set is empty. */
#pragma once

#include <GLES3/gl32.h>

#include "render/shader_source.h"

struct programs {
    struct buffer entries;
};

/* Makes the key's program current, and returns it; 0 on failure. */
GLuint programs_use(struct programs *programs, const struct shader_key *key, struct error *err);

/* Deletes the programs that were made from the effect. */
void programs_forget(struct programs *programs, const struct effect *effect);
void programs_finish(struct programs *programs);
