/* KTX 2.0 files that hold one 2D image: ETC1S, UASTC, or plain channels of 8 bits.
 * The functions are those of bitmap.h, for this format. */
#pragma once

#include "import/texture/bitmap.h"

bool ktx2_measure(struct bitmap *bitmap, struct bytes file);
void ktx2_choose_level(struct bitmap *bitmap, struct bytes file, uint32_t side);

/* Decodes the mip level of the bitmap's size. One channel becomes grey, and two red and green. */
bool ktx2_decode(struct bitmap *bitmap, struct bytes file);

const char *ktx2_explain(struct bytes file);
