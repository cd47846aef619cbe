#include "image/composite.h"

#include <string.h>

static uint8_t to_byte(double value)
{
    return (uint8_t)lround(255 * value);
}

void composite_background(struct image *image, struct color background)
{
    const uint8_t behind[4] = {to_byte(color_to_srgb(background.r)),
                               to_byte(color_to_srgb(background.g)),
                               to_byte(color_to_srgb(background.b)), to_byte(background.a)};
    if (behind[3] == 0)
        return;
    uint8_t *end = image->pixels + (size_t)image->width * (size_t)image->height * 4;
    for (uint8_t *pixel = image->pixels; pixel < end; pixel += 4) {
        if (pixel[3] == 0) {
            memcpy(pixel, behind, 4);
        } else if (pixel[3] < 255) {
            float near = (float)pixel[3] * 255, far = (float)((255 - pixel[3]) * behind[3]);
            float share = near / (near + far);
            for (int c = 0; c < 3; c++)
                pixel[c] =
                    (uint8_t)((float)behind[c] + (float)(pixel[c] - behind[c]) * share + 0.5f);
            pixel[3] = (uint8_t)((near + far) / 255 + 0.5f);
        }
    }
}
