/* From a file's bytes to its JSON: the GLB container, versions and required extensions. */
#pragma once

#include "import/gltf/document.h"

enum match gltf_match(struct bytes bytes);

/* Sets `root` and `binary`. Refuses a file whose shape would come out wrong. */
bool gltf_open(struct gltf *gltf);

bool gltf_reads_extension(const char *name);
