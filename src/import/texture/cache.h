/* What texture.c shares with derived.c: the keys of its cache, and how a texture is added. */
#pragma once

#include "import/texture/bitmap.h"
#include "import/texture/texture.h"

#define UNKNOWN UINT32_MAX

enum texture_key_kind {
    BY_CONTENT,
    BY_FILE,
    BY_TILES,
    MASKED,
    PACKED,
    ALPHA_OF,
    GRID_OF,
    NORMALS_OF,
    SEEN_FILE,
    SEEN_CONTENT,
    QUEUED_FILE,
    QUEUED_AT,
};

struct texture_key {
    uint64_t kind, a, b;
};

/* UNKNOWN until the key has been given a value. */
uint32_t texture_cache_get(const struct source *source, struct texture_key key);

void texture_cache_put(const struct source *source, struct texture_key key, uint32_t value);

/* Adds the bitmap to what is `taken`, and fails past the limit on all textures. */
bool texture_count_bytes(const struct source *source, uint64_t *taken, const struct bitmap *bitmap,
                         struct error *err);

/* Adds the bitmap as a texture, which takes over its texels. */
uint32_t texture_add(const struct source *source, struct builder *builder, struct bitmap *bitmap);
