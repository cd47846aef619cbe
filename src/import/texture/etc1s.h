/* ETC1S compressed with BasisLZ, as the appendices of the KTX 2.0 specification define it. */
#pragma once

#include "import/texture/bitmap.h"

/* The parts of a KTX2 file that one image needs. */
struct etc1s_image {
    struct bytes global_data; /* What all images share: the codebooks and Huffman tables. */
    struct bytes level_data;
    size_t index, count; /* Among the file's images. */
};

/* Fills the bitmap's texels. A second slice becomes the alpha. False when the data is damaged. */
bool etc1s_decode(struct bitmap *bitmap, const struct etc1s_image *image);
