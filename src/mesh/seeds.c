#include "mesh/seeds.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

void seeds_init(struct seeds *seeds, struct vec extent, double spacing)
{
    /* With cells twice as wide as the search, a search covers eight of them. */
    *seeds = (struct seeds){
        .extent = extent, .spacing = spacing, .cell = 3 * spacing, .latest = NO_SEED};
    size_t count = 1;
    for (int axis = 0; axis < 3; axis++) {
        double half = (double[]){extent.x, extent.y, extent.z}[axis];
        seeds->sides[axis] = (int)(2 * half / seeds->cell) + 1;
        count *= (size_t)seeds->sides[axis];
    }
    seeds->grid = memset(memory_alloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

void seeds_finish(struct seeds *seeds)
{
    buffer_finish(&seeds->points);
    buffer_finish(&seeds->next);
    free(seeds->grid);
}

/* The cell that holds a position, after moving it by a share of a cell along every axis. */
static void locate(const struct seeds *seeds, struct vec position, double shift, int cell[3])
{
    struct vec place = vec_scale(vec_add(position, seeds->extent), 1 / seeds->cell);
    for (int axis = 0; axis < 3; axis++) {
        int index = (int)((double[]){place.x, place.y, place.z}[axis] + shift);
        cell[axis] = CLAMP(index, 0, seeds->sides[axis] - 1);
    }
}

static uint32_t *cell_at(const struct seeds *seeds, int x, int y, int z)
{
    return &seeds->grid[((size_t)z * seeds->sides[1] + y) * seeds->sides[0] + x];
}

/* The nearest seed within the square root of `best`, or else `nearest`, looking `reach` of a cell
 * around. Of two that are equally near, the earlier wins. */
static uint32_t search(const struct seeds *seeds, const struct surface_point *point, double reach,
                       double best, uint32_t nearest)
{
    struct vec position = point->position;
    const struct surface_point *points = BUFFER_ITEMS(&seeds->points, struct surface_point);
    const uint32_t *next = BUFFER_ITEMS(&seeds->next, uint32_t);
    int low[3], high[3];
    locate(seeds, position, -reach, low);
    locate(seeds, position, reach, high);
    for (int z = low[2]; z <= high[2]; z++) {
        for (int y = low[1]; y <= high[1]; y++) {
            for (int x = low[0]; x <= high[0]; x++) {
                for (uint32_t i = *cell_at(seeds, x, y, z); i != NO_SEED; i = next[i]) {
                    struct vec gap = vec_sub(points[i].position, position);
                    double square = points[i].group == point->group ? vec_dot(gap, gap) : NAN;
                    nearest = (square < best) | ((square == best) & (i < nearest)) ? i : nearest;
                    best = square < best ? square : best;
                }
            }
        }
    }
    return nearest;
}

/* The square of the distance to a seed; infinite for NO_SEED, and for one of another group. */
static double square_to(const struct seeds *seeds, uint32_t seed, const struct surface_point *point)
{
    const struct surface_point *points = BUFFER_ITEMS(&seeds->points, struct surface_point);
    if (seed == NO_SEED || points[seed].group != point->group)
        return INFINITY;
    struct vec gap = vec_sub(points[seed].position, point->position);
    return vec_dot(gap, gap);
}

uint32_t seeds_nearest(const struct seeds *seeds, const struct surface_point *point, uint32_t guess,
                       uint32_t other_guess)
{
    double best = square_to(seeds, guess, point), other = square_to(seeds, other_guess, point);
    guess = other < best || (other == best && other_guess < guess) ? other_guess : guess;
    best = MIN(best, other);
    if (4 * best < seeds->spacing * seeds->spacing)
        return guess;
    double reach = 1.001 * sqrt(best) / seeds->cell;
    return reach > 0.5 ? search(seeds, point, 0.5, INFINITY, NO_SEED)
                       : search(seeds, point, reach, best, guess);
}

void seeds_try_add(struct seeds *seeds, const struct surface_point *point)
{
    double least = seeds->spacing * seeds->spacing;
    if (square_to(seeds, seeds->latest, point) < least)
        return;
    seeds->latest = search(seeds, point, 1.0 / 3, least, NO_SEED);
    if (seeds->latest != NO_SEED)
        return;
    int cell[3];
    locate(seeds, point->position, 0, cell);
    uint32_t *last = cell_at(seeds, cell[0], cell[1], cell[2]);
    *BUFFER_PUSH(&seeds->next, uint32_t) = *last;
    *last = seeds->latest = (uint32_t)BUFFER_COUNT(&seeds->points, struct surface_point);
    *BUFFER_PUSH(&seeds->points, struct surface_point) = *point;
}
