#include "asset/measure.h"

#include "asset/walk.h"
#include "mesh/hull.h"
#include "mesh/shape.h"
#include "mesh/subset.h"

enum { HULL_BATCH = 1 << 18 }; /* The points that are gathered before they are thinned. */

/* Samples are a step of a grid apart, which has this many in a radius. That is well within the
 * margin that framing leaves. */
enum { SAMPLE_STEPS = 40, MIN_SAMPLED_VERTICES = 16384 };

static void measure_surface(const struct walk *walk, const float (*positions)[3], double scale,
                            struct surface_sums *sums, struct mesh_info *info)
{
    const struct mesh *mesh = walk->mesh;
    size_t count = 3 * (size_t)mesh->info.triangles;
    struct surface_sums own = {0};
    for (const uint32_t *t = mesh->indices; t < mesh->indices + count; t += 3)
        surface_sums_add(&own, vec_from_floats(positions[t[0]]), vec_from_floats(positions[t[1]]),
                         vec_from_floats(positions[t[2]]));
    sums->area += own.area * scale * scale;
    sums->reach_squared = fmax(sums->reach_squared, own.reach_squared * scale * scale);

    info->watertight &= mesh->info.watertight || count == 0;
    if (info->watertight) {
        bool mirrored = pose_handedness(walk->pose, walk->placement, mesh) == HANDEDNESS_MIRRORED;
        info->volume += local_volume(positions, mesh->indices, count) * scale * scale *
                        (mirrored ? -scale : scale);
    }
    info->triangles += mesh->info.triangles;
    info->lines += mesh->info.lines;
    info->points += mesh->info.points;
}

static struct mesh_info measure(const struct pose *pose, uint32_t part, bool with_surface)
{
    struct mesh_info info = {.up = pose->asset->info->whole.up, .watertight = 1};
    struct box box = BOX_EMPTY;
    struct surface_sums sums = {0};
    struct walk walk = walk_all(pose, part);
    while (walk_next(&walk, false)) {
        struct local_space space;
        const float(*positions)[3] = walk_positions(&walk, &space);
        box = box_join(box, local_box(space, positions, walk.mesh->vertex_count));
        if (with_surface)
            measure_surface(&walk, positions, space.scale, &sums, &info);
    }
    walk_finish(&walk);
    mesh_set_bounds(&info, box);
    mesh_set_surface(&info, &sums);
    info.volume = info.volume / info.radius / info.radius / info.radius;
    return info;
}

struct mesh_info measure_all(const struct pose *pose, uint32_t part)
{
    return measure(pose, part, true);
}

struct mesh_info measure_bounds(const struct pose *pose, uint32_t part)
{
    return measure(pose, part, false);
}

void measure_parts(const struct pose *pose, uint32_t *triangles)
{
    struct walk walk = walk_all(pose, CHOOSE_PLATE);
    while (walk_next(&walk, false)) {
        const struct mesh *mesh = walk.mesh;
        for (size_t i = 0; mesh->parts && i < mesh->info.triangles; i++)
            triangles[mesh->parts[i]]++;
        if (!mesh->parts)
            triangles[walk.placement->part] += mesh->info.triangles;
    }
    walk_finish(&walk);
}

static void add_points(const struct walk *walk, const struct mesh_info *space,
                       struct buffer *points)
{
    struct mesh samples = {0};
    const struct mesh *mesh = walk->mesh;
    if (mesh->samples && walk->pose->clip != NO_INDEX) {
        subset_of_samples(mesh, &samples);
        mesh = &samples;
    }
    float(*positions)[3] = buffer_extend(points, mesh->vertex_count * sizeof *positions);
    struct local_space local =
        skinning_apply(walk->pose, walk->placement, mesh, positions, NULL, NULL);
    local_to_unit(local, positions, mesh->vertex_count, space);
    if (walk->pose->clip == NO_INDEX)
        points->size -=
            sizeof *positions *
            (mesh->vertex_count - shape_keep_core(&space->shape, positions, mesh->vertex_count));
    mesh_finish(&samples);
}

void measure_hull(const struct pose *pose, uint32_t part, const struct mesh_info *space,
                  struct set *hull)
{
    struct buffer points = {0};
    struct walk walk = walk_all(pose, part);
    for (bool more = true; more; points.size = 0) {
        while (BUFFER_COUNT(&points, float[3]) < HULL_BATCH && (more = walk_next(&walk, false)))
            add_points(&walk, space, &points);
        hull_extend(hull, (const void *)points.data, BUFFER_COUNT(&points, float[3]));
    }
    walk_finish(&walk);
    buffer_finish(&points);
}

void measure_shape(const struct pose *pose, uint32_t part, const struct mesh *flattened,
                   struct mesh_info *info, struct set *hull)
{
    bool is_whole = mesh_primitives(&flattened->info) == mesh_primitives(info);
    if (is_whole) {
        shape_find_core(&info->shape, flattened);
        shape_find_facing(&info->shape, flattened, pose->asset->materials);
    }
    if (flattened == pose->asset->meshes && info->shape.core_radius == 0)
        hull_extend(hull, flattened->positions, flattened->vertex_count);
    else
        measure_hull(pose, part, info, hull);
    shape_find_axes(&info->shape, hull);
}

/* Numbers the cell of the grid that a vector ends in. The origin's is 0. */
static uint32_t grid_cell(const float v[3], double radius)
{
    uint32_t cell = 0;
    for (size_t axis = 0; axis < 3; axis++)
        cell =
            cell * 1021 +
            (uint32_t)lroundf(clamp_finite((float)(v[axis] / radius), -1e3f, 1e3f) * SAMPLE_STEPS);
    return cell;
}

/* Vertices with the same key lie together and move about alike. */
static void sample_key(const struct asset *asset, const struct mesh *mesh, size_t vertex,
                       uint32_t key[3])
{
    key[0] = grid_cell(mesh->positions[vertex], 1);
    key[1] = key[2] = 0;
    if (!mesh->bindings)
        return;
    const struct binding *binding = &asset->bindings[mesh->bindings[vertex]];
    float heaviest = 0;
    for (size_t i = 0; i < binding->influences.count; i++) {
        struct influence influence = asset->influences[binding->influences.first + i];
        key[1] = influence.weight > heaviest ? influence.joint : key[1];
        heaviest = MAX(heaviest, influence.weight);
    }
    for (size_t i = 0; i < binding->deltas.count; i++) {
        const struct morph_delta *delta = &asset->deltas[binding->deltas.first + i];
        key[2] += grid_cell(delta->position, 2 * mesh->info.radius) * (2 * delta->target + 1) *
                  0x9e3779b1u;
    }
}

void measure_add_samples(const struct asset *asset, struct mesh *mesh)
{
    struct set keys = {0};
    struct buffer samples = {0};
    for (uint32_t i = 0; mesh->vertex_count >= MIN_SAMPLED_VERTICES && i < mesh->vertex_count;
         i++) {
        uint32_t key[3];
        sample_key(asset, mesh, i, key);
        if (set_add(&keys, key, sizeof key) == BUFFER_COUNT(&samples, uint32_t))
            *BUFFER_PUSH(&samples, uint32_t) = i;
    }
    mesh->sample_count = keys.count;
    mesh->samples = BUFFER_ITEMS(&samples, uint32_t);
    set_finish(&keys);
}
