/* Runs the GLSL that lights a list of points. Their records are a buffer texture, and each point
 * has a slot: one pixel of a framebuffer that is only a table. Every lane of llvmpipe's vectors
 * thus has work, however small or scattered the triangles are. A zeroed pass is empty. */
#pragma once

#include "render/draw.h"

/* The outputs of lighting.frag, each an RGBA8 value for a slot. */
enum lighting_output { OUTPUT_COLOR, OUTPUT_GLOW, OUTPUT_TRANSMITTANCE, OUTPUT_BEND, OUTPUT_COUNT };

enum { LIGHTING_WIDTH = 256 }; /* As the shaders have it. */

struct lighting_pass {
    GLuint buffer, texture, framebuffer, renderbuffers[OUTPUT_COUNT];
    size_t texel_capacity;
    int row_capacity, rows, output_count;
    struct buffer outputs[OUTPUT_COUNT];
};

/* The program that lights a draw. `features` are the pass's, and the draw's are added. */
struct shader_key lighting_key(const struct frame_state *state, const struct draw *draw,
                               unsigned features);

/* Starts a list, of which the first `output_count` outputs are wanted. Returns where to write its
 * records, from any thread, until lighting_pass_unmap. NULL on failure. */
quad_bits *lighting_pass_map(struct lighting_pass *pass, size_t slots, size_t texels,
                             int output_count, struct error *err);
void lighting_pass_unmap(void);

/* A draw's points. The first slot is a multiple of 4. */
struct lighting_range {
    size_t first_slot, slot_count, first_texel;
};

bool lighting_pass_draw(const struct frame_state *state, const struct draw *draw,
                        const struct shader_key *key, const struct lighting_range *range,
                        struct error *err);

/* Waits for the draws, and fills in `outputs`. */
void lighting_pass_read(struct lighting_pass *pass);
void lighting_pass_finish(struct lighting_pass *pass);

/* Four slots in a row are a square of pixels, over which GLSL takes derivatives. */
static inline uint32_t lighting_pass_output(const struct lighting_pass *pass,
                                            enum lighting_output output, size_t slot)
{
    size_t square = slot / 4, x = square % (LIGHTING_WIDTH / 2) * 2 + slot % 2;
    size_t y = square / (LIGHTING_WIDTH / 2) * 2 + slot / 2 % 2;
    return BUFFER_ITEMS(&pass->outputs[output], uint32_t)[y * LIGHTING_WIDTH + x];
}
