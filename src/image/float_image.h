/* A low-resolution image of four floats a cell, for glow or shadow. A zeroed one is empty. */
#pragma once

#include "base/macros.h"
#include "base/quad.h"

struct float_image {
    int columns, rows;
    quad *cells;
};

/* Every cell starts at zero. */
void float_image_init(struct float_image *image, int columns, int rows);
void float_image_finish(struct float_image *image);

/* Approximates a Gaussian blur with two box blurs, in time that does not depend on the radius.
 * Cells beyond the edges count as zero. */
void float_image_blur(struct float_image *image, float radius_cells);

/* Returns a weight that is 1 inside a grid of this size and falls to 0 at its border, so that the
 * edge of the picture does not visibly cut off a glow or shadow. */
static inline float float_image_border_fade(int columns, int rows, int column, int row)
{
    int inset = MIN(MIN(column, columns - 1 - column), MIN(row, rows - 1 - row));
    float t = float_min((float)inset / (0.06f * (float)MIN(columns, rows)), 1);
    return t * t * (3 - 2 * t);
}
