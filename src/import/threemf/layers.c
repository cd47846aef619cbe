#include "import/threemf/layers.h"

#include "base/color.h"
#include "base/macros.h"
#include "base/memory.h"

enum { LINEAR_STEPS = 4095, SETUP_COST = 65536 };

struct baker {
    const struct stack *stack;
    const uint8_t *texels[MAX_LAYERS + 1];
    uint32_t sizes[MAX_LAYERS + 1][2];
    /* An image that is not tiled gets a margin of what lies beneath, for clamping to repeat. */
    uint32_t inner[2], margin[2];
    float to_linear[256];
    uint8_t to_srgb[LINEAR_STEPS + 1];
};

struct mesh_map layers_map(const struct layer *layer)
{
    return (struct mesh_map){
        .texture = layer->texture,
        .wrap = {layer->image->wrap[0], layer->image->wrap[1]},
        .nearest = layer->image->nearest,
        .transform = {{1, 0, 0}, {0, 1, 0}},
    };
}

static void measure(struct baker *baker, const struct builder *builder, const struct layer *top)
{
    for (size_t i = 0; i < baker->stack->count; i++) {
        struct mesh_texture size = {0};
        if (baker->stack->layers[i].image)
            baker->texels[i] = builder_texels(builder, baker->stack->layers[i].texture, &size);
        baker->sizes[i][0] = size.width;
        baker->sizes[i][1] = size.height;
    }
    for (size_t axis = 0; axis < 2; axis++) {
        uint32_t side = 1;
        for (size_t i = 0; i < baker->stack->count; i++)
            side = MAX(side, baker->sizes[i][axis]);
        baker->margin[axis] = top->image->untiled[axis] ? side / 32 + 1 : 0;
        baker->inner[axis] = MIN(side, MESH_MAX_TEXTURE_SIDE - 2 * baker->margin[axis]);
    }
}

/* NULL where the layer has no paint. */
static const uint8_t *find_texel(const struct baker *baker, size_t layer, const uint32_t at[2])
{
    size_t texel[2];
    for (size_t axis = 0; axis < 2; axis++) {
        int32_t inner = (int32_t)baker->inner[axis];
        int32_t place = (int32_t)at[axis] - (int32_t)baker->margin[axis];
        if ((place < 0 || place >= inner) && baker->stack->layers[layer].image->untiled[axis])
            return NULL;
        texel[axis] = (2 * (uint32_t)CLAMP(place, 0, inner - 1) + 1) * baker->sizes[layer][axis] /
                      (2 * (uint32_t)inner);
    }
    return baker->texels[layer] + 4 * (texel[1] * baker->sizes[layer][0] + texel[0]);
}

static void bake_texel(const struct baker *baker, const uint32_t at[2], uint8_t out[4])
{
    float rgb[3] = {0};
    for (size_t i = 0; i < baker->stack->count; i++) {
        const struct layer *layer = &baker->stack->layers[i];
        const uint8_t *texel = layer->image ? find_texel(baker, i, at) : NULL;
        const float *linear = baker->to_linear;
        if (texel)
            layers_blend(rgb,
                         (float[]){linear[texel[0]], linear[texel[1]], linear[texel[2]],
                                   fmaxf(layer->color[3], (float)texel[3] / 255)},
                         layer->multiplies);
        else if (!layer->image)
            layers_blend(rgb, layer->color, layer->multiplies);
    }
    for (size_t i = 0; i < 3; i++)
        out[i] = baker->to_srgb[(int)(CLAMP(rgb[i], 0, 1) * LINEAR_STEPS + 0.5f)];
    out[3] = 255;
}

static uint32_t add_texture(struct baker *baker, struct builder *builder, const uint32_t size[2])
{
    for (int i = 0; i < 256; i++)
        baker->to_linear[i] = (float)color_to_linear(i / 255.0);
    for (int i = 0; i <= LINEAR_STEPS; i++)
        baker->to_srgb[i] = (uint8_t)lround(255 * color_to_srgb((double)i / LINEAR_STEPS));
    uint8_t *texels = memory_resize(NULL, (size_t)size[0] * size[1], 4);
    for (uint32_t y = 0; y < size[1]; y++)
        for (uint32_t x = 0; x < size[0]; x++)
            bake_texel(baker, (uint32_t[]){x, y}, texels + 4 * ((size_t)y * size[0] + x));
    return builder_adopt_texture(builder, size[0], size[1], texels);
}

bool layers_bake(struct builder *builder, const struct stack *stack, const struct layer *top,
                 uint64_t *budget, struct mesh_map *map)
{
    struct baker baker = {.stack = stack};
    measure(&baker, builder, top);
    uint32_t size[2] = {baker.inner[0] + 2 * baker.margin[0], baker.inner[1] + 2 * baker.margin[1]};
    uint64_t cost = (uint64_t)size[0] * size[1] * stack->count + SETUP_COST;
    if (cost > *budget)
        return false;
    *budget -= cost;
    *map = layers_map(top);
    map->texture = add_texture(&baker, builder, size);
    for (size_t axis = 0; axis < 2; axis++) {
        map->transform[axis][axis] = (float)baker.inner[axis] / (float)size[axis];
        map->transform[axis][2] = (float)baker.margin[axis] / (float)size[axis];
    }
    return true;
}
