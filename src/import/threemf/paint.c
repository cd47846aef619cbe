#include "import/threemf/paint.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/color.h"
#include "base/macros.h"
#include "base/memory.h"
#include "import/texture/texture.h"
#include "import/threemf/layers.h"

/* The texels that one model may bake: about a second of work, and 200 MB at most. */
static const uint64_t BAKE_BUDGET = 100000000;

/* Past this, each new stack would be a material and so a batch of its own. */
enum { MAX_STACKS = 4096 };

/* One layer of a triangle's properties, as the file states it. */
struct triangle_layer {
    const struct group *group;
    const float *corners[3]; /* Entries of the group. */
    bool multiplies;
    const struct image *image; /* With `texture`, once loaded. */
    uint32_t texture;
};

struct triangle_layers {
    size_t count;
    struct triangle_layer items[MAX_LAYERS];
    const float *base; /* The colour beneath all layers. */
    uint32_t name;     /* The mesh_material.name of the base material among them. */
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
    const struct group *group = RESOURCE_FIND(&painter->document->groups, struct group, part, id);
    return group && MAX(indices[0], MAX(indices[1], indices[2])) < group->count ? group : NULL;
}

static bool add_layer(struct triangle_layers *layers, const struct group *group,
                      const uint32_t indices[3], bool multiplies)
{
    if (!group || group->kind == GROUP_MULTI)
        return false;
    struct triangle_layer *layer = &layers->items[layers->count++];
    *layer = (struct triangle_layer){.group = group, .multiplies = multiplies};
    for (size_t i = 0; i < 3; i++)
        layer->corners[i] = group_entry(group, indices[i]);
    if (group->kind == GROUP_BASE)
        layers->name = BUFFER_ITEMS(&group->names, uint32_t)[indices[0]];
    return true;
}

static bool collect_layers(const struct painter *painter, uint32_t part,
                           const struct property *property, struct triangle_layers *layers)
{
    const struct group *group = find_group(painter, part, property->group, property->indices);
    if (!group || group->kind != GROUP_MULTI)
        return add_layer(layers, group, property->indices, false);
    size_t count = BUFFER_COUNT(&group->inputs, uint32_t);
    for (size_t k = 0; k < count; k++) {
        uint32_t indices[3], id = BUFFER_ITEMS(&group->inputs, uint32_t)[k];
        for (size_t i = 0; i < 3; i++)
            indices[i] = BUFFER_ITEMS(&group->entries, uint32_t)[property->indices[i] * count + k];
        if (!add_layer(layers, find_group(painter, part, id, indices), indices,
                       group->multiplies[k]))
            return false;
    }
    return count > 0;
}

static const float *base_color_of(const struct painter *painter, const struct object *object)
{
    const struct property *own = &object->property;
    const struct group *group = find_group(painter, object->key.part, own->group, own->indices);
    bool plain = group && group->kind != GROUP_TEXTURE && group->kind != GROUP_MULTI;
    return plain ? group_entry(group, own->indices[0]) : mesh_default_material.base_color;
}

static bool load_image(const struct document *document, const struct image *image,
                       uint32_t *texture, struct error *err)
{
    const struct source_file *part = package_file(&document->package, image->path);
    if (!part)
        return texture_load_file(document->source, document->builder, image->path, texture, err);
    return texture_load(document->source, document->builder, image->path, part->bytes, texture,
                        err);
}

static bool load_texture(struct painter *painter, uint32_t part, struct triangle_layer *layer,
                         struct error *err)
{
    const struct resource_table *images = &painter->document->images;
    const struct image *image = RESOURCE_FIND(images, struct image, part, layer->group->source);
    painter->any_broken |= !image;
    if (!image)
        return true;
    uint32_t *known = &painter->textures[image - BUFFER_ITEMS(&images->items, struct image)];
    if (!*known) {
        if (!load_image(painter->document, image, known, err))
            return false;
        ++*known;
    }
    layer->texture = *known - 1;
    layer->image = layer->texture ? image : NULL;
    return true;
}

/* Blends the untextured layers at each corner. */
static void color_corners(struct builder *builder, const struct triangle_layers *layers, bool srgb,
                          struct paint *paint)
{
    for (size_t corner = 0; corner < 3; corner++) {
        float rgba[4] = {layers->base[0], layers->base[1], layers->base[2], 1};
        for (size_t i = 0; i < layers->count; i++) {
            const struct triangle_layer *layer = &layers->items[i];
            if (layer->group->kind == GROUP_TEXTURE)
                continue;
            if (i == 0 || (layers->items[0].image && layers->count == 2))
                memcpy(rgba, layer->corners[corner], 3 * sizeof *rgba);
            else
                layers_blend(rgba, layer->corners[corner], layer->multiplies);
        }
        for (size_t i = 0; srgb && i < 3; i++)
            rgba[i] = (float)color_to_srgb(rgba[i]);
        paint->colors[corner] = builder_color(builder, rgba);
    }
}

static bool share_uvs(const struct triangle_layer *a, const struct triangle_layer *b)
{
    for (size_t i = 0; i < 3; i++)
        if (a->corners[i][0] != b->corners[i][0] || a->corners[i][1] != b->corners[i][1])
            return false;
    return true;
}

/* Adds a layer to the stack. An untextured one counts as its mean colour, and the lowest is opaque.
 */
static void push_layer(struct stack *stack, const struct triangle_layer *layer, bool lowest)
{
    struct layer *pushed = &stack->layers[stack->count++];
    *pushed = (struct layer){layer->image, layer->texture, layer->multiplies, {0}};
    for (size_t i = 0; i < 4 && !layer->image; i++)
        pushed->color[i] = (layer->corners[0][i] + layer->corners[1][i] + layer->corners[2][i]) / 3;
    if (lowest)
        pushed->color[3] = 1;
}

static bool is_tiled(const struct image *image)
{
    return !image->untiled[0] && !image->untiled[1];
}

/* Leaves out images whose coordinates differ from the top one's, since they cannot be baked into
 * one texture with it. */
static void stack_layers(struct painter *painter, const struct triangle_layers *layers,
                         const struct triangle_layer *top, struct stack *stack)
{
    const float *base = layers->base;
    stack->layers[stack->count++] = (struct layer){.color = {base[0], base[1], base[2], 1}};
    for (size_t i = 0; i < layers->count; i++) {
        const struct triangle_layer *layer = &layers->items[i];
        if (layer->image && layer != top && !share_uvs(layer, top))
            painter->any_simplified = true;
        else if (layer->image || layer->group->kind != GROUP_TEXTURE)
            push_layer(stack, layer, i == 0);
    }
}

static struct mesh_material white_material(uint32_t name)
{
    struct mesh_material material = mesh_painted_material();
    material.name = name;
    return material;
}

static uint32_t add_material(struct painter *painter, const struct stack *stack)
{
    struct builder *builder = painter->document->builder;
    const struct layer *top = &stack->layers[stack->count - 1];
    while (!top->image)
        top--;
    struct mesh_material material = white_material(stack->name);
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

/* Whether the layers are one image multiplied by one colour, which vertex colours reproduce
 * exactly. */
static bool is_tinted(const struct triangle_layers *layers)
{
    return layers->count == 2 && layers->items[1].multiplies &&
           (layers->items[0].group->kind == GROUP_TEXTURE) !=
               (layers->items[1].group->kind == GROUP_TEXTURE);
}

static void texture_corners(struct painter *painter, const struct triangle_layers *layers,
                            const struct triangle_layer *top, struct paint *paint)
{
    struct builder *builder = painter->document->builder;
    struct stack stack = {.name = layers->name};
    bool direct = is_tiled(top->image) && (layers->count == 1 || is_tinted(layers));
    bool too_many = !direct && painter->stacks.count >= MAX_STACKS;
    painter->any_simplified |= too_many;
    if (direct || too_many)
        push_layer(&stack, top, true);
    else
        stack_layers(painter, layers, top, &stack);
    if (direct && layers->count == 2)
        color_corners(builder, layers, false, paint);
    paint->material = find_material(painter, &stack);
    for (size_t i = 0; i < 3; i++)
        paint->uvs[i] = builder_uv(builder, top->corners[i]);
}

/* The colour is in the corners either way. A named base material only keeps its triangles apart.
 * 3MF blends the corners' colours as sRGB, which costs time only where a file has gradients. */
static uint32_t untextured_material(struct painter *painter, uint32_t name)
{
    bool srgb = painter->document->has_gradients;
    uint32_t *id = name ? &painter->untextured[name - 1] : &painter->unnamed;
    if (!*id && (name || srgb)) {
        struct mesh_material material = white_material(name);
        material.flags = srgb ? MATERIAL_SRGB_COLORS : 0;
        *id = builder_material(painter->document->builder, &material);
    }
    return *id;
}

/* Slicers show clear filament as faint white. A filament with no colour gets a hue of its own, by
 * steps of the golden angle. */
static void color_filament(const struct filament *filament, uint32_t number, float rgba[4])
{
    static const float clear[4] = {1, 1, 1, 0.3f};
    if (filament->has_color)
        memcpy(rgba, filament->color[3] < 0.1f ? clear : filament->color, sizeof clear);
    for (int i = 0; !filament->has_color && i < 3; i++)
        rgba[i] = (float)color_to_linear(0.58 + 0.34 * cos(2.4 * number + 2 - 2.0944 * i));
}

static uint32_t filament_material(struct painter *painter, uint32_t number)
{
    struct builder *builder = painter->document->builder;
    if (!painter->filaments[number]) {
        char name[32];
        snprintf(name, sizeof name, "Filament %" PRIu32, number);
        struct mesh_material material = mesh_default_material;
        material.name = builder_name(builder, LIST_MATERIALS, name) + 1;
        material.roughness = 0.45f;
        color_filament(&painter->document->filaments[number], number, material.base_color);
        material.alpha = material.base_color[3] < 1 ? ALPHA_BLEND : ALPHA_OPAQUE;
        painter->filaments[number] = builder_material(builder, &material);
    }
    return painter->filaments[number];
}

bool painter_resolve(struct painter *painter, const struct object *object,
                     const struct property *property, uint32_t filament, struct paint *paint,
                     struct error *err)
{
    /* As in slicers, the first filament stands in for one that the project lacks. */
    const struct filament *filaments = painter->document->filaments;
    if (!filament || (filaments[1].has_color && !filaments[filament].has_color))
        filament = 1;
    bool plain = property->group == XML_NO_INDEX;
    *paint = (struct paint){0};
    if (filaments[filament].has_color || (plain && filament > 1))
        paint->material = filament_material(painter, filament);
    if (paint->material || plain)
        return true;
    struct triangle_layers layers = {.base = base_color_of(painter, object)};
    if (!collect_layers(painter, object->key.part, property, &layers)) {
        painter->any_broken = true;
        return true;
    }
    const struct triangle_layer *top = NULL;
    for (struct triangle_layer *layer = layers.items; layer < layers.items + layers.count;
         layer++) {
        if (layer->group->kind == GROUP_TEXTURE &&
            !load_texture(painter, object->key.part, layer, err))
            return false;
        top = layer->image ? layer : top;
    }
    if (top) {
        texture_corners(painter, &layers, top, paint);
    } else {
        color_corners(painter->document->builder, &layers, painter->document->has_gradients, paint);
        paint->material = untextured_material(painter, layers.name);
    }
    return true;
}
