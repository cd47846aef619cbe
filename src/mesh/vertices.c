#include "mesh/vertices.h"

#include "base/memory.h"
#include "mesh/normals.h"

/* Flags in the top bits of a corner's normal id, used while corners are merged into vertices. */
#define NORMAL_OF_FAN (1u << 31)
#define NORMAL_REVERSED (1u << 30)

static bool loose_has_maps(const struct draft *draft, const struct buffer *list)
{
    for (size_t i = 0; i < BUFFER_COUNT(list, struct loose_corner); i++)
        if (draft_traits(draft, BUFFER_ITEMS(list, struct loose_corner)[i].material) & TRAIT_MAPPED)
            return true;
    return false;
}

static bool has_maps(const struct draft *draft)
{
    const struct buffer *materials = &draft->face_materials.values;
    for (size_t i = 0; i < BUFFER_COUNT(materials, uint32_t); i++)
        if (draft_traits(draft, BUFFER_ITEMS(materials, uint32_t)[i]) & TRAIT_MAPPED)
            return true;
    return loose_has_maps(draft, &draft->lines) || loose_has_maps(draft, &draft->points);
}

static struct vec given_normal(const struct draft *draft, uint32_t id)
{
    return id ? vec_from_floats(SET_ITEMS(&draft->normals, float) + 3 * (size_t)(id - 1))
              : (struct vec){0};
}

/* Whether the file's normals point to the triangle's front (above 0) or back; 0 when they are of no
 * use: missing, or lying in its plane, as when an exporter writes one normal for everything. */
static double given_alignment(const struct draft *draft, size_t triangle)
{
    struct vec sum = {0};
    for (size_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++) {
        uint32_t id = column_get(&draft->corner_normals, corner);
        if (!id)
            return 0;
        sum = vec_add(sum, given_normal(draft, id));
    }
    double alignment = vec_dot(sum, vec_unit(draft_cross(draft, triangle)));
    return fabs(alignment) > 1e-3 ? alignment : 0;
}

static bool lacks_normals(const struct draft *draft)
{
    for (size_t triangle = 0; triangle < draft->info.triangles; triangle++)
        if (given_alignment(draft, triangle) == 0)
            return true;
    return false;
}

static void allocate(struct vertices *vertices, size_t count)
{
    vertices->count = count;
    vertices->positions = memory_resize(NULL, count, sizeof *vertices->positions);
    vertices->normals = memory_resize(NULL, count, sizeof *vertices->normals);
}

static void place(const struct draft *draft, uint32_t position, float unit[3])
{
    struct vec offset =
        vec_sub(SET_ITEMS(&draft->positions, struct vec)[position], draft->info.centre);
    vec_to_floats(vec_scale(offset, 1 / draft->info.radius), unit);
}

static void copy_fans(struct vertices *vertices, const struct draft *draft,
                      const struct buffer *fans)
{
    allocate(vertices, BUFFER_COUNT(fans, struct fan));
    for (size_t i = 0; i < vertices->count; i++) {
        const struct fan *fan = &BUFFER_ITEMS(fans, struct fan)[i];
        place(draft, fan->position, vertices->positions[i]);
        memcpy(vertices->normals[i], fan->normal, sizeof fan->normal);
    }
}

/* On entry `indices` holds each corner's fan, where one is needed. */
static void merge_triangles(struct set *merged, const struct draft *draft, bool mapped,
                            uint32_t *indices)
{
    for (size_t triangle = 0; triangle < draft->info.triangles; triangle++) {
        double alignment = given_alignment(draft, triangle);
        for (size_t i = 3 * triangle; i < 3 * triangle + 3; i++) {
            uint32_t given = column_get(&draft->corner_normals, i);
            struct corner corner = {
                .position = draft_corners(draft)[i],
                .normal = alignment > 0   ? given
                          : alignment < 0 ? given | NORMAL_REVERSED
                                          : indices[i] | NORMAL_OF_FAN,
                .color = column_get(&draft->corner_colors, i),
                .uv = mapped ? column_get(&draft->corner_uvs, i) : 0,
                .binding = column_get(&draft->corner_bindings, i),
                .tangent = alignment != 0 ? column_get(&draft->corner_tangents, i) : 0,
            };
            indices[i] = set_add(merged, &corner, sizeof corner);
        }
    }
}

static void merge_loose(struct set *merged, const struct buffer *list, uint32_t *indices)
{
    const struct loose_corner *corners = BUFFER_ITEMS(list, struct loose_corner);
    for (size_t i = 0; i < BUFFER_COUNT(list, struct loose_corner); i++)
        indices[i] = set_add(merged, &corners[i].corner, sizeof(struct corner));
}

static struct vec normal_of(const struct draft *draft, const struct buffer *fans, uint32_t normal)
{
    if (normal & NORMAL_OF_FAN)
        return vec_from_floats(BUFFER_ITEMS(fans, struct fan)[normal & ~NORMAL_OF_FAN].normal);
    return vec_scale(given_normal(draft, normal & ~NORMAL_REVERSED),
                     normal & NORMAL_REVERSED ? -1 : 1);
}

static void fill_vertex(struct vertices *vertices, size_t index, const struct draft *draft,
                        const struct buffer *fans, struct corner corner)
{
    static const uint16_t white[4] = {UINT16_MAX, UINT16_MAX, UINT16_MAX, UINT16_MAX};
    place(draft, corner.position, vertices->positions[index]);
    vec_to_floats(normal_of(draft, fans, corner.normal), vertices->normals[index]);
    if (vertices->bindings) {
        vertices->bindings[index] = corner.binding - 1;
        /* A normal that was made from faces that deform is made again in each pose. */
        if (corner.normal & NORMAL_OF_FAN)
            vec_to_floats((struct vec){0}, vertices->normals[index]);
    }
    if (vertices->colors)
        memcpy(vertices->colors[index],
               corner.color ? SET_ITEMS(&draft->colors, uint16_t) + 4 * (size_t)(corner.color - 1)
                            : white,
               sizeof white);
    if (vertices->uvs && corner.uv)
        memcpy(vertices->uvs[index], SET_ITEMS(&draft->uvs, float) + 4 * (size_t)(corner.uv - 1),
               sizeof *vertices->uvs);
    if (vertices->tangents && corner.tangent) {
        int16_t *tangent = vertices->tangents[index];
        memcpy(tangent, SET_ITEMS(&draft->tangents, int16_t) + 4 * (size_t)(corner.tangent - 1),
               sizeof *vertices->tangents);
        /* The bitangent follows the texture, so it stays as it is when the normal is reversed. */
        if (corner.normal & NORMAL_REVERSED)
            tangent[3] = (int16_t)-tangent[3];
    }
}

static void merge_corners(struct vertices *vertices, const struct draft *draft,
                          const struct buffer *fans, bool mapped)
{
    struct set merged = {0};
    uint32_t *line_indices = vertices->indices + 3 * (size_t)draft->info.triangles;
    merge_triangles(&merged, draft, mapped, vertices->indices);
    merge_loose(&merged, &draft->lines, line_indices);
    merge_loose(&merged, &draft->points, line_indices + 2 * (size_t)draft->info.lines);
    set_freeze(&merged);

    allocate(vertices, merged.count);
    if (draft->colors.count)
        vertices->colors = memory_alloc(merged.count, sizeof *vertices->colors);
    if (merged.count && SET_ITEMS(&merged, struct corner)->binding)
        vertices->bindings = memory_alloc(merged.count, sizeof *vertices->bindings);
    if (mapped)
        vertices->uvs = memory_alloc(merged.count, sizeof *vertices->uvs);
    if (draft->tangents.count)
        vertices->tangents = memory_alloc(merged.count, sizeof *vertices->tangents);
    for (size_t i = 0; i < merged.count; i++)
        fill_vertex(vertices, i, draft, fans, SET_ITEMS(&merged, struct corner)[i]);
    set_finish(&merged);
}

void vertices_make(struct vertices *vertices, const struct draft *draft, uint32_t *twins)
{
    const struct mesh_info *info = &draft->info;
    size_t loose = 2 * (size_t)info->lines + info->points;
    *vertices = (struct vertices){
        .indices = memory_resize(NULL, 3 * (size_t)info->triangles + loose, sizeof(uint32_t))};
    struct buffer fans = {0};
    if (lacks_normals(draft))
        normals_compute(draft, twins, &fans, vertices->indices);
    free(twins);
    bool mapped = has_maps(draft);
    if (loose || mapped || draft->normals.count || draft->colors.count ||
        draft->corner_bindings.values.size)
        merge_corners(vertices, draft, &fans, mapped);
    else
        copy_fans(vertices, draft, &fans);
    buffer_finish(&fans);
}
