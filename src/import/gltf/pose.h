/* A primitive's vertices at rest: moved by the default morph weights, then by the skin. */
#pragma once

#include "import/gltf/accessor.h"
#include "import/transform.h"

enum { POSE_MAX_JOINT_SETS = 4 };

/* Zeroed, it is no skin. */
struct skin {
    size_t count;
    const struct transform *joints; /* From the mesh's coordinates to the scene's. */
};

/* Zeroed, it is empty. */
struct pose {
    struct accessor positions, normals;
    struct buffer morphs;
    struct skin skin;
    size_t set_count;
    struct accessor joints[POSE_MAX_JOINT_SETS], weights[POSE_MAX_JOINT_SETS];
};

/* `weights` is the array of morph weights, or NULL. */
bool pose_init(struct pose *pose, struct gltf *gltf, const json_t *primitive, const json_t *weights,
               struct skin skin);
void pose_finish(struct pose *pose);

/* In the mesh's coordinates. The normal is zero when there is none. */
void pose_morph(const struct pose *pose, uint64_t vertex, struct vec *position, struct vec *normal);

/* What the joints do to the vertex, in place of its node. False when no joint holds it. */
bool pose_skin(const struct pose *pose, uint64_t vertex, struct transform *transform);

/* From glTF's 16 numbers, column by column. */
static inline struct transform pose_matrix(const double m[16])
{
    return (struct transform){
        {m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}, {m[12], m[13], m[14]}};
}
