#include "mesh/outline.h"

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
    struct ends columns[3][OUTLINE_GRID][OUTLINE_GRID];
};

static void fit_grid(struct grid *grid, const float (*positions)[3], size_t count)
{
    float low[3] = {1, 1, 1}, high[3] = {-1, -1, -1};
    for (size_t i = 0; i < count; i++)
        for (size_t axis = 0; axis < 3; axis++) {
            low[axis] = MIN(low[axis], positions[i][axis]);
            high[axis] = MAX(high[axis], positions[i][axis]);
        }
    for (size_t axis = 0; axis < 3; axis++) {
        grid->origin[axis] = low[axis];
        grid->scale[axis] = (OUTLINE_GRID - 0.01f) / fmaxf(high[axis] - low[axis], 1e-9f);
    }
}

static inline void offer(struct ends *ends, const float position[3], size_t axis)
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

static void pick_column_ends(struct set *outline, const float (*positions)[3], size_t count)
{
    struct grid *grid = NEW(struct grid);
    fit_grid(grid, positions, count);
    for (size_t i = 0; i < count; i++) {
        int cell[3];
        for (size_t axis = 0; axis < 3; axis++)
            cell[axis] = (int)((positions[i][axis] - grid->origin[axis]) * grid->scale[axis]);
        offer(&grid->columns[0][cell[1]][cell[2]], positions[i], 0);
        offer(&grid->columns[1][cell[2]][cell[0]], positions[i], 1);
        offer(&grid->columns[2][cell[0]][cell[1]], positions[i], 2);
    }
    for (size_t axis = 0; axis < 3; axis++)
        for (size_t i = 0; i < OUTLINE_GRID * OUTLINE_GRID; i++) {
            const struct ends *ends = &grid->columns[axis][i / OUTLINE_GRID][i % OUTLINE_GRID];
            if (!ends->lowest)
                continue;
            set_add(outline, ends->lowest, sizeof *positions);
            set_add(outline, ends->highest, sizeof *positions);
        }
    free(grid);
}

void outline_pick(struct set *outline, const float (*positions)[3], size_t count)
{
    for (size_t i = 0; i < count && outline->count <= FEW_POINTS; i++)
        set_add(outline, positions[i], sizeof *positions);
    if (outline->count <= FEW_POINTS)
        return;
    set_finish(outline);
    pick_column_ends(outline, positions, count);
}
