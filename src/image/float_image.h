/* A coarse grid of smooth values, such as glow or shadow. A zeroed field is empty. */
#pragma once

typedef float quad __attribute__((vector_size(16)));

struct float_image {
    int columns, rows;
    quad *cells;
};

/* All zero. */
void float_image_init(struct float_image *field, int columns, int rows);
void float_image_finish(struct float_image *field);

/* Close to a Gaussian, in time that does not depend on the radius. Beyond the edges lies zero. */
void float_image_blur(struct float_image *field, float radius_cells);

/* Between cells, whose centres are at whole numbers. The edges continue outward. */
quad float_image_sample(const struct float_image *field, float column, float row);

/* 1 inside a grid of this size, falling to 0 at its border, where a page would otherwise show a
 * soft thing cut off. */
float float_image_border_fade(int columns, int rows, int column, int row);
