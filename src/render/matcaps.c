#include "render/matcaps.h"

#include "render/device.h"

enum { SIDE = 512 }; /* As plain.frag has it. */

static GLuint create_texture(void)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glActiveTexture(GL_TEXTURE0 + MATCAP_UNIT);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, SIDE, SIDE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    return texture;
}

static void bake(GLuint program, GLuint texture, const struct matcap_key *key)
{
    GLint before, viewport[4];
    GLuint framebuffer;
    glGetIntegerv(GL_FRAMEBUFFER_BINDING, &before);
    glGetIntegerv(GL_VIEWPORT, viewport);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    glViewport(0, 0, SIDE, SIDE);
    glDisable(GL_BLEND);
    glDisable(GL_CULL_FACE);
    glDisable(GL_POLYGON_OFFSET_FILL);
    glUniform4f(glGetUniformLocation(program, "u_base_color"), key->color[0], key->color[1],
                key->color[2], 1);
    glUniform4f(glGetUniformLocation(program, "u_factors"), key->metallic, key->roughness, 0, 0);
    glUniform1f(glGetUniformLocation(program, "u_exposure"), key->exposure);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    device_flush();
    glBindFramebuffer(GL_FRAMEBUFFER, (GLuint)before);
    glViewport(viewport[0], viewport[1], viewport[2], viewport[3]);
    glDeleteFramebuffers(1, &framebuffer);
}

static bool same_key(const struct matcap_key *a, const struct matcap_key *b)
{
    return a->color[0] == b->color[0] && a->color[1] == b->color[1] && a->color[2] == b->color[2] &&
           a->metallic == b->metallic && a->roughness == b->roughness && a->exposure == b->exposure;
}

GLuint matcaps_get(struct matcaps *matcaps, struct programs *programs, const struct matcap_key *key,
                   struct error *err)
{
    size_t slot = 0;
    bool found = false;
    for (size_t i = 0; i < MATCAP_COUNT && !found; i++) {
        found = matcaps->textures[i] && same_key(&matcaps->keys[i], key);
        slot = found || matcaps->last_used[i] < matcaps->last_used[slot] ? i : slot;
    }
    if (!found) {
        GLuint program = programs_use(programs, &(struct shader_key){.role = ROLE_MATCAP}, err);
        if (!program)
            return 0;
        if (!matcaps->textures[slot])
            matcaps->textures[slot] = create_texture();
        matcaps->keys[slot] = *key;
        bake(program, matcaps->textures[slot], key);
    }
    matcaps->last_used[slot] = ++matcaps->clock;
    return matcaps->textures[slot];
}

void matcaps_finish(struct matcaps *matcaps)
{
    glDeleteTextures(MATCAP_COUNT, matcaps->textures);
    *matcaps = (struct matcaps){0};
}
