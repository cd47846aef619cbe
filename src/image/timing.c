#include "image/timing.h"

#include <math.h>

#include "base/macros.h"

unsigned timing_frame_ticks(double fps, int frame, double ticks_per_s)
{
    double ticks = ticks_per_s / fps;
    return (unsigned)(round((frame + 1) * ticks) - round(frame * ticks));
}

/* Takes the last convergent of the continued fraction whose terms both fit in 16 bits. */
struct fraction timing_frame_seconds(double fps)
{
    struct fraction before = {0, 1}, best = {1, 0};
    for (double rest = CLAMP(1 / fps, 1.0 / (UINT16_MAX - 1), UINT16_MAX);;) {
        double whole = floor(rest);
        double numerator = whole * best.numerator + before.numerator;
        double denominator = whole * best.denominator + before.denominator;
        if (numerator > UINT16_MAX || denominator > UINT16_MAX)
            return best;
        before = best;
        best = (struct fraction){(uint16_t)numerator, (uint16_t)denominator};
        rest = 1 / fmax(rest - whole, 1e-9);
    }
}
