/* Fills a polygon, concave or slightly bent, with triangles wound as it is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/vec.h"

/* Always writes `count` - 2 triangles, as indices of `points`; `count` is at least 3. The work is
 * bounded by a multiple of `count`: false when that ran out, and some triangles may overlap. */
bool polygon_triangulate(const struct vec *points, size_t count, uint32_t (*triangles)[3]);
