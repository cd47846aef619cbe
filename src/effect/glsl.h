/* Finds names in an effect's GLSL. It sees whole words outside comments, and runs no preprocessor.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"

enum { GLSL_NAME_SIZE = 64 };

size_t glsl_count_name(const char *source, const char *name);

/* Finds the next `void NAME(inout Surface` from `*at`, and moves past it. */
bool glsl_next_shade_function(const char **at, char name[GLSL_NAME_SIZE]);

/* Appends `source`, to be compiled between the texts `before` and `after`, so that its names cannot
 * clash with theirs. A name that both sides declare is changed in `source`, unless the two are
 * overloads of a function, and its macros do not reach `after`. Lines keep their numbers. */
void glsl_write_isolated(const char *source, const char *before, const char *after,
                         struct buffer *out);
