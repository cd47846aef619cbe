#include "render/extent.h"

#include "asset/flatten.h"
#include "asset/measure.h"

/* A large model is posed fewer times than there are frames, to about this many vertices in all.
 */
enum { MAX_POSED_VERTICES = 30000000, MIN_POSES = 8 };

static void measure_part_shape(const struct pose *pose, uint32_t part, struct mesh_info *rest)
{
    struct mesh mesh;
    struct set hull = {0};
    flatten(&(struct flatten_desc){pose, part, .space = rest}, &mesh);
    measure_shape(pose, part, &mesh, rest, &hull);
    set_finish(&hull);
    mesh_finish(&mesh);
}

bool extent_write_rest(const struct frame *frame, const struct asset *asset, struct blob *blob,
                       struct error *err)
{
    uint32_t part = frame->scene.chosen[LIST_PARTS], clip = frame->scene.chosen[LIST_CLIPS];
    struct pose pose;
    pose_init_rest(&pose, asset, clip);
    struct mesh_info rest = measure_all(&pose, part);
    if (part == NO_INDEX)
        rest.shape = asset->info->whole.shape;
    else
        measure_part_shape(&pose, part, &rest);
    /* A clip may move anything anywhere, so nothing counts as a stray. */
    if (clip != NO_INDEX)
        rest.shape.core_radius = 0;
    pose_finish(&pose);
    return blob_write(blob, &rest, sizeof rest, err);
}

static size_t count_samples(const struct asset *asset)
{
    size_t count = 0;
    for (size_t i = 0; i < asset->placement_count; i++) {
        const struct mesh *mesh = &asset->meshes[asset->placements[i].mesh];
        count += mesh->samples ? mesh->sample_count : mesh->vertex_count;
    }
    return count;
}

bool extent_write_hull(const struct frame *frame, const struct asset *asset, struct blob *blob,
                       struct error *err)
{
    struct set hull = {0};
    size_t affordable = MAX_POSED_VERTICES / (count_samples(asset) + 1);
    size_t count = MIN(frame->time_count, MAX(affordable, MIN_POSES));
    for (size_t i = 0; i < count; i++) {
        struct pose pose;
        pose_init(&pose, asset, frame->scene.chosen[LIST_CLIPS], extent_time(frame, i, count));
        measure_hull(&pose, frame->scene.chosen[LIST_PARTS], &frame->rest, &hull);
        pose_finish(&pose);
    }
    bool ok = blob_write(blob, hull.items.data, hull.items.size, err);
    set_finish(&hull);
    return ok;
}
