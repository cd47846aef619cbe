#include "image/float_image.h"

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

/* Averages each row over a window whose ends are partly covered, and writes it as a column. */
static void box_blur_transposed(const quad *in, quad *out, int width, int height, float radius)
{
    int whole = (int)radius;
    float part = radius - (float)whole, share = 1 / (2 * radius + 1);
    for (int y = 0; y < height; y++, in += width) {
        quad sum = {0}, left = {0};
        for (int x = 0; x <= MIN(whole, width - 1); x++)
            sum += in[x];
        for (int x = 0; x < width; x++) {
            quad right = x + whole + 1 < width ? in[x + whole + 1] : (quad){0};
            out[x * height + y] = (sum + (left + right) * part) * share;
            left = x >= whole ? in[x - whole] : (quad){0};
            sum += right - left;
        }
    }
}

void float_image_blur(struct float_image *image, float radius_cells)
{
    quad *transposed =
        memory_resize(NULL, (size_t)image->columns * image->rows, sizeof *transposed);
    for (int repeat = 0; repeat < 2; repeat++) {
        box_blur_transposed(image->cells, transposed, image->columns, image->rows, radius_cells);
        box_blur_transposed(transposed, image->cells, image->rows, image->columns, radius_cells);
    }
    free(transposed);
}

quad float_image_sample(const struct float_image *image, float column, float row)
{
    column = CLAMP(column, 0, (float)(image->columns - 1));
    row = CLAMP(row, 0, (float)(image->rows - 1));
    int x = (int)column, y = (int)row, right = x + 1 < image->columns;
    const quad *upper = image->cells + (size_t)y * image->columns + x;
    const quad *lower = y + 1 < image->rows ? upper + image->columns : upper;
    quad top = upper[0] + (upper[right] - upper[0]) * (column - (float)x);
    quad bottom = lower[0] + (lower[right] - lower[0]) * (column - (float)x);
    return top + (bottom - top) * (row - (float)y);
}

float float_image_border_fade(int columns, int rows, int column, int row)
{
    int inset = MIN(MIN(column, columns - 1 - column), MIN(row, rows - 1 - row));
    float t = MIN((float)inset / (0.06f * (float)MIN(columns, rows)), 1);
    return t * t * (3 - 2 * t);
}
