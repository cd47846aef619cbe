#include "import/texture/derived.h"

#include <math.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/texture/cache.h"

/* The texels of a texture in the builder. */
struct view {
    struct mesh_texture size;
    const uint8_t *texels;
};

static struct view view_of(const struct builder *builder, uint32_t texture)
{
    struct view view = {{1, 1, 0}, (const uint8_t *)"\xff\xff\xff\xff"};
    if (texture)
        view.texels = builder_texels(builder, texture, &view.size);
    return view;
}

static const uint8_t *sample(const struct view *view, const struct bitmap *grid, size_t x, size_t y)
{
    size_t row = y * view->size.height / grid->height, column = x * view->size.width / grid->width;
    return view->texels + 4 * (row * view->size.width + column);
}

/* Channel c of the result is channel from[c] % 4 of texture from[c] / 4. */
static bool combine(const struct source *source, struct builder *builder, const uint32_t pair[2],
                    const unsigned from[4], uint32_t *texture, struct error *err)
{
    struct view a = view_of(builder, pair[0]), b = view_of(builder, pair[1]);
    struct bitmap out = {MAX(a.size.width, b.size.width), MAX(a.size.height, b.size.height), NULL};
    *texture = 0;
    if (!texture_count_bytes(source, &source->textures->decoded_bytes, &out, err))
        return false;
    out.texels = memory_alloc((size_t)out.width * out.height, sizeof *out.texels);
    for (size_t y = 0; y < out.height; y++)
        for (size_t x = 0; x < out.width; x++) {
            const uint8_t *both[] = {sample(&a, &out, x, y), sample(&b, &out, x, y)};
            for (size_t c = 0; c < 4; c++)
                out.texels[y * out.width + x][c] = both[from[c] / 4][from[c] % 4];
        }
    *texture = texture_add(source, builder, &out);
    return true;
}

static void inherit_grid(const struct source *source, uint32_t texture, uint32_t original)
{
    texture_cache_put(source, (struct texture_key){GRID_OF, texture, 0},
                      texture_cache_get(source, (struct texture_key){GRID_OF, original, 0}));
}

bool texture_apply_mask(const struct source *source, struct builder *builder, uint32_t mask,
                        uint32_t *texture, struct error *err)
{
    bool has_alpha = texture_alpha(source, builder, mask) != ALPHA_OPAQUE;
    /* Exporters name the colour image as the mask too, even when it has no alpha. */
    if (mask == *texture)
        return true;
    uint32_t color = *texture;
    struct texture_key key = {MASKED, color, mask};
    *texture = texture_cache_get(source, key);
    if (*texture == UNKNOWN && !combine(source, builder, (uint32_t[]){color, mask},
                                        (unsigned[]){0, 1, 2, has_alpha ? 7 : 5}, texture, err))
        return false;
    texture_cache_put(source, key, *texture);
    inherit_grid(source, *texture, color ? color : mask);
    return true;
}

bool texture_pack_metal(const struct source *source, struct builder *builder, uint32_t metallic,
                        uint32_t roughness, uint32_t *texture, struct error *err)
{
    struct texture_key key = {PACKED, metallic, roughness};
    *texture = texture_cache_get(source, key);
    if (*texture == UNKNOWN && !combine(source, builder, (uint32_t[]){metallic, roughness},
                                        (unsigned[]){0, 5, 2, 3}, texture, err))
        return false;
    texture_cache_put(source, key, *texture);
    inherit_grid(source, *texture, roughness ? roughness : metallic);
    return true;
}

static enum mesh_alpha classify_alpha(struct view view)
{
    size_t count = (size_t)view.size.width * view.size.height, hidden = 0, partial = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t alpha = view.texels[4 * i + 3];
        hidden += alpha < 8;
        partial += alpha >= 8 && alpha < 248;
    }
    if (hidden + partial == 0)
        return ALPHA_OPAQUE;
    return partial <= hidden / 4 ? ALPHA_MASK : ALPHA_BLEND;
}

enum mesh_alpha texture_alpha(const struct source *source, const struct builder *builder,
                              uint32_t texture)
{
    struct texture_key key = {ALPHA_OF, texture, 0};
    if (texture_cache_get(source, key) == UNKNOWN)
        texture_cache_put(source, key, classify_alpha(view_of(builder, texture)));
    return texture_cache_get(source, key);
}

/* A tangent-space normal map is mostly blue, and a height map is not. */
static bool holds_normals(const struct builder *builder, uint32_t texture)
{
    const struct bitmap grid = {16, 16, NULL};
    struct view view = view_of(builder, texture);
    size_t blue = 0, lit = 0;
    for (size_t i = 0; i < (size_t)grid.width * grid.height; i++) {
        const uint8_t *texel = sample(&view, &grid, i % grid.width, i / grid.width);
        lit += texel[2] > 0;
        blue += texel[2] > 160 && 2 * texel[2] > texel[0] + texel[1] + 64;
    }
    return 2 * blue > lit;
}

bool texture_check_bump(struct builder *builder, uint32_t texture)
{
    bool is_drawn = holds_normals(builder, texture);
    if (texture && !is_drawn)
        builder_warn(builder, "a bump map of heights is not drawn; make it a normal map");
    return is_drawn;
}

/* The channel that holds y in a normal map without z, or 0 when the map has all three. */
static size_t find_y_channel(struct view view)
{
    enum { NOISE = 8 };
    bool has_blue = false, has_color = false, has_alpha = false;
    const uint8_t *end = view.texels + 4 * (size_t)view.size.width * view.size.height;
    for (const uint8_t *texel = view.texels; texel < end && !(has_blue && has_color); texel += 4) {
        has_blue |= texel[2] > NOISE;
        has_color |= abs(texel[0] - texel[1]) > NOISE || abs(texel[0] - texel[2]) > NOISE;
        has_alpha |= texel[3] < 255;
    }
    return has_color ? (has_blue ? 0 : 1) : (has_alpha ? 3 : 0);
}

static bool add_z(const struct source *source, struct builder *builder, uint32_t *texture,
                  struct error *err)
{
    struct view view = view_of(builder, *texture);
    struct bitmap out = {view.size.width, view.size.height, NULL};
    size_t y_channel = find_y_channel(view), count = (size_t)out.width * out.height;
    if (y_channel == 0)
        return true;
    if (!texture_count_bytes(source, &source->textures->decoded_bytes, &out, err))
        return false;
    out.texels = memory_alloc(count, sizeof *out.texels);
    for (size_t i = 0; i < count; i++) {
        uint8_t red = view.texels[4 * i], green = view.texels[4 * i + y_channel];
        int x = 2 * red - 255, y = 2 * green - 255;
        uint8_t blue = (uint8_t)(128 + sqrtf((float)MAX(255 * 255 - x * x - y * y, 0)) / 2);
        memcpy(out.texels[i], (uint8_t[]){red, green, blue, 255}, sizeof *out.texels);
    }
    uint32_t original = *texture;
    *texture = texture_add(source, builder, &out);
    inherit_grid(source, *texture, original);
    return true;
}

bool texture_complete_normals(const struct source *source, struct builder *builder,
                              uint32_t *texture, struct error *err)
{
    struct texture_key key = {NORMALS_OF, *texture, 0};
    uint32_t cached = texture_cache_get(source, key);
    if (cached != UNKNOWN)
        *texture = cached;
    else if (!add_z(source, builder, texture, err))
        return false;
    texture_cache_put(source, key, *texture);
    return true;
}
