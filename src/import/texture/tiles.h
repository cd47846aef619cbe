/* UDIM textures: one image for each unit square of texture coordinates, joined into an atlas. */
#pragma once

#include "import/texture/bitmap.h"

enum { TILES_ACROSS = 10 };

struct tiles {
    uint32_t columns, rows;
    size_t count;
    struct {
        const struct source_file *file;
        uint32_t column, row; /* Rows count upward. */
    } items[TILES_ACROSS * TILES_ACROSS];
};

/* The side files that a path with a placeholder for the tile stands for. Any other path has none.
 */
struct tiles tiles_find(const struct source *source, const char *path);

/* A bitmap with no texels yet, of at most MESH_MAX_TEXTURE_SIDE a side. */
struct bitmap tiles_measure_atlas(const struct tiles *tiles);

/* Scales the tile, in place, into its cell. The atlas starts black when it has no texels. */
void tiles_paste(const struct tiles *tiles, size_t index, struct bitmap *tile,
                 struct bitmap *atlas);
