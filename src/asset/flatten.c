#include "asset/flatten.h"

#include <stdlib.h>
#include <string.h>

#include "asset/walk.h"
#include "base/memory.h"
#include "mesh/levels.h"
#include "mesh/set.h"
#include "mesh/subset.h"

/* One batch of one placement. */
struct run {
    const struct mesh *mesh;
    const struct mesh_batch *batch;
    uint32_t first_vertex, first_rank, part;
    bool mirrored, closed;
};

/* The levels of detail that have been taken out of the asset's meshes. */
struct extracts {
    struct set keys;      /* The indices of a mesh and of its level. */
    struct buffer meshes; /* struct mesh *: the walk's subset for each key. */
};

/* The vertices of one placement, until the unit space is known. */
struct block {
    struct local_space space;
    size_t count;
};

struct merger {
    const struct flatten_desc *desc;
    struct walk walk;
    struct extracts extracts;
    size_t vertex_count;
    struct buffer positions, normals, colors, uvs, tangents, groups;
    struct buffer runs, blocks;
    struct box box;
    bool again; /* Only what a pose changes is made. */
};

/* Only a mesh that is moved, turned and evenly scaled keeps the errors that were measured on it. */
static size_t choose_level(const struct merger *merger)
{
    const struct mesh *mesh = merger->walk.mesh;
    if (!merger->desc->tolerated || mesh->level_count == 0 || mesh->bindings)
        return 0;
    struct transform world = pose_transform(merger->walk.pose, &merger->walk.placement->attachment);
    double longest = fmax(vec_length(world.x), fmax(vec_length(world.y), vec_length(world.z)));
    if (!(fabs(vec_dot(vec_cross(world.x, world.y), world.z)) > 0.9 * longest * longest * longest))
        return 0;
    float scale = (float)(longest * mesh->info.radius / merger->desc->space->radius);
    struct mesh_errors tolerated = *merger->desc->tolerated;
    tolerated.distance /= scale;
    tolerated.texture /= scale;
    return levels_choose(mesh, &tolerated);
}

static const struct mesh *extract_level(struct merger *merger, size_t level)
{
    struct extracts *extracts = &merger->extracts;
    uint32_t key[2] = {merger->walk.placement->mesh, (uint32_t)level};
    uint32_t index = set_add(&extracts->keys, key, sizeof key);
    if (index == BUFFER_COUNT(&extracts->meshes, struct mesh *))
        subset_of_level(merger->walk.mesh, level,
                        *BUFFER_PUSH(&extracts->meshes, struct mesh *) =
                            walk_add_subset(&merger->walk));
    return BUFFER_ITEMS(&extracts->meshes, struct mesh *)[index];
}

/* Pads an attribute with the byte `fill` until it has `count` items. */
static void pad_attribute(struct buffer *attribute, size_t count, size_t size, int fill)
{
    size_t missing = count * size - attribute->size;
    memset(buffer_extend(attribute, missing), fill, missing);
}

/* An attribute starts with the first mesh that has it, and the others are padded. */
static void add_attribute(const struct merger *merger, struct buffer *attribute, const void *values,
                          size_t size, int fill)
{
    if (values) {
        pad_attribute(attribute, merger->vertex_count, size, fill);
        buffer_append(attribute, values, merger->walk.mesh->vertex_count * size);
    } else if (attribute->size > 0) {
        pad_attribute(attribute, merger->vertex_count + merger->walk.mesh->vertex_count, size,
                      fill);
    }
}

/* What follows one node is a group, and so is what one skin bends. */
static void add_group(struct merger *merger)
{
    const struct placement *placement = merger->walk.placement;
    const struct mesh *mesh = merger->walk.mesh;
    uint32_t mover = placement->joints.count ? (uint32_t)merger->walk.pose->asset->node_count + 1 +
                                                   placement->joints.first
                                             : placement->attachment.node + 1;
    uint32_t group = 2 * mover + (mesh->bindings ? MESH_GROUP_BENDS : 0);
    if (group == 0 && merger->groups.size == 0)
        return;
    pad_attribute(&merger->groups, merger->vertex_count, sizeof group, 0);
    uint32_t *groups = buffer_extend(&merger->groups, mesh->vertex_count * sizeof group);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        groups[i] = group;
}

static bool is_zero(const float v[3])
{
    return v[0] == 0 && v[1] == 0 && v[2] == 0;
}

/* Gives each vertex without a normal the mean of its triangles', weighted by area. */
static void make_normals(const struct mesh *mesh, const float (*positions)[3], bool mirrored,
                         float (*normals)[3])
{
    size_t first = 0;
    while (first < mesh->vertex_count && !is_zero(normals[first]))
        first++;
    if (first == mesh->vertex_count)
        return;
    struct vec *sums = memory_alloc(mesh->vertex_count, sizeof *sums);
    for (const uint32_t *t = mesh->indices; t < mesh->indices + 3 * (size_t)mesh->info.triangles;
         t += 3) {
        struct vec across =
            triangle_cross(vec_from_floats(positions[t[0]]), vec_from_floats(positions[t[1]]),
                           vec_from_floats(positions[t[2]]));
        for (size_t k = 0; k < 3; k++)
            sums[t[k]] = vec_add(sums[t[k]], across);
    }
    for (size_t i = first; i < mesh->vertex_count; i++)
        if (is_zero(normals[i]))
            vec_to_floats(vec_scale(vec_unit(sums[i]), mirrored ? -1 : 1), normals[i]);
    free(sums);
}

/* Bending keeps a closed shell closed, since only vertices that move together are welded. But it
 * can turn the shell inside out. */
static bool faces_outward(const struct mesh *mesh, const float (*positions)[3],
                          enum handedness handedness)
{
    double volume = 0;
    for (size_t i = 0; i < mesh->batch_count; i++)
        if (mesh->batches[i].closed)
            volume += local_volume(positions, mesh->indices + mesh->batches[i].first_index,
                                   mesh->batches[i].index_count);
    return handedness == HANDEDNESS_KEPT ? volume > 0
                                         : handedness == HANDEDNESS_MIRRORED && volume < 0;
}

static void add_placement(struct merger *merger)
{
    struct walk *walk = &merger->walk;
    size_t level = choose_level(merger);
    const struct mesh *mesh = walk->mesh = level ? extract_level(merger, level) : walk->mesh;
    size_t count = mesh->vertex_count;

    float(*normals)[3] = buffer_extend(&merger->normals, count * sizeof *normals);
    void *local = buffer_extend(&merger->positions, count * sizeof(float[3]));
    add_attribute(merger, &merger->tangents, mesh->tangents, sizeof *mesh->tangents, 0);
    int16_t(*tangents)[4] = (void *)merger->tangents.data;
    struct local_space space =
        skinning_apply(walk->pose, walk->placement, mesh, local, normals,
                       mesh->tangents ? tangents + merger->vertex_count : NULL);
    const float(*positions)[3] = local;
    *BUFFER_PUSH(&merger->blocks, struct block) = (struct block){space, count};
    if (merger->desc->recentres && !pose_hides(walk->pose, walk->placement))
        merger->box = box_join(merger->box, local_box(space, positions, count));
    if (!merger->again) {
        add_attribute(merger, &merger->colors, mesh->colors, sizeof *mesh->colors, 0xff);
        add_attribute(merger, &merger->uvs, mesh->uvs, sizeof *mesh->uvs, 0);
        add_group(merger);
    }

    enum handedness handedness = pose_handedness(walk->pose, walk->placement, mesh);
    bool mirrored = handedness == HANDEDNESS_MIRRORED;
    bool outward = !mesh->bindings || faces_outward(mesh, positions, handedness);
    if (mesh->bindings)
        make_normals(mesh, positions, mirrored, normals);
    for (const struct mesh_batch *batch = mesh->batches; batch < mesh->batches + mesh->batch_count;
         batch++)
        *BUFFER_PUSH(&merger->runs, struct run) = (struct run){mesh,
                                                               batch,
                                                               (uint32_t)merger->vertex_count,
                                                               walk->placement->first_rank,
                                                               walk->placement->part,
                                                               mirrored,
                                                               batch->closed && outward};
    merger->vertex_count += count;
}

/* The order of a mesh's batches. It does not depend on the pose. */
static uint64_t batch_key(const struct mesh_batch *batch)
{
    return (uint64_t)(MESH_TRIANGLES - batch->primitive) << 33 | (uint64_t)batch->material << 1 |
           !batch->closed;
}

static int compare_runs(const void *first, const void *second)
{
    const struct run *a = first, *b = second;
    if (batch_key(a->batch) != batch_key(b->batch))
        return batch_key(a->batch) < batch_key(b->batch) ? -1 : 1;
    return a->first_vertex < b->first_vertex ? -1 : 1;
}

/* Poses the chunk's vertices into the merger's buffers, and lists their runs in order. Sets the
 * mesh's bounding box and unit space. */
static void pose_chunk(struct merger *merger, struct mesh *mesh)
{
    const struct flatten_desc *desc = merger->desc;
    merger->walk =
        (struct walk){desc->pose, desc->part, .left = desc->pose->asset->chunks[desc->chunk]};
    merger->box = BOX_EMPTY;
    while (walk_next(&merger->walk, desc->pose->clip != NO_INDEX))
        add_placement(merger);
    if (merger->runs.size > 0)
        qsort(merger->runs.data, BUFFER_COUNT(&merger->runs, struct run), sizeof(struct run),
              compare_runs);

    mesh->info = *desc->space;
    mesh->info.triangles = mesh->info.lines = mesh->info.points = 0;
    if (desc->recentres) {
        mesh_set_bounds(&mesh->info, merger->box);
        mesh->info.radius = desc->space->radius;
    }
    for (size_t i = 0; i < BUFFER_COUNT(&merger->runs, struct run); i++) {
        const struct mesh_batch *batch = BUFFER_ITEMS(&merger->runs, struct run)[i].batch;
        mesh_count(&mesh->info, batch->primitive, batch->index_count / batch->primitive);
    }
    float(*positions)[3] = (void *)merger->positions.data;
    for (size_t i = 0; i < BUFFER_COUNT(&merger->blocks, struct block); i++) {
        struct block block = BUFFER_ITEMS(&merger->blocks, struct block)[i];
        local_to_unit(block.space, positions, block.count, &mesh->info);
        positions += block.count;
    }
}

/* Leaves the vertices, which the mesh has taken. */
static void merger_finish(struct merger *merger)
{
    set_finish(&merger->extracts.keys);
    buffer_finish(&merger->extracts.meshes);
    buffer_finish(&merger->runs);
    buffer_finish(&merger->blocks);
    walk_finish(&merger->walk);
}

static bool swaps_corners(const struct run *run)
{
    return run->mirrored && run->batch->primitive == MESH_TRIANGLES;
}

static void copy_indices(const struct run *run, uint32_t *indices)
{
    const uint32_t *from = run->mesh->indices + run->batch->first_index;
    for (size_t i = 0; i < run->batch->index_count; i++)
        indices[i] = run->first_vertex + from[i];
    for (size_t i = 0; swaps_corners(run) && i < run->batch->index_count; i += 3) {
        indices[i + 1] = run->first_vertex + from[i + 2];
        indices[i + 2] = run->first_vertex + from[i + 1];
    }
}

/* Whether the indices are wound as the run is. */
static bool is_copied(const struct run *run, const uint32_t *indices)
{
    const uint32_t *from = run->mesh->indices + run->batch->first_index;
    return run->batch->primitive != MESH_TRIANGLES ||
           indices[1] == run->first_vertex + from[swaps_corners(run) ? 2 : 1];
}

/* Replaces the mesh's batches, and writes its indices. */
static void merge_runs(const struct merger *merger, struct mesh *mesh)
{
    const struct run *runs = BUFFER_ITEMS(&merger->runs, struct run);
    struct buffer batches = {0};
    struct mesh_batch *batch = NULL;
    for (uint32_t i = 0, at = 0; i < BUFFER_COUNT(&merger->runs, struct run);
         at += runs[i++].batch->index_count) {
        const struct mesh_batch *own = runs[i].batch;
        if (!batch || batch_key(own) != batch_key(runs[i - 1].batch)) {
            batch = BUFFER_PUSH(&batches, struct mesh_batch);
            *batch = (struct mesh_batch){own->primitive, own->material, 1, at, 0};
        }
        batch->index_count += own->index_count;
        batch->closed &= runs[i].closed;
        if (!merger->again || !is_copied(&runs[i], mesh->indices + at))
            copy_indices(&runs[i], (uint32_t *)mesh->indices + at);
    }
    free((void *)mesh->batches);
    mesh->batches = BUFFER_ITEMS(&batches, struct mesh_batch);
    mesh->batch_count = BUFFER_COUNT(&batches, struct mesh_batch);
}

/* A part's triangles are numbered from 0, as they would be in a file of its own. */
static uint32_t *merge_ranks(const struct merger *merger, size_t count)
{
    uint32_t *ranks = memory_resize(NULL, count, sizeof *ranks), least = UINT32_MAX;
    const struct run *run = BUFFER_ITEMS(&merger->runs, struct run);
    for (size_t at = 0; at < count; run++)
        for (size_t i = 0; i < run->batch->index_count / 3; i++, at++) {
            ranks[at] = run->first_rank + mesh_rank(run->mesh, run->batch->first_index / 3 + i);
            least = MIN(least, ranks[at]);
        }
    for (size_t i = 0; merger->desc->part != NO_INDEX && merger->desc->chunk == 0 && i < count; i++)
        ranks[i] -= least;
    return ranks;
}

static uint32_t *merge_parts(const struct merger *merger, size_t count)
{
    uint32_t *parts = memory_resize(NULL, count, sizeof *parts);
    const struct run *run = BUFFER_ITEMS(&merger->runs, struct run);
    for (size_t at = 0; at < count; run++) {
        size_t first = mesh_first_primitive(run->mesh, run->batch);
        size_t end = first + run->batch->index_count / run->batch->primitive;
        for (size_t i = first; i < end; i++)
            parts[at++] = run->mesh->parts ? run->mesh->parts[i] : run->part;
    }
    return parts;
}

void flatten(const struct flatten_desc *desc, struct mesh *mesh)
{
    struct merger merger = {.desc = desc};
    *mesh = (struct mesh){0};
    pose_chunk(&merger, mesh);
    mesh->vertex_count = merger.vertex_count;
    mesh->positions = (const void *)merger.positions.data;
    mesh->normals = (const void *)merger.normals.data;
    mesh->colors = (const void *)merger.colors.data;
    mesh->uvs = (const void *)merger.uvs.data;
    mesh->tangents = (const void *)merger.tangents.data;
    mesh->groups = (const void *)merger.groups.data;
    if (mesh->vertex_count > 0) {
        mesh->index_count = mesh_indices(&mesh->info);
        mesh->indices = memory_resize(NULL, mesh->index_count, sizeof *mesh->indices);
        mesh->ranks = merge_ranks(&merger, mesh->info.triangles);
        if (desc->pose->asset->part_count > 1)
            mesh->parts = merge_parts(&merger, mesh_primitives(&mesh->info));
        merge_runs(&merger, mesh);
    }
    merger_finish(&merger);
}

void flatten_again(const struct flatten_desc *desc, struct mesh *mesh)
{
    size_t size = mesh->vertex_count * sizeof *mesh->positions;
    struct merger merger = {
        .desc = desc,
        .positions = {(uint8_t *)mesh->positions, 0, size},
        .normals = {(uint8_t *)mesh->normals, 0, size},
        .tangents = {(uint8_t *)mesh->tangents, 0,
                     mesh->tangents ? mesh->vertex_count * sizeof *mesh->tangents : 0},
        .again = true,
    };
    pose_chunk(&merger, mesh);
    merge_runs(&merger, mesh);
    merger_finish(&merger);
}
