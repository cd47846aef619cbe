#include "render/extent.h"

#include "asset/flatten.h"

/* A large model is posed fewer times than there are frames, to about this many primitives in all.
 */
enum { MAX_POSED_PRIMITIVES = 50000000, MIN_POSES = 8 };

bool extent_write(const struct frame *frame, const struct asset *asset, struct blob *blob,
                  struct error *err)
{
    uint32_t part = frame->scene.chosen[LIST_PARTS], clip = frame->scene.chosen[LIST_CLIPS];
    struct pose pose;
    pose_init_rest(&pose, asset, clip);
    struct mesh_info rest = flatten_measure(&pose, part);
    pose_finish(&pose);

    struct set hull = {0};
    size_t affordable = MAX_POSED_PRIMITIVES / (mesh_primitives(&rest) + 1);
    size_t count = MIN(frame->time_count, MAX(affordable, MIN_POSES));
    for (size_t i = 0; i < count; i++) {
        pose_init(&pose, asset, clip, extent_time(frame, i, count));
        flatten_hull(&pose, part, &rest, &hull);
        pose_finish(&pose);
    }
    bool ok = blob_write(blob, &rest, sizeof rest, err) &&
              blob_write(blob, hull.items.data, hull.items.size, err);
    set_finish(&hull);
    return ok;
}

struct extent extent_view(const struct buffer *bytes)
{
    return (struct extent){
        .rest = *BUFFER_ITEMS(bytes, struct mesh_info),
        .hull_count = (bytes->size - sizeof(struct mesh_info)) / sizeof(float[3]),
        .hull = (const void *)(bytes->data + sizeof(struct mesh_info)),
    };
}
