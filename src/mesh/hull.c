#include "mesh/hull.h"

#include <math.h>

#include "base/macros.h"
#include "base/memory.h"

enum { FEW_POINTS = 4096 };

struct ends {
    float low, high;
    const float *lowest, *highest;
};

struct grid {
    float origin[3], scale[3];
    struct ends columns[3][HULL_GRID][HULL_GRID];
};

static void fit_grid(struct grid *grid, const float (*positions)[3], size_t count)
{
    float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        for (size_t axis = 0; axis < 3; axis++) {
            low[axis] = MIN(low[axis], positions[i][axis]);
            high[axis] = MAX(high[axis], positions[i][axis]);
        }
    for (size_t axis = 0; axis < 3; axis++) {
        grid->origin[axis] = low[axis];
        grid->scale[axis] = (HULL_GRID - 0.01f) / fmaxf(high[axis] - low[axis], 1e-9f);
    }
}

static inline void extend(struct ends *ends, const float position[3], size_t axis)
{
    if (!ends->lowest || position[axis] < ends->low) {
        ends->low = position[axis];
        ends->lowest = position;
    }
    if (!ends->highest || position[axis] > ends->high) {
        ends->high = position[axis];
        ends->highest = position;
    }
}

static void pick_column_ends(struct set *hull, const float (*positions)[3], size_t count)
{
    struct grid *grid = NEW(struct grid);
    fit_grid(grid, positions, count);
    for (size_t i = 0; i < count; i++) {
        int cell[3];
        for (size_t axis = 0; axis < 3; axis++)
            cell[axis] = (int)((positions[i][axis] - grid->origin[axis]) * grid->scale[axis]);
        extend(&grid->columns[0][cell[1]][cell[2]], positions[i], 0);
        extend(&grid->columns[1][cell[2]][cell[0]], positions[i], 1);
        extend(&grid->columns[2][cell[0]][cell[1]], positions[i], 2);
    }
    for (size_t axis = 0; axis < 3; axis++)
        for (size_t i = 0; i < HULL_GRID * HULL_GRID; i++) {
            const struct ends *ends = &grid->columns[axis][i / HULL_GRID][i % HULL_GRID];
            if (!ends->lowest)
                continue;
            set_add(hull, ends->lowest, sizeof *positions);
            set_add(hull, ends->highest, sizeof *positions);
        }
    free(grid);
}

static void pick(struct set *hull, const float (*positions)[3], size_t count)
{
    for (size_t i = 0; i < count && hull->count <= FEW_POINTS; i++)
        set_add(hull, positions[i], sizeof *positions);
    if (hull->count <= FEW_POINTS)
        return;
    set_finish(hull);
    pick_column_ends(hull, positions, count);
}

void hull_extend(struct set *hull, const float (*positions)[3], size_t count)
{
    struct set added = {0};
    pick(&added, positions, count);
    if (hull->count == 0) {
        set_finish(hull);
        *hull = added;
        return;
    }
    struct set both = {0};
    buffer_append(&hull->items, added.items.data, added.items.size);
    pick(&both, (const void *)hull->items.data, hull->count + added.count);
    set_finish(&added);
    set_finish(hull);
    *hull = both;
}
