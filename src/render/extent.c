#include "render/extent.h"

#include "asset/measure.h"

/* A large model is posed fewer times than there are frames, to about this many vertices in all.
 */
enum { MAX_POSED_VERTICES = 30000000, MIN_POSES = 8 };

bool extent_write_rest(const struct frame *frame, const struct asset *asset, struct blob *blob,
                       struct error *err)
{
    struct pose pose;
    pose_init_rest(&pose, asset, frame->scene.chosen[LIST_CLIPS]);
    struct mesh_info rest = measure_all(&pose, frame->scene.chosen[LIST_PARTS]);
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
