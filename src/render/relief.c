#include "render/relief.h"

#include "base/memory.h"
#include "render/draw.h"
#include "render/target.h"

/* The reverse of pack_relief in surface.frag. */
static float unpack(const uint8_t sample[4])
{
    float bits = (float)(sample[0] | sample[1] << 8 | sample[2] << 16);
    return sample[3] ? (bits / 16777215 - 0.5f) * 16 : -INFINITY;
}

bool relief_take(struct relief *relief, const struct stage *stage, const struct view *view,
                 int width, int height, struct error *err)
{
    struct target target = {0};
    size_t count = (size_t)width * (size_t)height;
    *relief = (struct relief){width, height, NULL};
    GLint before;
    glGetIntegerv(GL_FRAMEBUFFER_BINDING, &before);
    target_bind(&target, width, height, false);
    bool ok = draw_relief(stage, &(struct tile){view, width, height, 0, height, 1}, err);
    if (ok) {
        struct image samples = target_read(&target, LAYER_COLOR);
        relief->nearness = memory_alloc(count, sizeof(float));
        for (size_t i = 0; i < count; i++)
            relief->nearness[i] = unpack(samples.pixels + 4 * i);
    }
    target_finish(&target);
    glBindFramebuffer(GL_FRAMEBUFFER, (GLuint)before);
    return ok;
}
