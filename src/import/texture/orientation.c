#include "import/texture/orientation.h"

#include "base/memory.h"

void orientation_apply(struct orientation orientation, struct bitmap *bitmap)
{
    if (!orientation.transpose && !orientation.flip_x && !orientation.flip_y)
        return;
    struct bitmap turned = *bitmap;
    if (orientation.transpose)
        turned = (struct bitmap){.width = bitmap->height, .height = bitmap->width};
    turned.texels = memory_alloc((size_t)turned.width * turned.height, sizeof *turned.texels);
    for (size_t y = 0; y < turned.height; y++)
        for (size_t x = 0; x < turned.width; x++) {
            size_t across = orientation.flip_x ? turned.width - 1 - x : x;
            size_t down = orientation.flip_y ? turned.height - 1 - y : y;
            size_t from = orientation.transpose ? across * bitmap->width + down
                                                : down * bitmap->width + across;
            memcpy(turned.texels[y * turned.width + x], bitmap->texels[from],
                   sizeof *turned.texels);
        }
    free(bitmap->texels);
    *bitmap = turned;
}
