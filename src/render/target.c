#include "render/target.h"

#include "render/device.h"

static void allocate(struct target *target, enum target_layer layer)
{
    bool depth = layer == LAYER_DEPTH;
    if (!target->layers[layer]) {
        glGenRenderbuffers(1, &target->layers[layer]);
        glBindRenderbuffer(GL_RENDERBUFFER, target->layers[layer]);
        glRenderbufferStorage(GL_RENDERBUFFER, depth ? GL_DEPTH_COMPONENT24 : GL_RGBA8,
                              target->width, target->height);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER,
                                  depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0 + layer,
                                  GL_RENDERBUFFER, target->layers[layer]);
    }
}

void target_bind(struct target *target, int width, int height, bool glow)
{
    static const GLenum outputs[] = {GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1};
    if (target->width != width || target->height != height) {
        target_finish(target);
        *target = (struct target){.width = width, .height = height};
        glGenFramebuffers(1, &target->framebuffer);
    }
    glBindFramebuffer(GL_FRAMEBUFFER, target->framebuffer);
    allocate(target, LAYER_COLOR);
    allocate(target, LAYER_DEPTH);
    if (glow)
        allocate(target, LAYER_GLOW);
    glDrawBuffers(glow ? 2 : 1, outputs);
    glViewport(0, 0, width, height);
}

struct image target_read(struct target *target, enum target_layer layer)
{
    size_t size = (size_t)target->width * (size_t)target->height * 4;
    struct image samples = {target->width, target->height, buffer_reserve(&target->samples, size)};
    glReadBuffer(GL_COLOR_ATTACHMENT0 + layer);
    device_flush();
    glReadPixels(0, 0, samples.width, samples.height, GL_RGBA, GL_UNSIGNED_BYTE, samples.pixels);
    return samples;
}

void target_finish(struct target *target)
{
    glDeleteFramebuffers(1, &target->framebuffer);
    glDeleteRenderbuffers(LAYER_COUNT, target->layers);
    buffer_finish(&target->samples);
    *target = (struct target){0};
}
