#include "render/depth_map.h"

#include "base/memory.h"
#include "render/draw.h"
#include "render/target.h"

/* The reverse of pack_depth in surface.frag. */
static float unpack(const uint8_t sample[4])
{
    float bits = (float)(sample[0] | sample[1] << 8 | sample[2] << 16);
    return sample[3] ? (bits / 16777215 - 0.5f) * 16 : -INFINITY;
}

bool depth_map_draw(struct depth_map *depth_map, const struct frame_state *state,
                    const struct view *view, int width, int height, struct error *err)
{
    struct target target = {0};
    size_t count = (size_t)width * (size_t)height;
    *depth_map = (struct depth_map){width, height, NULL};
    GLint before;
    glGetIntegerv(GL_FRAMEBUFFER_BINDING, &before);
    target_bind(&target, width, height, false);
    bool ok = draw_depth(state, &(struct tile){view, width, height, 0, height, 1}, err);
    if (ok) {
        struct image samples = target_read(&target, LAYER_COLOR);
        depth_map->view_depth = memory_alloc(count, sizeof(float));
        for (size_t i = 0; i < count; i++)
            depth_map->view_depth[i] = unpack(samples.pixels + 4 * i) * (float)view->radius;
    }
    target_finish(&target);
    glBindFramebuffer(GL_FRAMEBUFFER, (GLuint)before);
    return ok;
}
