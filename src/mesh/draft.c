#include "mesh/draft.h"

#include <stdlib.h>

#include "base/memory.h"
#include "mesh/polygon.h"

void draft_finish(struct draft *d)
{
    struct value_table *tables[] = {&d->normals, &d->colors, &d->uvs, &d->tangents};
    struct buffer *buffers[] = {&d->corners, &d->lines, &d->points};
    struct column *columns[] = {&d->corner_normals,  &d->corner_colors,   &d->corner_uvs,
                                &d->corner_bindings, &d->corner_tangents, &d->face_materials,
                                &d->face_smoothing,  &d->face_parts,      &d->face_polygons,
                                &d->face_gaps};
    set_finish(&d->positions);
    for (size_t i = 0; i < LENGTH(tables); i++)
        value_table_finish(tables[i]);
    for (size_t i = 0; i < LENGTH(buffers); i++)
        buffer_finish(buffers[i]);
    for (size_t i = 0; i < LENGTH(columns); i++)
        buffer_finish(&columns[i]->values);
    *d = (struct draft){.traits = d->traits};
}

void draft_reserve(struct draft *draft, size_t triangles)
{
    /* By Euler's formula, a sphere has two more vertices than half its triangles. */
    set_reserve(&draft->positions, triangles / 2 + 2, sizeof(struct vec));
    buffer_reserve(&draft->corners, triangles * sizeof(uint32_t[3]));
}

/* Adding zero turns -0 into 0, so that the two have the same bytes. */
static struct vec without_minus_zero(struct vec v)
{
    return vec_add(v, (struct vec){0, 0, 0});
}

uint32_t draft_add_position(struct draft *draft, struct vec position)
{
    position = without_minus_zero(position);
    return mesh_can_hold(position) ? set_add(&draft->positions, &position, sizeof position)
                                   : NO_INDEX;
}

/* Hashing a run before adding any of it lets the cache misses overlap. */
void draft_add_positions(struct draft *draft, const struct vec *positions, size_t count,
                         uint32_t *ids)
{
    enum { RUN = 96 };
    struct set *set = &draft->positions;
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
            ids[first + i] = mesh_can_hold(run[i])
                                 ? set_add_hashed(set, &run[i], sizeof *run, ids[first + i])
                                 : NO_INDEX;
    }
}

static bool to_unit(struct vec direction, float unit[3])
{
    double length = vec_length(direction);
    if (!(length > 1e-100 && length < 1e100))
        return false;
    vec_to_floats(without_minus_zero(vec_scale(direction, 1 / length)), unit);
    return true;
}

uint32_t draft_add_normal(struct draft *draft, struct vec normal)
{
    float unit[3];
    return to_unit(normal, unit) ? value_table_add(&draft->normals, unit, sizeof unit) : 0;
}

uint32_t draft_add_tangent(struct draft *draft, struct vec direction, bool negative)
{
    float unit[3];
    int16_t tangent[4];
    if (!to_unit(direction, unit))
        return 0;
    mesh_pack_tangent(unit, negative, tangent);
    return value_table_add(&draft->tangents, tangent, sizeof tangent);
}

uint32_t draft_add_color(struct draft *draft, const float rgba[4])
{
    uint16_t color[4];
    for (size_t i = 0; i < 4; i++)
        color[i] = (uint16_t)(clamp_finite(rgba[i], 0, 1) * UINT16_MAX + 0.5f);
    return value_table_add(&draft->colors, color, sizeof color);
}

uint32_t draft_add_uv(struct draft *draft, const float uv[4])
{
    float clamped[4];
    for (size_t i = 0; i < 4; i++)
        clamped[i] = clamp_finite(uv[i], -MAX_FACTOR, MAX_FACTOR);
    return value_table_add(&draft->uvs, clamped, sizeof clamped);
}

static bool check_finite(struct draft *draft, const struct corner *corners, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= corners[i].position != NO_INDEX;
    draft->not_finite += !finite;
    return finite;
}

static bool has_area(const struct draft *draft, const struct corner corners[3])
{
    const struct vec *positions = SET_ITEMS(&draft->positions, struct vec);
    return triangle_has_area(positions[corners[0].position], positions[corners[1].position],
                             positions[corners[2].position]);
}

static void add_triangle(struct draft *draft, const struct corner corners[3],
                         struct face_style style, uint32_t polygon)
{
    if (!has_area(draft, corners)) {
        draft->dropped_triangles++;
        return;
    }
    size_t triangle = draft->info.triangles++;
    uint32_t *positions = buffer_extend(&draft->corners, 3 * sizeof *positions);
    for (size_t i = 0; i < 3; i++) {
        positions[i] = corners[i].position;
        if (!(corners[i].normal | corners[i].color | corners[i].uv | corners[i].binding |
              corners[i].tangent))
            continue;
        column_set(&draft->corner_normals, 3 * triangle + i, corners[i].normal);
        column_set(&draft->corner_colors, 3 * triangle + i, corners[i].color);
        column_set(&draft->corner_uvs, 3 * triangle + i, corners[i].uv);
        column_set(&draft->corner_bindings, 3 * triangle + i, corners[i].binding);
        column_set(&draft->corner_tangents, 3 * triangle + i, corners[i].tangent);
    }
    column_set(&draft->face_materials, triangle, style.material);
    column_set(&draft->face_smoothing, triangle, style.smoothing);
    column_set(&draft->face_parts, triangle, draft->part);
    column_set(&draft->face_polygons, triangle, polygon);
    column_set(&draft->face_gaps, triangle, draft->dropped_triangles);
}

static void add_polygon(struct draft *draft, const struct corner *corners, size_t count,
                        struct face_style style)
{
    struct vec *points = memory_resize(NULL, count, sizeof *points);
    uint32_t(*triangles)[3] = memory_resize(NULL, count - 2, sizeof *triangles);
    for (size_t i = 0; i < count; i++)
        points[i] = SET_ITEMS(&draft->positions, struct vec)[corners[i].position];
    draft->overlaps |= !polygon_triangulate(points, count, triangles);
    draft->polygon_count++;
    for (size_t i = 0; i < count - 2; i++) {
        const uint32_t *t = triangles[i];
        add_triangle(draft, (struct corner[]){corners[t[0]], corners[t[1]], corners[t[2]]}, style,
                     draft->polygon_count);
    }
    free(triangles);
    free(points);
}

void draft_add_face(struct draft *draft, const struct corner *corners, size_t count,
                    struct face_style style)
{
    if (!check_finite(draft, corners, count))
        draft->dropped_triangles += (uint32_t)count - 2;
    else if (count == 3)
        add_triangle(draft, corners, style, 0);
    else
        add_polygon(draft, corners, count, style);
}

void draft_add_loose(struct draft *draft, const struct corner *corners, size_t count,
                     uint32_t material)
{
    if (!check_finite(draft, corners, count))
        return;
    struct buffer *list = count == MESH_LINES ? &draft->lines : &draft->points;
    for (size_t i = 0; i < count; i++)
        *BUFFER_PUSH(list, struct loose_corner) =
            (struct loose_corner){corners[i], material, draft->part};
    mesh_count(&draft->info, (enum mesh_primitive)count, 1);
}
