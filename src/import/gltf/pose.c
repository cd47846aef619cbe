#include "import/gltf/pose.h"

#include "import/gltf/attributes.h"

struct morph {
    double weight;
    struct accessor positions, normals;
};

static bool open_morphs(struct pose *pose, struct gltf *gltf, const json_t *targets,
                        const json_t *weights)
{
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const json_t *target = json_array_get(targets, i);
        struct morph morph = {.weight = json_number_value(json_array_get(weights, i))};
        if (morph.weight == 0)
            continue;
        if (!accessor_open(gltf, json_object_get(target, "POSITION"), &morph.positions) ||
            !accessor_open(gltf, json_object_get(target, "NORMAL"), &morph.normals))
            return false;
        *BUFFER_PUSH(&pose->morphs, struct morph) = morph;
    }
    return true;
}

static bool open_joints(struct pose *pose, struct gltf *gltf, const json_t *primitive)
{
    for (unsigned set = 0; pose->skin.count && set < POSE_MAX_JOINT_SETS; set++) {
        if (!gltf_attribute_set(gltf, primitive, "JOINTS", set, &pose->joints[set]) ||
            !gltf_attribute_set(gltf, primitive, "WEIGHTS", set, &pose->weights[set]))
            return false;
        if (pose->joints[set].count)
            pose->set_count = set + 1;
    }
    return true;
}

bool pose_init(struct pose *pose, struct gltf *gltf, const json_t *primitive, const json_t *weights,
               struct skin skin)
{
    *pose = (struct pose){.skin = skin};
    return gltf_attribute(gltf, primitive, "POSITION", &pose->positions) &&
           gltf_attribute(gltf, primitive, "NORMAL", &pose->normals) &&
           open_morphs(pose, gltf, json_object_get(primitive, "targets"), weights) &&
           open_joints(pose, gltf, primitive);
}

void pose_finish(struct pose *pose)
{
    buffer_finish(&pose->morphs);
}

static void add_scaled(struct vec *sum, struct vec v, double weight)
{
    *sum = vec_add(*sum, vec_scale(v, weight));
}

void pose_morph(const struct pose *pose, uint64_t vertex, struct vec *position, struct vec *normal)
{
    const struct vec zero = {0};
    *position = accessor_vec(&pose->positions, vertex, zero);
    *normal = accessor_vec(&pose->normals, vertex, zero);
    for (size_t i = 0; i < BUFFER_COUNT(&pose->morphs, struct morph); i++) {
        const struct morph *morph = &BUFFER_ITEMS(&pose->morphs, struct morph)[i];
        add_scaled(position, accessor_vec(&morph->positions, vertex, zero), morph->weight);
        if (pose->normals.count)
            add_scaled(normal, accessor_vec(&morph->normals, vertex, zero), morph->weight);
    }
}

static void blend(struct transform *sum, const struct transform *part, double weight)
{
    add_scaled(&sum->x, part->x, weight);
    add_scaled(&sum->y, part->y, weight);
    add_scaled(&sum->z, part->z, weight);
    add_scaled(&sum->origin, part->origin, weight);
}

bool pose_skin(const struct pose *pose, uint64_t vertex, struct transform *transform)
{
    struct transform sum = {0};
    double total = 0;
    for (size_t set = 0; set < pose->set_count; set++) {
        double joints[4] = {0}, weights[4] = {0};
        accessor_read(&pose->joints[set], vertex, joints, 4);
        accessor_read(&pose->weights[set], vertex, weights, 4);
        for (size_t i = 0; i < 4; i++)
            if (weights[i] > 0 && joints[i] >= 0 && joints[i] < (double)pose->skin.count) {
                blend(&sum, &pose->skin.joints[(size_t)joints[i]], weights[i]);
                total += weights[i];
            }
    }
    if (total == 0)
        return false;
    /* Rounded weights do not quite add up to 1. */
    *transform = (struct transform){0};
    blend(transform, &sum, 1 / total);
    return true;
}
