/* The file's nodes, with their meshes, skins and cameras, as a scene graph. */
#pragma once

#include "import/gltf/document.h"

/* Counts the default scene against the limit, and only then gives it to the builder. */
bool gltf_scene_read(struct gltf *gltf);
