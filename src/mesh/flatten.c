/* builder_write: the steps from a draft to a flat mesh. */
#include "mesh/builder.h"

#include <inttypes.h>

#include "base/macros.h"
#include "mesh/batches.h"
#include "mesh/hull.h"
#include "mesh/levels.h"
#include "mesh/shells.h"
#include "mesh/vertices.h"

static bool check_content(struct builder *draft, struct error *err)
{
    if (draft->not_finite)
        builder_warn(draft, "left out %" PRIu64 " %s with coordinates that are not finite numbers",
                     draft->not_finite,
                     draft->not_finite == 1 ? "face or point" : "faces or points");
    if (draft->info.triangles || draft->info.lines || draft->info.points)
        return true;
    const char *cause = !draft->offered     ? "it has no faces, lines or points"
                        : draft->not_finite ? "its coordinates are not finite numbers"
                                            : "all of its faces have zero area";
    return fail(err, ERR_MODEL_EMPTY, "the model has nothing to draw: %s; export it again", cause);
}

static void bound_loose(const struct builder *draft, const struct buffer *list, struct vec *min,
                        struct vec *max)
{
    for (size_t i = 0; i < BUFFER_COUNT(list, struct loose_corner); i++) {
        uint32_t id = BUFFER_ITEMS(list, struct loose_corner)[i].corner.position;
        *min = vec_min(*min, SET_ITEMS(&draft->positions, struct vec)[id]);
        *max = vec_max(*max, SET_ITEMS(&draft->positions, struct vec)[id]);
    }
}

/* The square of the distance from the triangle's centre to its farthest corner. */
static double reach_squared(struct vec a, struct vec b, struct vec c)
{
    struct vec u = vec_sub(b, a), v = vec_sub(c, a), centre = vec_scale(vec_add(u, v), 1.0 / 3);
    u = vec_sub(u, centre);
    v = vec_sub(v, centre);
    double to_a = vec_dot(centre, centre), to_b = vec_dot(u, u), to_c = vec_dot(v, v);
    return MAX(to_a, MAX(to_b, to_c));
}

static void measure(struct builder *draft)
{
    struct mesh_info *info = &draft->info;
    struct vec min = {INFINITY, INFINITY, INFINITY}, max = vec_scale(min, -1);
    double farthest = 0, area = 0;
    for (size_t i = 0; i < 3 * (size_t)info->triangles; i += 3) {
        struct vec a = draft_position(draft, i), b = draft_position(draft, i + 1),
                   c = draft_position(draft, i + 2);
        min = vec_min(min, vec_min(a, vec_min(b, c)));
        max = vec_max(max, vec_max(a, vec_max(b, c)));
        double reach = reach_squared(a, b, c);
        farthest = MAX(farthest, reach);
        area += vec_length(vec_cross(vec_sub(b, a), vec_sub(c, a))) / 2;
    }
    bound_loose(draft, &draft->lines, &min, &max);
    bound_loose(draft, &draft->points, &min, &max);
    info->min = min;
    info->max = max;
    info->centre = vec_scale(vec_add(min, max), 0.5);
    /* From the rounded centre, so that unit space holds even a box a few roundings wide. */
    double radius = vec_length(vec_max(vec_sub(max, info->centre), vec_sub(info->centre, min)));
    info->radius = radius > MESH_MIN_RADIUS ? radius : 1;
    info->piece_radius = sqrt(farthest) / info->radius;
    info->area = fmin(area / info->radius / info->radius, 2.0 * info->triangles);
}

static struct mesh describe(const struct builder *draft, const struct vertices *vertices,
                            const struct batches *batches, const struct set *hull)
{
    const struct mesh_info *info = &draft->info;
    return (struct mesh){
        .info = info,
        .vertex_count = vertices->count,
        .positions = (const void *)vertices->positions,
        .normals = (const void *)vertices->normals,
        .colors = (const void *)vertices->colors,
        .uvs = (const void *)vertices->uvs,
        .index_count = 3 * (size_t)info->triangles + 2 * (size_t)info->lines + info->points,
        .indices = vertices->indices,
        .ranks = batches->ranks,
        .batch_count = BUFFER_COUNT(&batches->list, struct mesh_batch),
        .batches = BUFFER_ITEMS(&batches->list, struct mesh_batch),
        .material_count = BUFFER_COUNT(&batches->materials, struct mesh_material),
        .materials = BUFFER_ITEMS(&batches->materials, struct mesh_material),
        .texture_count = BUFFER_COUNT(&draft->textures, struct mesh_texture),
        .textures = BUFFER_ITEMS(&draft->textures, struct mesh_texture),
        .texel_count = draft->texels.size / 4,
        .texels = (const void *)draft->texels.data,
        .hull_count = hull->count,
        .hull = (const void *)hull->items.data,
    };
}

void builder_add_levels(struct builder *builder)
{
    builder->with_levels = true;
}

bool builder_write(struct builder *draft, struct blob *flat, struct error *err)
{
    if (!check_content(draft, err))
        return false;
    set_freeze(&draft->positions);
    set_freeze(&draft->normals);
    set_freeze(&draft->colors);
    set_freeze(&draft->uvs);
    measure(draft);

    struct shells shells;
    struct vertices vertices;
    struct batches batches;
    struct set hull = {0};
    shells_init(&shells, draft);
    vertices_init(&vertices, draft, shells.twins);
    shells.twins = NULL;
    set_finish(&draft->positions);
    buffer_finish(&draft->corners);
    batches_init(&batches, draft, shells.closed, vertices.indices);
    hull_pick(&hull, (const void *)vertices.positions, vertices.count);

    struct mesh mesh = describe(draft, &vertices, &batches, &hull);
    struct levels levels = {0};
    if (draft->with_levels)
        levels_init(&levels, &mesh);
    bool ok = mesh_write(&mesh, flat, err);
    levels_finish(&levels);
    set_finish(&hull);
    batches_finish(&batches);
    vertices_finish(&vertices);
    shells_finish(&shells);
    return ok;
}
