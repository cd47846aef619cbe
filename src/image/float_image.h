/* A low-resolution image of four floats a cell, for glow or shadow. A zeroed one is empty. */
#pragma once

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

/* Samples bilinearly and clamps to the edge. The centres of cells are at whole numbers. */
quad float_image_sample(const struct float_image *image, float column, float row);

/* Returns a weight that is 1 inside a grid of this size and falls to 0 at its border, so that the
 * edge of the picture does not visibly cut off a glow or shadow. */
float float_image_border_fade(int columns, int rows, int column, int row);
