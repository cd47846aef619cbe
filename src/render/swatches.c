#include "render/swatches.h"

#include "render/device.h"

enum { SIDE = 512 }; /* As plain.frag has it. */

static GLuint create_texture(void)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glActiveTexture(GL_TEXTURE0 + SWATCH_UNIT);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, SIDE, SIDE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    return texture;
}

static void paint(GLuint program, GLuint texture, const struct swatch_look *look)
{
    GLint before;
    GLuint framebuffer;
    glGetIntegerv(GL_FRAMEBUFFER_BINDING, &before);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    glViewport(0, 0, SIDE, SIDE);
    glDisable(GL_BLEND);
    glDisable(GL_CULL_FACE);
    glDisable(GL_POLYGON_OFFSET_FILL);
    glUniform4f(glGetUniformLocation(program, "u_base_color"), look->color[0], look->color[1],
                look->color[2], 1);
    glUniform4f(glGetUniformLocation(program, "u_finish"), look->metallic, look->roughness, 0, 0);
    glUniform1f(glGetUniformLocation(program, "u_exposure"), look->exposure);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    device_flush();
    glBindFramebuffer(GL_FRAMEBUFFER, (GLuint)before);
    glDeleteFramebuffers(1, &framebuffer);
}

static bool same_look(const struct swatch_look *a, const struct swatch_look *b)
{
    return a->color[0] == b->color[0] && a->color[1] == b->color[1] && a->color[2] == b->color[2] &&
           a->metallic == b->metallic && a->roughness == b->roughness && a->exposure == b->exposure;
}

GLuint swatches_get(struct swatches *swatches, struct programs *programs,
                    const struct swatch_look *look, struct error *err)
{
    size_t slot = 0;
    bool found = false;
    for (size_t i = 0; i < SWATCH_COUNT && !found; i++) {
        found = swatches->textures[i] && same_look(&swatches->looks[i], look);
        slot = found || swatches->last_used[i] < swatches->last_used[slot] ? i : slot;
    }
    if (!found) {
        GLuint program = programs_use(programs, &(struct glsl_recipe){.role = ROLE_SWATCH}, err);
        if (!program)
            return 0;
        if (!swatches->textures[slot])
            swatches->textures[slot] = create_texture();
        swatches->looks[slot] = *look;
        paint(program, swatches->textures[slot], look);
    }
    swatches->last_used[slot] = ++swatches->clock;
    return swatches->textures[slot];
}

void swatches_finish(struct swatches *swatches)
{
    glDeleteTextures(SWATCH_COUNT, swatches->textures);
    *swatches = (struct swatches){0};
}
