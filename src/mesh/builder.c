#include "mesh/builder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "mesh/draft.h"
#include "mesh/polygon.h"

/* Past this, the square of an area overflows. */
static const double MAX_COORDINATE = 1e60;

/* Corners are numbered in 32 bits. */
static const int64_t MAX_PRIMITIVES = 1000000000;

/* For the numbers of materials and texture coordinates, which shaders multiply. */
static const float MAX_FACTOR = 1e9f;

struct builder *builder_create(int64_t max_triangles)
{
    struct builder *builder = NEW(struct builder);
    builder->limit = (uint64_t)CLAMP(max_triangles, 0, MAX_PRIMITIVES);
    struct mesh_material painted = mesh_default_material;
    painted.base_color[0] = painted.base_color[1] = painted.base_color[2] = 1;
    painted.roughness = 0.7f;
    builder_material(builder, &mesh_default_material);
    builder_material(builder, &painted);
    return builder;
}

void builder_destroy(struct builder *b)
{
    if (!b)
        return;
    struct set *sets[] = {&b->positions, &b->normals, &b->colors, &b->uvs};
    struct buffer *buffers[] = {&b->materials, &b->textures, &b->texels,
                                &b->corners,   &b->lines,    &b->points};
    struct column *columns[] = {&b->corner_normals, &b->corner_colors,  &b->corner_uvs,
                                &b->face_materials, &b->face_smoothing, &b->face_polygons,
                                &b->face_gaps};
    for (size_t i = 0; i < LENGTH(sets); i++)
        set_finish(sets[i]);
    for (size_t i = 0; i < LENGTH(buffers); i++)
        buffer_finish(buffers[i]);
    for (size_t i = 0; i < LENGTH(columns); i++)
        buffer_finish(&columns[i]->values);
    free(b);
}

void builder_set_format(struct builder *builder, const char *format, enum mesh_axis up)
{
    text_copy(builder->info.format, sizeof builder->info.format, format);
    builder->info.up = up;
}

void builder_warn(struct builder *builder, const char *format, ...)
{
    struct mesh_info *info = &builder->info;
    if (info->warning_count == MESH_MAX_WARNINGS)
        return;
    char text[MESH_WARNING_SIZE] = {0};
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

/* Adding zero turns -0 into 0, so that the two have the same bytes. */
static struct vec without_minus_zero(struct vec v)
{
    return vec_add(v, (struct vec){0, 0, 0});
}

static bool is_finite(struct vec position)
{
    return fabs(position.x) + fabs(position.y) + fabs(position.z) < MAX_COORDINATE;
}

uint32_t builder_position(struct builder *builder, struct vec position)
{
    position = without_minus_zero(position);
    return is_finite(position) ? set_add(&builder->positions, &position, sizeof position)
                               : NO_INDEX;
}

/* Hashing a run before adding any of it lets the cache misses overlap. */
void builder_positions(struct builder *builder, const struct vec *positions, size_t count,
                       uint32_t *ids)
{
    enum { RUN = 96 };
    struct set *set = &builder->positions;
    for (size_t first = 0; first < count; first += RUN) {
        struct vec run[RUN];
        size_t length = MIN(count - first, RUN);
        for (size_t i = 0; i < length; i++) {
            run[i] = without_minus_zero(positions[first + i]);
            ids[first + i] = set_hash(&run[i], sizeof *run);
            if (set->slots)
                __builtin_prefetch(&set->slots[set_home(set, ids[first + i])]);
        }
        for (size_t i = 0; i < length; i++)
            ids[first + i] = is_finite(run[i])
                                 ? set_add_hashed(set, &run[i], sizeof *run, ids[first + i])
                                 : NO_INDEX;
    }
}

uint32_t builder_normal(struct builder *builder, struct vec normal)
{
    double length = vec_length(normal);
    if (!(length > 1e-100 && length < 1e100))
        return 0;
    float unit[3];
    vec_to_floats(without_minus_zero(vec_scale(normal, 1 / length)), unit);
    return set_add(&builder->normals, unit, sizeof unit) + 1;
}

static float clamp_finite(float value, float low, float high)
{
    return isnan(value) ? 0 : CLAMP(value, low, high);
}

uint32_t builder_color(struct builder *builder, const float rgba[4])
{
    uint16_t color[4];
    for (size_t i = 0; i < 4; i++)
        color[i] = (uint16_t)(clamp_finite(rgba[i], 0, 1) * UINT16_MAX + 0.5f);
    return set_add(&builder->colors, color, sizeof color) + 1;
}

uint32_t builder_uv(struct builder *builder, const float uv[4])
{
    float clamped[4];
    for (size_t i = 0; i < 4; i++)
        clamped[i] = clamp_finite(uv[i], -MAX_FACTOR, MAX_FACTOR);
    return set_add(&builder->uvs, clamped, sizeof clamped) + 1;
}

uint32_t builder_texture(struct builder *builder, uint32_t width, uint32_t height,
                         const uint8_t *texels)
{
    *BUFFER_PUSH(&builder->textures, struct mesh_texture) =
        (struct mesh_texture){width, height, builder->texels.size / 4};
    buffer_append(&builder->texels, texels, (size_t)width * height * 4);
    return (uint32_t)BUFFER_COUNT(&builder->textures, struct mesh_texture);
}

const uint8_t *builder_texels(const struct builder *builder, uint32_t texture,
                              struct mesh_texture *size)
{
    *size = BUFFER_ITEMS(&builder->textures, struct mesh_texture)[texture - 1];
    return builder->texels.data + 4 * size->first_texel;
}

static void clamp_all(float *values, size_t count, float low, float high)
{
    for (size_t i = 0; i < count; i++)
        values[i] = clamp_finite(values[i], low, high);
}

uint32_t builder_material(struct builder *builder, const struct mesh_material *material)
{
    struct mesh_material *copy = BUFFER_PUSH(&builder->materials, struct mesh_material);
    *copy = *material;
    clamp_all(copy->base_color, 4, 0, 1);
    clamp_all(copy->emissive, 3, 0, MAX_FACTOR);
    clamp_all(&copy->metallic, 1, 0, 1);
    clamp_all(&copy->roughness, 1, 0, 1);
    clamp_all(&copy->normal_scale, 1, -MAX_FACTOR, MAX_FACTOR);
    clamp_all(&copy->occlusion_strength, 1, 0, 1);
    clamp_all(&copy->alpha_cutoff, 1, 0, MAX_FACTOR);
    for (size_t i = 0; i < MAP_COUNT; i++)
        for (size_t row = 0; row < 2; row++)
            clamp_all(copy->maps[i].transform[row], 3, -MAX_FACTOR, MAX_FACTOR);
    return (uint32_t)BUFFER_COUNT(&builder->materials, struct mesh_material) - 1;
}

static bool count_primitives(struct builder *builder, uint64_t count, struct error *err)
{
    if (!builder_expect(builder, count, err))
        return false;
    builder->offered += count;
    return true;
}

static bool check_finite(struct builder *builder, const struct corner *corners, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= corners[i].position != NO_INDEX;
    builder->not_finite += !finite;
    return finite;
}

static uint32_t choose_material(uint32_t given, const struct corner *corners, size_t count)
{
    for (size_t i = 0; i < count && !given; i++)
        if (corners[i].color)
            return MATERIAL_ID_PAINTED;
    return given;
}

static bool has_area(const struct builder *builder, const struct corner corners[3])
{
    const struct vec *positions = SET_ITEMS(&builder->positions, struct vec);
    struct vec u = vec_sub(positions[corners[1].position], positions[corners[0].position]);
    struct vec v = vec_sub(positions[corners[2].position], positions[corners[0].position]);
    struct vec cross = vec_cross(u, v);
    return vec_dot(cross, cross) > 1e-28 * vec_dot(u, u) * vec_dot(v, v);
}

static void add_triangle(struct builder *builder, const struct corner corners[3],
                         struct face_style style, uint32_t polygon)
{
    if (!has_area(builder, corners)) {
        builder->dropped_triangles++;
        return;
    }
    size_t triangle = builder->info.triangles++;
    uint32_t *positions = buffer_extend(&builder->corners, 3 * sizeof *positions);
    for (size_t i = 0; i < 3; i++) {
        positions[i] = corners[i].position;
        if (!(corners[i].normal | corners[i].color | corners[i].uv))
            continue;
        column_set(&builder->corner_normals, 3 * triangle + i, corners[i].normal);
        column_set(&builder->corner_colors, 3 * triangle + i, corners[i].color);
        column_set(&builder->corner_uvs, 3 * triangle + i, corners[i].uv);
    }
    column_set(&builder->face_materials, triangle, style.material);
    column_set(&builder->face_smoothing, triangle, style.smoothing);
    column_set(&builder->face_polygons, triangle, polygon);
    column_set(&builder->face_gaps, triangle, builder->dropped_triangles);
}

static void add_polygon(struct builder *builder, const struct corner *corners, size_t count,
                        struct face_style style)
{
    struct vec *points = memory_resize(NULL, count, sizeof *points);
    uint32_t(*triangles)[3] = memory_resize(NULL, count - 2, sizeof *triangles);
    for (size_t i = 0; i < count; i++)
        points[i] = SET_ITEMS(&builder->positions, struct vec)[corners[i].position];
    if (!polygon_triangulate(points, count, triangles))
        builder_warn(builder, "a face is too intricate to fill exactly; export it as triangles");
    builder->polygon_count++;
    for (size_t i = 0; i < count - 2; i++) {
        const uint32_t *t = triangles[i];
        add_triangle(builder, (struct corner[]){corners[t[0]], corners[t[1]], corners[t[2]]}, style,
                     builder->polygon_count);
    }
    free(triangles);
    free(points);
}

bool builder_face(struct builder *builder, const struct corner *corners, size_t count,
                  struct face_style style, struct error *err)
{
    if (count < 3)
        return true;
    if (!count_primitives(builder, count - 2, err))
        return false;
    style.material = choose_material(style.material, corners, count);
    if (!check_finite(builder, corners, count))
        builder->dropped_triangles += (uint32_t)count - 2;
    else if (count == 3)
        add_triangle(builder, corners, style, 0);
    else
        add_polygon(builder, corners, count, style);
    return true;
}

/* Returns how many primitives were kept. */
static uint32_t add_loose(struct builder *builder, struct buffer *list,
                          const struct corner *corners, size_t count, uint32_t material)
{
    if (!check_finite(builder, corners, count))
        return 0;
    material = choose_material(material, corners, count);
    for (size_t i = 0; i < count; i++)
        *BUFFER_PUSH(list, struct loose_corner) = (struct loose_corner){corners[i], material};
    return 1;
}

bool builder_line(struct builder *builder, const struct corner ends[2], uint32_t material,
                  struct error *err)
{
    if (!count_primitives(builder, 1, err))
        return false;
    builder->info.lines += add_loose(builder, &builder->lines, ends, 2, material);
    return true;
}

bool builder_point(struct builder *builder, const struct corner *point, uint32_t material,
                   struct error *err)
{
    if (!count_primitives(builder, 1, err))
        return false;
    builder->info.points += add_loose(builder, &builder->points, point, 1, material);
    return true;
}
