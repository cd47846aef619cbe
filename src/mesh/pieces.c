#include "mesh/pieces.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/cells.h"
#include "mesh/interpolate.h"
#include "mesh/set.h"

static void allocate(struct pieces *pieces, const struct mesh *mesh, size_t count)
{
    *pieces = (struct pieces){
        .corner_count = count,
        .positions = memory_alloc(count, sizeof *pieces->positions),
        .normals = memory_alloc(count, sizeof *pieces->normals),
        .colors = mesh->colors ? memory_alloc(count, sizeof *pieces->colors) : NULL,
        .uvs = mesh->uvs ? memory_alloc(count, sizeof *pieces->uvs) : NULL,
        .ranks = memory_alloc(count, sizeof *pieces->ranks),
        .batches = memory_alloc(mesh->batch_count, sizeof *pieces->batches),
    };
}

static void init_from_triangles(struct pieces *pieces, const struct mesh *mesh)
{
    allocate(pieces, mesh, 3 * (size_t)mesh->info->triangles);
    for (size_t i = 0; i < mesh->batch_count && mesh->batches[i].primitive == MESH_TRIANGLES; i++)
        pieces->batches[pieces->batch_count++] = mesh->batches[i];
    for (size_t i = 0; i < pieces->corner_count; i++) {
        uint32_t vertex = mesh->indices[i];
        memcpy(pieces->positions[i], mesh->positions[vertex], sizeof *mesh->positions);
        memcpy(pieces->normals[i], mesh->normals[vertex], sizeof *mesh->normals);
        if (mesh->colors)
            memcpy(pieces->colors[i], mesh->colors[vertex], sizeof *mesh->colors);
        if (mesh->uvs)
            memcpy(pieces->uvs[i], mesh->uvs[vertex], sizeof *mesh->uvs);
        pieces->ranks[i] = mesh->ranks ? mesh->ranks[i / 3] : (uint32_t)(i / 3);
    }
}

static struct attributes attributes_at(const struct mesh *mesh, const struct surface_point *point)
{
    return interpolate_attributes(mesh, mesh->indices + 3 * (size_t)point->triangle,
                                  point->weights);
}

static float uv_distance(const struct attributes *a, const struct attributes *b)
{
    return hypotf(a->uv[0] - b->uv[0], a->uv[1] - b->uv[1]);
}

/* A corner takes the attributes of its own point, unless that lies across a seam of texture or
 * material from the cell's middle. Then it takes those of the nearest point of the middle's
 * triangle. */
static struct attributes corner_attributes(const struct mesh *mesh, const struct cell *cell,
                                           int corner, const struct mesh_batch *batch)
{
    const struct surface_point *point = &cell->corners[corner];
    struct surface_point flat = cell->middle;
    struct vec plane[3];
    mesh_corners(mesh, mesh->indices + 3 * (size_t)flat.triangle, plane);
    flat.weights = barycentric_weights(plane, point->position);
    struct attributes own = attributes_at(mesh, point), middle = attributes_at(mesh, &cell->middle);
    struct attributes expected = attributes_at(mesh, &flat);
    bool same_batch = 3 * point->triangle - batch->first_index < batch->index_count;
    bool within = MIN(flat.weights.x, MIN(flat.weights.y, flat.weights.z)) > -1e-4;
    if (!within && same_batch &&
        uv_distance(&own, &expected) <= 0.7f * uv_distance(&middle, &expected))
        return own;
    flat.weights = barycentric_clamp(flat.weights);
    struct attributes near = attributes_at(mesh, &flat);
    near.normal = within ? near.normal : own.normal;
    return near;
}

static void put_cell(struct pieces *pieces, const struct mesh *mesh, const struct cell *cell,
                     size_t index, const struct mesh_batch *batch)
{
    const struct surface_point *corners = cell->corners;
    struct vec facing = vec_unit(vec_cross(vec_sub(corners[1].position, corners[0].position),
                                           vec_sub(corners[2].position, corners[0].position)));
    for (int k = 0; k < 3; k++) {
        size_t i = 3 * index + k;
        struct attributes attributes = corner_attributes(mesh, cell, k, batch);
        struct vec normal = vec_unit(attributes.normal);
        vec_to_floats(corners[k].position, pieces->positions[i]);
        vec_to_floats(vec_dot(normal, facing) > 0.8 ? normal : facing, pieces->normals[i]);
        for (int c = 0; c < 4 && mesh->colors; c++)
            pieces->colors[i][c] = (uint16_t)CLAMP(attributes.color[c] + 0.5f, 0, 65535);
        if (mesh->uvs)
            memcpy(pieces->uvs[i], attributes.uv, sizeof attributes.uv);
        pieces->ranks[i] = (uint32_t)index;
    }
}

static void init_from_cells(struct pieces *pieces, const struct mesh *mesh, double size)
{
    struct buffer found = {0};
    cells_find(mesh, size, &found);
    const struct cell *cells = BUFFER_ITEMS(&found, struct cell);
    size_t count = BUFFER_COUNT(&found, struct cell);
    allocate(pieces, mesh, 3 * count);
    const struct mesh_batch *batch = mesh->batches;
    for (size_t i = 0; i < count; batch++) {
        size_t first = i, end = (batch->first_index + batch->index_count) / 3;
        for (; i < count && cells[i].middle.triangle < end; i++)
            put_cell(pieces, mesh, &cells[i], i, batch);
        pieces->batches[pieces->batch_count++] =
            (struct mesh_batch){MESH_TRIANGLES, batch->material, batch->closed,
                                (uint32_t)(3 * first), (uint32_t)(3 * (i - first))};
    }
    buffer_finish(&found);
}

void pieces_init(struct pieces *pieces, const struct mesh *mesh, double cell_size)
{
    if (cell_size > 0)
        init_from_cells(pieces, mesh, cell_size);
    else
        init_from_triangles(pieces, mesh);
}

static struct vec face_normal(const struct pieces *pieces, size_t corner)
{
    float(*p)[3] = pieces->positions + corner / 3 * 3;
    struct vec a = vec_from_floats(p[0]);
    return vec_unit(
        vec_cross(vec_sub(vec_from_floats(p[1]), a), vec_sub(vec_from_floats(p[2]), a)));
}

void pieces_measure_folds(struct pieces *pieces)
{
    size_t count = pieces->corner_count;
    struct set points = {0}, edges = {0};
    uint32_t *ids = memory_alloc(count, sizeof *ids);
    uint32_t *waiting = memory_alloc(count, sizeof *waiting); /* For each edge, a corner plus 1. */
    pieces->folds = memory_alloc(count, sizeof *pieces->folds);
    for (size_t i = 0; i < count; i++)
        ids[i] = set_add(&points, pieces->positions[i], sizeof *pieces->positions);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t from = ids[i], to = ids[i % 3 == 2 ? i - 2 : i + 1];
        uint32_t key[2] = {MIN(from, to), MAX(from, to)};
        uint32_t *other = &waiting[set_add(&edges, key, sizeof key)];
        pieces->folds[i] = OPEN_EDGE;
        if (!*other || ids[*other - 1] != to) {
            *other = i + 1;
            continue;
        }
        double cosine = vec_dot(face_normal(pieces, i), face_normal(pieces, *other - 1));
        pieces->folds[i] = pieces->folds[*other - 1] = (float)acos(CLAMP(cosine, -1, 1));
        *other = 0;
    }
    free(waiting);
    free(ids);
    set_finish(&edges);
    set_finish(&points);
}

void pieces_finish(struct pieces *pieces)
{
    free(pieces->positions);
    free(pieces->normals);
    free(pieces->colors);
    free(pieces->uvs);
    free(pieces->ranks);
    free(pieces->folds);
    free(pieces->batches);
    *pieces = (struct pieces){0};
}
