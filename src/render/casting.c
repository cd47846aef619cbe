#include "render/casting.h"

#include <inttypes.h>

#include "base/memory.h"
#include "mesh/cells.h"
#include "mesh/depth_sort.h"
#include "render/device.h"
#include "render/uniforms.h"
#include "scene/fields.h"

enum { CELL_COST = 10 }; /* Making a cell takes about the time and memory of emitting this many. */

struct casting {
    struct stage *stage;
    const struct actor *actor;
    const struct mesh *surface; /* The actor's mesh at its level of detail. */
    struct buffer indices;      /* uint32_t, for studio->chosen */
    size_t used;                /* How many of them belong to a draw. */
    int64_t emitted;
};

static void choose(struct casting *casting, const uint32_t *indices, size_t count)
{
    buffer_append(&casting->indices, indices, count * sizeof *indices);
}

/* Adds a draw of what has been chosen since the last one. */
static void add_chosen(struct casting *casting, struct draw draw)
{
    draw.indices = casting->stage->studio->chosen;
    draw.first_index = casting->used;
    draw.index_count = BUFFER_COUNT(&casting->indices, uint32_t) - casting->used;
    casting->used += draw.index_count;
    if (draw.index_count > 0)
        *BUFFER_PUSH(&casting->stage->draws, struct draw) = draw;
}

/* The same for indices of the actor's mesh, which are put far to near if they blend. */
static void add_chosen_surface(struct casting *casting, struct draw draw)
{
    size_t count = BUFFER_COUNT(&casting->indices, uint32_t) - casting->used;
    if (draw.material.alpha == ALPHA_BLEND && count > 0) {
        struct vec toward_eye = basis_leave(&draw.actor->upright, casting->stage->view.axes.z);
        draw.nearness =
            depth_sort(casting->surface, draw.primitive, toward_eye,
                       BUFFER_ITEMS(&casting->indices, uint32_t) + casting->used, count);
        draw.sorted = true;
    }
    add_chosen(casting, draw);
}

static void add_whole(struct casting *casting, const struct geometry *geometry,
                      const struct mesh_batch *batch)
{
    struct stage *stage = casting->stage;
    struct draw draw = stage_plain_draw(stage, casting->actor, geometry, batch);
    if (stage->surface == SURFACE_SHADED) {
        draw.recipe.effect = stage->effect;
        draw.cull = false;
    }
    if (draw.material.alpha == ALPHA_BLEND) {
        choose(casting, casting->surface->indices + batch->first_index, batch->index_count);
        add_chosen_surface(casting, draw);
        return;
    }
    draw.cull |= batch->closed && draw.material.alpha == ALPHA_OPAQUE &&
                 view_is_outside(&stage->view, casting->actor->extent);
    *BUFFER_PUSH(&stage->draws, struct draw) = draw;
}

/* Chooses the batch's primitives that have from `least` to `most` of their vertices kept. */
static void choose_kept(struct casting *casting, const struct mesh_batch *batch,
                        const struct verdict *verdicts, uint32_t least, uint32_t most)
{
    const uint32_t *indices = casting->surface->indices + batch->first_index;
    for (size_t i = 0; i < batch->index_count; i += batch->primitive) {
        uint32_t kept = 0;
        for (size_t k = 0; k < batch->primitive; k++)
            kept += verdicts[indices[i + k]].kept >= 0;
        if (kept >= least && kept <= most)
            choose(casting, indices + i, batch->primitive);
    }
}

static void add_cut(struct casting *casting, const struct geometry *geometry,
                    const struct mesh_batch *batch, const struct verdict *verdicts)
{
    struct draw draw = stage_plain_draw(casting->stage, casting->actor, geometry, batch);
    draw.opened = batch->closed;
    draw.cull = draw.cull && !batch->closed;
    choose_kept(casting, batch, verdicts, batch->primitive, batch->primitive);
    add_chosen_surface(casting, draw);
    if (batch->primitive != MESH_TRIANGLES)
        return;
    draw.recipe.role = ROLE_PASS;
    draw.recipe.effect = &casting->stage->studio->cut;
    choose_kept(casting, batch, verdicts, 1, 2);
    add_chosen_surface(casting, draw);
}

static const struct verdict *begin_verdicts(const struct casting *casting,
                                            const struct geometry *geometry, struct error *err)
{
    const struct stage *stage = casting->stage;
    struct glsl_recipe recipe = {.role = ROLE_CHOOSE, .effect = stage->effect};
    GLuint program = programs_use(&stage->studio->programs, &recipe, err);
    if (!program)
        return NULL;
    uniforms_set_stage(program, stage, casting->actor);
    const struct verdict *verdicts = geometry_begin_verdicts(geometry);
    if (!verdicts && device_check(err))
        error_record(err, ERR_INTERNAL, "the renderer cannot map a buffer");
    return verdicts;
}

/* Whether the pieces are the mesh's own triangles, and so supply what is kept of it too. */
static bool pieces_are_surface(const struct stage *stage)
{
    return stage->surface == SURFACE_CUT && stage->cell_size == 0;
}

static bool add_surface(struct casting *casting, struct error *err)
{
    const struct stage *stage = casting->stage;
    const struct actor *actor = casting->actor;
    const struct mesh *mesh = actor->mesh;
    size_t first = 0;
    if (stage->surface == SURFACE_NONE || pieces_are_surface(stage))
        while (first < mesh->batch_count && mesh->batches[first].primitive == MESH_TRIANGLES)
            first++;
    if (first == mesh->batch_count)
        return true;

    const struct geometry *geometry =
        residents_mesh(&stage->studio->residents, actor->id, mesh, actor->level, &casting->surface);
    if (stage->surface != SURFACE_CUT) {
        for (size_t i = first; i < mesh->batch_count; i++)
            add_whole(casting, geometry, &geometry->batches[i]);
        return true;
    }
    const struct verdict *verdicts = begin_verdicts(casting, geometry, err);
    if (!verdicts)
        return false;
    size_t kept = 0;
    while (kept < geometry->vertex_count && verdicts[kept].kept >= 0)
        kept++;
    for (size_t i = first; i < mesh->batch_count; i++) {
        if (kept == geometry->vertex_count)
            add_whole(casting, geometry, &geometry->batches[i]);
        else
            add_cut(casting, geometry, &geometry->batches[i], verdicts);
    }
    geometry_end_verdicts();
    return true;
}

/* Opaque pieces go from near to far, so that what they hide is never shaded. */
static void sort_pieces(struct casting *casting, const struct verdict *verdicts, bool blended)
{
    size_t count = BUFFER_COUNT(&casting->indices, uint32_t) - casting->used;
    if (count == 0)
        return;
    uint32_t *indices = BUFFER_ITEMS(&casting->indices, uint32_t) + casting->used;
    float *order = memory_alloc(count / 3, sizeof *order);
    for (size_t i = 0; i < count / 3; i++)
        order[i] = verdicts[indices[3 * i] / 3].nearness * (blended ? 1.0f : -1.0f);
    depth_sort_by(order, MESH_TRIANGLES, indices, count);
    free(order);
}

static void add_pass(struct casting *casting, struct draw draw, size_t index,
                     const struct verdict *verdicts)
{
    const struct stage *stage = casting->stage;
    const struct effect_pass *pass = &stage->effect->passes[index];
    for (uint32_t i = draw.first_index; i < draw.first_index + draw.index_count; i += 3) {
        if (verdicts[i / 3].passes & 1U << index) {
            choose(casting, (uint32_t[]){i, i + 1, i + 2}, 3);
            casting->emitted += (int64_t)pass->triangles * pass->copies;
        }
    }
    if (!scene_exports_geometry(stage->scene))
        sort_pieces(casting, verdicts, draw.material.alpha == ALPHA_BLEND);
    draw.recipe = (struct glsl_recipe){ROLE_PASS, stage->effect, index, draw.recipe.features};
    draw.cull = effect_evaluate(stage->effect, pass->cull, &stage->inputs) != 0;
    add_chosen(casting, draw);
}

static void add_untouched(struct casting *casting, struct draw draw, const struct verdict *verdicts)
{
    for (uint32_t i = draw.first_index; i < draw.first_index + draw.index_count; i += 3)
        if (verdicts[i / 3].kept >= 0 && !verdicts[i / 3].passes)
            choose(casting, (uint32_t[]){i, i + 1, i + 2}, 3);
    add_chosen(casting, draw);
}

static bool check_cells(const struct stage *stage, const struct mesh_info *info, struct error *err)
{
    double count = stage->cell_size > 0 ? cells_estimate(info, stage->cell_size) : 0;
    double most = (double)stage->studio->max_emitted / CELL_COST;
    return count <= most ||
           fail(err, ERR_LIMIT,
                "the surface would have about %.0f cells, past the limit of %.0f (a tenth of "
                "--max-emitted); raise params.cell_size",
                count, most) ||
           fields_blame(err, "params.cell_size");
}

static bool add_pieces(struct casting *casting, struct error *err)
{
    const struct stage *stage = casting->stage;
    const struct actor *actor = casting->actor;
    if (stage->effect->pass_count == 0)
        return true;
    if (!check_cells(stage, actor->mesh->info, err))
        return false;
    const struct geometry *pieces = residents_pieces(
        &stage->studio->residents, actor->id, actor->mesh, stage->cell_size, stage->effect->folds);
    if (pieces->vertex_count == 0)
        return true;
    const struct verdict *verdicts = begin_verdicts(casting, pieces, err);
    if (!verdicts)
        return false;
    for (size_t i = 0; i < pieces->batch_count; i++) {
        struct draw draw = stage_plain_draw(stage, actor, pieces, &pieces->batches[i]);
        draw.opened = stage->surface == SURFACE_CUT && pieces->batches[i].closed;
        draw.cull = draw.cull && !draw.opened;
        if (pieces_are_surface(stage))
            add_untouched(casting, draw, verdicts);
        for (size_t pass = 0; pass < stage->effect->pass_count; pass++)
            add_pass(casting, draw, pass, verdicts);
    }
    geometry_end_verdicts();
    return true;
}

static bool check_emitted(const struct casting *casting, struct error *err)
{
    const struct stage *stage = casting->stage;
    bool thins = param_find(effect_params(stage->effect), "density");
    return casting->emitted <= stage->studio->max_emitted ||
           fail(err, ERR_LIMIT,
                "the effect would emit %" PRId64 " triangles, past the limit of %" PRId64
                " (--max-emitted); raise params.cell_size%s",
                casting->emitted, stage->studio->max_emitted,
                thins ? " or lower params.density" : "") ||
           fields_blame(err, "params.cell_size");
}

bool casting_run(struct stage *stage, struct error *err)
{
    struct casting casting = {.stage = stage};
    bool ok = true;
    for (size_t i = 0; ok && i < stage->actor_count; i++) {
        casting.actor = &stage->actors[i];
        ok =
            add_surface(&casting, err) && add_pieces(&casting, err) && check_emitted(&casting, err);
    }
    if (ok) {
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, stage->studio->chosen);
        glBufferData(GL_ELEMENT_ARRAY_BUFFER, (GLsizeiptr)casting.indices.size,
                     casting.indices.data, GL_STREAM_DRAW);
    }
    buffer_finish(&casting.indices);
    return ok;
}
