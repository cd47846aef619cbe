#include "render/textures.h"

#include "base/macros.h"
#include "base/memory.h"
#include "render/device.h"

static void upload(struct textures *textures, const struct asset *asset,
                   const struct mesh_texture *texture, bool color)
{
    GLsizei width = (GLsizei)texture->width, height = (GLsizei)texture->height;
    GLint levels = ilogb(MAX(width, height)) + 1;
    device_flush();
    glTexStorage2D(GL_TEXTURE_2D, levels, color ? GL_SRGB8_ALPHA8 : GL_RGBA8, width, height);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE,
                    asset->texels + texture->first_texel);
    /* A level at a time, since each is a scene of its own. */
    for (GLint level = 0; level + 1 < levels; level++) {
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, level);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, level + 1);
        glGenerateMipmap(GL_TEXTURE_2D);
        device_flush();
    }
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 0);
    textures->bytes += (size_t)width * (size_t)height * 16 / 3;
}

static void bind(struct textures *textures, const struct asset *asset, const struct mesh_map *map,
                 bool color)
{
    if (!textures->names) {
        textures->count = 2 * asset->texture_count;
        textures->names = memory_alloc(textures->count, sizeof *textures->names);
        glGenSamplers(MAP_COUNT, textures->samplers);
    }
    GLuint *name = &textures->names[2 * (map->texture - 1) + color];
    bool fresh = !*name;
    if (fresh)
        glGenTextures(1, name);
    glBindTexture(GL_TEXTURE_2D, *name);
    if (fresh)
        upload(textures, asset, &asset->textures[map->texture - 1], color);
}

static void set_sampler(GLuint sampler, const struct mesh_map *map)
{
    static const GLint wraps[] = {[WRAP_REPEAT] = GL_REPEAT,
                                  [WRAP_CLAMP] = GL_CLAMP_TO_EDGE,
                                  [WRAP_MIRROR] = GL_MIRRORED_REPEAT};
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_S, wraps[map->wrap[0]]);
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_T, wraps[map->wrap[1]]);
    glSamplerParameteri(sampler, GL_TEXTURE_MAG_FILTER, map->nearest ? GL_NEAREST : GL_LINEAR);
    /* Four samples a pixel hide the step between levels, at half the cost of blending two. */
    glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_NEAREST);
}

void textures_bind(struct textures *textures, const struct asset *asset,
                   const struct mesh_material *material)
{
    for (GLenum kind = 0; kind <= MAP_EMISSIVE; kind++) {
        if (material->maps[kind].texture) {
            GLuint unit = kind == 1 ? 6 : kind; /* Unit 1 is the environment's. */
            glActiveTexture(GL_TEXTURE0 + unit);
            bind(textures, asset, &material->maps[kind],
                 kind == MAP_BASE_COLOR || kind == MAP_EMISSIVE);
            set_sampler(textures->samplers[kind], &material->maps[kind]);
            glBindSampler(unit, textures->samplers[kind]);
        }
    }
}

void textures_finish(struct textures *textures)
{
    glDeleteTextures((GLsizei)textures->count, textures->names);
    glDeleteSamplers(MAP_COUNT, textures->samplers);
    free(textures->names);
    *textures = (struct textures){0};
}
