/* UASTC, as the Khronos Data Format Specification defines it under "Universal ASTC". */
#pragma once

#include "import/texture/bitmap.h"

enum { UASTC_BLOCK_BYTES = 16 };

/* Fills the bitmap's texels from the blocks that cover it. False when a block is invalid. */
bool uastc_decode(struct bitmap *bitmap, const uint8_t *blocks);
