#include "mesh/shells.h"

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/copies.h"
#include "mesh/seams.h"

enum side { NEITHER, AS_ROOT, AGAINST_ROOT };

struct shell {
    uint32_t first, count; /* In the finder's order. */
    struct box box;
    double volume; /* When wound as its root triangle is, then as it ends up. */
    bool mixed, non_orientable, one_sided, translucent, joins_parts, watertight;
    enum side wrong; /* The triangles to flip; NEITHER for none. */
};

struct shell_finder {
    struct draft *draft;
    const uint32_t *twins;
    uint8_t *sides;       /* enum side, by triangle */
    uint32_t *order;      /* Triangles, shell by shell. */
    struct buffer shells; /* Only those that are closed or need repair. */
    int64_t steps_left;   /* For finding out which shells contain which. */
};

/* The first edge found between the current vertex and one other vertex. */
struct edge_slot {
    uint32_t low; /* One more than the current vertex when this was written. */
    uint32_t edge;
};

/* Pairs the edge with the one in the slot. Returns true for a third edge, which unpairs them. */
static bool match_edge(struct edge_slot *edge_slot, uint32_t low, uint32_t edge, uint32_t *twins)
{
    uint32_t first = edge_slot->edge;
    twins[edge] = NO_INDEX;
    if (edge_slot->low != low + 1) {
        *edge_slot = (struct edge_slot){low + 1, edge};
    } else if (first != NO_INDEX && twins[first] == NO_INDEX) {
        twins[first] = edge;
        twins[edge] = first;
    } else if (first != NO_INDEX) {
        twins[twins[first]] = NO_INDEX;
        twins[first] = edge_slot->edge = NO_INDEX;
        return true;
    }
    return false;
}

/* Edges are first chained by their lower vertex, through `twins` itself. Returns whether any
 * has more than two faces. */
static bool pair_edges(const uint32_t *corners, uint32_t count, size_t vertex_count,
                       uint32_t *twins)
{
    uint32_t *chains = memory_resize(NULL, vertex_count, sizeof *chains);
    memset(chains, 0xff, vertex_count * sizeof *chains);
    for (uint32_t edge = 0; edge < count; edge++) {
        uint32_t low = MIN(corners[edge], corners[corner_next(edge)]);
        twins[edge] = chains[low];
        chains[low] = edge;
    }
    struct edge_slot *slots = memory_alloc(vertex_count, sizeof *slots);
    bool non_manifold = false;
    for (uint32_t low = 0; low < vertex_count; low++)
        for (uint32_t edge = chains[low], next; edge != NO_INDEX; edge = next) {
            next = twins[edge];
            non_manifold |= match_edge(&slots[corners[edge] ^ corners[corner_next(edge)] ^ low],
                                       low, edge, twins);
        }
    free(slots);
    free(chains);
    return non_manifold;
}

/* Returns whether any edge has more than two faces. */
static bool find_twins(const struct draft *draft, struct shells *shells)
{
    uint32_t count = 3 * draft->info.triangles, *twins = shells->twins;
    shells->repeats.size = 0;
    if (!pair_edges(draft_corners(draft), count, draft->positions.count, twins))
        return false;
    struct copies copies;
    copies_init(&copies, draft, twins, &shells->repeats);
    if (copies.corners)
        pair_edges(copies.corners, count, copies.vertex_count, twins);
    copies_finish(&copies);
    return true;
}

/* Union-find: returns the root of the triangle's shell, and makes its side relative to the root. */
static uint32_t find_root(uint32_t *parents, uint8_t *sides, uint32_t triangle)
{
    uint32_t root = triangle;
    bool against = false;
    for (; parents[root] != root; root = parents[root])
        against ^= sides[root] == AGAINST_ROOT;
    while (triangle != root) {
        uint32_t next = parents[triangle];
        bool step = sides[triangle] == AGAINST_ROOT;
        parents[triangle] = root;
        sides[triangle] = against ? AGAINST_ROOT : AS_ROOT;
        against ^= step;
        triangle = next;
    }
    return root;
}

/* Joins triangles in the order that they lie in memory, which a flood fill would not. Leaves each
 * one's root in `parents`. */
static void join_shells(struct shell_finder *finder, uint32_t *parents)
{
    const uint32_t *corners = draft_corners(finder->draft);
    uint32_t count = finder->draft->info.triangles;
    uint8_t *sides = finder->sides;
    for (uint32_t triangle = 0; triangle < count; triangle++) {
        parents[triangle] = triangle;
        sides[triangle] = AS_ROOT;
        for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
            uint32_t twin = finder->twins[edge];
            if (twin > edge)
                continue;
            uint32_t ours = find_root(parents, sides, triangle),
                     theirs = find_root(parents, sides, twin / 3);
            if (ours == theirs)
                continue;
            bool against = (corners[twin] == corners[edge]) != (sides[triangle] != sides[twin / 3]);
            parents[MAX(ours, theirs)] = MIN(ours, theirs);
            sides[MAX(ours, theirs)] = against ? AGAINST_ROOT : AS_ROOT;
        }
    }
    for (uint32_t triangle = 0; triangle < count; triangle++)
        find_root(parents, sides, triangle);
}

/* Fills in the order. Returns, for each root, where its shell ends there. */
static uint32_t *order_shells(struct shell_finder *finder, const uint32_t *roots)
{
    uint32_t count = finder->draft->info.triangles, *places = memory_alloc(count, sizeof *places);
    for (uint32_t triangle = 0; triangle < count; triangle++)
        places[roots[triangle]]++;
    for (uint32_t triangle = 0, next = 0; triangle < count; triangle++) {
        if (roots[triangle] == triangle) {
            next += places[triangle];
            places[triangle] = next - places[triangle];
        }
        finder->order[places[roots[triangle]]++] = triangle;
    }
    return places;
}

/* Returns a sum over the triangle's edges without a twin, in which opposite edges cancel: solids
 * that touch along an edge are still closed. */
static uint64_t check_edges(const struct shell_finder *finder, struct shell *shell,
                            uint32_t triangle)
{
    const uint32_t *corners = draft_corners(finder->draft);
    uint8_t side = finder->sides[triangle];
    uint64_t boundary = 0;
    for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
        uint32_t twin = finder->twins[edge];
        if (twin == NO_INDEX) {
            uint64_t hash = edge_signature(corners[edge], corners[corner_next(edge)]);
            boundary += side == AS_ROOT ? hash : -hash;
        } else if (twin < edge) {
            shell->non_orientable |=
                (corners[twin] == corners[edge]) != (finder->sides[twin / 3] != side);
        }
    }
    shell->mixed |= side == AGAINST_ROOT;
    return boundary;
}

static void measure(const struct shell_finder *finder, struct shell *shell, uint32_t triangle,
                    struct vec origin)
{
    const struct draft *draft = finder->draft;
    struct vec a = draft_position(draft, 3 * triangle), b = draft_position(draft, 3 * triangle + 1),
               c = draft_position(draft, 3 * triangle + 2);
    shell->box = box_join(shell->box, box_of_triangle(a, b, c));
    double volume = vec_dot(vec_sub(a, origin), triangle_cross(a, b, c)) / 6;
    shell->volume += finder->sides[triangle] == AS_ROOT ? volume : -volume;

    unsigned traits = draft_traits(draft, column_get(&draft->face_materials, triangle));
    shell->one_sided |= (traits & TRAIT_ONE_SIDED) != 0;
    shell->translucent |= (traits & TRAIT_TRANSLUCENT) != 0;
    shell->joins_parts |= column_get(&draft->face_parts, triangle) !=
                          column_get(&draft->face_parts, finder->order[shell->first]);
}

static void flip_shell(struct shell *shell)
{
    shell->wrong = shell->wrong == AS_ROOT ? AGAINST_ROOT : AS_ROOT;
    shell->volume = -shell->volume;
}

static void orient_by_majority(const struct shell_finder *finder, struct shell *shell)
{
    double lead = 0;
    for (uint32_t i = shell->first; i < shell->first + shell->count; i++) {
        double area = vec_length(draft_cross(finder->draft, finder->order[i]));
        lead += finder->sides[finder->order[i]] == AS_ROOT ? area : -area;
    }
    shell->wrong = AGAINST_ROOT;
    if (lead < 0)
        flip_shell(shell);
}

static void examine_shell(struct shell_finder *finder, uint32_t first, uint32_t end)
{
    struct vec origin = draft_position(finder->draft, 3 * finder->order[first]);
    struct shell shell = {.first = first, .count = end - first, .box = BOX_EMPTY};
    uint64_t boundary = 0;
    for (uint32_t i = first; i < end; i++) {
        boundary += check_edges(finder, &shell, finder->order[i]);
        measure(finder, &shell, finder->order[i], origin);
    }
    if (shell.non_orientable || (shell.mixed && shell.one_sided))
        return;
    double size = vec_length(box_size(shell.box));
    shell.watertight = boundary == 0 && fabs(shell.volume) > 1e-12 * size * size * size;
    if (shell.mixed)
        orient_by_majority(finder, &shell);
    if (shell.mixed || shell.watertight)
        *BUFFER_PUSH(&finder->shells, struct shell) = shell;
}

static bool box_contains(struct box outer, struct box inner)
{
    struct vec gap = vec_min(vec_sub(inner.min, outer.min), vec_sub(outer.max, inner.max));
    return gap.x > 0 && gap.y > 0 && gap.z > 0;
}

static bool ray_hits(const struct draft *draft, uint32_t triangle, struct vec from)
{
    /* Slanted so that it meets no edge of a model drawn on a grid. */
    const struct vec direction = {0.5410271, 0.3137093, 0.7803169};
    const struct vec corners[3] = {draft_position(draft, 3 * triangle),
                                   draft_position(draft, 3 * triangle + 1),
                                   draft_position(draft, 3 * triangle + 2)};
    return triangle_crossing(corners, from, direction) != 0;
}

static bool contains(struct shell_finder *finder, const struct shell *outer,
                     const struct shell *inner)
{
    finder->steps_left--;
    if (!outer->watertight || !box_contains(outer->box, inner->box))
        return false;
    struct vec point = draft_position(finder->draft, 3 * finder->order[inner->first]);
    bool inside = false;
    for (uint32_t i = outer->first; i < outer->first + outer->count; i++)
        inside ^= ray_hits(finder->draft, finder->order[i], point);
    finder->steps_left -= outer->count;
    return inside;
}

static int by_descending_volume(const void *left, const void *right)
{
    const struct shell *a = left, *b = right;
    if (fabs(a->volume) != fabs(b->volume))
        return fabs(a->volume) > fabs(b->volume) ? -1 : 1;
    return a->first < b->first ? -1 : 1;
}

/* A shell inside another flips with the outermost, so a cavity stays one. When the search runs out
 * of steps, the shell stays as it is: that costs only culling. */
static void face_outward(struct shell_finder *finder, struct shell *shells, size_t count)
{
    qsort(shells, count, sizeof *shells, by_descending_volume);
    bool *flipped = memory_alloc(count, sizeof *flipped), any_flipped = false;
    for (size_t i = 0; i < count && finder->steps_left > 0; i++) {
        struct shell *shell = &shells[i];
        if (!shell->watertight || shell->one_sided || (shell->volume > 0 && !any_flipped))
            continue;
        size_t outer = 0;
        while (outer < i && !contains(finder, &shells[outer], shell))
            outer++;
        flipped[i] = outer < i ? flipped[outer] : shell->volume < 0;
        any_flipped |= flipped[i];
        if (flipped[i])
            flip_shell(shell);
    }
    free(flipped);
}

static void swap_values(struct column *column, size_t index)
{
    uint32_t first = column_get(column, index);
    column_set(column, index, column_get(column, index + 1));
    column_set(column, index + 1, first);
}

static void flip_triangle(struct draft *draft, size_t triangle)
{
    uint32_t *corners = draft_corners(draft) + 3 * triangle, second = corners[1];
    corners[1] = corners[2];
    corners[2] = second;
    swap_values(&draft->corner_normals, 3 * triangle + 1);
    swap_values(&draft->corner_colors, 3 * triangle + 1);
    swap_values(&draft->corner_uvs, 3 * triangle + 1);
    swap_values(&draft->corner_bindings, 3 * triangle + 1);
    swap_values(&draft->corner_tangents, 3 * triangle + 1);
}

static void repair(struct shell_finder *finder, struct shells *result)
{
    struct shell *shells = BUFFER_ITEMS(&finder->shells, struct shell);
    size_t count = BUFFER_COUNT(&finder->shells, struct shell);
    bool changed = false;
    face_outward(finder, shells, count);
    for (const struct shell *shell = shells; shell < shells + count; shell++) {
        bool closed = shell->watertight && shell->volume > 0 && !shell->translucent;
        for (uint32_t i = shell->first; i < shell->first + shell->count; i++) {
            uint32_t triangle = finder->order[i];
            result->closed[triangle] = closed;
            if (finder->sides[triangle] == shell->wrong)
                flip_triangle(finder->draft, triangle);
        }
        changed |= shell->wrong != NEITHER;
    }
    if (changed)
        find_twins(finder->draft, result);
}

static void sum_shells(const struct buffer *shells, struct mesh_info *info)
{
    size_t enclosed = 0;
    for (size_t i = 0; i < BUFFER_COUNT(shells, struct shell); i++) {
        const struct shell *shell = &BUFFER_ITEMS(shells, struct shell)[i];
        if (!shell->watertight)
            continue;
        enclosed += shell->count;
        info->volume += shell->volume / info->radius / info->radius / info->radius;
        info->joins_parts |= shell->joins_parts;
    }
    info->watertight = enclosed == info->triangles;
}

/* The volume inside all triangles as the file winds them, in the unit of mesh_info.volume; 0 if
 * they have a boundary. */
static double enclosed_volume(const struct draft *draft)
{
    const uint32_t *corners = draft_corners(draft);
    uint64_t boundary = 0;
    for (uint32_t edge = 0; edge < 3 * draft->info.triangles; edge++)
        boundary += edge_signature(corners[edge], corners[corner_next(edge)]);
    double volume = 0, radius = draft->info.radius;
    for (size_t triangle = 0; boundary == 0 && triangle < draft->info.triangles; triangle++)
        volume += vec_dot(vec_sub(draft_position(draft, 3 * triangle), draft_position(draft, 0)),
                          draft_cross(draft, triangle));
    return volume / 6 / radius / radius / radius;
}

/* Solids that share a face fall into several shells, each of them open. Together these have no
 * boundary and, unlike a sheet with two sides, they add to the volume. */
static void add_touching_solids(double enclosed, struct mesh_info *info)
{
    if (!info->watertight && enclosed > 0 && enclosed - info->volume > 1e-9) {
        info->volume = enclosed;
        info->watertight = true;
    }
}

void shells_init(struct shells *shells, struct draft *draft)
{
    size_t count = draft->info.triangles;
    *shells = (struct shells){.twins = memory_resize(NULL, 3 * count, sizeof *shells->twins),
                              .closed = memory_alloc(count, sizeof *shells->closed)};
    bool non_manifold = find_twins(draft, shells);
    if (seams_close(draft, shells->twins))
        non_manifold = find_twins(draft, shells);
    double enclosed = non_manifold ? enclosed_volume(draft) : 0;
    struct shell_finder finder = {
        .draft = draft,
        .twins = shells->twins,
        .sides = memory_alloc(count, sizeof *finder.sides),
        .order = memory_resize(NULL, count, sizeof *finder.order),
        .steps_left = 20000000 + 8 * (int64_t)count,
    };
    uint32_t *roots = memory_resize(NULL, count, sizeof *roots);
    join_shells(&finder, roots);
    uint32_t *ends = order_shells(&finder, roots);
    for (uint32_t first = 0; first < count; first = ends[finder.order[first]])
        examine_shell(&finder, first, ends[finder.order[first]]);
    free(ends);
    free(roots);
    if (finder.shells.size)
        repair(&finder, shells);
    sum_shells(&finder.shells, &draft->info);
    add_touching_solids(enclosed, &draft->info);
    buffer_finish(&finder.shells);
    free(finder.order);
    free(finder.sides);
}

void shells_finish(struct shells *shells)
{
    buffer_finish(&shells->repeats);
    free(shells->twins);
    free(shells->closed);
    *shells = (struct shells){0};
}
