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
    return id ? vec_from_floats(value_table_get(&draft->normals, id, DRAFT_NORMAL_SIZE))
              : (struct vec){0};
}

/* Whether the file's normals point to the triangle's front (1) or back (-1); 0 when they are of no
 * use: missing, or lying in its plane, as when an exporter writes one normal for everything. */
static int8_t given_side(const struct draft *draft, size_t triangle)
{
    struct vec sum = {0};
    for (size_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++) {
        uint32_t id = column_get(&draft->corner_normals, corner);
        if (!id)
            return 0;
        sum = vec_add(sum, given_normal(draft, id));
    }
    struct vec cross = draft_cross(draft, triangle);
    double along = vec_dot(sum, cross);
    return (int8_t)(along * along <= 1e-6 * vec_dot(cross, cross) ? 0 : along > 0 ? 1 : -1);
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

/* Numbers distinct corners in order of arrival. Nearly every position has only a few, which a short
 * list finds with fewer cache misses than a hash table does. The rest go into one. */
struct merger {
    const struct draft *draft;
    struct buffer corners; /* struct listed_corner */
    uint32_t *firsts;      /* By position: one more than the index of its first corner. */
    struct set crowded;
    struct buffer crowded_indices;             /* uint32_t, one for each. */
    struct set normals, colors, uvs, tangents; /* The values of crowded corners. */
};

struct listed_corner {
    struct corner corner;
    uint32_t next; /* Like an item of `firsts`. */
};

/* An id that equal values share. */
static uint32_t unique_id(struct set *seen, const struct value_table *table, uint32_t id,
                          size_t size)
{
    return id ? set_add(seen, value_table_get(table, id, size), size) + 1 : 0;
}

static uint32_t merge_crowded(struct merger *merger, struct corner corner)
{
    const struct draft *draft = merger->draft;
    struct corner key = corner;
    if (!(corner.normal & NORMAL_OF_FAN))
        key.normal = (corner.normal & NORMAL_REVERSED) |
                     unique_id(&merger->normals, &draft->normals, corner.normal & ~NORMAL_REVERSED,
                               DRAFT_NORMAL_SIZE);
    key.color = unique_id(&merger->colors, &draft->colors, corner.color, DRAFT_COLOR_SIZE);
    key.uv = unique_id(&merger->uvs, &draft->uvs, corner.uv, DRAFT_UV_SIZE);
    key.tangent =
        unique_id(&merger->tangents, &draft->tangents, corner.tangent, DRAFT_TANGENT_SIZE);
    uint32_t at = set_add(&merger->crowded, &key, sizeof key);
    if (at == BUFFER_COUNT(&merger->crowded_indices, uint32_t)) {
        *BUFFER_PUSH(&merger->crowded_indices, uint32_t) =
            (uint32_t)BUFFER_COUNT(&merger->corners, struct listed_corner);
        *BUFFER_PUSH(&merger->corners, struct listed_corner) = (struct listed_corner){corner, 0};
    }
    return BUFFER_ITEMS(&merger->crowded_indices, uint32_t)[at];
}

static inline bool same_normal(const struct draft *draft, uint32_t a, uint32_t b)
{
    if ((a | b) & NORMAL_OF_FAN || (a ^ b) & NORMAL_REVERSED)
        return a == b;
    return value_table_same(&draft->normals, a & ~NORMAL_REVERSED, b & ~NORMAL_REVERSED,
                            DRAFT_NORMAL_SIZE);
}

static inline bool same_attributes(const struct draft *draft, struct corner a, struct corner b)
{
    return a.binding == b.binding && same_normal(draft, a.normal, b.normal) &&
           value_table_same(&draft->uvs, a.uv, b.uv, DRAFT_UV_SIZE) &&
           value_table_same(&draft->colors, a.color, b.color, DRAFT_COLOR_SIZE) &&
           value_table_same(&draft->tangents, a.tangent, b.tangent, DRAFT_TANGENT_SIZE);
}

static ALWAYS_INLINE uint32_t merge(struct merger *merger, struct corner corner)
{
    enum { MAX_LISTED = 12 };
    const struct listed_corner *all = BUFFER_ITEMS(&merger->corners, struct listed_corner);
    uint32_t *first = &merger->firsts[corner.position], length = 0;
    for (uint32_t at = *first; at; at = all[at - 1].next, length++)
        if (same_attributes(merger->draft, all[at - 1].corner, corner))
            return at - 1;
    if (length == MAX_LISTED)
        return merge_crowded(merger, corner);
    *BUFFER_PUSH(&merger->corners, struct listed_corner) = (struct listed_corner){corner, *first};
    *first = (uint32_t)BUFFER_COUNT(&merger->corners, struct listed_corner);
    return *first - 1;
}

/* On entry `indices` holds each corner's fan, where one is needed. */
static void merge_triangles(struct merger *merger, const struct draft *draft, const int8_t *sides,
                            bool mapped, uint32_t *indices)
{
    for (size_t triangle = 0; triangle < draft->info.triangles; triangle++) {
        int8_t side = sides[triangle];
        for (size_t i = 3 * triangle; i < 3 * triangle + 3; i++) {
            uint32_t given = column_get(&draft->corner_normals, i);
            struct corner corner = {
                .position = draft_corners(draft)[i],
                .normal = side > 0   ? given
                          : side < 0 ? given | NORMAL_REVERSED
                                     : indices[i] | NORMAL_OF_FAN,
                .color = column_get(&draft->corner_colors, i),
                .uv = mapped ? column_get(&draft->corner_uvs, i) : 0,
                .binding = column_get(&draft->corner_bindings, i),
                .tangent = side ? column_get(&draft->corner_tangents, i) : 0,
            };
            indices[i] = merge(merger, corner);
        }
    }
}

static void merge_loose(struct merger *merger, const struct buffer *list, uint32_t *indices)
{
    const struct loose_corner *corners = BUFFER_ITEMS(list, struct loose_corner);
    for (size_t i = 0; i < BUFFER_COUNT(list, struct loose_corner); i++)
        indices[i] = merge(merger, corners[i].corner);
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
               corner.color ? value_table_get(&draft->colors, corner.color, DRAFT_COLOR_SIZE)
                            : white,
               sizeof white);
    if (vertices->uvs && corner.uv)
        memcpy(vertices->uvs[index], value_table_get(&draft->uvs, corner.uv, DRAFT_UV_SIZE),
               sizeof *vertices->uvs);
    if (vertices->tangents && corner.tangent) {
        int16_t *tangent = vertices->tangents[index];
        memcpy(tangent, value_table_get(&draft->tangents, corner.tangent, DRAFT_TANGENT_SIZE),
               sizeof *vertices->tangents);
        /* The bitangent follows the texture, so it stays as it is when the normal is reversed. */
        if (corner.normal & NORMAL_REVERSED)
            tangent[3] = (int16_t)-tangent[3];
    }
}

static void merge_corners(struct vertices *vertices, const struct draft *draft, const int8_t *sides,
                          const struct buffer *fans, bool mapped)
{
    struct merger merger = {draft,
                            .firsts = memory_alloc(draft->positions.count, sizeof *merger.firsts)};
    buffer_reserve(&merger.corners, draft->positions.count * sizeof(struct listed_corner));
    uint32_t *line_indices = vertices->indices + 3 * (size_t)draft->info.triangles;
    merge_triangles(&merger, draft, sides, mapped, vertices->indices);
    merge_loose(&merger, &draft->lines, line_indices);
    merge_loose(&merger, &draft->points, line_indices + 2 * (size_t)draft->info.lines);
    free(merger.firsts);
    struct set *sets[] = {&merger.crowded, &merger.normals, &merger.colors, &merger.uvs,
                          &merger.tangents};
    for (size_t i = 0; i < LENGTH(sets); i++)
        set_finish(sets[i]);
    buffer_finish(&merger.crowded_indices);

    const struct listed_corner *merged = BUFFER_ITEMS(&merger.corners, struct listed_corner);
    size_t count = BUFFER_COUNT(&merger.corners, struct listed_corner);
    allocate(vertices, count);
    if (draft->colors.count)
        vertices->colors = memory_alloc(count, sizeof *vertices->colors);
    if (count && merged->corner.binding)
        vertices->bindings = memory_alloc(count, sizeof *vertices->bindings);
    if (mapped)
        vertices->uvs = memory_alloc(count, sizeof *vertices->uvs);
    if (draft->tangents.count)
        vertices->tangents = memory_alloc(count, sizeof *vertices->tangents);
    for (size_t i = 0; i < count; i++)
        fill_vertex(vertices, i, draft, fans, merged[i].corner);
    buffer_finish(&merger.corners);
}

void vertices_make(struct vertices *vertices, const struct draft *draft, uint32_t *twins,
                   const struct buffer *repeats)
{
    const struct mesh_info *info = &draft->info;
    size_t loose = 2 * (size_t)info->lines + info->points;
    *vertices = (struct vertices){
        .indices = memory_resize(NULL, 3 * (size_t)info->triangles + loose, sizeof(uint32_t))};
    struct buffer fans = {0};
    int8_t *sides = memory_alloc(info->triangles, sizeof *sides);
    for (size_t i = 0; draft->normals.count && i < info->triangles; i++)
        sides[i] = given_side(draft, i);
    if (memchr(sides, 0, info->triangles))
        normals_compute(draft, twins, repeats, &fans, vertices->indices);
    free(twins);
    bool mapped = has_maps(draft);
    if (loose || mapped || draft->normals.count || draft->colors.count ||
        draft->corner_bindings.values.size)
        merge_corners(vertices, draft, sides, &fans, mapped);
    else
        copy_fans(vertices, draft, &fans);
    buffer_finish(&fans);
    free(sides);
}
