#include "mesh/pieces.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/interpolate.h"
#include "mesh/set.h"

/* A cell can join surfaces that only touch at rest, such as two legs. A corner that a pose takes
 * this many times as far from the cell's middle as the surface there stretches starts to leave its
 * own point, and by the second figure it moves with the middle. */
#define DETACH_START 1.6
#define DETACH_END 2.6

static void allocate(struct pieces *pieces, const struct mesh *mesh, size_t count)
{
    *pieces = (struct pieces){
        .corner_count = count,
        .positions = memory_alloc(count, sizeof *pieces->positions),
        .normals = memory_alloc(count, sizeof *pieces->normals),
        .colors = mesh->colors ? memory_alloc(count, sizeof *pieces->colors) : NULL,
        .uvs = mesh->uvs ? memory_alloc(count, sizeof *pieces->uvs) : NULL,
        .ranks = memory_alloc(count, sizeof *pieces->ranks),
        .parts = mesh->parts ? memory_alloc(count / 3, sizeof *pieces->parts) : NULL,
        .batches = memory_alloc(mesh->batch_count, sizeof *pieces->batches),
    };
}

static void init_from_triangles(struct pieces *pieces, const struct mesh *mesh)
{
    allocate(pieces, mesh, 3 * (size_t)mesh->info.triangles);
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
        pieces->ranks[i] = mesh_rank(mesh, i / 3);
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
    struct vec facing =
        vec_unit(triangle_cross(corners[0].position, corners[1].position, corners[2].position));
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
    }
}

static void init_from_cells(struct pieces *pieces, const struct mesh *mesh, double size,
                            uint32_t first_rank, struct thread_pool *threads)
{
    struct buffer found = {0};
    cells_find(mesh, size, threads, &found);
    struct cell *cells = BUFFER_ITEMS(&found, struct cell);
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
    for (size_t i = 0; i < 3 * count; i++)
        pieces->ranks[i] = first_rank + (uint32_t)(i / 3);
    pieces->cells = cells;
}

void pieces_init(struct pieces *pieces, const struct mesh *mesh, double cell_size,
                 uint32_t first_rank, struct thread_pool *threads)
{
    if (cell_size > 0)
        init_from_cells(pieces, mesh, cell_size, first_rank, threads);
    else
        init_from_triangles(pieces, mesh);
    for (size_t i = 0; pieces->parts && i < pieces->corner_count / 3; i++)
        pieces->parts[i] = mesh->parts[pieces->cells ? pieces->cells[i].middle.triangle : i];
}

static struct vec face_normal(const struct pieces *pieces, size_t corner)
{
    float(*p)[3] = pieces->positions + corner / 3 * 3;
    return vec_unit(
        triangle_cross(vec_from_floats(p[0]), vec_from_floats(p[1]), vec_from_floats(p[2])));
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

/* A triangle at rest and in a pose, with its corners in the same order. */
struct motion {
    struct vec rest[3], posed[3];
    bool mirrored;
};

/* A pose that mirrors a triangle swaps its last two indices. */
static bool is_mirrored(const struct mesh *rest, const struct mesh *posed, size_t triangle)
{
    return rest->indices[3 * triangle + 1] != posed->indices[3 * triangle + 1];
}

static struct motion motion_of(const struct mesh *rest, const struct mesh *posed, size_t triangle)
{
    struct motion motion = {.mirrored = is_mirrored(rest, posed, triangle)};
    mesh_corners(rest, rest->indices + 3 * triangle, motion.rest);
    mesh_corners(posed, rest->indices + 3 * triangle, motion.posed);
    return motion;
}

/* Turns a vector as the triangle has turned. */
static struct vec turn(const struct motion *motion, struct vec v)
{
    struct basis from = basis_of_triangle(motion->rest), to = basis_of_triangle(motion->posed);
    v = basis_enter(&from, v);
    v.z = motion->mirrored ? -v.z : v.z;
    return basis_leave(&to, v);
}

static double perimeter(const struct vec *p)
{
    return vec_length(vec_sub(p[0], p[1])) + vec_length(vec_sub(p[1], p[2])) +
           vec_length(vec_sub(p[2], p[0]));
}

static double stretch(const struct motion *motion)
{
    return perimeter(motion->posed) / fmax(perimeter(motion->rest), 1e-9);
}

/* Where a position goes that is fixed to the triangle near the point at `weights`. */
static struct vec carry(const struct motion *motion, struct vec weights, struct vec position)
{
    struct basis rest = {motion->rest[0], motion->rest[1], motion->rest[2]};
    struct basis posed = {motion->posed[0], motion->posed[1], motion->posed[2]};
    struct vec offset = turn(motion, vec_sub(position, basis_leave(&rest, weights)));
    return vec_add(basis_leave(&posed, weights), vec_scale(offset, stretch(motion)));
}

/* Sets the posed corners of the cell's own motion. */
static void pose_cell(const struct cell *cell, const struct mesh *rest, const struct mesh *posed,
                      struct motion *moved)
{
    const struct surface_point *middle = &cell->middle;
    struct motion under_middle = motion_of(rest, posed, middle->triangle);
    struct vec centre = carry(&under_middle, middle->weights, middle->position);
    double least_reach = perimeter(moved->rest) / 5;
    for (int k = 0; k < 3; k++) {
        const struct surface_point *corner = &cell->corners[k];
        struct motion under = motion_of(rest, posed, corner->triangle);
        moved->posed[k] = carry(&under, corner->weights, corner->position);
        if (!(middle->group & MESH_GROUP_BENDS))
            continue;
        double reach = fmax(vec_length(vec_sub(corner->position, middle->position)), least_reach);
        double strain = vec_length(vec_sub(moved->posed[k], centre)) /
                        fmax(reach * stretch(&under_middle), 1e-9);
        if (strain > DETACH_START)
            moved->posed[k] =
                vec_mix(moved->posed[k], carry(&under_middle, middle->weights, corner->position),
                        fmin((strain - DETACH_START) / (DETACH_END - DETACH_START), 1));
    }
}

static void pose_piece(struct pieces *moved, const struct pieces *pieces, size_t piece,
                       const struct mesh *rest, const struct mesh *posed)
{
    const struct cell *cell = pieces->cells ? &pieces->cells[piece] : NULL;
    struct motion motion = motion_of(rest, posed, cell ? cell->middle.triangle : piece);
    if (cell) {
        for (size_t k = 0; k < 3; k++)
            motion.rest[k] = cell->corners[k].position;
        pose_cell(cell, rest, posed, &motion);
    }
    for (size_t k = 0; k < 3; k++) {
        size_t corner = motion.mirrored ? (3 - k) % 3 : k, from = 3 * piece + corner,
               to = 3 * piece + k;
        vec_to_floats(motion.posed[corner], moved->positions[to]);
        vec_to_floats(motion.rest[corner], moved->rest_positions[to]);
        vec_to_floats(cell ? turn(&motion, vec_from_floats(pieces->normals[from]))
                           : vec_from_floats(posed->normals[rest->indices[from]]),
                      moved->normals[to]);
        if (pieces->colors)
            memcpy(moved->colors[to], pieces->colors[from], sizeof *moved->colors);
        if (pieces->uvs)
            memcpy(moved->uvs[to], pieces->uvs[from], sizeof *moved->uvs);
        if (pieces->folds)
            moved->folds[to] = pieces->folds[3 * piece + (motion.mirrored ? 2 - k : k)];
        moved->ranks[to] = pieces->ranks[from];
    }
}

void pieces_init_posed(struct pieces *moved, const struct pieces *pieces, const struct mesh *rest,
                       const struct mesh *posed)
{
    size_t count = pieces->corner_count;
    allocate(moved, rest, count);
    moved->rest_positions = memory_alloc(count, sizeof *moved->rest_positions);
    moved->folds = pieces->folds ? memory_alloc(count, sizeof *moved->folds) : NULL;
    moved->batch_count = pieces->batch_count;
    memcpy(moved->batches, pieces->batches, pieces->batch_count * sizeof *moved->batches);
    if (moved->parts)
        memcpy(moved->parts, pieces->parts, count / 3 * sizeof *moved->parts);
    for (size_t piece = 0; piece < count / 3; piece++)
        pose_piece(moved, pieces, piece, rest, posed);
}

size_t pieces_bytes(const struct pieces *pieces)
{
    size_t corner = 3 * sizeof *pieces->positions + sizeof *pieces->colors + sizeof *pieces->uvs +
                    sizeof *pieces->ranks + sizeof *pieces->folds;
    return pieces->corner_count / 3 *
           (3 * corner + sizeof *pieces->parts + (pieces->cells ? sizeof *pieces->cells : 0));
}

void pieces_finish(struct pieces *pieces)
{
    free(pieces->positions);
    free(pieces->normals);
    free(pieces->colors);
    free(pieces->uvs);
    free(pieces->ranks);
    free(pieces->parts);
    free(pieces->folds);
    free(pieces->rest_positions);
    free(pieces->cells);
    free(pieces->batches);
    *pieces = (struct pieces){0};
}
