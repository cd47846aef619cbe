/* Finds where two pictures of one size differ, when each is composited over black and over white.
 *
 * Another renderer rounds differently along edges, which changes isolated pixels. A change to the
 * content changes connected pixels, which are called a patch. */
#pragma once

#include "image/image.h"

struct comparison {
    int width, height;
    int64_t pixels;               /* How many differ by more than the threshold. */
    int64_t largest_patch;        /* The size of the largest 4-connected patch. */
    int largest_gap;              /* The largest difference at a pixel, from 0 to 255. */
    int left, top, right, bottom; /* Inclusive bounds of the pixels that differ. */
    uint8_t *differs;             /* A mask that is 0 where the pixels are alike. */
};

/* Limits that pass rounding and lone pixels along edges, and catch any patch that has changed. */
enum { COMPARE_THRESHOLD = 5, COMPARE_MAX_PATCH = 6 };
int64_t compare_default_max_pixels(const struct image *image);

void compare_init(struct comparison *comparison, const struct image *a, const struct image *b,
                  int threshold);
void compare_finish(struct comparison *comparison);

/* Fades one of the pictures to pale grey, and paints the differences on it in red, each within a
 * yellow halo that shows even when the picture is scaled down. The result is opaque. */
void compare_paint(const struct comparison *comparison, struct image *picture);
