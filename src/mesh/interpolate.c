#include "mesh/interpolate.h"

struct attributes interpolate_attributes(const struct mesh *mesh, const uint32_t *indices,
                                         struct vec weights)
{
    struct attributes attributes = {0};
    float shares[3];
    vec_to_floats(weights, shares);
    for (size_t k = 0; k < 3; k++) {
        uint32_t vertex = indices[k];
        attributes.normal = vec_add(attributes.normal,
                                    vec_scale(vec_from_floats(mesh->normals[vertex]), shares[k]));
        for (int c = 0; c < 4; c++) {
            attributes.color[c] += mesh->colors ? shares[k] * (float)mesh->colors[vertex][c] : 0;
            attributes.uv[c] += mesh->uvs ? shares[k] * mesh->uvs[vertex][c] : 0;
        }
    }
    return attributes;
}

struct vec barycentric_weights(const struct vec corners[3], struct vec position)
{
    struct vec u = vec_sub(corners[1], corners[0]), v = vec_sub(corners[2], corners[0]);
    struct vec w = vec_sub(position, corners[0]), normal = vec_cross(u, v);
    normal = vec_scale(normal, 1 / (vec_dot(normal, normal) + 1e-300));
    double b = vec_dot(vec_cross(w, v), normal), c = vec_dot(vec_cross(u, w), normal);
    return (struct vec){1 - b - c, b, c};
}

struct vec barycentric_clamp(struct vec weights)
{
    weights = vec_max(weights, (struct vec){0});
    return vec_scale(weights, 1 / (weights.x + weights.y + weights.z));
}
