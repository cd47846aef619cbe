/* The 4 by 4 blocks of texels in which ETC1S and UASTC store an image. */
#pragma once

#include "base/macros.h"
#include "import/texture/bitmap.h"

enum { BLOCK_SIDE = 4, BLOCK_TEXELS = BLOCK_SIDE * BLOCK_SIDE };

/* In reading order. A texel's bytes are red, green, blue and alpha. */
struct block {
    uint32_t texels[BLOCK_TEXELS];
};

static inline size_t block_count(uint32_t texels)
{
    return howmany((size_t)texels, BLOCK_SIDE);
}

/* Copies a block to its column and row of blocks, less any part that is past the bitmap's edge. */
static inline void block_store(const struct block *block, struct bitmap bitmap, size_t column,
                               size_t row)
{
    size_t left = BLOCK_SIDE * column, top = BLOCK_SIDE * row;
    size_t width = MIN(bitmap.width - left, BLOCK_SIDE);
    for (size_t y = 0; y < BLOCK_SIDE && top + y < bitmap.height; y++) {
        void *to = &bitmap.texels[(top + y) * bitmap.width + left];
        /* A copy of a constant size is one instruction. */
        if (width == BLOCK_SIDE)
            memcpy(to, &block->texels[BLOCK_SIDE * y], BLOCK_SIDE * sizeof *block->texels);
        else
            memcpy(to, &block->texels[BLOCK_SIDE * y], width * sizeof *block->texels);
    }
}
