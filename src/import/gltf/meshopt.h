/* Buffer views that meshoptimizer has compressed. */
#pragma once

#include "import/gltf/document.h"

/* `extension` is the view's EXT_meshopt_compression, or the same under its KHR name. */
bool gltf_meshopt_decode(struct gltf *gltf, const json_t *extension, struct bytes packed,
                         struct bytes *plain);
