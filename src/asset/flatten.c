#include "asset/flatten.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mesh/hull.h"
#include "mesh/levels.h"
#include "mesh/subset.h"

/* How far from the centre a pose can take a vertex, in unit space. */
#define MAX_REACH 1e6f

enum { HULL_BATCH = 1 << 18 }; /* The points that are gathered before they are thinned. */

/* Steps through the placements of a part, each with the mesh that stands for it. */
struct walk {
    const struct pose *pose;
    uint32_t part;
    size_t next, end;

    const struct placement *placement;
    const struct mesh *mesh;
    struct buffer subsets; /* struct mesh *: all that the walk has made. */
    struct buffer positions;
};

static struct walk walk_all(const struct pose *pose, uint32_t part)
{
    return (struct walk){pose, part, .end = pose->asset->placement_count};
}

static void walk_finish(struct walk *walk)
{
    for (size_t i = 0; i < BUFFER_COUNT(&walk->subsets, struct mesh *); i++) {
        mesh_finish(BUFFER_ITEMS(&walk->subsets, struct mesh *)[i]);
        free(BUFFER_ITEMS(&walk->subsets, struct mesh *)[i]);
    }
    buffer_finish(&walk->subsets);
    buffer_finish(&walk->positions);
}

/* An empty mesh that lasts as long as the walk. */
static struct mesh *add_subset(struct walk *walk)
{
    return *BUFFER_PUSH(&walk->subsets, struct mesh *) = NEW(struct mesh);
}

/* The current mesh's vertices in the file's coordinates. They last until the next call. */
static const struct vec *walk_vertices(struct walk *walk, float (*normals)[3])
{
    struct vec *positions =
        buffer_reserve(&walk->positions, walk->mesh->vertex_count * sizeof *positions);
    pose_vertices(walk->pose, walk->placement, walk->mesh, positions, normals);
    for (size_t i = 0; i < walk->mesh->vertex_count; i++)
        if (!mesh_can_hold(positions[i]))
            positions[i] = i > 0 ? positions[i - 1] : (struct vec){0};
    return positions;
}

/* Frees `wanted`. */
static void narrow(struct walk *walk, bool *wanted, bool closed)
{
    if (memchr(wanted, false, mesh_primitives(&walk->mesh->info))) {
        struct mesh *subset = add_subset(walk);
        subset_of_primitives(walk->mesh, wanted, closed, subset);
        walk->mesh = subset;
    }
    free(wanted);
}

static void narrow_to_part(struct walk *walk)
{
    const struct mesh *mesh = walk->mesh;
    bool *wanted = memory_alloc(mesh_primitives(&mesh->info), sizeof *wanted);
    for (size_t i = 0; i < mesh_primitives(&mesh->info); i++)
        wanted[i] = mesh->parts[i] == walk->part;
    narrow(walk, wanted, !mesh->info.joins_parts);
}

/* A mesh that bends keeps the triangles that have no area until a clip opens them. */
static void narrow_to_area(struct walk *walk)
{
    const struct mesh *mesh = walk->mesh;
    const struct vec *positions = walk_vertices(walk, NULL);
    bool *wanted = memory_alloc(mesh_primitives(&mesh->info), sizeof *wanted);
    for (size_t i = 0; i < mesh_primitives(&mesh->info); i++) {
        const uint32_t *t = i < mesh->info.triangles ? mesh->indices + 3 * i : NULL;
        wanted[i] = !t || triangle_has_area(positions[t[0]], positions[t[1]], positions[t[2]]);
    }
    narrow(walk, wanted, true);
}

static bool walk_next(struct walk *walk, bool with_hidden)
{
    const struct asset *asset = walk->pose->asset;
    while (walk->next < walk->end) {
        const struct placement *placement = walk->placement = &asset->placements[walk->next++];
        walk->mesh = &asset->meshes[placement->mesh];
        if (!with_hidden && pose_hides(walk->pose, placement))
            continue;
        if (walk->part != NO_INDEX && walk->mesh->parts)
            narrow_to_part(walk);
        else if (walk->part != NO_INDEX && walk->part != placement->part)
            continue;
        if (walk->mesh->bindings && walk->pose->clip == NO_INDEX)
            narrow_to_area(walk);
        if (walk->mesh->index_count > 0)
            return true;
    }
    return false;
}

static void put_positions(const struct vec *positions, size_t count, const struct mesh_info *space,
                          float (*out)[3])
{
    const struct vec most = {MAX_REACH, MAX_REACH, MAX_REACH}, least = vec_scale(most, -1);
    double scale = 1 / space->radius;
    for (size_t i = 0; i < count; i++) {
        struct vec unit = vec_scale(vec_sub(positions[i], space->centre), scale);
        vec_to_floats(vec_max(vec_min(unit, most), least), out[i]);
    }
}

/* What `count` indices of triangles enclose, about the first of the positions. */
static double signed_volume(const struct vec *positions, const uint32_t *indices, size_t count)
{
    double volume = 0;
    for (size_t i = 0; i < count; i += 3) {
        struct vec a = positions[indices[i]];
        struct vec across =
            vec_cross(vec_sub(positions[indices[i + 1]], a), vec_sub(positions[indices[i + 2]], a));
        volume += vec_dot(vec_sub(a, positions[0]), across);
    }
    return volume / 6;
}

/* Measuring. */

static void measure_surface(struct walk *walk, const struct vec *positions,
                            struct surface_sums *sums, struct mesh_info *info)
{
    const struct mesh *mesh = walk->mesh;
    size_t count = 3 * (size_t)mesh->info.triangles;
    for (size_t i = 0; i < count; i += 3)
        surface_sums_add(sums, positions[mesh->indices[i]], positions[mesh->indices[i + 1]],
                         positions[mesh->indices[i + 2]]);
    info->watertight &= mesh->info.watertight || count == 0;
    if (info->watertight) {
        bool mirrored = pose_handedness(walk->pose, walk->placement, mesh) == HANDEDNESS_MIRRORED;
        info->volume += signed_volume(positions, mesh->indices, count) * (mirrored ? -1 : 1);
    }
    info->triangles += mesh->info.triangles;
    info->lines += mesh->info.lines;
    info->points += mesh->info.points;
}

static struct mesh_info measure(const struct pose *pose, uint32_t part, bool with_surface)
{
    struct mesh_info info = {.up = pose->asset->info->whole.up, .watertight = 1};
    struct vec min = {INFINITY, INFINITY, INFINITY}, max = vec_scale(min, -1);
    struct surface_sums sums = {0};
    struct walk walk = walk_all(pose, part);
    while (walk_next(&walk, false)) {
        const struct vec *positions = walk_vertices(&walk, NULL);
        for (size_t i = 0; i < walk.mesh->vertex_count; i++) {
            min = vec_min(min, positions[i]);
            max = vec_max(max, positions[i]);
        }
        if (with_surface)
            measure_surface(&walk, positions, &sums, &info);
    }
    walk_finish(&walk);
    mesh_set_bounds(&info, min, max);
    mesh_set_surface(&info, &sums);
    info.volume = info.volume / info.radius / info.radius / info.radius;
    return info;
}

struct mesh_info flatten_measure(const struct pose *pose, uint32_t part)
{
    return measure(pose, part, true);
}

struct mesh_info flatten_bounds(const struct pose *pose, uint32_t part)
{
    return measure(pose, part, false);
}

void flatten_count_parts(const struct pose *pose, uint32_t *triangles)
{
    struct walk walk = walk_all(pose, NO_INDEX);
    while (walk_next(&walk, false)) {
        const struct mesh *mesh = walk.mesh;
        for (size_t i = 0; mesh->parts && i < mesh->info.triangles; i++)
            triangles[mesh->parts[i]]++;
        if (!mesh->parts)
            triangles[walk.placement->part] += mesh->info.triangles;
    }
    walk_finish(&walk);
}

struct vec flatten_centre(const struct pose *pose, size_t chunk)
{
    struct range range = pose->asset->chunks[chunk];
    struct vec sum = {0};
    for (size_t i = 0; i < range.count; i++)
        sum = vec_add(sum, pose_centre(pose, &pose->asset->placements[range.first + i]));
    return vec_scale(sum, 1.0 / MAX(range.count, 1));
}

void flatten_hull(const struct pose *pose, uint32_t part, const struct mesh_info *space,
                  struct set *hull)
{
    struct buffer points = {0};
    struct walk walk = walk_all(pose, part);
    for (bool more = true; more; points.size = 0) {
        while (BUFFER_COUNT(&points, float[3]) < HULL_BATCH && (more = walk_next(&walk, false))) {
            size_t count = walk.mesh->vertex_count;
            put_positions(walk_vertices(&walk, NULL), count, space,
                          buffer_extend(&points, count * sizeof(float[3])));
        }
        hull_extend(hull, (const void *)points.data, BUFFER_COUNT(&points, float[3]));
    }
    walk_finish(&walk);
    buffer_finish(&points);
}

/* Merging. */

/* One batch of one placement. */
struct run {
    const struct mesh *mesh;
    const struct mesh_batch *batch;
    uint32_t first_vertex, first_rank;
    bool mirrored, closed;
};

/* The levels of detail that have been taken out of the asset's meshes. */
struct extracts {
    struct set keys;      /* The indices of a mesh and of its level. */
    struct buffer meshes; /* struct mesh *: the walk's subset for each key. */
};

struct merger {
    const struct flatten_desc *desc;
    struct walk walk;
    struct extracts extracts;
    size_t vertex_count;
    struct buffer positions, normals, colors, uvs, groups;
    struct buffer runs;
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
                        *BUFFER_PUSH(&extracts->meshes, struct mesh *) = add_subset(&merger->walk));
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

/* Gives each vertex without a normal the mean of its triangles', weighted by area. */
static void make_normals(const struct mesh *mesh, const struct vec *positions, bool mirrored,
                         float (*normals)[3])
{
    size_t first = 0;
    while (first < mesh->vertex_count && vec_length(vec_from_floats(normals[first])) > 0)
        first++;
    if (first == mesh->vertex_count)
        return;
    struct vec *sums = memory_alloc(mesh->vertex_count, sizeof *sums);
    for (const uint32_t *t = mesh->indices; t < mesh->indices + 3 * (size_t)mesh->info.triangles;
         t += 3) {
        struct vec across = vec_cross(vec_sub(positions[t[1]], positions[t[0]]),
                                      vec_sub(positions[t[2]], positions[t[0]]));
        for (size_t k = 0; k < 3; k++)
            sums[t[k]] = vec_add(sums[t[k]], across);
    }
    for (size_t i = first; i < mesh->vertex_count; i++)
        if (vec_length(vec_from_floats(normals[i])) == 0)
            vec_to_floats(vec_scale(vec_unit(sums[i]), mirrored ? -1 : 1), normals[i]);
    free(sums);
}

/* Bending keeps a closed shell closed, since only vertices that move together are welded. But it
 * can turn the shell inside out. */
static bool faces_outward(const struct mesh *mesh, const struct vec *positions,
                          enum handedness handedness)
{
    double volume = 0;
    for (size_t i = 0; i < mesh->batch_count; i++)
        if (mesh->batches[i].closed)
            volume += signed_volume(positions, mesh->indices + mesh->batches[i].first_index,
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
    const struct vec *positions = walk_vertices(walk, normals);
    put_positions(positions, count, merger->desc->space,
                  buffer_extend(&merger->positions, count * sizeof(float[3])));
    add_attribute(merger, &merger->colors, mesh->colors, sizeof *mesh->colors, 0xff);
    add_attribute(merger, &merger->uvs, mesh->uvs, sizeof *mesh->uvs, 0);
    add_group(merger);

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

static void copy_run(const struct run *run, uint32_t *indices, uint32_t *ranks)
{
    const struct mesh_batch *batch = run->batch;
    const uint32_t *from = run->mesh->indices + batch->first_index;
    for (size_t i = 0; i < batch->index_count; i++)
        indices[i] = run->first_vertex + from[i];
    for (size_t i = 0; batch->primitive == MESH_TRIANGLES && i < batch->index_count; i += 3) {
        ranks[i / 3] = run->first_rank + mesh_rank(run->mesh, (batch->first_index + i) / 3);
        if (run->mirrored) {
            indices[i + 1] = run->first_vertex + from[i + 2];
            indices[i + 2] = run->first_vertex + from[i + 1];
        }
    }
}

static void merge_runs(struct run *runs, size_t count, struct mesh *mesh)
{
    for (size_t i = 0; i < count; i++) {
        mesh->index_count += runs[i].batch->index_count;
        mesh_count(&mesh->info, runs[i].batch->primitive,
                   runs[i].batch->index_count / runs[i].batch->primitive);
    }
    uint32_t *indices = memory_resize(NULL, mesh->index_count, sizeof *indices);
    uint32_t *ranks = memory_resize(NULL, mesh->info.triangles, sizeof *ranks);
    struct buffer batches = {0};
    struct mesh_batch *batch = NULL;
    qsort(runs, count, sizeof *runs, compare_runs);
    for (uint32_t i = 0, at = 0; i < count; at += runs[i++].batch->index_count) {
        const struct mesh_batch *own = runs[i].batch;
        if (!batch || batch_key(own) != batch_key(runs[i - 1].batch)) {
            batch = BUFFER_PUSH(&batches, struct mesh_batch);
            *batch = (struct mesh_batch){own->primitive, own->material, 1, at, 0};
        }
        batch->index_count += own->index_count;
        batch->closed &= runs[i].closed;
        copy_run(&runs[i], indices + at, ranks + MIN(at / 3, mesh->info.triangles));
    }
    mesh->indices = indices;
    mesh->ranks = ranks;
    mesh->batches = BUFFER_ITEMS(&batches, struct mesh_batch);
    mesh->batch_count = BUFFER_COUNT(&batches, struct mesh_batch);
}

/* A part's triangles are numbered as they would be in a file of its own. */
static void count_ranks_from_zero(uint32_t *ranks, size_t count)
{
    uint32_t least = UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        least = MIN(least, ranks[i]);
    for (size_t i = 0; i < count; i++)
        ranks[i] -= least;
}

void flatten(const struct flatten_desc *desc, struct mesh *mesh)
{
    struct range chunk = desc->pose->asset->chunks[desc->chunk];
    struct merger merger = {
        desc, .walk = {desc->pose, desc->part, chunk.first, .end = chunk.first + chunk.count}};
    while (walk_next(&merger.walk, desc->pose->clip != NO_INDEX))
        add_placement(&merger);

    *mesh = (struct mesh){
        .info = *desc->space,
        .vertex_count = merger.vertex_count,
        .positions = (const void *)merger.positions.data,
        .normals = (const void *)merger.normals.data,
        .colors = (const void *)merger.colors.data,
        .uvs = (const void *)merger.uvs.data,
        .groups = (const void *)merger.groups.data,
    };
    mesh->info.triangles = mesh->info.lines = mesh->info.points = 0;
    if (merger.runs.size > 0)
        merge_runs(BUFFER_ITEMS(&merger.runs, struct run), BUFFER_COUNT(&merger.runs, struct run),
                   mesh);

    if (desc->part != NO_INDEX && desc->chunk == 0)
        count_ranks_from_zero((uint32_t *)mesh->ranks, mesh->info.triangles);

    set_finish(&merger.extracts.keys);
    buffer_finish(&merger.extracts.meshes);
    buffer_finish(&merger.runs);
    walk_finish(&merger.walk);
}
