/* Finds names in an effect's GLSL. It sees whole words outside comments, and runs no preprocessor.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { GLSL_NAME_SIZE = 64 };

size_t glsl_count_name(const char *source, const char *name);

/* Finds the next `void NAME(inout Surface` from `*at`, and moves past it. */
bool glsl_next_shade_function(const char **at, char name[GLSL_NAME_SIZE]);
