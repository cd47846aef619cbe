#include "mesh/cells.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/set.h"

/* These lengths are in cell sizes. */
#define SPACING 0.78
#define SNAP 0.25      /* Detail finer than this is merged away first, which bounds the work. */
#define SEED_STEP 0.5  /* Patches are split to this edge length to place seeds. */
#define TRACE_STEP 0.3 /* Patches are split to this to find Voronoi vertices. */
#define SLIVER_LENGTH 2.0
#define SLICE_STEP 1.1 /* A sliver is cut across this often. */

#define SLIVER_ASPECT 6 /* A sliver is this many times as long as it is wide, or more. */

struct patch {
    struct surface_point corners[3];
};

struct search {
    const struct mesh *mesh;
    double size;
    struct buffer patches;
    struct seeds seeds;
    struct buffer *meetings; /* One list for each tracer. */
};

/* Threads trace the patches in this many shares. The number is fixed, so that the result is too. */
enum { TRACERS = 32 };

struct meeting {
    uint32_t seeds[3];
    struct surface_point place;
};

struct tracer {
    const struct search *search;
    uint32_t latest[3]; /* The seeds nearest to the corners of the patch that was traced last. */
    struct buffer meetings; /* Where three regions meet. Neighbouring patches may find the same. */
};

double cells_estimate(const struct mesh_info *info, double size)
{
    return info->area / (sqrt(3) / 4 * size * size);
}

static uint32_t group_of(const struct mesh *mesh, uint32_t vertex)
{
    return mesh->groups ? mesh->groups[vertex] : 0;
}

/* For each vertex, the first one of its group in its box of a fine grid. */
static uint32_t *snap_vertices(const struct mesh *mesh, double step)
{
    uint32_t *snapped = memory_alloc(mesh->vertex_count, sizeof *snapped);
    struct buffer firsts = {0};
    struct set boxes = {0};
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        uint32_t key[2] = {0, group_of(mesh, i)};
        for (int axis = 0; axis < 3; axis++)
            key[0] = key[0] << 10 | (uint32_t)(MAX(mesh->positions[i][axis] + 1.1, 0) / step);
        uint32_t box = set_add(&boxes, key, sizeof key);
        if (box == BUFFER_COUNT(&firsts, uint32_t))
            *BUFFER_PUSH(&firsts, uint32_t) = i;
        snapped[i] = BUFFER_ITEMS(&firsts, uint32_t)[box];
    }
    set_finish(&boxes);
    buffer_finish(&firsts);
    return snapped;
}

/* Adds three ids, treating their rotations as equal. Returns whether they were new. */
static bool add_cycle(struct set *set, const uint32_t ids[3])
{
    int first = ids[0] <= ids[1] && ids[0] <= ids[2] ? 0 : ids[1] <= ids[2] ? 1 : 2;
    uint32_t key[3] = {ids[first], ids[(first + 1) % 3], ids[(first + 2) % 3]};
    size_t before = set->count;
    return set_add(set, key, sizeof key) == before;
}

/* The mesh's triangles after snapping, each once. Those that collapse stay, as lines and points. */
static void collect_patches(struct search *search)
{
    const struct mesh *mesh = search->mesh;
    uint32_t *snapped = snap_vertices(mesh, SNAP * search->size);
    struct set seen = {0};
    for (uint32_t triangle = 0; triangle < mesh->info.triangles; triangle++) {
        const uint32_t *indices = mesh->indices + 3 * (size_t)triangle;
        uint32_t ids[3] = {snapped[indices[0]], snapped[indices[1]], snapped[indices[2]]};
        bool collapsed = ids[0] == ids[1] && ids[1] == ids[2];
        if ((collapsed && ids[0] != MIN(indices[0], MIN(indices[1], indices[2]))) ||
            !add_cycle(&seen, ids))
            continue;
        struct patch *patch = BUFFER_PUSH(&search->patches, struct patch);
        for (int k = 0; k < 3; k++)
            patch->corners[k] = (struct surface_point){vec_from_floats(mesh->positions[ids[k]]),
                                                       {k == 0, k == 1, k == 2},
                                                       triangle,
                                                       group_of(mesh, ids[k])};
    }
    set_finish(&seen);
    free(snapped);
}

static struct surface_point between(const struct surface_point *a, const struct surface_point *b,
                                    double share)
{
    return (struct surface_point){vec_mix(a->position, b->position, share),
                                  vec_mix(a->weights, b->weights, share), a->triangle, a->group};
}

static double edge_length(const struct patch *patch, int edge)
{
    return vec_length(
        vec_sub(patch->corners[edge].position, patch->corners[(edge + 1) % 3].position));
}

static struct vec area_of(const struct surface_point corners[3])
{
    return triangle_cross(corners[0].position, corners[1].position, corners[2].position);
}

/* -1 if none is past `limit`. */
static int longest_edge(const struct patch *patch, double limit)
{
    int longest = -1;
    double most = limit * limit;
    for (int edge = 0; edge < 3; edge++) {
        struct vec along =
            vec_sub(patch->corners[edge].position, patch->corners[(edge + 1) % 3].position);
        longest = vec_dot(along, along) > most ? edge : longest;
        most = MAX(most, vec_dot(along, along));
    }
    return longest;
}

/* Halves the longest edge if it is past `limit`, and returns its number; else -1. Corners keep
 * their places, and the midpoint takes that of the edge's end in the first half. */
static int bisect(const struct patch *patch, double limit, struct patch halves[2])
{
    int longest = longest_edge(patch, limit);
    if (longest >= 0) {
        int end = (longest + 1) % 3;
        halves[0] = halves[1] = *patch;
        halves[0].corners[end] = halves[1].corners[longest] =
            between(&patch->corners[longest], &patch->corners[end], 0.5);
    }
    return longest;
}

static void seed_corners(struct search *search, const struct patch *patch)
{
    for (int k = 0; k < 3; k++)
        seeds_try_add(&search->seeds, &patch->corners[k]);
}

static void seed_edges(struct search *search, const struct patch *patch)
{
    for (int edge = 0; edge < 3; edge++) {
        int steps = (int)(edge_length(patch, edge) / (0.9 * search->size));
        for (int i = 1; i < steps; i++) {
            struct surface_point point =
                between(&patch->corners[edge], &patch->corners[(edge + 1) % 3], (double)i / steps);
            seeds_try_add(&search->seeds, &point);
        }
    }
}

static void seed_face(void *context, const struct patch *patch)
{
    struct search *search = context;
    struct patch halves[2];
    int edge = bisect(patch, SEED_STEP * search->size, halves);
    if (edge < 0)
        return;
    seeds_try_add(&search->seeds, &halves[1].corners[edge]);
    seed_face(search, &halves[0]);
    seed_face(search, &halves[1]);
}

static struct basis plane_of(const struct mesh *mesh, uint32_t triangle)
{
    struct vec corners[3];
    mesh_corners(mesh, mesh->indices + 3 * (size_t)triangle, corners);
    return basis_of_triangle(corners);
}

static struct cell cell_of(const struct search *search, const struct meeting *meeting)
{
    const struct surface_point *points = BUFFER_ITEMS(&search->seeds.points, struct surface_point);
    return (struct cell){
        {points[meeting->seeds[0]], points[meeting->seeds[1]], points[meeting->seeds[2]]},
        meeting->place};
}

static void add_meeting(struct tracer *tracer, const struct patch *patch, const uint32_t nearest[3])
{
    const struct search *search = tracer->search;
    for (int k = 0; k < 3; k++)
        if (nearest[k] == NO_SEED || nearest[k] == nearest[(k + 1) % 3])
            return;
    struct surface_point side = between(&patch->corners[0], &patch->corners[1], 0.5);
    struct meeting meeting = {{nearest[0], nearest[1], nearest[2]},
                              between(&side, &patch->corners[2], 1.0 / 3)};

    /* Sampling can find the three regions in the wrong order; such a cell would face inward. */
    struct cell cell = cell_of(search, &meeting);
    struct vec facing = plane_of(search->mesh, cell.middle.triangle).z;
    if (vec_dot(area_of(cell.corners), facing) >= 0.005 * search->size * search->size)
        *BUFFER_PUSH(&tracer->meetings, struct meeting) = meeting;
}

static void trace_within(struct tracer *tracer, const struct patch *patch,
                         const uint32_t nearest[3])
{
    /* Regions are convex, so a patch whose corners share one lies wholly in it. */
    if (nearest[0] == nearest[1] && nearest[1] == nearest[2] && nearest[0] != NO_SEED)
        return;
    struct patch halves[2];
    int edge = bisect(patch, TRACE_STEP * tracer->search->size, halves);
    if (edge < 0) {
        add_meeting(tracer, patch, nearest);
        return;
    }
    uint32_t middle = seeds_nearest(&tracer->search->seeds, &halves[1].corners[edge], nearest[edge],
                                    nearest[(edge + 1) % 3]);
    for (int half = 0; half < 2; half++) {
        uint32_t ids[3] = {nearest[0], nearest[1], nearest[2]};
        ids[half ? edge : (edge + 1) % 3] = middle;
        trace_within(tracer, &halves[half], ids);
    }
}

static void trace(void *context, const struct patch *patch)
{
    struct tracer *tracer = context;
    uint32_t *nearest = tracer->latest;
    if (vec_length(area_of(patch->corners)) == 0)
        return;
    for (int k = 0; k < 3; k++)
        nearest[k] = seeds_nearest(&tracer->search->seeds, &patch->corners[k], nearest[k],
                                   nearest[(k + 2) % 3]);
    trace_within(tracer, patch, nearest);
}

/* A part thinner than a cell, such as a wire, has seeds but no point where three regions meet.
 * Each such seed gets two cells of its own, back to back. */
static void add_isolated_cells(const struct search *search, const struct surface_point *seed,
                               struct buffer *cells)
{
    struct basis plane = plane_of(search->mesh, seed->triangle);
    for (int side = -1; side <= 1; side += 2) {
        struct cell cell = {{*seed, *seed, *seed}, *seed};
        for (int k = 0; k < 3; k++) {
            double angle = k * 2 * M_PI / 3, radius = 0.45 * search->size;
            struct vec offset = {side * radius * cos(angle), radius * sin(angle), 0};
            cell.corners[k].position = vec_add(seed->position, basis_leave(&plane, offset));
        }
        *BUFFER_PUSH(cells, struct cell) = cell;
    }
}

static void for_each_patch(struct search *search,
                           void (*step)(struct search *, const struct patch *))
{
    for (size_t i = 0; i < BUFFER_COUNT(&search->patches, struct patch); i++)
        step(search, &BUFFER_ITEMS(&search->patches, struct patch)[i]);
}

typedef void patch_visitor(void *context, const struct patch *patch);

/* Cuts the right triangle between a sliver's tip and its altitude across, into steps of about this
 * length. `is_reversed` keeps the winding. */
static void visit_strip(const struct surface_point *tip, const struct surface_point altitude[2],
                        bool is_reversed, double length, patch_visitor *visit, void *context)
{
    int count = (int)ceil(vec_length(vec_sub(tip->position, altitude[0].position)) / length);
    struct surface_point before[2] = {*tip, *tip};
    for (int i = 1; i <= count; i++) {
        struct surface_point cut[2] = {between(tip, &altitude[is_reversed], (double)i / count),
                                       between(tip, &altitude[!is_reversed], (double)i / count)};
        visit(context, &(struct patch){{before[0], cut[0], cut[1]}});
        if (i > 1)
            visit(context, &(struct patch){{before[0], cut[1], before[1]}});
        memcpy(before, cut, sizeof before);
    }
}

/* Bisecting a sliver makes as many patches as the square of its length, and CAD models are full of
 * them. So this visits a sliver as a strip of short patches, and any other patch as it is. */
static void visit_sliced(const struct patch *patch, double size, patch_visitor *visit,
                         void *context)
{
    int edge = longest_edge(patch, SLIVER_LENGTH * size);
    double length = edge < 0 ? 0 : edge_length(patch, edge);
    double width = edge < 0 ? 0 : vec_length(area_of(patch->corners)) / length;
    if (edge < 0 || width > length / SLIVER_ASPECT) {
        visit(context, patch);
        return;
    }
    const struct surface_point *from = &patch->corners[edge], *to = &patch->corners[(edge + 1) % 3];
    const struct surface_point *apex = &patch->corners[(edge + 2) % 3];
    double foot =
        vec_dot(vec_sub(apex->position, from->position), vec_sub(to->position, from->position));
    struct surface_point altitude[2] = {between(from, to, foot / (length * length)), *apex};
    visit_strip(from, altitude, false, fmax(width, SLICE_STEP * size), visit, context);
    visit_strip(to, altitude, true, fmax(width, SLICE_STEP * size), visit, context);
}

static void seed_faces(struct search *search, const struct patch *patch)
{
    visit_sliced(patch, search->size, seed_face, search);
}

static void trace_share(void *context, size_t share)
{
    const struct search *search = context;
    const struct patch *patches = BUFFER_ITEMS(&search->patches, struct patch);
    size_t count = BUFFER_COUNT(&search->patches, struct patch);
    struct tracer tracer = {search, .latest = {NO_SEED, NO_SEED, NO_SEED}};
    for (size_t i = count * share / TRACERS; i < count * (share + 1) / TRACERS; i++)
        visit_sliced(&patches[i], search->size, trace, &tracer);
    search->meetings[share] = tracer.meetings;
}

/* Makes a cell of each three seeds that meet, once, and frees the meetings. */
static void add_cells(const struct search *search, struct buffer *cells)
{
    size_t seed_count = BUFFER_COUNT(&search->seeds.points, struct surface_point);
    bool *is_joined = memory_alloc(seed_count, sizeof *is_joined);
    struct set triples = {0};
    for (struct buffer *found = search->meetings; found < search->meetings + TRACERS; found++) {
        for (size_t i = 0; i < BUFFER_COUNT(found, struct meeting); i++) {
            const struct meeting *meeting = &BUFFER_ITEMS(found, struct meeting)[i];
            if (add_cycle(&triples, meeting->seeds))
                *BUFFER_PUSH(cells, struct cell) = cell_of(search, meeting);
            for (int k = 0; k < 3; k++)
                is_joined[meeting->seeds[k]] = true;
        }
        buffer_finish(found);
    }
    for (size_t i = 0; i < seed_count; i++)
        if (!is_joined[i])
            add_isolated_cells(
                search, &BUFFER_ITEMS(&search->seeds.points, struct surface_point)[i], cells);
    set_finish(&triples);
    free(is_joined);
}

static int compare_cells(const void *first, const void *second)
{
    const struct cell *a = first, *b = second;
    if (a->middle.triangle != b->middle.triangle)
        return a->middle.triangle < b->middle.triangle ? -1 : 1;
    struct vec gap = vec_sub(a->corners[1].position, b->corners[1].position);
    double order = vec_dot(vec_add(gap, vec_sub(a->middle.position, b->middle.position)),
                           (struct vec){1, M_E, M_PI});
    return (order > 0) - (order < 0);
}

void cells_find(const struct mesh *mesh, double size, struct thread_pool *threads,
                struct buffer *cells)
{
    struct buffer meetings[TRACERS];
    struct search search = {mesh, size, .meetings = meetings};
    seeds_init(&search.seeds, mesh_extent(&mesh->info), SPACING * size);
    collect_patches(&search);
    for_each_patch(&search, seed_corners);
    for_each_patch(&search, seed_edges);
    for_each_patch(&search, seed_faces);
    thread_pool_for(threads, TRACERS, trace_share, &search);
    add_cells(&search, cells);
    if (cells->size > 0)
        qsort(cells->data, BUFFER_COUNT(cells, struct cell), sizeof(struct cell), compare_cells);
    seeds_finish(&search.seeds);
    buffer_finish(&search.patches);
}
