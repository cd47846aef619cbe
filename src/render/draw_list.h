/* Chooses a frame's draws: the plain surface, and the triangles that each pass wants. */
#pragma once

#include "render/frame_state.h"

struct draw {
    struct shader_key shader;
    const struct instance *instance;
    const struct geometry *geometry;
    struct mesh_material material; /* With the scene's overrides. */
    const struct material_override *override;
    enum mesh_primitive primitive;
    bool cull;
    bool opened; /* A closed shell that an effect has cut into, so its inside shows, in shade. */
    bool sorted; /* It blends, and its primitives run from far to near. */
    double view_depth; /* Of a sorted draw, on average. */
    int number;        /* Its place in the list before sorting. */
    GLuint matcap;     /* 0 when lighting is computed for each fragment. */
    GLuint indices;
    size_t first_index, index_count;
};

/* Sets state->draws, with the draws of each model's first chunk. Needs draw_list_end even after a
 * failure. */
bool draw_list_begin(struct frame_state *state, struct error *err);
void draw_list_end(struct frame_state *state);

typedef bool draw_visitor(void *context, const struct draw *draw, struct error *err);

/* Calls `visit` with each of the frame's draws, in the order to draw them. The draws of later
 * chunks are made on the way and last only for the call. Making them changes GL's program, vertex
 * arrays and transform feedback. */
bool draw_list_visit(const struct frame_state *state, draw_visitor *visit, void *context,
                     struct error *err);
