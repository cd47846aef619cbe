#include "mesh/material.h"

const struct mesh_material mesh_default_material = {
    .base_color = {0.27f, 0.35f, 0.50f, 1},
    .roughness = 0.36f,
    .normal_scale = 1,
    .occlusion_strength = 1,
    .alpha_cutoff = 0.5f,
};
