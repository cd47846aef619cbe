#include "mesh/seams.h"

/* These are shares of the radius. Cells are far wider than gaps so that few gaps lie across two. */
static const double MAX_GAP = 1e-6, CELL_SIZE = 1e-4;

struct stitcher {
    const struct draft *draft;
    struct set cells;
    struct buffer firsts; /* uint32_t: the first position seen in each cell. */
};

/* Returns the position that this one is welded to, which may be itself. */
static uint32_t find_partner(struct stitcher *stitcher, uint32_t id)
{
    const struct mesh_info *info = &stitcher->draft->info;
    const struct vec *positions = SET_ITEMS(&stitcher->draft->positions, struct vec);
    struct vec p = vec_scale(vec_sub(positions[id], info->centre), 1 / (CELL_SIZE * info->radius));
    /* The offset keeps cell walls off the planes of symmetry, where seams lie. */
    double offset = 1 / CELL_SIZE + 1.37;
    int32_t key[3] = {(int32_t)(p.x + offset), (int32_t)(p.y + offset), (int32_t)(p.z + offset)};
    uint32_t cell = set_add(&stitcher->cells, key, sizeof key);
    if (cell == BUFFER_COUNT(&stitcher->firsts, uint32_t))
        *BUFFER_PUSH(&stitcher->firsts, uint32_t) = id;
    uint32_t first = BUFFER_ITEMS(&stitcher->firsts, uint32_t)[cell];
    double gap = vec_length(vec_sub(positions[id], positions[first]));
    return gap <= MAX_GAP * info->radius ? first : id;
}

static bool move_corner(struct draft *draft, uint32_t corner, uint32_t position)
{
    uint32_t *corners = draft_corners(draft), before = corners[corner];
    struct vec cross = draft_cross(draft, corner / 3);
    corners[corner] = position;
    if (vec_dot(cross, draft_cross(draft, corner / 3)) > vec_dot(cross, cross) / 2)
        return true;
    corners[corner] = before;
    return false;
}

bool seams_close(struct draft *draft, const uint32_t *twins)
{
    const uint32_t *corners = draft_corners(draft), count = 3 * draft->info.triangles;
    struct stitcher stitcher = {.draft = draft};
    struct column partners = {0}; /* By position: one more than its partner, if it has one. */
    for (uint32_t edge = 0; edge < count; edge++) {
        if (twins[edge] != NO_INDEX)
            continue;
        uint32_t partner = find_partner(&stitcher, corners[edge]);
        if (partner != corners[edge])
            column_set(&partners, corners[edge], partner + 1);
    }
    bool changed = false;
    for (uint32_t corner = 0; partners.values.size && corner < count; corner++) {
        uint32_t partner = column_get(&partners, corners[corner]);
        changed |= partner && move_corner(draft, corner, partner - 1);
    }
    buffer_finish(&partners.values);
    buffer_finish(&stitcher.firsts);
    set_finish(&stitcher.cells);
    return changed;
}
