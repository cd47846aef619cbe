/* Walks the chunks of a 3DS file, for the limits and for what Assimp gets wrong or leaves out. */
#pragma once

#include "import/scanner.h"

struct threeds_object {
    const char *name;
    bool is_smooth; /* Every face is in a smoothing group. */
};

/* Starts zeroed, and borrows the file's bytes. */
struct threeds {
    struct buffer copy; /* The file for Assimp: without padding, or chunks that it must not read. */
    struct buffer objects; /* struct threeds_object: those with a mesh, in Assimp's order. */
    bool has_keyframer;    /* Assimp will see the nodes of the keyframer. */
};

/* Refuses a file that is damaged or past the limits. Call threeds_finish either way. */
bool threeds_preflight(struct threeds *file, const struct source *source, struct builder *builder,
                       struct error *err);
void threeds_finish(struct threeds *file);

enum match threeds_match(struct bytes bytes);
