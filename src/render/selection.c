#include "render/selection.h"

#include "render/device.h"
#include "render/uniforms.h"

void selection_add(struct selection *selection, const uint32_t *indices, size_t count)
{
    buffer_append(&selection->indices, indices, count * sizeof *indices);
}

uint32_t *selection_pending(const struct selection *selection, size_t *count)
{
    *count = BUFFER_COUNT(&selection->indices, uint32_t) - selection->used;
    return *count ? BUFFER_ITEMS(&selection->indices, uint32_t) + selection->used : NULL;
}

void selection_close(struct selection *selection, struct draw draw)
{
    draw.indices = selection->stage->studio->chosen;
    draw.first_index = selection->used;
    draw.index_count = BUFFER_COUNT(&selection->indices, uint32_t) - selection->used;
    selection->used += draw.index_count;
    if (draw.index_count > 0)
        *BUFFER_PUSH(&selection->stage->draws, struct draw) = draw;
}

const struct verdict *selection_begin_verdicts(const struct selection *selection,
                                               const struct geometry *geometry, struct error *err)
{
    const struct stage *stage = selection->stage;
    struct glsl_recipe recipe = {.role = ROLE_CHOOSE, .effect = stage->effect};
    GLuint program = programs_use(&stage->studio->programs, &recipe, err);
    if (!program)
        return NULL;
    uniforms_set_stage(program, stage, selection->actor);
    const struct verdict *verdicts = geometry_begin_verdicts(geometry);
    if (!verdicts && device_check(err))
        error_record(err, ERR_INTERNAL, "the renderer cannot map a buffer");
    return verdicts;
}

bool selection_pieces_are_surface(const struct stage *stage)
{
    return stage->surface == SURFACE_CUT && stage->cell_size == 0;
}
