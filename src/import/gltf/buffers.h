/* Where a glTF file keeps its bytes. What these give lasts until gltf_finish. */
#pragma once

#include "import/gltf/document.h"

bool gltf_uri_is_data(const char *uri);

/* What a data URI holds. */
struct bytes gltf_uri_data(struct gltf *gltf, const char *uri);

/* The path of the side file that any other URI means. */
const char *gltf_uri_path(struct gltf *gltf, const char *uri);

/* Asks for the side file of every buffer and image, drawn or not, in the file's own order. */
void gltf_find_files(struct gltf *gltf);

/* The buffer view whose index is `reference`, decompressed. `stride` is 0 when the view gives
 * none, and may be NULL. */
bool gltf_view(struct gltf *gltf, const json_t *reference, struct bytes *bytes, uint64_t *stride);
