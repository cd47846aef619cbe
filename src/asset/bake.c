/* builder_write: works out what the default view of an asset needs, so that no frame has to. */
#include <inttypes.h>
#include <stdlib.h>

#include "asset/builder_state.h"
#include "asset/flatten.h"
#include "asset/measure.h"
#include "base/memory.h"
#include "mesh/hull.h"
#include "mesh/levels.h"
#include "mesh/point_order.h"

enum { CHUNK_PRIMITIVES = 1 << 17, MORTON_BITS = 10 };

static bool refuse_empty(const struct builder *builder, struct error *err)
{
    const char *cause = builder->offered == builder->offered_before
                            ? "it has no faces, lines or points"
                        : builder->not_finite ? "its coordinates are not finite numbers"
                                              : "all of its faces have zero area";
    return fail(err, ERR_MODEL_EMPTY, "the model has nothing to draw: %s; export it again", cause);
}

struct asset builder_view(const struct builder *builder)
{
    struct asset asset = {
        .info = &builder->info,
        .mesh_count = BUFFER_COUNT(&builder->meshes, struct mesh),
        .meshes = BUFFER_ITEMS(&builder->meshes, struct mesh),
    };
#define X(member, count)                                      \
    asset.member = (const void *)builder->tables.member.data; \
    asset.count = builder->tables.member.size / sizeof *asset.member;
    ASSET_TABLES(X)
#undef X
    asset.texel_count = builder->texel_count;
    return asset;
}

static void join_lists(struct builder *builder)
{
    if (builder->lists[LIST_PARTS].size == 0)
        builder_name(builder, LIST_PARTS, "");
    struct buffer *names = &builder->tables.names;
    for (size_t list = 0; list < LIST_COUNT; list++) {
        buffer_append(names, builder->lists[list].data, builder->lists[list].size);
        builder->info.list_ends[list] = (uint32_t)BUFFER_COUNT(names, uint32_t);
    }
}

/* Interleaves the bits of a point's place in a cube, so that near points get near numbers. */
static uint64_t morton_code(struct vec offset, double side)
{
    const double place[3] = {offset.x / side, offset.y / side, offset.z / side};
    uint64_t code = 0;
    for (int axis = 0; axis < 3; axis++) {
        unsigned cell = (unsigned)(fmin(fmax(place[axis], 0), 1) * ((1 << MORTON_BITS) - 1));
        for (int bit = 0; bit < MORTON_BITS; bit++)
            code |= (uint64_t)(cell >> bit & 1) << (3 * bit + axis);
    }
    return code;
}

static int compare_numbers(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* The indices of the repeated placements in Morton order, in the low halves. The caller frees it.
 */
static uint64_t *order_repeated(const struct builder *builder, size_t count)
{
    struct asset asset = builder_view(builder);
    struct pose pose;
    pose_init(&pose, &asset, NO_INDEX, 0);
    struct vec *centres = memory_alloc(count, sizeof *centres);
    for (size_t i = 0; i < count; i++)
        centres[i] = pose_centre(&pose, &BUFFER_ITEMS(&builder->repeated, struct placement)[i]);
    struct box box = box_of_points(centres, count);
    struct vec size = box_size(box);
    uint64_t *order = memory_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] =
            morton_code(vec_sub(centres[i], box.min), fmax(size.x, fmax(size.y, size.z))) << 32 | i;
    qsort(order, count, sizeof *order, compare_numbers);
    free(centres);
    pose_finish(&pose);
    return order;
}

static void make_chunks(struct builder *builder)
{
    struct builder_tables *tables = &builder->tables;
    struct range *chunk = BUFFER_PUSH(&tables->chunks, struct range);
    *chunk = (struct range){0, (uint32_t)BUFFER_COUNT(&tables->placements, struct placement)};
    size_t count = BUFFER_COUNT(&builder->repeated, struct placement);
    if (count == 0)
        return;

    uint64_t *order = order_repeated(builder, count);
    for (size_t i = 0, primitives = CHUNK_PRIMITIVES; i < count; i++) {
        if (primitives >= CHUNK_PRIMITIVES) {
            struct range next = {chunk->first + chunk->count, 0};
            chunk = BUFFER_PUSH(&tables->chunks, struct range);
            *chunk = next;
            primitives = 0;
        }
        struct placement placement =
            BUFFER_ITEMS(&builder->repeated, struct placement)[(uint32_t)order[i]];
        *BUFFER_PUSH(&tables->placements, struct placement) = placement;
        primitives +=
            mesh_primitives(&BUFFER_ITEMS(&builder->meshes, struct mesh)[placement.mesh].info);
        chunk->count++;
    }
    free(order);
    buffer_finish(&builder->repeated);
}

/* Parts are on no plate unless the reader has said so. */
static void choose_default_plate(struct builder *builder)
{
    const uint32_t *triangles = BUFFER_ITEMS(&builder->tables.part_triangles, uint32_t);
    size_t count = BUFFER_COUNT(&builder->tables.part_triangles, uint32_t);
    struct column plates = builder->part_plates;
    uint32_t first = NO_INDEX;
    bool differ = false;
    for (size_t i = 0; i < count; i++) {
        uint32_t plate = *BUFFER_PUSH(&builder->tables.part_plates, uint32_t) =
            column_get(&plates, i);
        first = plate && triangles[i] ? MIN(first, plate) : first;
        differ |= plate != column_get(&plates, 0);
    }
    builder->info.default_plate = differ && first != NO_INDEX ? first : 0;
    if (first != NO_INDEX && first > 1 && !builder->info.is_picture)
        builder_warn(builder, "plate 1 is empty, so plate %" PRIu32 " is drawn in its place",
                     first);
}

/* Rounding can put a point outside its own bounds, when a transform or a morph is many orders of
 * magnitude larger than the model that it leaves. */
static void keep_in_unit_space(float *coordinates, size_t point_count)
{
    for (size_t i = 0; i < 3 * point_count; i++)
        coordinates[i] = clamp_finite(coordinates[i], -1, 1);
}

/* A lone merged mesh is its own rest mesh. Otherwise the first chunk is flattened into one more. */
static void bake_rest(struct builder *builder)
{
    struct asset asset = builder_view(builder);
    struct mesh_info *whole = &builder->info.whole;
    struct set hull = {0};
    struct pose pose;
    pose_init(&pose, &asset, NO_INDEX, 0);
    size_t size = asset_list_length(&asset, LIST_PARTS) * sizeof *asset.part_triangles;
    measure_parts(&pose, memset(buffer_extend(&builder->tables.part_triangles, size), 0, size));
    choose_default_plate(builder);
    asset = builder_view(builder);
    if (builder->has_merged && asset.placement_count == 1 && !builder->info.default_plate) {
        asset.meshes->info.up = whole->up;
        *whole = asset.meshes->info;
        measure_shape(&pose, NO_INDEX, asset.meshes, whole, &hull);
    } else {
        struct mesh rest;
        *whole = measure_all(&pose, NO_INDEX);
        flatten(&(struct flatten_desc){&pose, NO_INDEX, .space = whole}, &rest);
        keep_in_unit_space((float *)rest.positions, rest.vertex_count);
        measure_shape(&pose, NO_INDEX, &rest, whole, &hull);
        keep_in_unit_space((float *)hull.items.data, hull.count);
        builder->info.rest_mesh = (uint32_t)asset.mesh_count;
        *BUFFER_PUSH(&builder->meshes, struct mesh) = rest;
    }
    if (hull.count == 0)
        hull_extend(&hull, (const float[1][3]){{0}}, 1);
    buffer_append(&builder->tables.hull, hull.items.data, hull.items.size);
    set_finish(&hull);
    pose_finish(&pose);
}

/* Levels serve the rest mesh, and each repeated mesh in its own space. */
static void add_levels(struct builder *builder)
{
    struct asset asset = builder_view(builder);
    bool *wanted = memory_alloc(asset.mesh_count, sizeof *wanted);
    wanted[builder->info.rest_mesh] = true;
    for (size_t i = asset.chunks->count; i < asset.placement_count; i++)
        wanted[asset.placements[i].mesh] = true;
    for (size_t i = 0; i < asset.mesh_count; i++)
        if (wanted[i] && !asset.meshes[i].bindings)
            levels_add(&asset.meshes[i]);
    free(wanted);
}

bool builder_close(struct builder *builder, struct error *err)
{
    if (builder->tables.chunks.size > 0)
        return true;
    builder_end_merged(builder);
    if (builder->not_finite)
        builder_warn(
            builder, "left out %" PRIu64 " %s with coordinates that are not finite numbers",
            builder->not_finite, builder->not_finite == 1 ? "face or point" : "faces or points");
    if (builder->meshes.size == 0)
        return refuse_empty(builder, err);
    make_chunks(builder);
    return true;
}

bool builder_write(struct builder *builder, struct blob *blob, struct error *err)
{
    if (!builder_close(builder, err))
        return false;
    join_lists(builder);
    bake_rest(builder);
    builder->info.whole.watertight &= !builder->volume_unknown;
    if (mesh_primitives(&builder->info.whole) == 0) {
        if (builder->tables.clips.size == 0)
            return refuse_empty(builder, err);
        builder_warn(builder, "the model is invisible as it was saved; choose a clip");
    }
    if (builder->with_levels) {
        point_order_sort(&BUFFER_ITEMS(&builder->meshes, struct mesh)[builder->info.rest_mesh]);
        add_levels(builder);
    }
    struct asset asset = builder_view(builder);
    for (size_t i = 0; asset.clip_count > 0 && i < asset.mesh_count; i++)
        if (i != builder->info.rest_mesh || i == 0)
            measure_add_samples(&asset, &asset.meshes[i]);
    return asset_write_images(&asset, BUFFER_ITEMS(&builder->images, const uint8_t *), blob, err);
}
