#include "import/gltf/primitive.h"

#include <inttypes.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/gltf/attributes.h"
#include "import/gltf/material.h"

enum mode { POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN };

enum { MAX_RECENT = 1 << 20 };

/* Vertices are worked out when an index asks for one, because many primitives may share one large
 * array and each use a little of it. A table of recent ones saves most of the repeats. */
struct recent {
    uint64_t tag; /* One more than the vertex's index; 0 when empty. */
    struct corner corner;
};

struct primitive {
    struct gltf *gltf;
    enum mode mode;
    uint64_t length; /* Of the indices, or else of the positions. */
    struct pose pose;
    struct accessor indices, colors, uvs[2];
    struct gltf_material material;

    struct transform world, for_normals; /* Of the instance being placed. */
    struct recent *recent;
    size_t recent_count; /* A power of two. */
};

static bool read_mode(struct gltf *gltf, const json_t *json, enum mode *mode)
{
    double code = gltf_number(json, "mode", TRIANGLES);
    if (code < POINTS || code > TRIANGLE_FAN)
        return gltf_fail(gltf, "a glTF primitive has the mode %g, which is not 0 to 6", code);
    *mode = (enum mode)code;
    return true;
}

static uint64_t count_shapes(enum mode mode, uint64_t length)
{
    switch (mode) {
    case POINTS:
        return length;
    case LINES:
        return length / 2;
    case LINE_LOOP:
        return length < 2 ? 0 : length;
    case LINE_STRIP:
        return MAX(length, 1) - 1;
    case TRIANGLES:
        return length / 3;
    default:
        return MAX(length, 2) - 2;
    }
}

/* Where in the list of indices a corner of a shape is. */
static uint64_t find_corner(const struct primitive *p, uint64_t shape, size_t corner)
{
    switch (p->mode) {
    case LINES:
        return 2 * shape + corner;
    case TRIANGLES:
        return 3 * shape + corner;
    case TRIANGLE_STRIP:
        return shape + (shape % 2 && corner ? 3 - corner : corner);
    case TRIANGLE_FAN:
        return corner == 2 ? 0 : shape + corner + 1;
    default:
        return (shape + corner) % p->length;
    }
}

bool primitive_count(struct gltf *gltf, const json_t *json, uint64_t *count)
{
    const json_t *positions = json_object_get(json_object_get(json, "attributes"), "POSITION");
    const json_t *indices = json_object_get(json, "indices");
    json_t *accessor;
    enum mode mode;
    *count = 0;
    if (!positions)
        return true;
    if (!read_mode(gltf, json, &mode) || !gltf_draco_count(gltf, json, count) ||
        !gltf_follow(gltf, "accessors", indices ? indices : positions, &accessor, NULL))
        return false;
    if (*count == 0)
        *count = count_shapes(mode, gltf_size(accessor, "count"));
    return true;
}

static uint32_t make_color(const struct primitive *p, uint64_t vertex)
{
    double c[4] = {1, 1, 1, 1};
    if (!p->colors.count)
        return 0;
    accessor_read(&p->colors, vertex, c, 4);
    return builder_color(p->gltf->builder, (float[]){c[0], c[1], c[2], c[3]});
}

static uint32_t make_uv(const struct primitive *p, uint64_t vertex)
{
    double uv[4] = {0};
    if (!p->material.uv_set_count)
        return 0;
    accessor_read(&p->uvs[0], vertex, uv, 2);
    accessor_read(&p->uvs[1], vertex, uv + 2, 2);
    return builder_uv(p->gltf->builder, (float[]){uv[0], uv[1], uv[2], uv[3]});
}

static struct corner make_corner(const struct primitive *p, uint64_t vertex)
{
    struct vec position, normal;
    pose_morph(&p->pose, vertex, &position, &normal);
    struct transform world = p->world, for_normals = p->for_normals;
    if (pose_skin(&p->pose, vertex, &world))
        for_normals = transform_for_normals(&world);
    return (struct corner){
        .position = builder_position(p->gltf->builder, transform_point(&world, position)),
        .normal = builder_normal(p->gltf->builder, transform_direction(&for_normals, normal)),
        .color = make_color(p, vertex),
        .uv = make_uv(p, vertex),
    };
}

static bool find_vertex(const struct primitive *p, uint64_t place, uint64_t *vertex)
{
    double index = (double)place;
    accessor_read(&p->indices, place, &index, 1);
    if (!(index >= 0 && index < (double)p->pose.positions.count))
        return gltf_fail(p->gltf,
                         "a glTF primitive has the index %.0f, but only %" PRIu64
                         " vertices; export the model again",
                         index, p->pose.positions.count);
    *vertex = (uint64_t)index;
    return true;
}

static bool get_corner(struct primitive *p, uint64_t place, struct corner *corner)
{
    uint64_t vertex;
    if (!find_vertex(p, place, &vertex))
        return false;
    struct recent *recent = &p->recent[vertex & (p->recent_count - 1)];
    if (recent->tag != vertex + 1)
        *recent = (struct recent){vertex + 1, make_corner(p, vertex)};
    *corner = recent->corner;
    return true;
}

static bool add_shape(struct primitive *p, uint64_t shape, bool mirrored)
{
    struct builder *builder = p->gltf->builder;
    struct corner corners[3];
    size_t count = p->mode == POINTS ? 1 : p->mode < TRIANGLES ? 2 : 3;
    for (size_t i = 0; i < count; i++)
        if (!get_corner(p, find_corner(p, shape, mirrored && i ? count - i : i), &corners[i]))
            return false;
    if (count == 1)
        return builder_point(builder, corners, p->material.id, p->gltf->err);
    if (count == 2)
        return builder_line(builder, corners, p->material.id, p->gltf->err);
    struct face_style style = {p->material.id,
                               p->pose.normals.count ? SMOOTH_BY_ANGLE : SMOOTH_NEVER};
    return builder_face(builder, corners, 3, style, p->gltf->err);
}

static struct transform instance_transform(const struct placement *placement, uint64_t instance)
{
    double rotation[4] = {0, 0, 0, 1};
    accessor_read(&placement->rotations, instance, rotation, 4);
    struct transform local = transform_from_parts(
        accessor_vec(&placement->translations, instance, (struct vec){0, 0, 0}), rotation,
        accessor_vec(&placement->scales, instance, (struct vec){1, 1, 1}));
    return transform_compose(&placement->world, &local);
}

static bool add_instance(struct primitive *p, struct transform world, uint64_t shape_count)
{
    p->world = world;
    p->for_normals = transform_for_normals(&world);
    memset(p->recent, 0, p->recent_count * sizeof *p->recent);
    uint64_t first;
    if (!find_vertex(p, 0, &first))
        return false;
    pose_skin(&p->pose, first, &world);
    bool mirrored = transform_mirrors(&world);
    for (uint64_t shape = 0; shape < shape_count; shape++)
        if (!add_shape(p, shape, mirrored))
            return false;
    return true;
}

static bool open_arrays(struct primitive *p, const json_t *json)
{
    struct gltf *gltf = p->gltf;
    if (!read_mode(gltf, json, &p->mode) || !gltf_indices(gltf, json, &p->indices) ||
        !gltf_attribute(gltf, json, "COLOR_0", &p->colors) ||
        !gltf_material(gltf, json_object_get(json, "material"), &p->material))
        return false;
    for (size_t i = 0; i < p->material.uv_set_count; i++)
        if (!gltf_attribute_set(gltf, json, "TEXCOORD", p->material.uv_sets[i], &p->uvs[i]))
            return false;
    /* Whole-number colours can only be fractions, though some exporters do not say so. */
    p->colors.normalized = true;
    /* Draco gives a list of triangles, whatever it was given. */
    if (p->indices.count && gltf_extension(json, "KHR_draco_mesh_compression"))
        p->mode = TRIANGLES;
    p->length = p->indices.count ? p->indices.count : p->pose.positions.count;
    return true;
}

static bool add_instances(struct primitive *p, const struct placement *placement)
{
    uint64_t shape_count = count_shapes(p->mode, p->length);
    uint64_t used = MIN(MIN(p->length, p->pose.positions.count), MAX_RECENT);
    for (p->recent_count = 1; p->recent_count < used;)
        p->recent_count *= 2;
    p->recent = memory_alloc(p->recent_count, sizeof *p->recent);
    bool ok = true;
    for (uint64_t i = 0; ok && shape_count && i < placement->instance_count; i++)
        ok = add_instance(p, instance_transform(placement, i), shape_count);
    free(p->recent);
    return ok;
}

bool primitive_place(struct gltf *gltf, const json_t *json, const struct placement *placement)
{
    uint64_t count;
    if (!primitive_count(gltf, json, &count))
        return false;
    if (count == 0)
        return true;
    struct primitive p = {.gltf = gltf};
    bool ok = pose_init(&p.pose, gltf, json, placement->weights, placement->skin) &&
              open_arrays(&p, json) && add_instances(&p, placement);
    pose_finish(&p.pose);
    return ok;
}
