#include "render/lighting_pass.h"

#include "render/device.h"
#include "render/uniforms.h"

enum { RECORDS_UNIT = 0, RANGE_VERTICES = 18, ROW_STEP = 64 };

static unsigned layer_features(const struct mesh_layers *layers)
{
    return (vec_length(vec_from_floats(layers->sheen_color)) > 0 ? FEATURE_SHEEN : 0) |
           (layers->clearcoat > 0 ? FEATURE_CLEARCOAT : 0) |
           (layers->iridescence > 0 ? FEATURE_IRIDESCENCE : 0) |
           (layers->anisotropy > 0 ? FEATURE_ANISOTROPY : 0);
}

struct shader_key lighting_key(const struct frame_state *state, const struct draw *draw,
                               unsigned features)
{
    const struct mesh_material *material = &draw->material;
    unsigned map_texels = 0;
    for (unsigned kind = 0; kind < MAP_COUNT; kind++)
        map_texels = draw->maps[kind] ? kind / 4 + 1 : map_texels;
    features |= map_texels | (draw->primitive != MESH_TRIANGLES ? FEATURE_LOOSE : 0);
    if (draw->vertices.colors)
        features |=
            FEATURE_COLORS | (material->flags & MATERIAL_SRGB_COLORS ? FEATURE_SRGB_COLORS : 0);
    if (!(features & FEATURE_EXPORT))
        features |=
            material->flags & MATERIAL_UNLIT ? FEATURE_UNLIT : layer_features(&material->layers);
    if (!(features & FEATURE_EXPORT) && environment_is_used(state->scene))
        features |= FEATURE_ENVIRONMENT;
    if (!draw->shaded)
        return (struct shader_key){ROLE_LIGHT_SURFACE, .features = features};
    if (state->region.is_set && (!draw->pass || state->effect->fade == FADE_FLATTEN))
        features |= FEATURE_REGION;
    if (!draw_is_pieces(state, draw))
        return (struct shader_key){ROLE_LIGHT_SURFACE, state->effect, 0, features};
    return (struct shader_key){ROLE_LIGHT_PIECES, state->effect,
                               (size_t)(draw->pass - state->effect->passes), features};
}

static void delete_framebuffer(struct lighting_pass *pass)
{
    glDeleteFramebuffers(1, &pass->framebuffer);
    glDeleteRenderbuffers(OUTPUT_COUNT, pass->renderbuffers);
    memset(pass->renderbuffers, 0, sizeof pass->renderbuffers);
}

static void bind_framebuffer(struct lighting_pass *pass)
{
    static const GLenum attachments[] = {GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1,
                                         GL_COLOR_ATTACHMENT2, GL_COLOR_ATTACHMENT3};
    if (pass->rows > pass->row_capacity) {
        delete_framebuffer(pass);
        glGenFramebuffers(1, &pass->framebuffer);
        pass->row_capacity = roundup(pass->rows + pass->rows / 4, ROW_STEP);
    }
    glBindFramebuffer(GL_FRAMEBUFFER, pass->framebuffer);
    for (int i = 0; i < pass->output_count; i++) {
        if (pass->renderbuffers[i])
            continue;
        glGenRenderbuffers(1, &pass->renderbuffers[i]);
        glBindRenderbuffer(GL_RENDERBUFFER, pass->renderbuffers[i]);
        glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, LIGHTING_WIDTH, pass->row_capacity);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachments[i], GL_RENDERBUFFER,
                                  pass->renderbuffers[i]);
    }
    glDrawBuffers(pass->output_count, attachments);
    glViewport(0, 0, LIGHTING_WIDTH, pass->rows);
}

static void bind_records(struct lighting_pass *pass, size_t texels)
{
    if (!pass->buffer) {
        glGenBuffers(1, &pass->buffer);
        glGenTextures(1, &pass->texture);
    }
    glBindBuffer(GL_TEXTURE_BUFFER, pass->buffer);
    glActiveTexture(GL_TEXTURE0 + RECORDS_UNIT);
    glBindTexture(GL_TEXTURE_BUFFER, pass->texture);
    if (texels > pass->texel_capacity) {
        pass->texel_capacity = texels + texels / 4;
        glBufferData(GL_TEXTURE_BUFFER, (GLsizeiptr)(pass->texel_capacity * sizeof(quad_bits)),
                     NULL, GL_STREAM_DRAW);
        glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA32UI, pass->buffer);
    }
}

quad_bits *lighting_pass_map(struct lighting_pass *pass, size_t slots, size_t texels,
                             int output_count, struct error *err)
{
    pass->rows = (int)howmany(slots, 2 * LIGHTING_WIDTH) * 2;
    pass->output_count = output_count;
    bind_framebuffer(pass);
    bind_records(pass, texels);
    return device_map(GL_TEXTURE_BUFFER, texels * sizeof(quad_bits),
                      GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_RANGE_BIT, err);
}

void lighting_pass_unmap(void)
{
    glUnmapBuffer(GL_TEXTURE_BUFFER);
}

bool lighting_pass_draw(const struct frame_state *state, const struct draw *draw,
                        const struct shader_key *key, const struct lighting_range *range,
                        struct error *err)
{
    GLuint program = programs_use(&state->context->programs, key, err);
    if (!program)
        return false;
    uniforms_set_frame(program, state, draw->instance);
    uniforms_set_material(program, state, draw,
                          key->features & (FEATURE_TRANSLUCENCY | FEATURE_EXPORT));
    environment_bind(program, state);
    GLint viewport[4];
    glGetIntegerv(GL_VIEWPORT, viewport);
    glUniform3i(glGetUniformLocation(program, "u_squares"), (GLint)(range->first_slot / 4),
                (GLint)((range->first_slot + range->slot_count - 1) / 4), viewport[3] / 2);
    glUniform1i(glGetUniformLocation(program, "u_first_texel"),
                (GLint)range->first_texel - (GLint)range->first_slot * shader_key_layout(key).size);
    geometry_unbind();
    glDrawArrays(GL_TRIANGLES, 0, RANGE_VERTICES);
    return true;
}

void lighting_pass_read(struct lighting_pass *pass)
{
    device_flush();
    for (int i = 0; i < pass->output_count; i++) {
        void *pixels = buffer_reserve(&pass->outputs[i], (size_t)pass->rows * LIGHTING_WIDTH * 4);
        glReadBuffer(GL_COLOR_ATTACHMENT0 + i);
        glReadPixels(0, 0, LIGHTING_WIDTH, pass->rows, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    }
}

void lighting_pass_finish(struct lighting_pass *pass)
{
    delete_framebuffer(pass);
    glDeleteTextures(1, &pass->texture);
    glDeleteBuffers(1, &pass->buffer);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        buffer_finish(&pass->outputs[i]);
    *pass = (struct lighting_pass){0};
}
