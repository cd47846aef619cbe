#include "import/threemf/paint.h"

#include "base/macros.h"
#include "base/memory.h"
#include "import/texture/texture.h"
#include "import/threemf/layers.h"

/* About a second's work, and 200 MB at most. */
static const uint64_t BAKE_BUDGET = 100000000;

/* Past this, each new stack would be a material and so a draw call of its own. */
enum { MAX_STACKS = 4096 };

/* One layer of one triangle. */
struct coat {
    const struct group *group;
    const float *corners[3]; /* Entries of the group. */
    bool multiplies;
    const struct image *image; /* With `texture`, once loaded. */
    uint32_t texture;
};

struct coats {
    size_t count;
    struct coat items[MAX_LAYERS];
    const float *ground; /* The colour beneath them all. */
};

void painter_init(struct painter *painter, const struct document *document)
{
    *painter = (struct painter){.document = document, .bake_budget = BAKE_BUDGET};
    painter->textures = memory_alloc(document->images.keys.count, sizeof *painter->textures);
}

void painter_finish(struct painter *painter)
{
    struct builder *builder = painter->document->builder;
    if (painter->any_broken)
        builder_warn(builder, "some triangles name a colour or texture that the file lacks");
    if (painter->any_simplified)
        builder_warn(builder, "some layered textures are simplified; merge them into one image");
    free(painter->textures);
    set_finish(&painter->stacks);
    buffer_finish(&painter->materials);
}

static const struct group *find_group(const struct painter *painter, uint32_t part, uint32_t id,
                                      const uint32_t indices[3])
{
    const struct group *group = SHELF_FIND(&painter->document->groups, struct group, part, id);
    return group && MAX(indices[0], MAX(indices[1], indices[2])) < group->count ? group : NULL;
}

static bool add_coat(struct coats *coats, const struct group *group, const uint32_t indices[3],
                     bool multiplies)
{
    if (!group || group->kind == GROUP_MULTI)
        return false;
    struct coat *coat = &coats->items[coats->count++];
    *coat = (struct coat){.group = group, .multiplies = multiplies};
    for (size_t i = 0; i < 3; i++)
        coat->corners[i] = group_entry(group, indices[i]);
    return true;
}

static bool gather_coats(const struct painter *painter, uint32_t part,
                         const struct property *property, struct coats *coats)
{
    const struct group *group = find_group(painter, part, property->group, property->indices);
    if (!group || group->kind != GROUP_MULTI)
        return add_coat(coats, group, property->indices, false);
    size_t count = BUFFER_COUNT(&group->inputs, uint32_t);
    for (size_t layer = 0; layer < count; layer++) {
        uint32_t indices[3], id = BUFFER_ITEMS(&group->inputs, uint32_t)[layer];
        for (size_t i = 0; i < 3; i++)
            indices[i] =
                BUFFER_ITEMS(&group->entries, uint32_t)[property->indices[i] * count + layer];
        if (!add_coat(coats, find_group(painter, part, id, indices), indices,
                      group->multiplies[layer]))
            return false;
    }
    return count > 0;
}

static const float *find_ground(const struct painter *painter, const struct object *object)
{
    const struct property *own = &object->property;
    const struct group *group = find_group(painter, object->key.part, own->group, own->indices);
    bool plain = group && group->kind != GROUP_TEXTURE && group->kind != GROUP_MULTI;
    return plain ? group_entry(group, own->indices[0]) : mesh_default_material.base_color;
}

static bool load_image(const struct document *document, const struct image *image,
                       uint32_t *texture, struct error *err)
{
    uint32_t part = package_find(&document->package, image->path);
    if (part == NO_PART)
        return texture_load_file(document->source, document->builder, image->path, texture, err);
    return texture_load(document->source, document->builder, image->path,
                        document->package.parts[part]->bytes, texture, err);
}

static bool load_texture(struct painter *painter, uint32_t part, struct coat *coat,
                         struct error *err)
{
    const struct shelf *images = &painter->document->images;
    const struct image *image = SHELF_FIND(images, struct image, part, coat->group->source);
    painter->any_broken |= !image;
    if (!image)
        return true;
    uint32_t *known = &painter->textures[image - BUFFER_ITEMS(&images->items, struct image)];
    if (!*known) {
        if (!load_image(painter->document, image, known, err))
            return false;
        ++*known;
    }
    coat->texture = *known - 1;
    coat->image = coat->texture ? image : NULL;
    return true;
}

/* Blends the plain coats at each corner. */
static void color_corners(struct builder *builder, const struct coats *coats, struct paint *paint)
{
    for (size_t corner = 0; corner < 3; corner++) {
        float rgba[4] = {coats->ground[0], coats->ground[1], coats->ground[2], 1};
        for (size_t i = 0; i < coats->count; i++) {
            const struct coat *coat = &coats->items[i];
            if (coat->group->kind == GROUP_TEXTURE)
                continue;
            if (i == 0 || (coats->items[0].image && coats->count == 2))
                memcpy(rgba, coat->corners[corner], 3 * sizeof *rgba);
            else
                layers_blend(rgba, coat->corners[corner], coat->multiplies);
        }
        paint->colors[corner] = builder_color(builder, rgba);
    }
}

static bool share_uvs(const struct coat *a, const struct coat *b)
{
    for (size_t i = 0; i < 3; i++)
        if (a->corners[i][0] != b->corners[i][0] || a->corners[i][1] != b->corners[i][1])
            return false;
    return true;
}

/* A plain coat counts by its mean colour. The lowest coat is opaque. */
static void push_layer(struct stack *stack, const struct coat *coat, bool lowest)
{
    struct layer *layer = &stack->layers[stack->count++];
    *layer = (struct layer){coat->image, coat->texture, coat->multiplies, {0}};
    for (size_t i = 0; i < 4 && !coat->image; i++)
        layer->color[i] = (coat->corners[0][i] + coat->corners[1][i] + coat->corners[2][i]) / 3;
    if (lowest)
        layer->color[3] = 1;
}

static bool is_tiled(const struct image *image)
{
    return !image->untiled[0] && !image->untiled[1];
}

/* Images that lie otherwise than the top one cannot join it in one texture. */
static void stack_coats(struct painter *painter, const struct coats *coats, const struct coat *top,
                        struct stack *stack)
{
    const float *ground = coats->ground;
    stack->layers[stack->count++] = (struct layer){.color = {ground[0], ground[1], ground[2], 1}};
    for (size_t i = 0; i < coats->count; i++) {
        const struct coat *coat = &coats->items[i];
        if (coat->image && coat != top && !share_uvs(coat, top))
            painter->any_simplified = true;
        else if (coat->image || coat->group->kind != GROUP_TEXTURE)
            push_layer(stack, coat, i == 0);
    }
}

static uint32_t add_material(struct painter *painter, const struct stack *stack)
{
    struct builder *builder = painter->document->builder;
    const struct layer *top = &stack->layers[stack->count - 1];
    while (!top->image)
        top--;
    struct mesh_material material = mesh_default_material;
    material.base_color[0] = material.base_color[1] = material.base_color[2] = 1;
    material.roughness = 0.7f;
    struct mesh_map *map = &material.maps[MAP_BASE_COLOR];
    *map = layers_map(top);
    if (stack->count > 1 && !layers_bake(builder, stack, top, &painter->bake_budget, map))
        painter->any_simplified = true;
    return builder_material(builder, &material);
}

static uint32_t find_material(struct painter *painter, const struct stack *stack)
{
    uint32_t index = set_add(&painter->stacks, stack, sizeof *stack);
    if (index == BUFFER_COUNT(&painter->materials, uint32_t))
        *BUFFER_PUSH(&painter->materials, uint32_t) = add_material(painter, stack);
    return BUFFER_ITEMS(&painter->materials, uint32_t)[index];
}

/* Whether it is one image times one colour, which corner colours give exactly. */
static bool is_tinted(const struct coats *coats)
{
    return coats->count == 2 && coats->items[1].multiplies &&
           (coats->items[0].group->kind == GROUP_TEXTURE) !=
               (coats->items[1].group->kind == GROUP_TEXTURE);
}

static void texture_corners(struct painter *painter, const struct coats *coats,
                            const struct coat *top, struct paint *paint)
{
    struct builder *builder = painter->document->builder;
    struct stack stack = {0};
    bool direct = is_tiled(top->image) && (coats->count == 1 || is_tinted(coats));
    bool crowded = !direct && painter->stacks.count >= MAX_STACKS;
    painter->any_simplified |= crowded;
    if (direct || crowded)
        push_layer(&stack, top, true);
    else
        stack_coats(painter, coats, top, &stack);
    if (direct && coats->count == 2)
        color_corners(builder, coats, paint);
    paint->material = find_material(painter, &stack);
    for (size_t i = 0; i < 3; i++)
        paint->uvs[i] = builder_uv(builder, top->corners[i]);
}

bool painter_resolve(struct painter *painter, const struct object *object,
                     const struct property *property, struct paint *paint, struct error *err)
{
    *paint = (struct paint){0};
    if (property->group == XML_NO_INDEX)
        return true;
    struct coats coats = {.ground = find_ground(painter, object)};
    if (!gather_coats(painter, object->key.part, property, &coats)) {
        painter->any_broken = true;
        return true;
    }
    const struct coat *top = NULL;
    for (struct coat *coat = coats.items; coat < coats.items + coats.count; coat++) {
        if (coat->group->kind == GROUP_TEXTURE &&
            !load_texture(painter, object->key.part, coat, err))
            return false;
        top = coat->image ? coat : top;
    }
    if (top)
        texture_corners(painter, &coats, top, paint);
    else
        color_corners(painter->document->builder, &coats, paint);
    return true;
}
