/* Has Assimp parse a file, once a preflight has shown it to be within the limits. */
#pragma once

#include <assimp/scene.h>

#include "asset/hierarchy.h"
#include "import/assimp/element.h"

/* Searches the first few thousand bytes. */
const char *find_in_head(struct bytes bytes, const char *text);

/* Assimp copies a node for each use, so a small file can take all memory before there is a scene to
 * count. A format links its nodes and meshes here beforehand, under item 0. */
struct instance_counts {
    struct hierarchy hierarchy;
    double *primitives, *nodes; /* Each item's own. */
};

void instance_counts_init(struct instance_counts *counts, const char *title, size_t count);
void instance_counts_finish(struct instance_counts *counts);

/* Refuses cycles, deep nesting, and too many triangles or nodes. */
bool instance_counts_check(struct instance_counts *counts, const struct source *source,
                           const struct builder *builder, struct error *err);

/* The only file that Assimp can open. */
struct assimp_input {
    const char *title; /* Names the format in messages. */
    const char *name;  /* Its extension rules out Assimp's other importers, whatever the content. */
    struct bytes bytes;
};

/* Returns a scene for aiReleaseImport, or NULL. Its indices are not checked. */
const struct aiScene *assimp_parse(struct assimp_input input, struct error *err);
