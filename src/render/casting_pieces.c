/* The draws of an effect's passes, within --max-emitted. */
#include <inttypes.h>

#include "base/memory.h"
#include "mesh/cells.h"
#include "mesh/depth_sort.h"
#include "render/casting.h"
#include "scene/fields.h"

enum { CELL_COST = 10 }; /* Making a cell takes about the time and memory of emitting this many. */

/* Opaque pieces go from near to far, so that what they hide is never shaded. */
static void sort_pieces(struct selection *selection, const struct verdict *verdicts, bool blended)
{
    size_t count;
    uint32_t *indices = selection_pending(selection, &count);
    if (!indices)
        return;
    float *order = memory_alloc(count / 3, sizeof *order);
    for (size_t i = 0; i < count / 3; i++)
        order[i] = verdicts[indices[3 * i] / 3].nearness * (blended ? 1.0f : -1.0f);
    depth_sort_by(order, MESH_TRIANGLES, indices, count);
    free(order);
}

static void add_pass(struct selection *selection, struct draw draw, size_t index,
                     const struct verdict *verdicts)
{
    const struct stage *stage = selection->stage;
    const struct effect_pass *pass = &stage->effect->passes[index];
    for (uint32_t i = draw.first_index; i < draw.first_index + draw.index_count; i += 3) {
        if (verdicts[i / 3].passes & 1U << index) {
            selection_add(selection, (uint32_t[]){i, i + 1, i + 2}, 3);
            selection->emitted += (int64_t)pass->triangles * pass->copies;
        }
    }
    if (!scene_exports_geometry(stage->scene))
        sort_pieces(selection, verdicts, draw.material.alpha == ALPHA_BLEND);
    draw.recipe = (struct glsl_recipe){ROLE_PASS, stage->effect, index, draw.recipe.features};
    draw.cull = effect_evaluate(stage->effect, pass->cull, &stage->inputs) != 0;
    selection_close(selection, draw);
}

static void add_untouched(struct selection *selection, struct draw draw,
                          const struct verdict *verdicts)
{
    for (uint32_t i = draw.first_index; i < draw.first_index + draw.index_count; i += 3)
        if (verdicts[i / 3].kept >= 0 && !verdicts[i / 3].passes)
            selection_add(selection, (uint32_t[]){i, i + 1, i + 2}, 3);
    selection_close(selection, draw);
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

static bool check_emitted(const struct selection *selection, struct error *err)
{
    const struct stage *stage = selection->stage;
    bool thins = param_find(effect_params(stage->effect), "density");
    return selection->emitted <= stage->studio->max_emitted ||
           fail(err, ERR_LIMIT,
                "the effect would emit %" PRId64 " triangles, past the limit of %" PRId64
                " (--max-emitted); raise params.cell_size%s",
                selection->emitted, stage->studio->max_emitted,
                thins ? " or lower params.density" : "") ||
           fields_blame(err, "params.cell_size");
}

bool casting_add_pieces(struct selection *selection, struct error *err)
{
    const struct stage *stage = selection->stage;
    const struct actor *actor = selection->actor;
    if (stage->effect->pass_count == 0)
        return true;
    if (!check_cells(stage, actor->mesh->info, err))
        return false;
    const struct geometry *pieces = residents_pieces(
        &stage->studio->residents, actor->id, actor->mesh, stage->cell_size, stage->effect->folds);
    if (pieces->vertex_count == 0)
        return true;
    const struct verdict *verdicts = selection_begin_verdicts(selection, pieces, err);
    if (!verdicts)
        return false;
    for (size_t i = 0; i < pieces->batch_count; i++) {
        struct draw draw = stage_plain_draw(stage, actor, pieces, &pieces->batches[i]);
        draw.opened = stage->surface == SURFACE_CUT && pieces->batches[i].closed;
        draw.cull = draw.cull && !draw.opened;
        if (selection_pieces_are_surface(stage))
            add_untouched(selection, draw, verdicts);
        for (size_t pass = 0; pass < stage->effect->pass_count; pass++)
            add_pass(selection, draw, pass, verdicts);
    }
    geometry_end_verdicts();
    return check_emitted(selection, err);
}
