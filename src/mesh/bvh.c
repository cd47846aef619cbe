#include "mesh/bvh.h"

#include "base/macros.h"

/* Below this depth a node is halved by count, so that no input makes the tree deep. */
enum { LEAF_ITEMS = 4, MAX_SPATIAL_DEPTH = 48 };

struct item {
    struct box box;
    uint32_t number;
};

/* Nodes are in depth-first order. `next` is the first that is not under this one. */
struct node {
    struct box box;
    uint32_t first_item, item_count, next; /* Only a leaf has items. */
};

void bvh_add(struct bvh *bvh, struct box box)
{
    uint32_t number = (uint32_t)BUFFER_COUNT(&bvh->items, struct item);
    *BUFFER_PUSH(&bvh->items, struct item) = (struct item){box, number};
}

/* Splits at the middle of the longest side of `centres`. Returns how many items come first. */
static uint32_t partition(struct item *items, uint32_t count, struct box centres)
{
    struct vec size = box_size(centres);
    bool x = size.x >= size.y && size.x >= size.z, y = !x && size.y >= size.z;
    struct vec axis = {x, y, !x && !y};
    double middle = vec_dot(box_centre(centres), axis);
    uint32_t below = 0;
    for (uint32_t i = 0; i < count; i++)
        if (vec_dot(box_centre(items[i].box), axis) < middle) {
            struct item moved = items[below];
            items[below++] = items[i];
            items[i] = moved;
        }
    return below > 0 && below < count ? below : count / 2;
}

static void add_node(struct bvh *bvh, uint32_t first, uint32_t count, unsigned depth)
{
    struct item *items = BUFFER_ITEMS(&bvh->items, struct item) + first;
    struct box box = BOX_EMPTY, centres = BOX_EMPTY;
    for (uint32_t i = 0; i < count; i++) {
        struct vec centre = box_centre(items[i].box);
        box = box_join(box, items[i].box);
        centres = box_add(centres, centre);
    }
    size_t index = BUFFER_COUNT(&bvh->nodes, struct node);
    *BUFFER_PUSH(&bvh->nodes, struct node) =
        (struct node){box, first, count <= LEAF_ITEMS ? count : 0, 0};
    if (count > LEAF_ITEMS) {
        uint32_t below = depth < MAX_SPATIAL_DEPTH ? partition(items, count, centres) : count / 2;
        add_node(bvh, first, below, depth + 1);
        add_node(bvh, first + below, count - below, depth + 1);
    }
    struct node *node = &BUFFER_ITEMS(&bvh->nodes, struct node)[index];
    node->next = (uint32_t)BUFFER_COUNT(&bvh->nodes, struct node);
}

void bvh_build(struct bvh *bvh)
{
    if (bvh->items.size > 0)
        add_node(bvh, 0, (uint32_t)BUFFER_COUNT(&bvh->items, struct item), 0);
}

void bvh_finish(struct bvh *bvh)
{
    buffer_finish(&bvh->items);
    buffer_finish(&bvh->nodes);
}

static inline size_t find(const struct bvh *bvh, bool (*meets)(const void *, const struct box *),
                          const void *shape, struct buffer *found)
{
    const struct node *nodes = BUFFER_ITEMS(&bvh->nodes, struct node);
    const struct item *items = BUFFER_ITEMS(&bvh->items, struct item);
    size_t tested = 0;
    found->size = 0;
    for (size_t at = 0; at < BUFFER_COUNT(&bvh->nodes, struct node); tested++) {
        const struct node *node = &nodes[at];
        bool met = meets(shape, &node->box);
        for (uint32_t i = 0; met && i < node->item_count; i++, tested++)
            if (meets(shape, &items[node->first_item + i].box))
                *BUFFER_PUSH(found, uint32_t) = items[node->first_item + i].number;
        at = met ? at + 1 : node->next;
    }
    return tested;
}

static bool meets_box(const void *shape, const struct box *box)
{
    return box_meets(*(const struct box *)shape, *box);
}

size_t bvh_find_in_box(const struct bvh *bvh, struct box box, struct buffer *found)
{
    return find(bvh, meets_box, &box, found);
}

/* Narrows `range` to the times at which `t * direction` is between `low` and `high`. */
static inline void clip_to_slab(double low, double high, double direction, double range[2])
{
    if (direction == 0) {
        range[1] = low <= 0 && high >= 0 ? range[1] : -1;
        return;
    }
    double a = low / direction, b = high / direction;
    range[0] = MAX(range[0], MIN(a, b));
    range[1] = MIN(range[1], MAX(a, b));
}

static bool meets_ray(const void *shape, const struct box *box)
{
    const struct ray_segment *ray = shape;
    struct box grown = box_grow(*box, ray->margin);
    struct vec low = vec_sub(grown.min, ray->from), high = vec_sub(grown.max, ray->from);
    double range[2] = {0, ray->end};
    clip_to_slab(low.x, high.x, ray->direction.x, range);
    clip_to_slab(low.y, high.y, ray->direction.y, range);
    clip_to_slab(low.z, high.z, ray->direction.z, range);
    return range[0] <= range[1];
}

size_t bvh_find_on_ray(const struct bvh *bvh, const struct ray_segment *ray, struct buffer *found)
{
    return find(bvh, meets_ray, ray, found);
}
