#include "mesh/material.h"

#include "mesh/mesh.h"

const struct mesh_material mesh_default_material = {
    .base_color = {0.46f, 0.51f, 0.58f, 1},
    .roughness = 0.44f,
    .normal_scale = 1,
    .occlusion_strength = 1,
    .alpha_cutoff = 0.5f,
    .layers = {.ior = 1.5f, .specular = 1, .specular_color = {1, 1, 1}},
};

struct mesh_material mesh_painted_material(void)
{
    struct mesh_material material = mesh_default_material;
    material.base_color[0] = material.base_color[1] = material.base_color[2] = 1;
    material.roughness = 0.7f;
    return material;
}

void mesh_layers_clamp(struct mesh_layers *layers)
{
    const float max_ior = 1000;
    clamp_all(&layers->ior, 1, 1, max_ior);
    clamp_all(&layers->specular, 1, 0, 1);
    clamp_all(layers->specular_color, 3, 0, MAX_FACTOR);
    clamp_all(layers->sheen_color, 3, 0, 1);
    clamp_all(&layers->sheen_roughness, 1, 0, 1);
    clamp_all(&layers->clearcoat, 1, 0, 1);
    clamp_all(&layers->clearcoat_roughness, 1, 0, 1);
    clamp_all(&layers->clearcoat_normal_scale, 1, -MAX_FACTOR, MAX_FACTOR);
    clamp_all(&layers->iridescence, 1, 0, 1);
    clamp_all(&layers->iridescence_ior, 1, layers->iridescence > 0 ? 1 : 0, max_ior);
    clamp_all(layers->iridescence_thickness, 2, 0, MAX_FACTOR);
    clamp_all(&layers->anisotropy, 1, 0, 1);
    clamp_all(&layers->anisotropy_rotation, 1, -MAX_FACTOR, MAX_FACTOR);
    clamp_all(&layers->transmission, 1, 0, 1);
    clamp_all(&layers->thickness, 1, 0, MAX_FACTOR);
    clamp_all(layers->absorption, 3, 0, MAX_FACTOR);
}
