/* Where an asset's nodes, joints and morph weights are at one moment, by the formulas of glTF 2.0.
 */
#pragma once

#include "asset/asset.h"
#include "base/parallel.h"

/* Borrows the asset. A zeroed pose is empty. */
struct pose {
    const struct asset *asset;
    uint32_t clip;                    /* NO_INDEX for the model as it was saved. */
    struct transform *nodes, *joints; /* To the file's coordinates. */
    double *weights;
    struct thread_pool *threads; /* Its owner may set this, to share the work of skinning. */
};

/* The pose at `time` seconds into a clip, which repeats. */
void pose_init(struct pose *pose, const struct asset *asset, uint32_t clip, double time);

/* The rest pose of a clip, on which effects lay out their pieces. It is the model as it was saved,
 * except that a node which was saved at quite another scale has its largest size in the clip. */
void pose_init_rest(struct pose *pose, const struct asset *asset, uint32_t clip);
void pose_finish(struct pose *pose);

/* To the file's coordinates. */
struct transform pose_transform(const struct pose *pose, const struct attachment *attachment);

/* Where the placement's node puts the centre of its mesh. */
struct vec pose_centre(const struct pose *pose, const struct placement *placement);

/* Whether the pose scales a placement down to a line or a point, which is how files hide one. */
bool pose_hides(const struct pose *pose, const struct placement *placement);

enum handedness { HANDEDNESS_KEPT, HANDEDNESS_MIRRORED, HANDEDNESS_MIXED };

/* Whether the pose mirrors the mesh. It is mixed when only some joints of its skin mirror. */
enum handedness pose_handedness(const struct pose *pose, const struct placement *placement,
                                const struct mesh *mesh);
