/* Decodes a model's images into its builder, each once, within the limits.
 *
 * `*texture` is the value for mesh_map.texture. An image that is missing or cannot be decoded gives
 * 0 and a warning. The functions fail only at a limit. */
#pragma once

#include "import/reader.h"
#include "mesh/set.h"

enum { TEXTURE_HALVINGS = 10 };

/* What one import has decoded so far; import_read provides it. A zeroed cache is empty. */
struct texture_cache {
    struct set keys;
    struct column values; /* One for each key. */
    struct buffer queue;  /* From texture_queue. */
    size_t dequeued;      /* How many of those have been decoded. */
    uint64_t expected_bytes, decoded_bytes;
    /* What the expected images take with their sides held to MESH_MAX_TEXTURE_SIDE >> index. */
    uint64_t scaled_bytes[TEXTURE_HALVINGS];
};

/* Forgets the textures but not what they took, so the cache can go on to serve another builder. */
void texture_cache_finish(struct texture_cache *cache);

/* Counts an image towards the limit on all textures, from its header. Call it for each image that
 * the model names before loading any. The bytes must stay where they are during the import. */
bool texture_expect(const struct source *source, struct bytes image, struct error *err);
bool texture_expect_file(const struct source *source, const char *path, struct error *err);

/* Says that an image which has been expected is about to be loaded. Where the source has threads,
 * loading one of the queued images decodes them all, side by side. */
void texture_queue(const struct source *source, struct bytes image);
void texture_queue_file(const struct source *source, const char *path);

/* `label` names the image in messages. The bytes are needed only during the call. */
bool texture_load(const struct source *source, struct builder *builder, const char *label,
                  struct bytes image, uint32_t *texture, struct error *err);

/* The same for the side file that the model means by `path`. A path with <UDIM> or <UVTILE> in it
 * stands for a grid of tiles, which become one texture. */
bool texture_load_file(const struct source *source, struct builder *builder, const char *path,
                       uint32_t *texture, struct error *err);

/* Adjusts the transform of each map that is such a grid. Call it once, on the finished material. */
void texture_fit_tiles(const struct source *source, struct mesh_material *material);
