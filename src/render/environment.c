/* All levels lie in one plain texture, because llvmpipe is slow at cube maps and at choosing a
 * mipmap for each pixel. Level 0 is at the top, and the others are side by side below it. */
#include "render/environment.h"

#include "base/macros.h"
#include "render/frame_state.h"
#include "scene/environments.h"

bool environment_is_used(const struct scene *scene)
{
    return scene->light.index != STUDIO_INDEX;
}

static void upload(const struct prefiltered_map *map)
{
    struct prefilter_size sharp = prefilter_level_size(map, 0);
    uint32_t strip_width = 0;
    for (int level = 1; level < PREFILTER_LEVELS; level++)
        strip_width += prefilter_level_size(map, level).width;
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGB9_E5, (GLsizei)MAX(sharp.width, strip_width),
                   (GLsizei)(sharp.height + prefilter_level_size(map, 1).height));
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);

    const uint32_t *texels = map->texels;
    for (int level = 0, x = 0; level < PREFILTER_LEVELS; level++) {
        struct prefilter_size size = prefilter_level_size(map, level);
        glTexSubImage2D(GL_TEXTURE_2D, 0, x, level ? (GLint)sharp.height : 0, (GLsizei)size.width,
                        (GLsizei)size.height, GL_RGB, GL_UNSIGNED_INT_5_9_9_9_REV, texels);
        texels += (size_t)size.width * size.height;
        x += level ? (int)size.width : 0;
    }
}

void environment_bind(GLuint program, const struct frame_state *state)
{
    if (!environment_is_used(state->scene))
        return;
    const struct light *light = &state->scene->light;
    struct environment_atlas *atlas = &state->context->environment;
    const struct prefiltered_map *map = environments_map(atlas->pack, light->index);
    bool is_stale = atlas->index != light->index;
    if (is_stale) {
        environment_atlas_clear(atlas);
        glGenTextures(1, &atlas->texture);
        atlas->index = light->index;
    }
    glActiveTexture(GL_TEXTURE0 + ENVIRONMENT_UNIT);
    glBindTexture(GL_TEXTURE_2D, atlas->texture);
    if (is_stale)
        upload(map);
    glActiveTexture(GL_TEXTURE0);

    double turns = light->rotation / 360;
    glUniform1f(glGetUniformLocation(program, "u_environment_turn"), (float)(turns - floor(turns)));
    glUniform2f(glGetUniformLocation(program, "u_environment_size"), (float)map->sharp.width,
                (float)map->sharp.height);
}

void environment_atlas_clear(struct environment_atlas *atlas)
{
    if (atlas->texture)
        glDeleteTextures(1, &atlas->texture);
    *atlas = (struct environment_atlas){.pack = atlas->pack};
}
