#include "import/texture/tiles.h"

#include <stdio.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/side_files/match.h"

/* Mari numbers tiles from 1001, and Mudbox by column and row from 1. */
static const struct placeholder {
    const char *text;
    bool is_number;
} placeholders[] = {
    {"<UDIM>", true},    {"%3CUDIM%3E", true},    {"%(UDIM)d", true},
    {"<UVTILE>", false}, {"%3CUVTILE%3E", false},
};

static const struct source_file *find_tile(const struct source *source, const char *path,
                                           const struct placeholder *placeholder, uint32_t column,
                                           uint32_t row)
{
    const char *at = strcasestr(path, placeholder->text), *rest = at + strlen(placeholder->text);
    char name[PATH_SIZE];
    if (placeholder->is_number)
        snprintf(name, sizeof name, "%.*s%u%s", (int)(at - path), path,
                 1001 + TILES_ACROSS * row + column, rest);
    else
        snprintf(name, sizeof name, "%.*su%u_v%u%s", (int)(at - path), path, column + 1, row + 1,
                 rest);
    return source_find(source, name);
}

/* Not every source of files can list them, so each name is tried, until two rows are empty. */
struct tiles tiles_find(const struct source *source, const char *path)
{
    struct tiles tiles = {0};
    const struct placeholder *placeholder = NULL;
    for (size_t i = 0; i < LENGTH(placeholders); i++)
        if (strcasestr(path, placeholders[i].text))
            placeholder = &placeholders[i];
    for (uint32_t row = 0; placeholder && row < MIN(tiles.rows + 2, TILES_ACROSS); row++) {
        for (uint32_t column = 0; column < TILES_ACROSS; column++) {
            const struct source_file *file = find_tile(source, path, placeholder, column, row);
            if (!file)
                continue;
            tiles.items[tiles.count].file = file;
            tiles.items[tiles.count].column = column;
            tiles.items[tiles.count++].row = row;
            tiles.columns = MAX(tiles.columns, column + 1);
            tiles.rows = row + 1;
        }
    }
    return tiles;
}

struct bitmap tiles_measure_atlas(const struct tiles *tiles)
{
    /* Cells of a few texels would blend with their neighbours. */
    enum { MIN_SIDE = 128 };
    uint32_t side = MIN_SIDE;
    for (size_t i = 0; i < tiles->count; i++) {
        struct bitmap tile;
        if (bitmap_measure(&tile, tiles->items[i].file->bytes))
            side = MAX(side, MAX(tile.width, tile.height));
    }
    side = MIN(side, MESH_MAX_TEXTURE_SIDE / MAX(MAX(tiles->columns, tiles->rows), 1));
    return (struct bitmap){side * tiles->columns, side * tiles->rows, NULL};
}

void tiles_paste(const struct tiles *tiles, size_t index, struct bitmap *tile, struct bitmap *atlas)
{
    size_t side = atlas->width / tiles->columns, count = (size_t)atlas->width * atlas->height;
    if (!atlas->texels) {
        atlas->texels = memory_alloc(count, sizeof *atlas->texels);
        for (size_t i = 0; i < count; i++)
            atlas->texels[i][3] = 255;
    }
    bitmap_shrink(tile, (uint32_t)side);
    size_t left = side * tiles->items[index].column;
    size_t top = side * (tiles->rows - 1 - tiles->items[index].row);
    for (size_t y = 0; y < side; y++)
        for (size_t x = 0; x < side; x++)
            memcpy(atlas->texels[(top + y) * atlas->width + left + x],
                   tile->texels[y * tile->height / side * tile->width + x * tile->width / side],
                   sizeof *atlas->texels);
}
