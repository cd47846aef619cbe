/* Where two pictures of one size differ, as seen on a black page and on a white one.
 *
 * Another renderer rounds differently and flips a sample here and there along an edge, which
 * leaves lone pixels. A change to what is shown leaves pixels side by side: a patch. */
#pragma once

#include "image/image.h"

struct comparison {
    int width, height;
    int64_t pixels;               /* How many differ by more than the threshold. */
    int64_t largest_patch;        /* The most of them that are joined by their sides. */
    int largest_gap;              /* At any pixel, in levels from 0 to 255. */
    int left, top, right, bottom; /* Around those that differ, inclusive. */
    uint8_t *differs;             /* For each pixel, 0 when it does not. */
};

void compare_init(struct comparison *comparison, const struct image *a, const struct image *b,
                  int threshold);
void compare_finish(struct comparison *comparison);

/* Fades one of the pictures to pale grey, and paints the differences on it in red, each within a
 * yellow halo that shows even when the picture is scaled down. The result is opaque. */
void compare_paint(const struct comparison *comparison, struct image *picture);
