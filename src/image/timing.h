/* How long the frames of a sequence show, in the units of file formats. Private to src/image. */
#pragma once

#include <stdint.h>

/* Returns a frame's duration. Each frame starts at the tick nearest to its true time, so rounding
 * errors do not accumulate. */
unsigned timing_frame_ticks(double fps, int frame, double ticks_per_s);

struct fraction {
    uint16_t numerator, denominator;
};

/* Returns the duration of every frame in seconds. It is exact for rates such as 29.97. */
struct fraction timing_frame_seconds(double fps);
