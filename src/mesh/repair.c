#include "mesh/repair.h"

#include "mesh/batches.h"
#include "mesh/shells.h"
#include "mesh/vertices.h"

static struct box bound_loose(const struct draft *draft, const struct buffer *list)
{
    struct box box = BOX_EMPTY;
    for (size_t i = 0; i < BUFFER_COUNT(list, struct loose_corner); i++) {
        uint32_t id = BUFFER_ITEMS(list, struct loose_corner)[i].corner.position;
        box = box_add(box, SET_ITEMS(&draft->positions, struct vec)[id]);
    }
    return box;
}

static void measure(struct draft *draft)
{
    struct box box =
        box_join(bound_loose(draft, &draft->lines), bound_loose(draft, &draft->points));
    struct surface_sums sums = {0};
    for (size_t i = 0; i < 3 * (size_t)draft->info.triangles; i += 3) {
        struct vec a = draft_position(draft, i), b = draft_position(draft, i + 1),
                   c = draft_position(draft, i + 2);
        box = box_join(box, box_of_triangle(a, b, c));
        surface_sums_add(&sums, a, b, c);
    }
    mesh_set_bounds(&draft->info, box);
    mesh_set_surface(&draft->info, &sums);
}

void repair_draft(struct draft *draft, struct mesh *mesh)
{
    set_freeze(&draft->positions);
    measure(draft);

    struct shells shells;
    struct vertices vertices;
    shells_init(&shells, draft);
    vertices_make(&vertices, draft, shells.twins, &shells.repeats);
    shells.twins = NULL;
    set_finish(&draft->positions);
    buffer_finish(&draft->corners);

    const struct mesh_info *info = &draft->info;
    *mesh = (struct mesh){
        .info = *info,
        .vertex_count = vertices.count,
        .positions = (const void *)vertices.positions,
        .normals = (const void *)vertices.normals,
        .colors = (const void *)vertices.colors,
        .uvs = (const void *)vertices.uvs,
        .tangents = (const void *)vertices.tangents,
        .bindings = vertices.bindings,
        .index_count = mesh_indices(info),
        .indices = vertices.indices,
    };
    batches_sort(mesh, draft, shells.closed, vertices.indices);
    shells_finish(&shells);
}
