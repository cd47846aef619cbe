/* The draws of a mesh's own surface: whole, or as far as the effect keeps it. */
#include "mesh/depth_sort.h"
#include "render/casting.h"

/* Closes a draw of the actor's own surface, put far to near if it blends. */
static void close_surface(struct selection *selection, struct draw draw)
{
    size_t count;
    uint32_t *indices = selection_pending(selection, &count);
    if (draw.material.alpha == ALPHA_BLEND && indices) {
        struct vec toward_eye = basis_leave(&draw.actor->upright, selection->stage->view.axes.z);
        draw.nearness = depth_sort(selection->surface, draw.primitive, toward_eye, indices, count);
        draw.sorted = true;
    }
    selection_close(selection, draw);
}

static void add_whole(struct selection *selection, const struct geometry *geometry,
                      const struct mesh_batch *batch)
{
    struct stage *stage = selection->stage;
    struct draw draw = stage_plain_draw(stage, selection->actor, geometry, batch);
    if (stage->surface == SURFACE_SHADED) {
        draw.recipe.effect = stage->effect;
        draw.cull = false;
    }
    if (draw.material.alpha == ALPHA_BLEND) {
        selection_add(selection, selection->surface->indices + batch->first_index,
                      batch->index_count);
        close_surface(selection, draw);
        return;
    }
    draw.cull |= batch->closed && draw.material.alpha == ALPHA_OPAQUE &&
                 view_is_outside(&stage->view, selection->actor->extent);
    *BUFFER_PUSH(&stage->draws, struct draw) = draw;
}

/* Chooses the batch's primitives that have from `least` to `most` of their vertices kept. */
static void choose_kept(struct selection *selection, const struct mesh_batch *batch,
                        const struct verdict *verdicts, uint32_t least, uint32_t most)
{
    const uint32_t *indices = selection->surface->indices + batch->first_index;
    for (size_t i = 0; i < batch->index_count; i += batch->primitive) {
        uint32_t kept = 0;
        for (size_t k = 0; k < batch->primitive; k++)
            kept += verdicts[indices[i + k]].kept >= 0;
        if (kept >= least && kept <= most)
            selection_add(selection, indices + i, batch->primitive);
    }
}

static void add_cut(struct selection *selection, const struct geometry *geometry,
                    const struct mesh_batch *batch, const struct verdict *verdicts)
{
    struct draw draw = stage_plain_draw(selection->stage, selection->actor, geometry, batch);
    draw.opened = batch->closed;
    draw.cull = draw.cull && !batch->closed;
    choose_kept(selection, batch, verdicts, batch->primitive, batch->primitive);
    close_surface(selection, draw);
    if (batch->primitive != MESH_TRIANGLES)
        return;
    draw.recipe.role = ROLE_PASS;
    draw.recipe.effect = &selection->stage->studio->cut;
    choose_kept(selection, batch, verdicts, 1, 2);
    close_surface(selection, draw);
}

bool casting_add_surface(struct selection *selection, struct error *err)
{
    const struct stage *stage = selection->stage;
    const struct actor *actor = selection->actor;
    const struct mesh *mesh = actor->mesh;
    size_t first = 0;
    if (stage->surface == SURFACE_NONE || selection_pieces_are_surface(stage))
        while (first < mesh->batch_count && mesh->batches[first].primitive == MESH_TRIANGLES)
            first++;
    if (first == mesh->batch_count)
        return true;

    const struct geometry *geometry = residents_mesh(&stage->studio->residents, actor->id, mesh,
                                                     actor->level, &selection->surface);
    if (stage->surface != SURFACE_CUT) {
        for (size_t i = first; i < mesh->batch_count; i++)
            add_whole(selection, geometry, &geometry->batches[i]);
        return true;
    }
    const struct verdict *verdicts = selection_begin_verdicts(selection, geometry, err);
    if (!verdicts)
        return false;
    size_t kept = 0;
    while (kept < geometry->vertex_count && verdicts[kept].kept >= 0)
        kept++;
    for (size_t i = first; i < mesh->batch_count; i++) {
        if (kept == geometry->vertex_count)
            add_whole(selection, geometry, &geometry->batches[i]);
        else
            add_cut(selection, geometry, &geometry->batches[i], verdicts);
    }
    geometry_end_verdicts();
    return true;
}
