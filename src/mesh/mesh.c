#include "mesh/mesh.h"

#include "mesh/layout.h"

const struct mesh_material mesh_default_material = {
    .base_color = {0.27f, 0.35f, 0.50f, 1},
    .roughness = 0.36f,
    .normal_scale = 1,
    .occlusion_strength = 1,
    .alpha_cutoff = 0.5f,
};

static bool write_section(struct blob *flat, const void *data, size_t size, struct error *err)
{
    static const char padding[LAYOUT_ALIGNMENT];
    return blob_write(flat, data, size, err) &&
           blob_write(flat, padding, layout_padded(size) - size, err);
}

bool mesh_write(const struct mesh *mesh, struct blob *flat, struct error *err)
{
    struct layout layout = {.magic = LAYOUT_MAGIC, .info = *mesh->info};
#define X(member, count) layout.member = mesh->member ? mesh->count : 0;
    LAYOUT_SECTIONS(X)
#undef X
    bool ok = write_section(flat, &layout, sizeof layout, err);
#define X(member, count) \
    ok = ok && write_section(flat, mesh->member, layout.member * sizeof *mesh->member, err);
    LAYOUT_SECTIONS(X)
#undef X
    return ok && blob_seal(flat, err);
}

void mesh_view(struct mesh *mesh, const struct blob *flat)
{
    const struct layout *layout = (const void *)flat->data;
    *mesh = (struct mesh){
        .info = &layout->info,
        .vertex_count = layout->positions,
        .index_count = layout->indices,
        .batch_count = layout->batches,
        .material_count = layout->materials,
        .texture_count = layout->textures,
        .texel_count = layout->texels,
        .hull_count = layout->hull,
        .level_count = layout->levels,
        .level_index_count = layout->level_indices,
        .level_size_count = layout->level_sizes,
    };
    const uint8_t *at = flat->data + sizeof *layout;
#define X(member, count)                                     \
    mesh->member = layout->member ? (const void *)at : NULL; \
    at += layout_padded(layout->member * sizeof *mesh->member);
    LAYOUT_SECTIONS(X)
#undef X
}

struct vec mesh_extent(const struct mesh_info *info)
{
    struct vec half = vec_scale(vec_sub(info->max, info->min), 0.5 / info->radius);
    return vec_min(vec_abs(half), (struct vec){1, 1, 1});
}
