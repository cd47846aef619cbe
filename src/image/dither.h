/* An ordered (Bayer) dither. It is fixed to the pixel grid, so what stands still in an animation
 * does not flicker. Private to src/image. */
#pragma once

/* Returns a value from 2 to 254. The values are spread evenly over each 8 by 8 pixels. */
static inline int dither_threshold(int x, int y)
{
    int rank = 0;
    for (int bit = 0; bit < 3; bit++)
        rank = rank << 2 | ((x ^ y) >> bit & 1) << 1 | (y >> bit & 1);
    return rank * 4 + 2;
}
