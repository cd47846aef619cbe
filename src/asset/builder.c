#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "asset/builder_state.h"
#include "base/memory.h"
#include "base/text.h"
#include "mesh/copies.h"
#include "mesh/repair.h"

/* Corners are numbered in 32 bits. */
static const int64_t MAX_PRIMITIVES = 1000000000;

/* A mesh that bends is welded and repaired in a pose that is this slightly off its own in every
 * morph target and joint. So only vertices that move together are joined, and a triangle that has
 * no area until it opens is kept. */
#define MORPH_NUDGE 1e-3
#define JOINT_NUDGE 1e-4

struct builder *builder_create(int64_t max_triangles)
{
    struct builder *builder = NEW(struct builder);
    builder->draft.traits = &builder->traits;
    builder->node_scale = 1;
    builder->limit = (uint64_t)CLAMP(max_triangles, 0, MAX_PRIMITIVES);
    struct mesh_material painted = mesh_painted_material();
    builder_material(builder, &mesh_default_material);
    builder_material(builder, &painted);
    return builder;
}

void builder_destroy(struct builder *builder)
{
    if (!builder)
        return;
#define X(member, count) buffer_finish(&builder->tables.member);
    ASSET_TABLES(X)
#undef X
    for (size_t list = 0; list < LIST_COUNT; list++)
        buffer_finish(&builder->lists[list]);
    for (size_t i = 0; i < BUFFER_COUNT(&builder->meshes, struct mesh); i++)
        mesh_finish(&BUFFER_ITEMS(&builder->meshes, struct mesh)[i]);
    buffer_finish(&builder->meshes);
    for (size_t i = 0; i < BUFFER_COUNT(&builder->images, uint8_t *); i++)
        free(BUFFER_ITEMS(&builder->images, uint8_t *)[i]);
    buffer_finish(&builder->images);
    buffer_finish(&builder->repeated);
    buffer_finish(&builder->reversed);
    buffer_finish(&builder->traits);
    buffer_finish(&builder->one_sided.values);
    buffer_finish(&builder->scaled_materials);
    buffer_finish(&builder->part_plates.values);
    set_finish(&builder->binding_hashes);
    draft_finish(&builder->draft);
    free(builder);
}

void builder_set_format(struct builder *builder, const char *format, enum mesh_axis up)
{
    text_copy(builder->info.format, sizeof builder->info.format, format);
    builder->info.whole.up = up;
}

void builder_set_unit(struct builder *builder, double metres)
{
    builder->info.unit = metres > 0 && isfinite(metres) ? metres : 0;
}

void builder_set_plates(struct builder *builder, uint32_t plates)
{
    builder->info.plates = plates;
}

void builder_put_on_plate(struct builder *builder, uint32_t part, uint32_t plate)
{
    column_set(&builder->part_plates, part, plate);
}

void builder_set_picture(struct builder *builder)
{
    builder->info.is_picture = 1;
}

bool builder_is_picture(const struct builder *builder)
{
    return builder->info.is_picture;
}

void builder_set_volume_unknown(struct builder *builder)
{
    builder->volume_unknown = true;
}

void builder_add_levels(struct builder *builder)
{
    builder->with_levels = true;
}

uint32_t builder_name(struct builder *builder, enum asset_list list, const char *name)
{
    char text[ASSET_NAME_SIZE];
    text_copy(text, sizeof text, name);
    text_make_printable(text);
    *BUFFER_PUSH(&builder->lists[list], uint32_t) = (uint32_t)builder->tables.text.size;
    buffer_append(&builder->tables.text, text, strlen(text) + 1);
    return (uint32_t)BUFFER_COUNT(&builder->lists[list], uint32_t) - 1;
}

const char *builder_listed_name(const struct builder *builder, enum asset_list list, size_t index)
{
    if (index >= BUFFER_COUNT(&builder->lists[list], uint32_t))
        return NULL;
    return (const char *)builder->tables.text.data +
           BUFFER_ITEMS(&builder->lists[list], uint32_t)[index];
}

void builder_set_part(struct builder *builder, uint32_t part)
{
    builder->draft.part = part;
}

void builder_enter_part(struct builder *builder, uint32_t part, const char *name)
{
    builder_set_part(builder, part);
    if (part == BUFFER_COUNT(&builder->lists[LIST_PARTS], uint32_t))
        builder_name(builder, LIST_PARTS, name);
}

void builder_warn(struct builder *builder, const char *format, ...)
{
    struct asset_info *info = &builder->info;
    if (info->warning_count == ASSET_MAX_WARNINGS)
        return;
    char text[ASSET_WARNING_SIZE] = {0};
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    text_make_printable(text);
    for (size_t i = 0; i < info->warning_count; i++)
        if (strcmp(info->warnings[i], text) == 0)
            return;
    memcpy(info->warnings[info->warning_count++], text, sizeof text);
}

bool builder_expect(const struct builder *builder, uint64_t count, struct error *err)
{
    return count <= builder->limit - builder->offered ||
           fail(err, ERR_LIMIT,
                "the model has more than %" PRIu64 " triangles, lines and points; simplify it, or "
                "raise --max-triangles",
                builder->limit);
}

void builder_reserve(struct builder *builder, size_t triangles)
{
    draft_reserve(&builder->draft, triangles);
}

void builder_set_transform(struct builder *builder, const struct transform *transform)
{
    builder->transforms = true;
    builder->mirrors = transform_mirrors(transform);
    builder->for_points = *transform;
    builder->for_normals = transform_for_normals(transform);
}

uint32_t builder_position(struct builder *builder, struct vec position)
{
    return draft_add_position(&builder->draft, builder->transforms
                                                   ? transform_point(&builder->for_points, position)
                                                   : position);
}

void builder_positions(struct builder *builder, const struct vec *positions, size_t count,
                       uint32_t *ids)
{
    if (!builder->transforms) {
        draft_add_positions(&builder->draft, positions, count, ids);
        return;
    }
    for (size_t first = 0; first < count; first += BUILDER_RUN) {
        struct vec run[BUILDER_RUN];
        size_t length = MIN(count - first, BUILDER_RUN);
        for (size_t i = 0; i < length; i++)
            run[i] = transform_point(&builder->for_points, positions[first + i]);
        draft_add_positions(&builder->draft, run, length, ids + first);
    }
}

uint32_t builder_normal(struct builder *builder, struct vec normal)
{
    return draft_add_normal(&builder->draft,
                            builder->transforms ? transform_direction(&builder->for_normals, normal)
                                                : normal);
}

uint32_t builder_tangent(struct builder *builder, struct vec direction, bool negative)
{
    if (builder->transforms)
        direction = transform_direction(&builder->for_points, direction);
    return draft_add_tangent(&builder->draft, direction, negative != builder->mirrors);
}

uint32_t builder_color(struct builder *builder, const float rgba[4])
{
    return draft_add_color(&builder->draft, rgba);
}

uint32_t builder_uv(struct builder *builder, const float uv[4])
{
    return draft_add_uv(&builder->draft, uv);
}

/* A number from 1 to 2 that differs for each index, by steps of the golden ratio. */
static double scatter(double index)
{
    double steps = (index + 1) * 0.6180339887498949;
    return 1 + steps - floor(steps);
}

/* Adds the vertex's influences and deltas to the tables. Returns its nudged position. */
static struct vec append_binding(struct builder_tables *tables, const struct bending_vertex *vertex)
{
    struct vec position = vertex->position, pull = {0};
    double total = 0;
    for (size_t i = 0; i < vertex->influence_count; i++) {
        struct influence influence = vertex->influences[i];
        if (!(influence.weight > 0 && isfinite(influence.weight)))
            continue;
        *BUFFER_PUSH(&tables->influences, struct influence) = influence;
        double joint = influence.joint;
        struct vec way = {scatter(joint), scatter(2 * joint + 1), scatter(joint * joint + 2)};
        pull = vec_add(pull, vec_scale(way, influence.weight));
        total += influence.weight;
    }
    if (total > 0)
        position = vec_add(position, vec_scale(pull, JOINT_NUDGE * vec_length(position) / total));

    for (size_t i = 0; i < vertex->delta_count; i++) {
        const struct morph_delta *delta = &vertex->deltas[i];
        double size = vec_length(vec_from_floats(delta->position)) +
                      vec_length(vec_from_floats(delta->normal));
        if (!(size > 0 && isfinite(size)))
            continue;
        *BUFFER_PUSH(&tables->deltas, struct morph_delta) = *delta;
        position = vec_add(position, vec_scale(vec_from_floats(delta->position),
                                               MORPH_NUDGE * scatter(delta->target)));
    }
    return position;
}

static uint64_t hash_bytes(uint64_t hash, const uint8_t *bytes, size_t from, size_t to)
{
    for (; from < to; from += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, bytes + from, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 29;
    }
    return hash + 1;
}

struct corner builder_bending_corner(struct builder *builder, const struct bending_vertex *vertex)
{
    struct builder_tables *tables = &builder->tables;
    size_t influences = tables->influences.size, deltas = tables->deltas.size;
    struct vec nudged = append_binding(tables, vertex);
    struct binding binding = {
        .influences = {(uint32_t)(influences / sizeof(struct influence)),
                       (uint32_t)((tables->influences.size - influences) /
                                  sizeof(struct influence))},
        .deltas = {(uint32_t)(deltas / sizeof(struct morph_delta)),
                   (uint32_t)((tables->deltas.size - deltas) / sizeof(struct morph_delta))},
    };
    vec_to_floats(vertex->position, binding.position);

    /* Equal bindings are kept once, so that the corners which have them can be one vertex. */
    uint64_t hash = hash_bytes(1, (const uint8_t *)binding.position, 0, sizeof binding.position);
    hash = hash_bytes(hash, tables->influences.data, influences, tables->influences.size);
    hash = hash_bytes(hash, tables->deltas.data, deltas, tables->deltas.size);
    uint32_t index = set_add(&builder->binding_hashes, &hash, sizeof hash);
    if (index == BUFFER_COUNT(&tables->bindings, struct binding)) {
        *BUFFER_PUSH(&tables->bindings, struct binding) = binding;
    } else {
        tables->influences.size = influences;
        tables->deltas.size = deltas;
    }
    return (struct corner){.position = builder_position(builder, nudged), .binding = index + 1};
}

uint32_t builder_adopt_texture(struct builder *builder, uint32_t width, uint32_t height,
                               uint8_t *texels)
{
    *BUFFER_PUSH(&builder->tables.textures, struct mesh_texture) =
        (struct mesh_texture){width, height, builder->texel_count};
    *BUFFER_PUSH(&builder->images, uint8_t *) = texels;
    builder->texel_count += (uint64_t)width * height;
    return (uint32_t)BUFFER_COUNT(&builder->tables.textures, struct mesh_texture);
}

uint32_t builder_texture(struct builder *builder, uint32_t width, uint32_t height,
                         const uint8_t *texels)
{
    size_t size = 4 * (size_t)width * height;
    return builder_adopt_texture(builder, width, height,
                                 memcpy(memory_resize(NULL, size, 1), texels, size));
}

const uint8_t *builder_texels(const struct builder *builder, uint32_t texture,
                              struct mesh_texture *size)
{
    *size = BUFFER_ITEMS(&builder->tables.textures, struct mesh_texture)[texture - 1];
    return BUFFER_ITEMS(&builder->images, uint8_t *)[texture - 1];
}

static uint8_t traits_of(const struct mesh_material *material)
{
    unsigned traits = material->flags & MATERIAL_ONE_SIDED ? TRAIT_ONE_SIDED : 0;
    const struct mesh_layers *layers = &material->layers;
    traits |= material->alpha != ALPHA_OPAQUE || layers->transmission > 0 ? TRAIT_TRANSLUCENT : 0;
    traits |= layers->thickness > 0 ? TRAIT_VOLUME : 0;
    /* Where the file has no tangents, they follow from the texture coordinates. */
    if (material->maps[MAP_NORMAL].texture || material->maps[MAP_CLEARCOAT_NORMAL].texture ||
        layers->anisotropy > 0)
        traits |= TRAIT_TANGENTS | TRAIT_MAPPED;
    for (size_t kind = 0; kind < MAP_COUNT; kind++)
        traits |= material->maps[kind].texture ? TRAIT_MAPPED : 0;
    return (uint8_t)traits;
}

uint32_t builder_material(struct builder *builder, const struct mesh_material *material)
{
    struct mesh_material *copy = BUFFER_PUSH(&builder->tables.materials, struct mesh_material);
    *copy = *material;
    clamp_all(copy->base_color, 4, 0, 1);
    clamp_all(copy->emissive, 3, 0, MAX_FACTOR);
    clamp_all(&copy->metallic, 1, 0, 1);
    clamp_all(&copy->roughness, 1, 0, 1);
    clamp_all(&copy->normal_scale, 1, -MAX_FACTOR, MAX_FACTOR);
    clamp_all(&copy->occlusion_strength, 1, 0, 1);
    clamp_all(&copy->alpha_cutoff, 1, 0, MAX_FACTOR);
    mesh_layers_clamp(&copy->layers);
    for (size_t i = 0; i < MAP_COUNT; i++)
        for (size_t row = 0; row < 2; row++)
            clamp_all(copy->maps[i].transform[row], 3, -MAX_FACTOR, MAX_FACTOR);
    *BUFFER_PUSH(&builder->traits, uint8_t) = traits_of(copy);
    return (uint32_t)BUFFER_COUNT(&builder->tables.materials, struct mesh_material) - 1;
}

uint32_t builder_copy_material(struct builder *builder, uint32_t material)
{
    struct mesh_material copy =
        BUFFER_ITEMS(&builder->tables.materials, struct mesh_material)[material];
    return builder_material(builder, &copy);
}

uint32_t builder_plain_material(struct builder *builder, bool painted, uint32_t name)
{
    uint32_t id =
        builder_copy_material(builder, painted ? MATERIAL_ID_PAINTED : MATERIAL_ID_DEFAULT);
    BUFFER_ITEMS(&builder->tables.materials, struct mesh_material)[id].name = name;
    return id;
}

void builder_swap_material(struct builder *builder, uint32_t variant, uint32_t material,
                           uint32_t replacement)
{
    *BUFFER_PUSH(&builder->tables.swaps, struct material_swap) =
        (struct material_swap){variant, material, replacement};
    builder->traits.data[material] |= builder->traits.data[replacement];
}

bool builder_needs_tangents(const struct builder *builder, uint32_t material)
{
    return builder->traits.data[material] & TRAIT_TANGENTS;
}

struct scaled_material {
    uint32_t original, copy;
    double scale;
};

static uint32_t add_scaled(struct builder *builder, uint32_t material, double scale)
{
    struct mesh_material copy =
        BUFFER_ITEMS(&builder->tables.materials, struct mesh_material)[material];
    copy.layers.thickness = (float)fmin(copy.layers.thickness * scale, MAX_FACTOR);
    uint32_t id = builder_material(builder, &copy);
    *BUFFER_PUSH(&builder->scaled_materials, struct scaled_material) =
        (struct scaled_material){material, id, scale};
    return id;
}

/* Each copy is a batch of its own, so scales that are close share one, and their number is bounded.
 */
uint32_t builder_fit_thickness(struct builder *builder, uint32_t material)
{
    enum { MAX_COPIES = 256 };
    const double tolerance = 0.01, scale = builder->node_scale;
    if (!(builder->traits.data[material] & TRAIT_VOLUME) || !(scale > 0 && isfinite(scale)))
        return material;
    const struct scaled_material *copies =
        BUFFER_ITEMS(&builder->scaled_materials, struct scaled_material);
    size_t count = BUFFER_COUNT(&builder->scaled_materials, struct scaled_material);
    struct scaled_material nearest = {material, material, 1};
    for (size_t i = 0; i < count; i++)
        if (copies[i].original == material &&
            fabs(log(copies[i].scale / scale)) < fabs(log(nearest.scale / scale)))
            nearest = copies[i];
    if (fabs(log(nearest.scale / scale)) < tolerance)
        return nearest.copy;
    if (count >= MAX_COPIES) {
        builder_warn(builder,
                     "glass comes in more than %d sizes, so some has the thickness of another",
                     MAX_COPIES);
        return nearest.copy;
    }

    uint32_t id = add_scaled(builder, material, scale);
    size_t swap_count = BUFFER_COUNT(&builder->tables.swaps, struct material_swap);
    for (size_t i = 0; i < swap_count; i++) {
        struct material_swap swap = BUFFER_ITEMS(&builder->tables.swaps, struct material_swap)[i];
        if (swap.material == material)
            builder_swap_material(builder, swap.variant, id,
                                  builder_fit_thickness(builder, swap.replacement));
    }
    return id;
}

static bool count_primitives(struct builder *builder, uint64_t count, struct error *err)
{
    if (!builder_expect(builder, count, err))
        return false;
    builder->offered += count;
    return true;
}

static uint32_t choose_material(uint32_t given, const struct corner *corners, size_t count)
{
    for (size_t i = 0; i < count && !given; i++)
        if (corners[i].color)
            return MATERIAL_ID_PAINTED;
    return given;
}

bool builder_face(struct builder *builder, const struct corner *corners, size_t count,
                  struct face_style style, struct error *err)
{
    if (count < 3)
        return true;
    if (!count_primitives(builder, count - 2, err))
        return false;
    style.material = choose_material(style.material, corners, count);
    if (builder->mirrors) {
        struct corner *reversed = buffer_reserve(&builder->reversed, count * sizeof *reversed);
        for (size_t i = 0; i < count; i++)
            reversed[i] = corners[i ? count - i : 0];
        corners = reversed;
    }
    draft_add_face(&builder->draft, corners, count, style);
    return true;
}

static bool add_loose(struct builder *builder, const struct corner *corners, size_t count,
                      uint32_t material, struct error *err)
{
    if (!count_primitives(builder, 1, err))
        return false;
    draft_add_loose(&builder->draft, corners, count, choose_material(material, corners, count));
    return true;
}

bool builder_line(struct builder *builder, const struct corner ends[2], uint32_t material,
                  struct error *err)
{
    return add_loose(builder, ends, 2, material, err);
}

bool builder_point(struct builder *builder, const struct corner *point, uint32_t material,
                   struct error *err)
{
    return add_loose(builder, point, 1, material, err);
}

void builder_expect_two_sides(struct builder *builder)
{
    builder->expects_two_sides = true;
}

static void separate_sides(struct builder *builder)
{
    struct draft *draft = &builder->draft;
    bool *two_sided = copies_find_two_sided(draft);
    for (size_t i = 0; two_sided && i < draft->info.triangles; i++) {
        if (!two_sided[i])
            continue;
        uint32_t id = column_get(&draft->face_materials, i);
        if (!column_get(&builder->one_sided, id)) {
            struct mesh_material copy =
                BUFFER_ITEMS(&builder->tables.materials, struct mesh_material)[id];
            copy.flags |= MATERIAL_ONE_SIDED;
            column_set(&builder->one_sided, id, builder_material(builder, &copy));
        }
        column_set(&draft->face_materials, i, column_get(&builder->one_sided, id));
    }
    free(two_sided);
}

uint32_t builder_end_mesh(struct builder *builder)
{
    struct draft *draft = &builder->draft;
    uint32_t index = NO_INDEX;
    if (builder->expects_two_sides)
        separate_sides(builder);
    builder->not_finite += draft->not_finite;
    if (draft->overlaps)
        builder_warn(builder, "a face is too intricate to fill exactly; export it as triangles");
    if (mesh_primitives(&draft->info) > 0) {
        index = (uint32_t)BUFFER_COUNT(&builder->meshes, struct mesh);
        repair_draft(draft, BUFFER_PUSH(&builder->meshes, struct mesh));
    }
    draft_finish(draft);
    builder->transforms = builder->mirrors = false;
    return index;
}

void builder_end_merged(struct builder *builder)
{
    uint32_t mesh = builder_end_mesh(builder);
    if (mesh == NO_INDEX)
        return;
    builder->has_merged = true;
    builder_place(builder, (struct placement){{transform_identity, NO_INDEX}, .mesh = mesh}, false);
}

void builder_place(struct builder *builder, struct placement placement, bool repeated)
{
    placement.first_rank = builder->next_rank;
    builder->next_rank +=
        BUFFER_ITEMS(&builder->meshes, struct mesh)[placement.mesh].info.triangles;
    *BUFFER_PUSH(repeated ? &builder->repeated : &builder->tables.placements, struct placement) =
        placement;
}
