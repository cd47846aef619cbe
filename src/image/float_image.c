#include "image/float_image.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

void float_image_init(struct float_image *image, int columns, int rows)
{
    *image =
        (struct float_image){columns, rows, memory_alloc((size_t)columns * rows, sizeof(quad))};
}

void float_image_finish(struct float_image *image)
{
    free(image->cells);
    *image = (struct float_image){0};
}

/* Averages `count` items, of `size` cells each, over a window whose ends are partly covered.
 * `zeros` and `sums` have the size of an item. */
static ALWAYS_INLINE void box_blur(const quad *restrict in, quad *restrict out, int count,
                                   size_t size, float radius, const quad *restrict zeros,
                                   quad *restrict sums)
{
    int whole = (int)radius;
    float part = radius - (float)whole, share = 1 / (2 * radius + 1);
    memset(sums, 0, size * sizeof *sums);
    for (int i = 0; i <= MIN(whole, count - 1); i++)
        for (size_t k = 0; k < size; k++)
            sums[k] += in[i * size + k];
    for (int i = 0; i < count; i++) {
        const quad *before = i > whole ? in + (i - whole - 1) * size : zeros;
        const quad *first = i >= whole ? in + (i - whole) * size : zeros;
        const quad *after = i + whole + 1 < count ? in + (i + whole + 1) * size : zeros;
        for (size_t k = 0; k < size; k++) {
            out[i * size + k] = (sums[k] + (before[k] + after[k]) * part) * share;
            sums[k] += after[k] - first[k];
        }
    }
}

VECTORISED void float_image_blur(struct float_image *image, float radius_cells)
{
    size_t columns = (size_t)image->columns;
    quad *once = memory_resize(NULL, columns * image->rows, sizeof *once);
    quad *zeros = memory_alloc(2 * columns, sizeof *zeros), *sums = zeros + columns, sum;
    for (quad *row = image->cells; row < image->cells + columns * image->rows; row += columns) {
        box_blur(row, once, image->columns, 1, radius_cells, zeros, &sum);
        box_blur(once, row, image->columns, 1, radius_cells, zeros, &sum);
    }
    box_blur(image->cells, once, image->rows, columns, radius_cells, zeros, sums);
    box_blur(once, image->cells, image->rows, columns, radius_cells, zeros, sums);
    free(zeros);
    free(once);
}
