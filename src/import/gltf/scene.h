/* The node graph: which meshes the file shows, and where. */
#pragma once

#include "import/gltf/document.h"

/* Counts the default scene against the limit, and only then gives it to the builder. */
bool gltf_scene_place(struct gltf *gltf);
