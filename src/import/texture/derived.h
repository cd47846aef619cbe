/* Finds out what loaded textures hold, and makes from them the maps that glTF's materials want.
 * Textures and failures are as in texture.h. */
#pragma once

#include "import/reader.h"

/* Replaces `*texture`, or plain white for 0, with a copy whose alpha comes from `mask`: from its
 * alpha where it uses that, or else from its brightness. */
bool texture_apply_mask(const struct source *source, struct builder *builder, uint32_t mask,
                        uint32_t *texture, struct error *err);

/* Packs two grey textures, either of which may be 0, into one MAP_METALLIC_ROUGHNESS. */
bool texture_pack_metal(const struct source *source, struct builder *builder, uint32_t metallic,
                        uint32_t roughness, uint32_t *texture, struct error *err);

/* ALPHA_OPAQUE when the texture hides nothing, ALPHA_MASK when it is nearly all cut-outs. */
enum mesh_alpha texture_alpha(const struct source *source, const struct builder *builder,
                              uint32_t texture);

/* Whether a bump map, which may be 0, holds normals. One of heights gives a warning. */
bool texture_check_bump(struct builder *builder, uint32_t texture);

/* Replaces a normal map of two channels with one that has z as well. Texture compressors keep x and
 * y in red and green, or in grey and alpha, and do not always record that they did. */
bool texture_complete_normals(const struct source *source, struct builder *builder,
                              uint32_t *texture, struct error *err);
