/* The file's animations, as clips of a scene graph whose nodes have the file's indices. */
#pragma once

#include "asset/scene_graph.h"
#include "import/gltf/document.h"

/* For each node, whether an animation changes its morph weights. It lasts until gltf_finish. */
const bool *gltf_find_morphing_nodes(struct gltf *gltf);

/* A damaged channel gives a warning. */
void gltf_add_clips(struct gltf *gltf, struct scene_graph *graph);
