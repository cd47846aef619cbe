/* The materials of an OBJ file: reads MTL files, and hands a material to the builder, decoding its
 * textures, when a face first uses it. */
#pragma once

#include "import/scanner.h"
#include "mesh/set.h"

/* Set `source` and `builder`, and leave the rest zero. */
struct mtl_library {
    const struct source *source;
    struct builder *builder;
    struct set files, names;
    struct buffer materials; /* struct mtl_material, one for each name. */
    struct buffer texts;     /* struct buffer: files converted to UTF-8, which materials borrow. */
    size_t current;          /* One more than its index; 0 for none. */
    size_t expected;         /* How many materials have had their textures counted. */
    size_t undefined;        /* How many materials are used that no file defines. */
    bool incomplete;         /* A file is missing. */
    bool is_textured;        /* The last primitive that was resolved has a colour texture. */
    enum { HIDING_UNKNOWN, HIDING_SOME, HIDING_ALL } hiding; /* Of the materials that are used. */
};

/* What the corners of a face have, which decides what a material can show on it. */
enum mtl_usage { MTL_MAPPED = 1, MTL_PAINTED = 2, MTL_USAGE_COUNT = 4 };

/* Takes the rest of an "mtllib" line. A file is read once; a missing one is a warning. */
void mtl_open(struct mtl_library *library, struct word line);

/* Takes the rest of a "usemtl" line. */
void mtl_select(struct mtl_library *library, struct word name);

/* The builder's id for the selected material on a primitive with these corners, or 0. This lists
 * the material's name, even if no file defines it. Fails only at a limit. */
bool mtl_resolve(struct mtl_library *library, const struct corner *corners, size_t count,
                 uint32_t *id, struct error *err);

void mtl_finish(struct mtl_library *library);
