#include "asset/layout.h"

#include "asset/measure.h"
#include "asset/walk.h"
#include "base/memory.h"

/* Solids are compared along the vertical rays of a grid with this many on a side. Past the steps,
 * which are about a second of work, only their boxes are. */
enum { GRID_SIDE = 128, MAX_STEPS = 200000000, STEPS_PER_HIT = 40 };

#define MILLIMETRE 0.001
#define SPECK_RATIO 200 /* Beside a model this many times its size, another hardly shows. */
#define STRAY_RATIO 30  /* Models spread over this many times their joint length are unrelated. */

/* A stretch of one ray that is inside a model. */
struct span {
    uint32_t ray;
    float low, high;
};

/* One model. All but `info` is in the upright frame, where +Y is up and +Z the front. */
struct item {
    const struct asset *asset;
    struct mesh_info info;
    double scale;
    struct transform upright;
    struct box box;
    struct buffer spans;
    double volume; /* The sum of its spans. */
    bool apart;    /* It is not one of those that stay assembled. */
};

struct layout {
    struct item *items;
    size_t count;
    struct box whole;
    int64_t steps;
};

/* Models with no unit are taken to be in millimetres, as those for printing are, unless that makes
 * specks of them where the unit of the others would not. */
static double choose_unit(const struct layout *layout)
{
    double first = 0, stated = 0, unstated = 0;
    for (const struct item *item = layout->items; item < layout->items + layout->count; item++) {
        double unit = item->asset->info->unit;
        first = first > 0 ? first : unit;
        stated = fmax(stated, item->info.radius * unit);
        unstated = fmax(unstated, unit > 0 ? 0 : item->info.radius);
    }
    bool specks = unstated * MILLIMETRE * SPECK_RATIO < stated;
    return first > 0 && unstated > 0 && !(specks && first > MILLIMETRE) ? MILLIMETRE : first;
}

static enum mesh_axis choose_up(const struct layout *layout)
{
    for (size_t i = 1; i < layout->count; i++)
        if (layout->items[i].info.up != layout->items->info.up)
            return AXIS_Z;
    return layout->items->info.up;
}

static void stand(struct item *item, enum mesh_axis up)
{
    struct basis basis = mesh_upright(up);
    item->upright = (struct transform){.x = basis_enter(&basis, (struct vec){item->scale, 0, 0}),
                                       .y = basis_enter(&basis, (struct vec){0, item->scale, 0}),
                                       .z = basis_enter(&basis, (struct vec){0, 0, item->scale})};
    item->box = box_of_points((struct vec[]){transform_point(&item->upright, item->info.min),
                                             transform_point(&item->upright, item->info.max)},
                              2);
}

/* Where a ray goes through a triangle, and whether that faces down (1) or up (-1). */
struct hit {
    uint32_t ray;
    float height;
    int32_t winding;
};

static int by_ray_and_height(const void *left, const void *right)
{
    const struct hit *a = left, *b = right;
    if (a->ray != b->ray)
        return a->ray < b->ray ? -1 : 1;
    return (a->height > b->height) - (a->height < b->height);
}

static double turn(struct vec a, struct vec b, double x, double z)
{
    return (a.x - x) * (b.z - z) - (a.z - z) * (b.x - x);
}

/* In the grid's coordinates, the rays are at whole numbers. */
static void hit_triangle(struct layout *layout, const struct vec c[3], struct buffer *hits)
{
    struct box box = box_of_points(c, 3);
    double area = turn(c[0], c[1], c[2].x, c[2].z);
    if (!(fabs(area) > 0 && isfinite(area)))
        return;
    int first_x = (int)ceil(CLAMP(box.min.x, 0, GRID_SIDE)),
        last_x = (int)floor(CLAMP(box.max.x, -1, GRID_SIDE - 1)),
        first_z = (int)ceil(CLAMP(box.min.z, 0, GRID_SIDE)),
        last_z = (int)floor(CLAMP(box.max.z, -1, GRID_SIDE - 1));
    for (int z = first_z; z <= last_z; z++)
        for (int x = first_x; x <= last_x; x++, layout->steps--) {
            double u = turn(c[1], c[2], x, z) / area, v = turn(c[2], c[0], x, z) / area,
                   w = turn(c[0], c[1], x, z) / area;
            if (u < 0 || v < 0 || w < 0)
                continue;
            *BUFFER_PUSH(hits, struct hit) =
                (struct hit){(uint32_t)(z * GRID_SIDE + x),
                             (float)(u * c[0].y + v * c[1].y + w * c[2].y), area > 0 ? 1 : -1};
            layout->steps -= STEPS_PER_HIT;
        }
}

/* The grid is shifted by odd shares of a cell, so that its rays meet no edge of a regular model. */
static struct vec to_grid(const struct layout *layout, struct vec point)
{
    struct vec size = box_size(layout->whole), at = vec_sub(point, layout->whole.min);
    return (struct vec){at.x / size.x * GRID_SIDE - 0.4713, at.y / size.y,
                        at.z / size.z * GRID_SIDE - 0.5381};
}

static void list_hits(struct layout *layout, const struct item *item, struct buffer *hits)
{
    struct pose pose;
    pose_init(&pose, item->asset, NO_INDEX, 0);
    struct walk walk = walk_all(&pose, CHOOSE_PLATE);
    struct buffer points = {0};
    while (layout->steps > 0 && walk_next(&walk, false)) {
        struct local_space space;
        const float(*positions)[3] = walk_positions(&walk, &space);
        struct vec *grid = buffer_reserve(&points, walk.mesh->vertex_count * sizeof *grid);
        for (size_t i = 0; i < walk.mesh->vertex_count; i++) {
            struct vec own =
                vec_add(space.origin, vec_scale(vec_from_floats(positions[i]), space.scale));
            grid[i] = to_grid(layout, transform_point(&item->upright, own));
        }
        const uint32_t *t = walk.mesh->indices;
        for (size_t i = 0; i < walk.mesh->info.triangles && layout->steps > 0; i++, t += 3)
            hit_triangle(layout, (struct vec[]){grid[t[0]], grid[t[1]], grid[t[2]]}, hits);
    }
    buffer_finish(&points);
    walk_finish(&walk);
    pose_finish(&pose);
}

/* A ray that enters and never leaves, as on an open surface, gives no span. */
static void find_spans(struct layout *layout, struct item *item)
{
    struct buffer list = {0};
    list_hits(layout, item, &list);
    struct hit *hits = BUFFER_ITEMS(&list, struct hit);
    size_t count = layout->steps > 0 ? BUFFER_COUNT(&list, struct hit) : 0;
    if (count > 0)
        qsort(hits, count, sizeof *hits, by_ray_and_height);
    int32_t winding = 0;
    for (size_t i = 0, entry = 0; i < count; i++) {
        if (winding == 0 || hits[i].ray != hits[entry].ray) {
            winding = 0;
            entry = i;
        }
        winding += hits[i].winding;
        if (winding == 0) {
            *BUFFER_PUSH(&item->spans, struct span) =
                (struct span){hits[i].ray, hits[entry].height, hits[i].height};
            item->volume += hits[i].height - hits[entry].height;
        }
    }
    buffer_finish(&list);
}

static double shared_volume(struct layout *layout, const struct item *first,
                            const struct item *second)
{
    const struct span *a = BUFFER_ITEMS(&first->spans, struct span),
                      *b = BUFFER_ITEMS(&second->spans, struct span);
    const struct span *a_end = a + BUFFER_COUNT(&first->spans, struct span),
                      *b_end = b + BUFFER_COUNT(&second->spans, struct span);
    double shared = 0;
    for (; a < a_end && b < b_end; layout->steps--) {
        if (a->ray == b->ray)
            shared += MAX(MIN(a->high, b->high) - MAX(a->low, b->low), 0);
        if (a->ray != b->ray ? a->ray < b->ray : a->high < b->high)
            a++;
        else
            b++;
    }
    return shared;
}

static bool stands_on_origin(struct box box, double slack)
{
    return fabs(box.min.y) <= slack && box.min.x < -slack && box.max.x > slack &&
           box.min.z < -slack && box.max.z > slack;
}

/* Parts of an assembly may overlap a little, and their boxes may overlap wholly. Models that were
 * each put at the origin, or at the middle of a bed, line up in a way that such parts seldom do. So
 * the better two line up, the less of the smaller need be inside the other. */
static bool collide(struct layout *layout, const struct item *a, const struct item *b)
{
    double slack = 0.005 * fmin(vec_length(box_size(a->box)), vec_length(box_size(b->box)));
    if (!box_meets(a->box, b->box))
        return false;
    struct vec centres = vec_abs(vec_sub(box_centre(a->box), box_centre(b->box))),
               corners = vec_abs(vec_sub(a->box.min, b->box.min));
    corners.z = fmin(corners.z, fabs(a->box.max.z - b->box.max.z)); /* Z up makes -Z of +Y. */
    bool level = corners.y <= slack, centred = fmax(centres.x, centres.z) <= slack;
    bool aligned = (centred && (level || centres.y <= slack)) ||
                   (level && fmax(corners.x, corners.z) <= slack);
    aligned |= stands_on_origin(a->box, slack) && stands_on_origin(b->box, slack);
    if (!(a->volume > 0 && b->volume > 0) || layout->steps <= 0)
        return aligned;
    double share = shared_volume(layout, a, b) / fmin(a->volume, b->volume);
    struct box origin = box_grow((struct box){0}, slack);
    bool alike = level || (box_meets(a->box, origin) && box_meets(b->box, origin));
    return share > (aligned ? 0.005 : alike ? 0.3 : 0.6);
}

static bool meets_another(const struct layout *layout, const struct item *item)
{
    for (const struct item *other = layout->items; other < layout->items + layout->count; other++)
        if (other != item && box_meets(other->box, item->box))
            return true;
    return false;
}

/* Sets models apart until the rest do not collide, each time the one that collides most. That frees
 * an assembly of a copy of the whole, or of a part's alternatives. Returns how many are left. */
static size_t separate(struct layout *layout)
{
    size_t count = layout->count, left = count;
    bool *collides = memory_alloc(count * count, sizeof *collides);
    size_t *collisions = memory_alloc(count, sizeof *collisions);
    for (size_t i = 0; i < count; i++)
        if (meets_another(layout, &layout->items[i]))
            find_spans(layout, &layout->items[i]);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < i; k++)
            if (collide(layout, &layout->items[i], &layout->items[k])) {
                collides[i * count + k] = collides[k * count + i] = true;
                collisions[i]++;
                collisions[k]++;
            }
    for (;; left--) {
        size_t worst = 0;
        for (size_t i = 0; i < count; i++)
            worst = collisions[i] >= collisions[worst] ? i : worst;
        if (collisions[worst] == 0)
            break;
        layout->items[worst].apart = true;
        collisions[worst] = 0;
        for (size_t i = 0; i < count; i++)
            collisions[i] -= collides[worst * count + i] && !layout->items[i].apart;
    }
    free(collides);
    free(collisions);
    return left;
}

/* Whether most of the models form an assembly. The others are then marked as apart. */
static bool find_assembly(struct layout *layout)
{
    double length = 0;
    layout->whole = BOX_EMPTY;
    for (size_t i = 0; i < layout->count; i++) {
        layout->whole = box_join(layout->whole, layout->items[i].box);
        length += vec_length(box_size(layout->items[i].box));
    }
    return vec_length(box_size(layout->whole)) <= STRAY_RATIO * length &&
           2 * separate(layout) > layout->count;
}

/* What is moved as one: a model that is apart, or the assembly. */
struct tile {
    struct box box;
    size_t item; /* The count of items for the assembly. */
};

static int by_height(const void *left, const void *right)
{
    const struct tile *a = left, *b = right;
    float first = (float)box_size(a->box).y, second = (float)box_size(b->box).y;
    if (first != second)
        return first > second ? -1 : 1;
    return a->item < b->item ? -1 : 1;
}

/* Shelf packing: centred rows of about equal length, with the tallest at the back. Sets how far
 * each tile is moved, by its `item`. */
static void pack(struct tile *tiles, size_t count, struct vec *shifts)
{
    double gap = 0, area = 0, back = 0;
    qsort(tiles, count, sizeof *tiles, by_height);
    for (size_t i = 0; i < count; i++)
        gap += 0.12 * vec_length(box_size(tiles[i].box)) / (double)count;
    for (size_t i = 0; i < count; i++)
        area += (box_size(tiles[i].box).x + gap) * (box_size(tiles[i].box).z + gap);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double width = 0, depth = 0;
        for (; end < count && (end < first + 2 || count <= 3 || width < 0.999 * sqrt(area));
             end++) {
            width += box_size(tiles[end].box).x + gap;
            depth = fmax(depth, box_size(tiles[end].box).z);
        }
        double x = (gap - width) / 2;
        for (const struct tile *tile = tiles + first; tile < tiles + end; tile++) {
            struct vec size = box_size(tile->box);
            shifts[tile->item] =
                vec_sub((struct vec){x, 0, back + (depth - size.z) / 2}, tile->box.min);
            x += size.x + gap;
        }
        back += depth + gap;
    }
}

/* An assembly stays where it is, and the rest are moved to stand beside it. */
static void spread_out(struct layout *layout)
{
    struct tile *tiles = memory_alloc(layout->count + 1, sizeof *tiles);
    struct vec *shifts = memory_alloc(layout->count + 1, sizeof *shifts);
    struct tile assembly = {BOX_EMPTY, layout->count};
    size_t count = 0;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->items[i].apart)
            tiles[count++] = (struct tile){layout->items[i].box, i};
        else
            assembly.box = box_join(assembly.box, layout->items[i].box);
    if (count < layout->count)
        tiles[count++] = assembly;
    pack(tiles, count, shifts);
    for (size_t i = 0; i < layout->count; i++)
        if (layout->items[i].apart)
            layout->items[i].upright.origin = vec_sub(shifts[i], shifts[layout->count]);
    free(tiles);
    free(shifts);
}

struct layout_frame layout_place(const struct asset *models, size_t count,
                                 struct transform *transforms)
{
    struct layout layout = {memory_alloc(count, sizeof *layout.items), count, .steps = MAX_STEPS};
    for (size_t i = 0; i < count; i++) {
        struct pose pose;
        pose_init(&pose, &models[i], NO_INDEX, 0);
        layout.items[i] = (struct item){&models[i], .info = measure_bounds(&pose, CHOOSE_PLATE)};
        pose_finish(&pose);
    }

    /* The up axis of a file with no unit is only its format's habit, so it may share the frame of
     * the others as it stands. */
    struct layout_frame frame = {choose_up(&layout), choose_unit(&layout)};
    for (struct item *item = layout.items; item < layout.items + count; item++) {
        double unit = item->asset->info->unit;
        item->scale = unit > 0 ? CLAMP(unit / frame.unit, 1e-12, 1e12) : 1;
        stand(item, unit > 0 ? item->info.up : frame.up);
    }
    bool assembled = find_assembly(&layout);
    for (struct item *item = layout.items; item < layout.items + count; item++) {
        item->apart |= !assembled;
        if (item->apart)
            stand(item, item->info.up);
        buffer_finish(&item->spans);
    }
    spread_out(&layout);

    struct basis basis = mesh_upright(frame.up);
    struct transform from_upright = {basis.x, basis.y, basis.z, {0, 0, 0}};
    for (size_t i = 0; i < count; i++)
        transforms[i] = transform_compose(&from_upright, &layout.items[i].upright);
    free(layout.items);
    return frame;
}
