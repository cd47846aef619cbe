/* Files that the build puts inside the binary. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *path; /* From the project's root, such as "shaders/lib/studio.glsl". */
    const char *text; /* Terminated. */
    size_t size;
};

/* Ends with a NULL path. */
extern const struct embedded_file embedded_files[];

/* NULL when there is none. */
const struct embedded_file *embedded_find(const char *path);
