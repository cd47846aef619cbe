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
    struct accessor positions, normals, tangents, indices, colors, uvs[2];
    struct gltf_material material;

    bool bends;
    struct bending bending;
    uint32_t *position_ids; /* NULL unless they were all added beforehand. */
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

static uint32_t make_tangent(const struct primitive *p, uint64_t vertex)
{
    double t[4] = {0, 0, 0, 1};
    if (!p->tangents.count)
        return 0;
    accessor_read(&p->tangents, vertex, t, 4);
    return builder_tangent(p->gltf->builder, (struct vec){t[0], t[1], t[2]}, t[3] < 0);
}

static struct vec position_of(const struct primitive *p, uint64_t vertex)
{
    return accessor_vec(&p->positions, vertex, (struct vec){0});
}

static void add_positions(struct primitive *p)
{
    p->position_ids = memory_resize(NULL, p->positions.count, sizeof *p->position_ids);
    for (uint64_t first = 0; first < p->positions.count; first += BUILDER_RUN) {
        struct vec run[BUILDER_RUN];
        size_t length = MIN(p->positions.count - first, BUILDER_RUN);
        for (size_t i = 0; i < length; i++)
            run[i] = position_of(p, first + i);
        builder_positions(p->gltf->builder, run, length, p->position_ids + first);
    }
}

static struct corner make_corner(struct primitive *p, uint64_t vertex)
{
    struct builder *builder = p->gltf->builder;
    struct corner corner = {0};
    if (p->bends) {
        struct bending_vertex bending = bending_read(&p->bending, vertex, position_of(p, vertex));
        corner = builder_bending_corner(builder, &bending);
    } else {
        corner.position = p->position_ids ? p->position_ids[vertex]
                                          : builder_position(builder, position_of(p, vertex));
    }
    corner.normal = builder_normal(builder, accessor_vec(&p->normals, vertex, (struct vec){0}));
    corner.tangent = make_tangent(p, vertex);
    corner.color = make_color(p, vertex);
    corner.uv = make_uv(p, vertex);
    return corner;
}

static bool find_vertex(const struct primitive *p, uint64_t place, uint64_t *vertex)
{
    double index = p->indices.count ? accessor_scalar(&p->indices, place) : (double)place;
    if (!(index >= 0 && index < (double)p->positions.count))
        return gltf_fail(p->gltf,
                         "a glTF primitive has the index %.0f, but only %" PRIu64
                         " vertices; export the model again",
                         index, p->positions.count);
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

static bool add_shape(struct primitive *p, uint64_t shape)
{
    struct builder *builder = p->gltf->builder;
    struct corner corners[3];
    size_t count = p->mode == POINTS ? 1 : p->mode < TRIANGLES ? 2 : 3;
    for (size_t i = 0; i < count; i++)
        if (!get_corner(p, find_corner(p, shape, i), &corners[i]))
            return false;
    if (count == 1)
        return builder_point(builder, corners, p->material.id, p->gltf->err);
    if (count == 2)
        return builder_line(builder, corners, p->material.id, p->gltf->err);
    struct face_style style = {p->material.id, p->normals.count ? SMOOTH_BY_ANGLE : SMOOTH_NEVER};
    return builder_face(builder, corners, 3, style, p->gltf->err);
}

static bool open_arrays(struct primitive *p, const json_t *json)
{
    struct gltf *gltf = p->gltf;
    if (!read_mode(gltf, json, &p->mode) ||
        !gltf_attribute(gltf, json, "POSITION", &p->positions) ||
        !gltf_attribute(gltf, json, "NORMAL", &p->normals) ||
        !gltf_indices(gltf, json, &p->indices) ||
        !gltf_attribute(gltf, json, "COLOR_0", &p->colors) ||
        !gltf_material(gltf, json, &p->material))
        return false;
    p->material.id = builder_fit_thickness(gltf->builder, p->material.id);
    if (p->normals.count && builder_needs_tangents(gltf->builder, p->material.id)) {
        struct gltf_optional optional;
        gltf_begin_optional(gltf, &optional);
        if (!gltf_attribute(gltf, json, "TANGENT", &p->tangents))
            p->tangents = (struct accessor){0};
        gltf_end_optional(gltf, &optional, "a mesh's list of tangents");
    }
    for (size_t i = 0; i < p->material.uv_set_count; i++)
        if (!gltf_attribute_set(gltf, json, "TEXCOORD", p->material.uv_sets[i], &p->uvs[i]))
            return false;
    /* Whole-number colours can only be fractions, though some exporters do not say so. */
    p->colors.normalized = true;
    /* Draco gives a list of triangles, whatever it was given. */
    if (p->indices.count && gltf_extension(json, "KHR_draco_mesh_compression"))
        p->mode = TRIANGLES;
    p->length = p->indices.count ? p->indices.count : p->positions.count;
    return true;
}

static bool add_shapes(struct primitive *p)
{
    uint64_t shape_count = count_shapes(p->mode, p->length);
    uint64_t used = MIN(MIN(p->length, p->positions.count), MAX_RECENT);
    for (p->recent_count = 1; p->recent_count < used;)
        p->recent_count *= 2;
    p->recent = memory_alloc(p->recent_count, sizeof *p->recent);

    /* With more positions than indices, the primitive is one of those that share an array. */
    if (!p->bends && p->positions.count <= p->length)
        add_positions(p);
    bool ok = true;
    for (uint64_t shape = 0; ok && shape < shape_count; shape++)
        ok = add_shape(p, shape);
    free(p->position_ids);
    free(p->recent);
    return ok;
}

bool primitive_add(struct gltf *gltf, const json_t *json, const struct gltf_bends *bends)
{
    uint64_t count;
    if (!primitive_count(gltf, json, &count))
        return false;
    if (count == 0)
        return true;
    struct primitive p = {.gltf = gltf, .bends = bends};
    bool ok = open_arrays(&p, json) && (!bends || bending_init(&p.bending, gltf, json, *bends)) &&
              add_shapes(&p);
    bending_finish(&p.bending);
    return ok;
}
