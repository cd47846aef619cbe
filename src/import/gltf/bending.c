#include "import/gltf/bending.h"

#include "base/macros.h"
#include "import/gltf/attributes.h"

/* JOINTS_n and WEIGHTS_n. */
struct joint_set {
    struct accessor joints, weights;
};

struct target {
    struct accessor positions, normals;
};

static bool open_targets(struct bending *bending, struct gltf *gltf, const json_t *targets)
{
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const json_t *json = json_array_get(targets, i);
        if (json_object_get(json, "COLOR_0") || json_object_get(json, "TEXCOORD_0"))
            builder_warn(gltf->builder,
                         "morph targets do not change colours or texture coordinates");
        struct target *target = BUFFER_PUSH(&bending->targets, struct target);
        if (!accessor_open(gltf, json_object_get(json, "POSITION"), &target->positions) ||
            !accessor_open(gltf, json_object_get(json, "NORMAL"), &target->normals))
            return false;
    }
    return true;
}

static bool open_joint_sets(struct bending *bending, struct gltf *gltf, const json_t *primitive)
{
    for (unsigned n = 0;; n++) {
        struct joint_set set;
        if (!gltf_attribute_set(gltf, primitive, "JOINTS", n, &set.joints) ||
            !gltf_attribute_set(gltf, primitive, "WEIGHTS", n, &set.weights))
            return false;
        if (set.joints.count == 0)
            return true;
        *BUFFER_PUSH(&bending->joint_sets, struct joint_set) = set;
    }
}

bool bending_init(struct bending *bending, struct gltf *gltf, const json_t *primitive,
                  struct gltf_bends bends)
{
    *bending = (struct bending){0};
    return (!bends.morphs || open_targets(bending, gltf, json_object_get(primitive, "targets"))) &&
           (!bends.skin || open_joint_sets(bending, gltf, primitive));
}

void bending_finish(struct bending *bending)
{
    buffer_finish(&bending->joint_sets);
    buffer_finish(&bending->targets);
    buffer_finish(&bending->influences);
    buffer_finish(&bending->deltas);
}

struct bending_vertex bending_read(struct bending *bending, uint64_t vertex, struct vec position)
{
    size_t set_count = BUFFER_COUNT(&bending->joint_sets, struct joint_set);
    struct influence *influences =
        buffer_reserve(&bending->influences, 4 * set_count * sizeof *influences);
    for (size_t n = 0; n < set_count; n++) {
        const struct joint_set *set = &BUFFER_ITEMS(&bending->joint_sets, struct joint_set)[n];
        double joints[4] = {0}, weights[4] = {0};
        accessor_read(&set->joints, vertex, joints, 4);
        accessor_read(&set->weights, vertex, weights, 4);
        for (size_t i = 0; i < 4; i++)
            influences[4 * n + i] = (struct influence){
                joints[i] >= 0 && joints[i] < NO_INDEX ? (uint32_t)joints[i] : NO_INDEX,
                (float)weights[i]};
    }

    size_t target_count = BUFFER_COUNT(&bending->targets, struct target);
    struct morph_delta *deltas = buffer_reserve(&bending->deltas, target_count * sizeof *deltas);
    for (uint32_t i = 0; i < target_count; i++) {
        const struct target *target = &BUFFER_ITEMS(&bending->targets, struct target)[i];
        deltas[i].target = i;
        vec_to_floats(accessor_vec(&target->positions, vertex, (struct vec){0}),
                      deltas[i].position);
        vec_to_floats(accessor_vec(&target->normals, vertex, (struct vec){0}), deltas[i].normal);
    }
    return (struct bending_vertex){position, influences, deltas, 4 * set_count, target_count};
}
