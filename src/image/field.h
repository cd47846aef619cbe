/* A coarse grid of smooth values, such as glow or shadow. A zeroed field is empty. */
#pragma once

typedef float quad __attribute__((vector_size(16)));

struct field {
    int columns, rows;
    quad *cells;
};

/* All zero. */
void field_init(struct field *field, int columns, int rows);
void field_finish(struct field *field);

/* Close to a Gaussian, in time that does not depend on the radius. Beyond the edges lies zero. */
void field_blur(struct field *field, float radius_cells);

/* Between cells, whose centres are at whole numbers. The edges continue outward. */
quad field_sample(const struct field *field, float column, float row);

/* 1 inside a grid of this size, falling to 0 at its border, where a page would otherwise show a
 * soft thing cut off. */
float field_border_fade(int columns, int rows, int column, int row);
