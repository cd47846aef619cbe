#include "render/frame_state.h"

#include "render/detail.h"

static struct instance instance_of(const struct frame_state *state, const struct mesh *mesh,
                                   uint64_t id)
{
    const struct scene *scene = state->scene;
    const struct mesh_info *info = mesh->info;
    struct basis upright = view_upright(scene, info);
    struct vec extent = vec_abs(basis_enter(&upright, mesh_extent(info)));
    return (struct instance){mesh, id, detail_level(scene, &state->view, mesh, extent), upright,
                             extent};
}

void frame_state_init(struct frame_state *state, struct render_context *context,
                      const struct effect *effect, const struct frame *frame,
                      const struct mesh *meshes)
{
    *state = (struct frame_state){.context = context,
                                  .scene = &frame->scene,
                                  .effect = effect,
                                  .inputs = scene_effect_inputs(&frame->scene, meshes[0].info),
                                  .view = view_of(&frame->scene, meshes[0].info),
                                  .is_picture =
                                      !frame->bounds_only && !scene_exports_geometry(&frame->scene),
                                  .instance_count = frame->mesh_count};
    state->cell_size = effect_cell_size(effect, &state->inputs);
    state->surface = effect_evaluate(effect, effect->hidden, &state->inputs) != 0 ? SURFACE_NONE
                                                                                  : effect->surface;
    for (size_t i = 0; i < frame->mesh_count; i++)
        state->instances[i] = instance_of(state, &meshes[i], frame->mesh_ids[i]);
}

void frame_state_finish(struct frame_state *state)
{
    buffer_finish(&state->draws);
}
