/* Fills a polygon, concave or slightly bent, with triangles wound as it is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/vec.h"

/* Always writes `count` - 2 triangles, as indices of `points`; `count` is at least 3. The work is
 * bounded by a multiple of `count`: false when that ran out, and some triangles may overlap. */
bool polygon_triangulate(const struct vec *points, size_t count, uint32_t (*triangles)[3]);

/* Makes one polygon of an outline and its holes, by a cut to each. `ends` says where each ring ends
 * in `points`; the outline is first, and each has at least 3. Writes indices of `points`, at most 2
 * more for each hole than there are points, and returns how many. A hole is left out if it is not
 * inside the outline, or once `steps_left` has run out. */
size_t polygon_join_holes(const struct vec *points, const uint32_t *ends, size_t ring_count,
                          uint32_t *order, int64_t *steps_left);
