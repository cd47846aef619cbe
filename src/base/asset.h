/* Files that the build puts inside the binary. */
#pragma once

#include <stddef.h>

struct asset {
    const char *path; /* From the project's root, such as "shaders/lib/studio.glsl". */
    const char *text; /* Terminated. */
    size_t size;
};

/* Ends with a NULL path. */
extern const struct asset assets[];

/* NULL when there is none. */
const struct asset *asset_find(const char *path);
