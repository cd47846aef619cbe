/* Ear clipping. Only corners that are not convex can lie in an ear, and a grid finds those. */
#include "mesh/polygon.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

enum { STEPS_PER_CORNER = 4000 };

struct node {
    double x, y;
    struct node *previous, *next, *next_in_cell;
    bool clipped;
};

struct ring {
    struct node *nodes;
    struct node **cells;
    size_t side; /* The grid covers the unit square, as the nodes do. */
    int64_t steps_left;
};

static struct vec area_normal(const struct vec *points, size_t count)
{
    struct vec sum = {0};
    for (size_t i = 2; i < count; i++)
        sum = vec_add(sum,
                      vec_cross(vec_sub(points[i - 1], points[0]), vec_sub(points[i], points[0])));
    return sum;
}

static bool is_convex(const struct vec *points, size_t count, struct vec normal)
{
    struct vec in = vec_sub(points[count - 1], points[count - 2]), at = points[count - 1];
    for (size_t i = 0; i < count; i++) {
        struct vec out = vec_sub(points[i], at);
        if (vec_dot(vec_cross(in, out), normal) <= 0)
            return false;
        in = out;
        at = points[i];
    }
    return true;
}

/* Drops the normal's longest axis, which keeps straight runs exactly straight, and mirrors so that
 * the polygon turns left. */
static struct vec project(struct vec p, struct vec n)
{
    if (fabs(n.x) > fabs(n.y) && fabs(n.x) > fabs(n.z))
        return (struct vec){n.x < 0 ? -p.y : p.y, p.z, 0};
    if (fabs(n.y) > fabs(n.z))
        return (struct vec){n.y < 0 ? -p.z : p.z, p.x, 0};
    return (struct vec){n.z < 0 ? -p.x : p.x, p.y, 0};
}

/* Positive to the left, and 0 for what is straight but for rounding. */
static double turn(const struct node *a, const struct node *b, const struct node *c)
{
    double left = (b->x - a->x) * (c->y - a->y), right = (b->y - a->y) * (c->x - a->x);
    return fabs(left - right) < 1e-15 ? 0 : left - right;
}

static size_t cell_of(const struct ring *ring, double coordinate)
{
    return MIN((size_t)(coordinate * (double)ring->side), ring->side - 1);
}

static void place_nodes(struct node *nodes, const struct vec *points, size_t count,
                        struct vec normal)
{
    struct vec low = project(points[0], normal), high = low;
    for (size_t i = 1; i < count; i++) {
        low = vec_min(low, project(points[i], normal));
        high = vec_max(high, project(points[i], normal));
    }
    struct vec size = vec_max(vec_sub(high, low), (struct vec){1e-200, 1e-200, 0});
    for (size_t i = 0; i < count; i++) {
        struct vec p = vec_sub(project(points[i], normal), low);
        nodes[i] = (struct node){.x = p.x / size.x,
                                 .y = p.y / size.y,
                                 .previous = &nodes[(i + count - 1) % count],
                                 .next = &nodes[(i + 1) % count]};
    }
}

static void ring_init(struct ring *ring, const struct vec *points, size_t count, struct vec normal)
{
    ring->side = (size_t)sqrt((double)count / 4) + 1;
    ring->steps_left = (int64_t)count * STEPS_PER_CORNER;
    ring->nodes = memory_alloc(count, sizeof *ring->nodes);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers
    ring->cells = memory_alloc(ring->side * ring->side, sizeof *ring->cells);
    place_nodes(ring->nodes, points, count, normal);
    for (struct node *node = ring->nodes; node < ring->nodes + count; node++) {
        if (turn(node->previous, node, node->next) > 0)
            continue;
        struct node **cell =
            &ring->cells[cell_of(ring, node->y) * ring->side + cell_of(ring, node->x)];
        node->next_in_cell = *cell;
        *cell = node;
    }
}

static bool coincide(const struct node *a, const struct node *b)
{
    return a->x == b->x && a->y == b->y;
}

/* A polygon with a hole visits the ends of the cut twice, and those do not count. */
static bool blocks(const struct node *p, const struct node *tip)
{
    const struct node *a = tip->previous, *c = tip->next;
    return !p->clipped && turn(c, a, p) >= 0 && turn(a, tip, p) >= 0 && turn(tip, c, p) >= 0 &&
           !coincide(p, a) && !coincide(p, tip) && !coincide(p, c);
}

static bool is_ear(struct ring *ring, const struct node *b)
{
    const struct node *a = b->previous, *c = b->next;
    ring->steps_left--;
    if (coincide(a, b) || coincide(b, c) || coincide(a, c))
        return true;
    if (turn(a, b, c) <= 0)
        return false;
    size_t left = cell_of(ring, MIN(a->x, MIN(b->x, c->x)));
    size_t right = cell_of(ring, MAX(a->x, MAX(b->x, c->x)));
    size_t top = cell_of(ring, MAX(a->y, MAX(b->y, c->y)));
    for (size_t y = cell_of(ring, MIN(a->y, MIN(b->y, c->y))); y <= top; y++)
        for (size_t x = left; x <= right; x++, ring->steps_left--)
            for (const struct node *p = ring->cells[y * ring->side + x]; p; p = p->next_in_cell) {
                ring->steps_left--;
                if (blocks(p, b))
                    return false;
            }
    return true;
}

/* A polygon that crosses itself may have no ear; any corner has to do then. */
static struct node *find_ear(struct ring *ring, struct node *start)
{
    struct node *node = start;
    while (ring->steps_left > 0 && !is_ear(ring, node) && node->next != start)
        node = node->next;
    return node;
}

static bool clip_ears(const struct vec *points, size_t count, struct vec normal,
                      uint32_t (*triangles)[3])
{
    struct ring ring;
    ring_init(&ring, points, count, normal);
    struct node *node = ring.nodes + 1;
    for (size_t i = 0; i < count - 2; i++) {
        node = find_ear(&ring, node);
        triangles[i][0] = (uint32_t)(node->previous - ring.nodes);
        triangles[i][1] = (uint32_t)(node - ring.nodes);
        triangles[i][2] = (uint32_t)(node->next - ring.nodes);
        node->clipped = true;
        node->previous->next = node->next;
        node->next->previous = node->previous;
        /* Skipping a corner keeps ears small, where a fan would sweep the whole grid. */
        node = node->next->next;
    }
    free(ring.cells);
    free(ring.nodes);
    return ring.steps_left > 0;
}

bool polygon_triangulate(const struct vec *points, size_t count, uint32_t (*triangles)[3])
{
    struct vec normal = area_normal(points, count);
    if (!is_convex(points, count, normal))
        return clip_ears(points, count, normal, triangles);
    for (uint32_t i = 0; i < count - 2; i++) {
        triangles[i][0] = 0;
        triangles[i][1] = i + 1;
        triangles[i][2] = i + 2;
    }
    return true;
}

struct hole {
    uint32_t first, count, rightmost;
    double right;
    bool turns_left;
};

static int by_descending_right(const void *first, const void *second)
{
    const struct hole *a = first, *b = second;
    if (a->right != b->right)
        return a->right < b->right ? 1 : -1;
    return a->first < b->first ? -1 : 1;
}

/* Positive when `c` is to the left of the line from `a` to `b`. */
static double side_of(struct vec a, struct vec b, struct vec c)
{
    return vec_cross(vec_sub(b, a), vec_sub(c, a)).z;
}

/* Whether the polygon's inside, at the corner `b`, opens toward `p`. */
static bool opens_toward(struct vec a, struct vec b, struct vec c, struct vec p)
{
    bool first = side_of(a, b, p) >= 0, second = side_of(b, c, p) >= 0;
    return side_of(a, b, c) >= 0 ? first && second : first || second;
}

/* The place in `order` of a corner that can be seen from a point inside, or `count`. This follows
 * Eberly, "Triangulation by Ear Clipping", section 3: cast a ray toward +X, and take an end of the
 * edge that it meets, unless another corner is in the way. */
static size_t find_visible(const struct vec *flat, const uint32_t *order, size_t count,
                           struct vec from)
{
    struct vec hit = {INFINITY, from.y, 0};
    size_t best = count;
    for (size_t i = 0; i < count; i++) {
        struct vec a = flat[order[i]], b = flat[order[(i + 1) % count]];
        if (!(a.y <= from.y && from.y <= b.y && a.y < b.y))
            continue;
        double x = a.x + (from.y - a.y) / (b.y - a.y) * (b.x - a.x);
        if (x >= from.x && x < hit.x) {
            hit.x = x;
            best = a.y == from.y || (b.y != from.y && a.x > b.x) ? i : (i + 1) % count;
        }
    }
    if (best == count)
        return count;

    struct vec end = flat[order[best]];
    double way = end.y < from.y ? -1 : 1, least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        struct vec p = flat[order[i]];
        bool in_way = p.x > from.x && p.x <= fmax(end.x, hit.x) && way * (p.y - from.y) >= 0 &&
                      way * side_of(hit, end, p) >= 0 && way * side_of(end, from, p) >= 0;
        if (!in_way || !opens_toward(flat[order[(i + count - 1) % count]], p,
                                     flat[order[(i + 1) % count]], from))
            continue;
        double slope = fabs(p.y - from.y) / (p.x - from.x);
        if (slope < least || (slope == least && p.x < flat[order[best]].x)) {
            least = slope;
            best = i;
        }
    }
    return best;
}

static struct hole measure_hole(const struct vec *flat, uint32_t first, uint32_t end)
{
    struct hole hole = {first, end - first, 0, -INFINITY,
                        area_normal(flat + first, end - first).z > 0};
    for (uint32_t i = 0; i < hole.count; i++)
        if (flat[first + i].x > hole.right) {
            hole.right = flat[first + i].x;
            hole.rightmost = i;
        }
    return hole;
}

size_t polygon_join_holes(const struct vec *points, const uint32_t *ends, size_t ring_count,
                          uint32_t *order, int64_t *steps_left)
{
    size_t count = ends[0], hole_count = ring_count - 1;
    struct vec normal = area_normal(points, count);
    struct vec *flat = memory_alloc(ends[hole_count], sizeof *flat);
    for (size_t i = 0; i < ends[hole_count]; i++)
        flat[i] = project(points[i], normal);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    struct hole *holes = memory_alloc(ring_count, sizeof *holes);
    for (size_t i = 0; i < hole_count; i++)
        holes[i] = measure_hole(flat, ends[i], ends[i + 1]);
    qsort(holes, hole_count, sizeof *holes, by_descending_right);

    for (size_t k = 0; *steps_left > 0 && k < hole_count; k++) {
        const struct hole *hole = &holes[k];
        *steps_left -= (int64_t)count;
        size_t at = find_visible(flat, order, count, flat[hole->first + hole->rightmost]);
        if (at == count)
            continue;
        /* The way round a hole is to the right. Both ends of the cut are visited twice. */
        memmove(order + at + hole->count + 2, order + at, (count - at) * sizeof *order);
        for (uint32_t i = 0; i <= hole->count; i++)
            order[at + 1 + i] =
                hole->first +
                (hole->rightmost + (hole->turns_left ? hole->count - i : i)) % hole->count;
        count += hole->count + 2;
    }
    free(holes);
    free(flat);
    return count;
}
