#include "asset/walk.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/quad.h"
#include "mesh/subset.h"

/* How far from the centre a pose can take a vertex, in unit space. */
#define MAX_REACH 1e6f

struct walk walk_all(const struct pose *pose, uint32_t part)
{
    return (struct walk){pose, part, .left = {0, (uint32_t)pose->asset->placement_count}};
}

void walk_finish(struct walk *walk)
{
    for (size_t i = 0; i < BUFFER_COUNT(&walk->subsets, struct mesh *); i++) {
        mesh_finish(BUFFER_ITEMS(&walk->subsets, struct mesh *)[i]);
        free(BUFFER_ITEMS(&walk->subsets, struct mesh *)[i]);
    }
    buffer_finish(&walk->subsets);
    buffer_finish(&walk->positions);
}

struct mesh *walk_add_subset(struct walk *walk)
{
    return *BUFFER_PUSH(&walk->subsets, struct mesh *) = NEW(struct mesh);
}

const float (*walk_positions(struct walk *walk, struct local_space *space))[3]
{
    float(*positions)[3] =
        buffer_reserve(&walk->positions, walk->mesh->vertex_count * sizeof *positions);
    *space = skinning_apply(walk->pose, walk->placement, walk->mesh, positions, NULL, NULL);
    return (const void *)positions;
}

/* Frees `wanted`. */
static void narrow(struct walk *walk, bool *wanted, bool closed)
{
    if (memchr(wanted, false, mesh_primitives(&walk->mesh->info))) {
        struct mesh *subset = walk_add_subset(walk);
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
        wanted[i] = asset_chooses(walk->pose->asset, walk->part, mesh->parts[i]);
    narrow(walk, wanted, !mesh->info.joins_parts);
}

/* A mesh that bends keeps the triangles that have no area until a clip opens them. */
static void narrow_to_area(struct walk *walk)
{
    const struct mesh *mesh = walk->mesh;
    const float(*positions)[3] = walk_positions(walk, &(struct local_space){.scale = 1});
    bool *wanted = memory_alloc(mesh_primitives(&mesh->info), sizeof *wanted);
    for (size_t i = 0; i < mesh_primitives(&mesh->info); i++) {
        const uint32_t *t = i < mesh->info.triangles ? mesh->indices + 3 * i : NULL;
        wanted[i] = !t || triangle_has_area(vec_from_floats(positions[t[0]]),
                                            vec_from_floats(positions[t[1]]),
                                            vec_from_floats(positions[t[2]]));
    }
    narrow(walk, wanted, true);
}

bool walk_next(struct walk *walk, bool with_hidden)
{
    const struct asset *asset = walk->pose->asset;
    while (walk->left.count > 0) {
        walk->left.count--;
        const struct placement *placement = walk->placement =
            &asset->placements[walk->left.first++];
        walk->mesh = &asset->meshes[placement->mesh];
        if (!with_hidden && pose_hides(walk->pose, placement))
            continue;
        if (walk->mesh->parts && !asset_chooses_all(asset, walk->part))
            narrow_to_part(walk);
        else if (!asset_chooses(asset, walk->part, placement->part))
            continue;
        if (walk->mesh->bindings && walk->pose->clip == NO_INDEX)
            narrow_to_area(walk);
        if (walk->mesh->index_count > 0)
            return true;
    }
    return false;
}

/* Returns the origin for a point that is too far away to work with. */
static struct vec to_file(struct local_space space, const float position[3])
{
    struct vec point = vec_add(space.origin, vec_scale(vec_from_floats(position), space.scale));
    return mesh_can_hold(point) ? point : space.origin;
}

struct box local_box(struct local_space space, const float (*positions)[3], size_t count)
{
    float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        for (size_t axis = 0; axis < 3; axis++) {
            low[axis] = MIN(low[axis], positions[i][axis]);
            high[axis] = MAX(high[axis], positions[i][axis]);
        }
    return (struct box){to_file(space, low), to_file(space, high)};
}

void local_to_unit(struct local_space space, float (*positions)[3], size_t count,
                   const struct mesh_info *info)
{
    float scale = (float)fmin(space.scale / info->radius, 1e18), offset[3];
    vec_to_floats(vec_scale(vec_sub(space.origin, info->centre), 1 / info->radius), offset);
    for (size_t i = 0; i < count; i++)
        for (size_t axis = 0; axis < 3; axis++) {
            float unit = positions[i][axis] * scale + offset[axis];
            positions[i][axis] = CLAMP(unit, -MAX_REACH, MAX_REACH);
        }
}

double local_volume(const float (*positions)[3], const uint32_t *indices, size_t count)
{
    quad apex = quad_from_floats(positions[0]);
    double volume = 0;
    for (size_t i = 0; i < count; i += 3) {
        quad a = quad_from_floats(positions[indices[i]]);
        quad across = quad_cross(quad_from_floats(positions[indices[i + 1]]) - a,
                                 quad_from_floats(positions[indices[i + 2]]) - a);
        volume += quad_dot(a - apex, across);
    }
    return volume / 6;
}
